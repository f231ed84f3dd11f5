#include "modes/mods.h"

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"
#include "wire/unpack.h"

mt_review_result mt_combination_review(const mt_script_set *set, mt_combination combination,
                                       mt_review_kind kind, mt_buffer *out, mt_error *error) {
  mt_bundle *bundle = mt_bundle_begin(mt_bytes_of_text(combination.mode), set);
  bool good = bundle != NULL;
  for (size_t i = 0; good && i < combination.mod_count; i++)
    good = mt_bundle_add_mod(bundle, mt_bytes_of_text(combination.mods[i]));
  if (good) {
    bundle->review = kind;
    bundle->review_text = out;
  }
  good = (good || mt_fail_memory(error)) && mt_bundle_finish(bundle, &set->limits, error);
  bool conflict = bundle && bundle->has_conflict;
  mt_bundle_release(bundle);
  return good ? MT_REVIEW_DONE : conflict ? MT_REVIEW_CONFLICT : MT_REVIEW_FAILED;
}

typedef MT_ARRAY(const mt_folder_data *) folder_list;

static bool add_once(folder_list *list, const mt_folder_data *folder) {
  MT_EACH (listed, list) {
    if (*listed == folder)
      return true;
  }
  return mt_array_push(list, folder);
}

static bool add_needs(const mt_script_set *set, const mt_folder_data *mod, folder_list *list) {
  mt_unpacker unpacker = {0};
  const msgpack_object *needs = mt_map_get(mt_unpack(&unpacker, mod->info.manifest, NULL), "needs");
  bool good = true;
  for (size_t i = 0; good && i < mt_list_count(needs); i++) {
    char name[128];
    mt_text_copy(name, sizeof name, mt_object_bytes(mt_list_at(needs, i)));
    const mt_folder_data *need = mt_script_set_resolve(set, name, mod);
    good = !need || add_once(list, need);
  }
  mt_unpacker_free(&unpacker);
  return good;
}

/* Hashes the files that a mod can bring to a room: its own, its needs' and the library's. */
static bool hash_mod(const mt_script_set *set, const mt_folder_data *mod, uint64_t *hash) {
  folder_list folders = {0};
  mt_buffer digest = {0};
  mt_sources_digest(&set->lib, &digest);
  bool good = mt_array_push(&folders, mod);
  for (size_t i = 0; good && i < folders.count; i++) {
    mt_sources_digest(&folders.items[i]->sources, &digest);
    good = add_needs(set, folders.items[i], &folders);
    /* What an unlisted or broken one needs is unknown, so any edit may matter. */
    if (folders.items[i]->info.manifest.size == 0)
      mt_buffer_u64(&digest, set->hash);
  }
  *hash = mt_hash(mt_buffer_bytes(&digest));
  good &= !digest.failed;
  mt_buffer_free(&digest);
  mt_array_free(&folders);
  return good;
}

static bool is_offered(const mt_folder_data *folder, bool as_mod) {
  return folder->info.offered && !folder->info.problem && folder->info.is_mod == as_mod;
}

static bool loaded_before(const mt_script_set *earlier, uint64_t mod, uint64_t mode, bool *loads) {
  for (size_t i = 0; earlier && i < earlier->trials.count; i++) {
    const mt_mod_trial *trial = &earlier->trials.items[i];
    *loads = trial->loads;
    if (trial->mod_hash == mod && trial->mode->version == mode)
      return true;
  }
  return false;
}

static bool try_mod(mt_script_set *set, const mt_script_set *earlier, const mt_folder_data *mod) {
  mt_mod_trial trial = {.mod = mod};
  if (!hash_mod(set, mod, &trial.mod_hash))
    return false;
  MT_EACH (mode, &set->listed) {
    if (!is_offered(*mode, false))
      continue;
    trial.mode = *mode;
    if (!loaded_before(earlier, trial.mod_hash, trial.mode->version, &trial.loads)) {
      mt_bundle *bundle =
          mt_bundle_create(set, trial.mode->info.name, &mod->info.name, 1, &(mt_error){""});
      trial.loads = bundle != NULL;
      mt_bundle_release(bundle);
    }
    if (!mt_array_push(&set->trials, trial))
      return false;
  }
  return true;
}

bool mt_script_set_try_mods(mt_script_set *set, const mt_script_set *earlier) {
  MT_EACH (folder, &set->listed) {
    if (is_offered(*folder, true) && !try_mod(set, earlier, *folder))
      return false;
  }
  return true;
}

bool mt_script_set_mod_loads(const mt_script_set *set, const mt_folder *mod,
                             const mt_folder *mode) {
  MT_EACH (trial, &set->trials) {
    if (&trial->mod->info == mod && &trial->mode->info == mode)
      return trial->loads;
  }
  return false;
}
