/* The stored forms of bundles and script sets. */
#include <limits.h>

#include "base/text.h"
#include "modes/compiled.h"
#include "modes/packs.h"

enum { BUNDLE_VERSION = 1, WHOLE_SET_VERSION = 1, PACKED_SET_VERSION = 2 };

static void save_sources(const mt_sources *sources, bool packed, mt_buffer *out) {
  mt_buffer_varint(out, sources->count);
  MT_EACH (source, sources) {
    mt_buffer_sized(out, mt_bytes_of_text((*source)->name));
    mt_buffer_sized(out, mt_bytes_of_text((*source)->path));
    if (packed)
      mt_buffer_u8(out, mt_source_pack(*source));
    if (!packed || mt_source_pack(*source) == MT_NO_PACK)
      mt_buffer_sized(out, (*source)->text);
    mt_buffer_sized(out, mt_bytes_of_text((*source)->problem));
  }
}

/* `packs` is NULL for a form that has none. False when out of memory. */
static bool load_sources(mt_sources *sources, mt_reader *in, mt_reader *packs) {
  for (size_t left = mt_read_count(in); left > 0 && !in->failed; left--) {
    char name[PATH_MAX], path[PATH_MAX];
    mt_error problem;
    mt_text_copy(name, sizeof name, mt_read_sized(in));
    mt_text_copy(path, sizeof path, mt_read_sized(in));
    uint8_t pack = packs ? mt_read_u8(in) : MT_NO_PACK;
    mt_reader *holder = pack < MT_NO_PACK ? &packs[pack] : in;
    mt_bytes text = mt_read_sized(holder);
    in->failed |= holder->failed;
    mt_text_copy(problem.text, sizeof problem.text, mt_read_sized(in));
    if (!mt_sources_add(sources, name, path, text, problem.text[0] ? problem.text : NULL))
      return false;
  }
  return true;
}

void mt_bundle_save(const mt_bundle *bundle, mt_buffer *out) {
  mt_buffer_u8(out, BUNDLE_VERSION);
  mt_buffer_sized(out, mt_bytes_of_text(bundle->mode));
  mt_buffer_varint(out, bundle->mods.count);
  MT_EACH (mod, &bundle->mods) {
    mt_buffer_sized(out, mt_bytes_of_text(*mod));
  }
  save_sources(&bundle->sources, false, out);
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
  if (!good || !load_sources(&bundle->sources, &in, NULL))
    mt_fail_memory(error);
  else if (in.failed || in.rest.size > 0)
    mt_error_set(error, "the saved scripts are damaged");
  else if (mt_bundle_finish(bundle, limits, error))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}

static void save_set(const mt_script_set *set, bool packed, mt_buffer *out) {
  mt_buffer_u8(out, set->offers_bundled);
  save_sources(&set->lib, false, out);
  mt_buffer_varint(out, set->folders.count);
  MT_EACH (folder, &set->folders) {
    mt_buffer_sized(out, mt_bytes_of_text((*folder)->info.name));
    mt_buffer_sized(out, mt_bytes_of_text((*folder)->info.path));
    mt_buffer_sized(out, mt_bytes_of_text((*folder)->real_path));
    mt_buffer_u8(out, (*folder)->origin);
    save_sources(&(*folder)->sources, packed, out);
  }
}

void mt_script_set_save(const mt_script_set *set, mt_buffer *out) {
  mt_buffer_u8(out, WHOLE_SET_VERSION);
  save_set(set, false, out);
}

void mt_script_set_save_rest(const mt_script_set *set, mt_buffer *out) {
  mt_buffer rest = {0};
  save_set(set, true, &rest);
  mt_buffer_u8(out, PACKED_SET_VERSION);
  mt_buffer_sized(out, mt_buffer_bytes(&rest));
  out->failed |= rest.failed;
  mt_buffer_free(&rest);
}

/* False when out of memory. */
static bool load_folder(mt_script_set *set, mt_reader *in, mt_reader *packs) {
  char name[NAME_MAX + 1], path[PATH_MAX], real_path[PATH_MAX];
  mt_text_copy(name, sizeof name, mt_read_sized(in));
  mt_text_copy(path, sizeof path, mt_read_sized(in));
  mt_text_copy(real_path, sizeof real_path, mt_read_sized(in));
  uint8_t origin = mt_read_u8(in);
  in->failed |= origin > MT_FOUND_GIVEN || !strchr(real_path, '/');
  if (in->failed)
    return true;
  mt_folder_data *folder = mt_script_set_add_folder(set, name, path, real_path, origin);
  return folder && load_sources(&folder->sources, in, packs);
}

static bool load(mt_script_set *set, mt_reader *in, mt_error *error) {
  uint8_t version = mt_read_u8(in);
  if (version != WHOLE_SET_VERSION && version != PACKED_SET_VERSION)
    return mt_fail(error, "the saved scripts are damaged, or from a newer Moontick");
  mt_reader packs[MT_ASSET_PACKS];
  if (version == PACKED_SET_VERSION) {
    mt_bytes rest = mt_read_sized(in);
    for (size_t i = 0; i < MT_ASSET_PACKS; i++)
      packs[i] = mt_reader_of(mt_read_sized(in));
    if (in->failed || in->rest.size > 0)
      return mt_fail(error, "the saved scripts are damaged");
    *in = mt_reader_of(rest);
  }
  set->offers_bundled = mt_read_u8(in);
  bool good = load_sources(&set->lib, in, NULL);
  for (size_t left = mt_read_count(in); good && left > 0 && !in->failed; left--)
    good = load_folder(set, in, version == PACKED_SET_VERSION ? packs : NULL);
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
