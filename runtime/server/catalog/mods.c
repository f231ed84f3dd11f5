#include "server/catalog/mods.h"

#include "wire/pack.h"

bool mt_mods_equal(const mt_mods *a, const mt_mods *b) {
  bool equal = a->count == b->count;
  for (size_t i = 0; equal && i < a->count; i++)
    equal = strcmp(a->names[i], b->names[i]) == 0;
  return equal;
}

void mt_mods_pack(const mt_mods *mods, mt_buffer *out) {
  mt_pack_array(out, mods->count);
  for (size_t i = 0; i < mods->count; i++)
    mt_pack_text(out, mods->names[i]);
}

mt_bundle *mt_mods_bundle(const mt_script_set *script_set, const char *mode, const mt_mods *mods,
                          mt_error *error) {
  const char *names[MT_MODS_MAX];
  for (size_t i = 0; i < mods->count; i++)
    names[i] = mods->names[i];
  return mt_bundle_create(script_set, mode, names, mods->count, error);
}
