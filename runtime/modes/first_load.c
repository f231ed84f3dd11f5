/* Only running a mode shows which files it uses, and what a folder is. So a new bundle starts
 * empty, and during its first load takes from the script set whatever the scripts ask for. */
#include "base/hash.h"
#include "base/table.h"
#include "modes/compiled.h"
#include "modes/loaded.h"
#include "modes/outline.h"
#include "wire/unpack.h"

bool mt_bundle_finish(mt_bundle *bundle, const mt_limits *limits, mt_error *error) {
  mt_vm *vm = mt_vm_create(NULL, limits);
  if (!vm)
    return mt_fail_memory(error);
  mt_program *program = mt_program_load(vm, &(mt_program_options){.bundle = bundle}, error);
  if (program) {
    mt_outline_write(program, &bundle->outline);
    bundle->declarations = mt_outline_count(program);
    bundle->declared = mt_loaded_of(vm)->declared;
    mt_loaded_of(vm)->declared = NULL;
  }
  mt_program_free(program);
  mt_vm_destroy(vm);
  return bundle->declared &&
         ((!bundle->outline.failed && mt_bundle_seal(bundle)) || mt_fail_memory(error));
}

mt_bundle *mt_bundle_create(const mt_script_set *set, const char *mode, const char *const *mods,
                            size_t mod_count, mt_error *error) {
  const mt_folder_data *folder = mod_count == 0 ? mt_script_set_resolve(set, mode, NULL) : NULL;
  if (folder && folder->bundle)
    return mt_bundle_retain(folder->bundle);
  mt_bundle *bundle = mt_bundle_begin(mt_bytes_of_text(mode), set);
  bool good = bundle != NULL;
  for (size_t i = 0; good && i < mod_count; i++)
    good = mt_bundle_add_mod(bundle, mt_bytes_of_text(mods[i]));
  if ((good || mt_fail_memory(error)) && mt_bundle_finish(bundle, &set->limits, error))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}

static bool mentions_game_mod(const mt_source *init) {
  for (const char *at = init ? (const char *)init->text.data : ""; (at = strstr(at, "game.mod"));)
    if ((at += strlen("game.mod"))[0] != 'e')
      return true;
  return false;
}

/* False when out of memory. */
static bool take_manifest(mt_folder *info, mt_bytes manifest) {
  mt_unpacker unpacker = {0};
  const msgpack_object *map = mt_unpack(&unpacker, manifest, NULL);
  free((void *)info->title);
  info->title = map ? mt_bytes_copy(mt_map_bytes(map, "title")) : NULL;
  info->manifest = mt_bytes_of(mt_bytes_copy(manifest), manifest.size);
  mt_unpacker_free(&unpacker);
  return info->title && info->manifest.data;
}

/* False when out of memory. */
static bool take_bundle(mt_folder_data *folder, mt_bundle *bundle) {
  folder->bundle = mt_bundle_retain(bundle);
  folder->version = bundle->hash;
  folder->info.is_mod = false;
  free((void *)folder->info.title);
  folder->info.title = strdup(mt_bundle_schema(bundle)->title);
  return folder->info.title != NULL;
}

/* How a set differs from the one before. */
typedef struct changes {
  const mt_script_set *earlier;
  mt_table unchanged; /* sources, by address */
} changes;

/* Whether the names that it asked for mean what they did, and no file that it took has changed. */
static bool still_stands(const mt_script_set *set, const mt_bundle *bundle, const changes *since) {
  MT_EACH (source, &bundle->sources) {
    if (!mt_table_find(&since->unchanged, (uintptr_t)*source))
      return false;
  }
  MT_EACH (name, &bundle->sought) {
    if (!mt_script_sets_agree_on(set, since->earlier, *name))
      return false;
  }
  return true;
}

/* Fills in the folder's title, `is_mod` and problem by loading it. False when out of memory. */
static bool examine(mt_script_set *set, mt_folder_data *folder, const changes *since) {
  mt_folder *info = &folder->info;
  mt_bundle *earlier = info->offered && folder->twin ? folder->twin->bundle : NULL;
  if (earlier && still_stands(set, earlier, since))
    return take_bundle(folder, earlier);
  const mt_source *init = mt_sources_find_init(&folder->sources, info->name);
  info->is_mod = mentions_game_mod(init); /* a guess, for when it doesn't get that far */
  if (!info->offered)
    return true;
  mt_bundle *bundle = mt_bundle_begin(mt_bytes_of_text(info->name), set);
  if (!bundle)
    return false;
  mt_error problem;
  bool good, loads = mt_bundle_finish(bundle, &set->limits, &problem);
  set->missed_assets |= bundle->took_trimmed;
  if (loads) {
    good = take_bundle(folder, bundle);
  } else if (bundle->manifest.size > 0) {
    info->is_mod = true;
    good = take_manifest(info, mt_buffer_bytes(&bundle->manifest));
  } else {
    info->problem = strdup(problem.text);
    good = info->problem != NULL;
  }
  mt_bundle_release(bundle);
  return good;
}

static bool have_same_names(const mt_sources *a, const mt_sources *b) {
  for (size_t i = 0; i < a->count && i < b->count; i++) {
    if (strcmp(a->items[i]->name, b->items[i]->name) != 0)
      return false;
  }
  return a->count == b->count;
}

/* Out of memory, it leaves some out, which only costs their modes a load. */
static void note_unchanged(mt_table *unchanged, const mt_sources *sources) {
  MT_EACH (source, sources)
    mt_table_put(unchanged, (uintptr_t)*source);
}

/* Any mode may have looked for a library file that has come since. */
static bool examine_all(mt_script_set *set, const mt_script_set *earlier) {
  changes since = {.earlier = earlier};
  if (earlier && have_same_names(&earlier->lib, &set->lib)) {
    note_unchanged(&since.unchanged, &set->lib);
    MT_EACH (folder, &set->folders) {
      if ((*folder)->twin)
        note_unchanged(&since.unchanged, &(*folder)->sources);
    }
  }
  bool good = true;
  MT_EACH (folder, &set->listed)
    good = good && ((*folder)->info.problem || examine(set, *folder, &since));
  MT_EACH (each, &set->folders) {
    mt_folder_data *folder = *each;
    folder->is_reloaded =
        earlier && folder->bundle && (!folder->twin || folder->twin->bundle != folder->bundle);
    folder->twin = NULL;
  }
  mt_table_free(&since.unchanged);
  return good;
}

bool mt_script_set_finish(mt_script_set *set, const mt_script_set *earlier) {
  bool has_runtime = earlier ? mt_sources_share_all(&set->runtime, &earlier->runtime)
                             : mt_sources_add_runtime(&set->runtime);
  if (!has_runtime || !mt_script_set_list(set) || !examine_all(set, earlier))
    return false;
  MT_EACH (folder, &set->listed) {
    if ((*folder)->version)
      mt_folder_drop_unused_assets(*folder);
    set->reloaded += (*folder)->is_reloaded;
  }
  return mt_script_set_take_hashes(set);
}
