/* The part of a script set that one mode needs. */
#include "modes/compiled.h"

static bool add_copy(mt_script_set *set, const mt_folder_data *folder) {
  mt_folder_data *copy = mt_script_set_add_folder(set, folder->info.name, folder->info.path,
                                                  folder->real_path, folder->origin);
  return copy && mt_sources_share_all(&copy->sources, &folder->sources);
}

mt_script_set *mt_script_set_part(const mt_script_set *set, const char *mode) {
  const mt_folder_data *own = mt_script_set_resolve(set, mode, NULL);
  mt_script_set *part = mt_script_set_begin(&set->limits, NULL);
  if (!part)
    return NULL;
  part->offers_bundled = set->offers_bundled;
  bool good = mt_sources_share_all(&part->lib, &set->lib);
  MT_EACH (folder, &set->folders) {
    bool is_needed = !own || !own->bundle || !mt_folder_is_offered_mode(*folder) ||
                     mt_sources_find_init(&own->bundle->sources, (*folder)->info.name);
    good = good && (!is_needed || add_copy(part, *folder));
  }
  if (good && mt_script_set_take_hashes(part))
    return part;
  mt_script_set_release(part);
  return NULL;
}

uint64_t mt_script_set_part_hash(const mt_script_set *set, const char *mode) {
  const mt_folder_data *folder = mt_script_set_resolve(set, mode, NULL);
  if (!folder || !folder->bundle)
    return set->hash;
  return (set->common_hash * 31 + folder->hash) * 31 + folder->version;
}

bool mt_script_set_is_lone_edit(const mt_script_set *set, const char *mode) {
  enum { FEW = 4 };
  const mt_folder_data *folder = mt_script_set_resolve(set, mode, NULL);
  return folder && folder->is_reloaded && set->reloaded <= FEW;
}
