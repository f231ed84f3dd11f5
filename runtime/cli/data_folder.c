#include "cli/data_folder.h"

#include "base/hash.h"
#include "base/text.h"
#include "store/database.h"
#include "system/file.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LABEL = 64 };

typedef struct path {
  char text[PATH_MAX];
} path;

static int compare_paths(const void *a, const void *b) {
  return strcmp(((const path *)a)->text, ((const path *)b)->text);
}

/* The XDG specification has a relative path ignored. */
static bool append_state_home(mt_buffer *out, mt_error *error) {
  const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
  if (state && state[0] == '/')
    mt_buffer_printf(out, "%s", state);
  else if (home && home[0] == '/')
    mt_buffer_printf(out, "%s/.local/state", home);
  else
    return mt_fail(error, "there is no place for the data, as neither HOME nor XDG_STATE_HOME is "
                          "set to an absolute path");
  return true;
}

/* The first folder's name, for people, then a hash of all their real paths. Order, repeats and the
 * way that each was typed make no difference. Users' data is found by this name: keep it as it is.
 */
static bool append_name(mt_buffer *out, mt_texts folders, mt_error *error) {
  path *paths = calloc(folders.count, sizeof *paths);
  if (!paths)
    return mt_fail_memory(error);
  for (size_t i = 0; i < folders.count; i++) {
    /* A folder that is missing keeps the server from starting, which then says why. */
    if (!realpath(folders.items[i], paths[i].text))
      mt_text_copy(paths[i].text, PATH_MAX, mt_bytes_of_text(folders.items[i]));
  }
  qsort(paths, folders.count, sizeof *paths, compare_paths);
  mt_buffer all = {0};
  for (size_t i = 0; i < folders.count; i++) {
    if (i == 0 || compare_paths(&paths[i - 1], &paths[i]) != 0)
      mt_buffer_append(&all, paths[i].text, strlen(paths[i].text) + 1);
  }
  const char *slash = strrchr(paths[0].text, '/');
  mt_bytes label = mt_bytes_of_text(slash ? slash + 1 : paths[0].text);
  mt_text_append_printable(out, mt_text_cut(label, LONGEST_LABEL));
  mt_buffer_printf(out, "-%016" PRIx64, mt_hash(mt_buffer_bytes(&all)));
  bool named = !all.failed || mt_fail_memory(error);
  mt_buffer_free(&all);
  free(paths);
  return named;
}

/* The specification wants what is made on the way to be the user's alone. No other thread runs
 * yet, so the mask can be borrowed. */
static bool make_private_folder(const char *folder, mt_error *error) {
  mode_t mask = umask(S_IRWXG | S_IRWXO);
  bool made = mt_file_make_folder(folder, error);
  umask(mask);
  return made;
}

static bool append_folder(mt_buffer *out, const mt_server_options *options, bool make,
                          mt_error *error) {
  if (!append_state_home(out, error))
    return false;
  mt_buffer_printf(out, "/moontick/");
  if (make && !make_private_folder(mt_buffer_text(out), error))
    return false;
  if (options->folders.count > 0)
    return append_name(out, options->folders, error);
  if (options->scripts)
    return append_name(out, (mt_texts){&options->scripts, 1}, error);
  mt_buffer_printf(out, "bundled");
  return true;
}

bool mt_data_folder_choose(mt_config *config, mt_error *error) {
  mt_buffer folder = {0};
  bool found = append_folder(&folder, &config->options, true, error);
  const char *text = mt_buffer_text(&folder);
  bool chosen =
      found && (folder.failed ? mt_fail_memory(error) : mt_config_set(config, "data", text, error));
  mt_buffer_free(&folder);
  return chosen;
}

bool mt_data_folder_choose_if_used(mt_config *config, mt_error *error) {
  mt_buffer file = {0};
  bool used = append_folder(&file, &config->options, false, NULL);
  mt_buffer_printf(&file, "/" MT_DATABASE_FILE);
  used = used && access(mt_buffer_text(&file), F_OK) == 0;
  mt_buffer_free(&file);
  return !used || mt_data_folder_choose(config, error);
}
