/* How a bundle comes by its files: during its first load (first_load.c) it takes from the script
 * set whatever the scripts ask for, and then it is sealed. */
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"

static bool check_folder(const mt_script_set *set, const mt_folder_data *folder, mt_error *error) {
  const mt_folder *info = &folder->info;
  const mt_source *init = mt_sources_find_init(&folder->sources, info->name);
  MT_EACH (other, &set->folders) {
    if (*other != folder && folder->origin == MT_FOUND_GIVEN &&
        (*other)->origin == MT_FOUND_GIVEN && strcmp((*other)->info.name, info->name) == 0)
      return mt_fail(error, "%s", mt_script_set_find(set, info->name)->problem);
  }
  if (strcmp(info->name, "lib") == 0)
    return mt_fail(error, "%s: the name \"lib\" is the library's; rename the folder", info->path);
  if (!mt_text_is_utf8(mt_bytes_of_text(info->name)))
    return mt_fail(error, "%s: the folder's name isn't UTF-8; rename it", info->path);
  if (!init)
    return mt_fail(error, "%s: there is no init.lua in this folder", info->path);
  if (!init->problem && strspn((const char *)init->text.data, " \t\r\n") == init->text.size)
    return mt_fail(error, "%s:1: this file is empty", init->path);
  return true;
}

static bool fail_no_folder(const mt_script_set *set, const char *name, mt_error *error) {
  mt_suggestion near = {.word = name};
  for (size_t i = 0; set && i < mt_script_set_count(set); i++)
    mt_suggestion_offer(&near, mt_script_set_at(set, i)->name);
  return mt_fail(error, "there is no mode or mod named \"%s\"%s", name,
                 mt_suggestion_phrase(&near));
}

/* A mod's tests may ask for a mode or a mod that lies beside it. */
static const mt_folder_data *find_asker(const mt_bundle *bundle, const char *name,
                                        const char *from) {
  MT_EACH (folder, &bundle->folders) {
    if (from && strcmp((*folder)->info.name, from) == 0)
      return *folder;
  }
  if (from || !bundle->set || bundle->mods.count == 0 || mt_script_set_find(bundle->set, name))
    return NULL;
  MT_EACH (mod, &bundle->mods) {
    const mt_folder_data *folder = mt_script_set_resolve(bundle->set, *mod, NULL);
    if (folder && mt_script_set_resolve(bundle->set, name, folder))
      return folder;
  }
  return NULL;
}

static bool note_sought(mt_bundle *bundle, const char *name) {
  MT_EACH (known, &bundle->sought) {
    if (strcmp(*known, name) == 0)
      return true;
  }
  char *copy = strdup(name);
  if (copy && mt_array_push(&bundle->sought, copy))
    return true;
  free(copy);
  return false;
}

bool mt_bundle_open_folder(mt_bundle *bundle, const char *name, const char *from, mt_error *error) {
  if (!strchr(name, '/') && mt_sources_find_init(&bundle->sources, name))
    return true;
  if (bundle->set && !note_sought(bundle, name))
    return mt_fail_memory(error);
  const mt_folder_data *asker = find_asker(bundle, name, from);
  const mt_folder_data *folder =
      bundle->set ? mt_script_set_resolve(bundle->set, name, asker) : NULL;
  if (!folder)
    return fail_no_folder(bundle->set, name, error);
  if (!check_folder(bundle->set, folder, error))
    return false;
  bundle->took_trimmed |= folder->is_trimmed;
  MT_EACH (source, &folder->sources) {
    if (!mt_source_is_test(*source) && !(*source)->is_asset &&
        !mt_sources_share(&bundle->sources, *source))
      return mt_fail_memory(error);
  }
  return mt_array_push(&bundle->folders, folder) || mt_fail_memory(error);
}

bool mt_bundle_open_file(mt_bundle *bundle, const char *name, const mt_source **source) {
  *source = mt_sources_find(&bundle->sources, name);
  if (*source || !bundle->set)
    return true;
  *source = mt_sources_find(&bundle->set->lib, name);
  return !*source || mt_sources_share(&bundle->sources, *source);
}

static bool take_if_lib_module(void *bundle, const char *module) {
  char name[256];
  if (strncmp(module, "lib.", 4) != 0)
    return true;
  snprintf(name, sizeof name, "%s.lua", module);
  for (size_t i = 0; module[i]; i++)
    name[i] = (char)(module[i] == '.' ? '/' : module[i]);
  const mt_source *source;
  return mt_bundle_open_file(bundle, name, &source);
}

/* With other settings, a script may require a library file that it didn't in its first load. */
static bool take_mentioned_files(mt_bundle *bundle) {
  for (size_t before = 0; bundle->set && before < bundle->sources.count;) {
    before = bundle->sources.count;
    for (size_t i = 0; i < bundle->sources.count; i++)
      if (!mt_source_each_quote(bundle->sources.items[i], take_if_lib_module, bundle))
        return false;
  }
  return true;
}

bool mt_bundle_seal(mt_bundle *bundle) {
  bool good = take_mentioned_files(bundle) && mt_bundle_take_quoted_assets(bundle);
  mt_buffer digest = {0};
  mt_buffer_sized(&digest, mt_bytes_of_text(bundle->mode));
  MT_EACH (mod, &bundle->mods) {
    mt_buffer_sized(&digest, mt_bytes_of_text(*mod));
  }
  mt_sources_digest(&bundle->sources, &digest);
  bundle->hash = mt_hash(mt_buffer_bytes(&digest));
  snprintf(bundle->version, sizeof bundle->version, "%012" PRIx64, bundle->hash >> 16);
  bundle->set = NULL;
  mt_array_free(&bundle->folders);
  good &= !digest.failed;
  mt_buffer_free(&digest);
  return good;
}
