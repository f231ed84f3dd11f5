#include "cli/tools/workspace.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "cli/tools/output.h"
#include "system/file.h"

mt_script_set *mt_workspace_scan(const char *const *folders, size_t count, mt_error *error) {
  char scripts[PATH_MAX];
  if (!mt_command_find_scripts(scripts, error))
    return NULL;
  return mt_script_set_scan(&(mt_script_set_options){folders, count, scripts, NULL}, error);
}

mt_script_set *mt_workspace_open(const mt_call *call, int *status) {
  mt_error error;
  mt_script_set *library = mt_workspace_scan(call->operands.items, call->operands.count, &error);
  if (!library)
    *status = mt_call_wrong(call, "%s", error.text);
  return library;
}

uint64_t mt_workspace_fingerprint(const mt_script_set *library) {
  uint64_t sum = 0; /* a sum, since the order of entries means nothing */
  const char *path;
  for (size_t i = 0; (path = mt_script_set_directory(library, i)); i++) {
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

mt_bundle *mt_workspace_bundle(const mt_script_set *library, const mt_folder *folder,
                               mt_error *error) {
  if (folder->problem) {
    mt_error_set(error, "%s", folder->problem);
    return NULL;
  }
  if (!folder->is_mod)
    return mt_bundle_create(library, folder->name, NULL, 0, error);
  mt_error_set(error, "%s: there is no mode to try this mod with", folder->path);
  for (int offered = 1; offered >= 0; offered--) {
    for (size_t i = 0; i < mt_script_set_count(library); i++) {
      const mt_folder *mode = mt_script_set_at(library, i);
      mt_bundle *bundle = mode->is_mod || mode->problem || mode->offered != offered
                              ? NULL
                              : mt_bundle_create(library, mode->name, &folder->name, 1, error);
      if (bundle)
        return bundle;
    }
  }
  return NULL;
}

bool mt_workspace_collect(const mt_call *call, const char *name, mt_names *values) {
  MT_EACH (given, &call->given) {
    if (strcmp(given->option->name, name) == 0 && !mt_array_push(values, given->text))
      return false;
  }
  return true;
}

static const char *only_mode(const mt_script_set *library, mt_error *error) {
  mt_buffer names = {0};
  const char *mode = NULL;
  size_t count = 0;
  for (size_t i = 0; i < mt_script_set_count(library); i++) {
    const mt_folder *folder = mt_script_set_at(library, i);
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

mt_bundle *mt_workspace_open_mode(const mt_call *call, int *status) {
  mt_error error;
  const char *first = call->operands.items[0], *mode = mt_call_text(call, "mode");
  bool by_name = !mode && !strpbrk(first, "/.") && !mt_file_is_folder(first);
  mt_script_set *library =
      mt_workspace_scan(call->operands.items + by_name, call->operands.count - by_name, &error);
  if (library && !mode)
    mode = by_name ? first : only_mode(library, &error);
  mt_names mods = {0};
  mt_bundle *bundle = NULL;
  if (library && mode && (mt_workspace_collect(call, "mod", &mods) || mt_fail_memory(&error)))
    bundle = mt_bundle_create(library, mode, mods.items, mods.count, &error);
  if (!bundle && library && mode && mt_script_set_find(library, mode)) {
    mt_output_lines(stderr, "", error.text);
    *status = MT_EXIT_FAILED;
  } else if (!bundle) {
    *status = mt_call_wrong(call, "%s", error.text);
  }
  mt_array_free(&mods);
  mt_script_set_release(library);
  return bundle;
}
