#include "cli/tools/workspace.h"

#include <dirent.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/text.h"
#include "cli/tools/output.h"
#include "system/file.h"
#include "wire/unpack.h"

mt_script_set *mt_workspace_scan(const char *const *folders, size_t count, mt_error *error) {
  char scripts[PATH_MAX];
  if (!mt_command_find_scripts(scripts, error))
    return NULL;
  return mt_script_set_scan(&(mt_script_set_options){folders, count, .scripts = scripts}, error);
}

mt_script_set *mt_workspace_open(const mt_call *call, int *status) {
  mt_error error;
  mt_script_set *script_set = mt_workspace_scan(call->operands.items, call->operands.count, &error);
  if (!script_set)
    *status = mt_call_wrong(call, "%s", error.text);
  return script_set;
}

uint64_t mt_workspace_fingerprint(const mt_script_set *script_set) {
  uint64_t sum = 0; /* a sum, since the order of entries means nothing */
  const char *path;
  for (size_t i = 0; (path = mt_script_set_directory(script_set, i)); i++) {
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
      struct stat status;
      if (entry->d_name[0] == '.' || fstatat(dirfd(directory), entry->d_name, &status, 0) != 0)
        continue;
      const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec};
      sum += mt_hash(mt_bytes_of(facts, sizeof facts));
    }
    if (directory)
      closedir(directory);
  }
  return sum;
}

bool mt_workspace_mod_loads(const mt_script_set *script_set, const char *mode, const char *mod) {
  mt_bundle *bundle = mt_bundle_create(script_set, mode, &mod, 1, &(mt_error){""});
  bool loads = bundle != NULL;
  mt_bundle_release(bundle);
  return loads;
}

static mt_bundle *on_any_mode(const mt_script_set *script_set, const mt_folder *mod,
                              mt_error *error) {
  mt_error_set(error, "%s: there is no mode to try this mod with", mod->path);
  for (int offered = 1; offered >= 0; offered--) {
    for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
      const mt_folder *mode = mt_script_set_at(script_set, i);
      mt_bundle *bundle = mode->is_mod || mode->problem || mode->offered != offered
                              ? NULL
                              : mt_bundle_create(script_set, mode->name, &mod->name, 1, error);
      if (bundle)
        return bundle;
    }
  }
  return NULL;
}

/* The error is the first mode's, and not that of some other which the mod was never meant for. */
static mt_bundle *on_listed_mode(const mt_script_set *script_set, const mt_folder *mod,
                                 const msgpack_object *modes, mt_error *error) {
  mt_bundle *bundle = NULL;
  for (size_t i = 0; !bundle && i < mt_list_count(modes); i++) {
    char name[NAME_MAX + 1];
    mt_text_copy(name, sizeof name, mt_object_bytes(mt_list_at(modes, i)));
    bundle = mt_bundle_create(script_set, name, &mod->name, 1, i == 0 ? error : &(mt_error){""});
  }
  if (!bundle && error && !strstr(error->text, ".lua:"))
    mt_error_set(error, "%s/init.lua:1: of the modes that this mod is for, %s", mod->path,
                 error->text);
  return bundle;
}

mt_bundle *mt_workspace_bundle(const mt_script_set *script_set, const mt_folder *folder,
                               mt_error *error) {
  if (folder->problem) {
    mt_error_set(error, "%s", folder->problem);
    return NULL;
  }
  if (!folder->is_mod)
    return mt_bundle_create(script_set, folder->name, NULL, 0, error);
  mt_unpacker unpacker = {0};
  const msgpack_object *modes = mt_map_get(mt_unpack(&unpacker, folder->manifest, NULL), "modes");
  mt_bundle *bundle = modes ? on_listed_mode(script_set, folder, modes, error)
                            : on_any_mode(script_set, folder, error);
  mt_unpacker_free(&unpacker);
  return bundle;
}

bool mt_workspace_collect(const mt_call *call, const char *name, mt_names *values) {
  MT_EACH (given, &call->given) {
    if (strcmp(given->option->name, name) == 0 && !mt_array_push(values, given->text))
      return false;
  }
  return true;
}

static const char *only_mode(const mt_script_set *script_set, mt_error *error) {
  mt_buffer names = {0};
  const char *mode = NULL;
  size_t count = 0;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *folder = mt_script_set_at(script_set, i);
    if (folder->offered && !folder->is_mod) {
      mode = folder->name;
      mt_buffer_printf(&names, "%s%s", count++ ? ", " : "", mode);
    }
  }
  if (count == 0)
    mt_error_set(error, "there are only mods here; add --mode NAME --mod NAME");
  else
    mt_error_set(error, "there are several modes (%s); choose one with --mode",
                 mt_buffer_text(&names));
  mt_buffer_free(&names);
  return count == 1 ? mode : NULL;
}

