/* The stored forms of bundles and script sets. */
#include <limits.h>

#include "base/text.h"
#include "modes/compiled.h"

enum { BUNDLE_VERSION = 1, SCRIPT_SET_VERSION = 1 };

void mt_bundle_save(const mt_bundle *bundle, mt_buffer *out) {
  mt_buffer_u8(out, BUNDLE_VERSION);
  mt_buffer_sized(out, mt_bytes_of_text(bundle->mode));
  mt_buffer_varint(out, bundle->mods.count);
  MT_EACH (mod, &bundle->mods) {
    mt_buffer_sized(out, mt_bytes_of_text(*mod));
  }
  mt_sources_save(&bundle->sources, out);
}

mt_bundle *mt_bundle_load(mt_bytes saved, const mt_limits *limits, mt_error *error) {
  mt_reader in = mt_reader_of(saved);
  if (mt_read_u8(&in) != BUNDLE_VERSION) {
    mt_error_set(error, "the saved scripts are damaged, or from a newer Moontick");
    return NULL;
  }
  mt_bundle *bundle = mt_bundle_begin(mt_read_sized(&in), NULL);
  bool good = bundle != NULL;
  for (size_t left = mt_read_count(&in); good && left > 0 && !in.failed; left--)
    good = mt_bundle_add_mod(bundle, mt_read_sized(&in));
  if (!good || !mt_sources_load(&bundle->sources, &in))
    mt_fail_memory(error);
  else if (in.failed || in.rest.size > 0)
    mt_error_set(error, "the saved scripts are damaged");
  else if (mt_bundle_finish(bundle, limits, error))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}

void mt_script_set_save(const mt_script_set *set, mt_buffer *out) {
  mt_buffer_u8(out, SCRIPT_SET_VERSION);
  mt_buffer_u8(out, set->offers_bundled);
  mt_sources_save(&set->lib, out);
  mt_buffer_varint(out, set->folders.count);
  MT_EACH (folder, &set->folders) {
    mt_buffer_sized(out, mt_bytes_of_text((*folder)->info.name));
    mt_buffer_sized(out, mt_bytes_of_text((*folder)->info.path));
    mt_buffer_sized(out, mt_bytes_of_text((*folder)->real_path));
    mt_buffer_u8(out, (*folder)->origin);
    mt_sources_save(&(*folder)->sources, out);
  }
}

/* False when out of memory. */
static bool load_folder(mt_script_set *set, mt_reader *in) {
  char name[NAME_MAX + 1], path[PATH_MAX], real_path[PATH_MAX];
  mt_text_copy(name, sizeof name, mt_read_sized(in));
  mt_text_copy(path, sizeof path, mt_read_sized(in));
  mt_text_copy(real_path, sizeof real_path, mt_read_sized(in));
  uint8_t origin = mt_read_u8(in);
  in->failed |= origin > MT_FOUND_GIVEN || !strchr(real_path, '/');
  if (in->failed)
    return true;
  mt_folder_data *folder = mt_script_set_add_folder(set, name, path, real_path, origin);
  return folder && mt_sources_load(&folder->sources, in);
}

static bool load(mt_script_set *set, mt_reader *in, mt_error *error) {
  if (mt_read_u8(in) != SCRIPT_SET_VERSION)
    return mt_fail(error, "the saved scripts are damaged, or from a newer Moontick");
  set->offers_bundled = mt_read_u8(in);
  bool good = mt_sources_load(&set->lib, in);
  for (size_t left = mt_read_count(in); good && left > 0 && !in->failed; left--)
    good = load_folder(set, in);
  if (good && (in->failed || in->rest.size > 0))
    return mt_fail(error, "the saved scripts are damaged");
  return (good && mt_script_set_finish(set, NULL)) || mt_fail_memory(error);
}

mt_script_set *mt_script_set_load(mt_bytes saved, const mt_limits *limits, mt_error *error) {
  mt_reader in = mt_reader_of(saved);
  mt_script_set *set = mt_script_set_begin(limits, error);
  if (set && load(set, &in, error))
    return set;
  mt_script_set_release(set);
  return NULL;
}