static bool add_all(mt_names *names, const char *const *more, size_t count) {
  bool good = true;
  for (size_t i = 0; good && i < count; i++)
    good = mt_array_push(names, more[i]);
  return good;
}

/* Replaces each mod that is given as a path with its name, and adds its folder. */
static bool add_mod_folders(mt_choice *choice, mt_names *folders, mt_error *error) {
  size_t before = folders->count;
  MT_EACH (mod, &choice->mods) {
    if (mt_script_set_find(choice->script_set, *mod) || !mt_file_is_folder(*mod))
      continue;
    if (!mt_array_push(folders, *mod))
      return mt_fail_memory(error);
    *mod = NULL;
  }
  if (folders->count == before)
    return true;
  mt_script_set_release(choice->script_set);
  choice->script_set = mt_workspace_scan(folders->items, folders->count, error);
  for (size_t i = 0; choice->script_set && i < choice->mods.count; i++) {
    if (choice->mods.items[i])
      continue;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folders->items[before++]);
    const mt_folder *folder = mt_script_set_find(choice->script_set, basename(path));
    if (!folder)
      return mt_fail(error, "%s is no mod: it has no init.lua", path);
    choice->mods.items[i] = folder->name;
  }
  return choice->script_set != NULL;
}

/* The folder that the first operand is, if it is a mode's. */
static const char *mode_at(const mt_script_set *script_set, const char *operand) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", operand);
  const mt_folder *folder = mt_script_set_find(script_set, basename(path));
  return folder && folder->offered && !folder->is_mod ? folder->name : NULL;
}

static bool fail_no_mode(const mt_choice *choice, mt_error *error) {
  mt_suggestion near = {.word = choice->mode};
  for (size_t i = 0; i < mt_script_set_count(choice->script_set); i++)
    mt_suggestion_offer(&near, mt_script_set_at(choice->script_set, i)->name);
  return mt_fail(error, "there is no mode or mod named \"%s\"%s", choice->mode,
                 mt_suggestion_phrase(&near));
}

bool mt_choice_resolve(mt_choice *choice, const char *const *operands, size_t count,
                       bool needs_mode, mt_error *error) {
  const char *first = count > 0 ? operands[0] : NULL;
  bool by_name = first && !choice->mode && !strpbrk(first, "/.") && !mt_file_is_folder(first);
  mt_names folders = {0};
  bool good =
      (!first || add_all(&folders, operands + by_name, count - by_name) || mt_fail_memory(error)) &&
      (choice->script_set = mt_workspace_scan(folders.items, folders.count, error)) &&
      add_mod_folders(choice, &folders, error);
  mt_array_free(&folders);
  if (good && first && !choice->mode)
    choice->mode = by_name ? first : mode_at(choice->script_set, first);
  if (good && !choice->mode && needs_mode)
    good = (choice->mode = only_mode(choice->script_set, error)) != NULL;
  if (good && choice->mode && !mt_script_set_find(choice->script_set, choice->mode))
    good = fail_no_mode(choice, error);
  return good;
}

int mt_choice_open(mt_choice *choice, const mt_call *call, bool needs_mode) {
  *choice = (mt_choice){.mode = mt_call_text(call, "mode")};
  mt_error error;
  bool good =
      (mt_workspace_collect(call, "mod", &choice->mods) || mt_fail_memory(&error)) &&
      mt_choice_resolve(choice, call->operands.items, call->operands.count, needs_mode, &error);
  return good ? MT_EXIT_DONE : mt_call_wrong(call, "%s", error.text);
}

void mt_choice_close(mt_choice *choice) {
  mt_array_free(&choice->mods);
  mt_script_set_release(choice->script_set);
}

mt_bundle *mt_workspace_open_mode(const mt_call *call, int *status) {
  mt_choice choice;
  mt_error error;
  mt_bundle *bundle = NULL;
  *status = mt_choice_open(&choice, call, true);
  if (*status == MT_EXIT_DONE)
    bundle = mt_bundle_create(choice.script_set, choice.mode, choice.mods.items, choice.mods.count,
                              &error);
  if (*status == MT_EXIT_DONE && !bundle) {
    mt_output_lines(stderr, "", error.text);
    *status = MT_EXIT_FAILED;
  }
  mt_choice_close(&choice);
  return bundle;
}
