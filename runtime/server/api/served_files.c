#include "server/api/served_files.h"

#include "base/hash.h"
#include "modes/data/formats.h"
#include "system/file.h"
#include "system/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST = 8 }; /* as far down as a scan goes */

static bool is_editable(const char *name) {
  const char *suffix = strrchr(name, '.');
  return suffix && (strcmp(suffix, ".lua") == 0 || strcmp(suffix, ".md") == 0 ||
                    strcmp(suffix, ".txt") == 0 || mt_data_format_of(name));
}

/* Follows every link in a path that exists. What is hidden, such as .git, counts as outside. */
static bool resolve_inside(const char *root, const char *path, char real[PATH_MAX]) {
  size_t size = strlen(root);
  return realpath(path, real) && strncmp(real, root, size) == 0 && real[size] == '/' &&
         !strstr(real + size, "/.");
}

/* Listing */

typedef struct walk {
  char root[PATH_MAX];
  mt_served_file_visitor *visit;
  void *context;
} walk;

static void list_tree(const walk *it, const char *name, const char *path, int depth) {
  mt_listing names = mt_listing_read(path);
  for (int i = 0; i < names.count; i++) {
    const char *entry = names.entries[i]->d_name;
    char child_name[PATH_MAX], child[PATH_MAX], real[PATH_MAX];
    struct stat status;
    bool found = mt_path_join(child_name, name, entry) && mt_path_join(child, path, entry) &&
                 resolve_inside(it->root, child, real) && lstat(child, &status) == 0;
    if (found && S_ISDIR(status.st_mode) && depth < DEEPEST)
      list_tree(it, child_name, child, depth + 1);
    else if (found && is_editable(child) && stat(real, &status) == 0 && S_ISREG(status.st_mode))
      it->visit(it->context, child_name, child);
  }
  mt_listing_free(&names);
}

void mt_served_files_list(const mt_folder *folder, mt_served_file_visitor *visit, void *context) {
  walk it = {.visit = visit, .context = context};
  if (realpath(folder->path, it.root))
    list_tree(&it, folder->name, folder->path, 0);
}

/* From a name to a place */

typedef struct place {
  char root[PATH_MAX], path[PATH_MAX]; /* neither has a link in it */
} place;

static bool check_name(const char *name, mt_refusal *refusal) {
  int slashes = 0;
  for (const char *at = name; *at; at++) {
    slashes += *at == '/';
    if ((*at == '/' && strchr("./", at[1])) || *at == '\\' || (unsigned char)*at < ' ')
      return mt_refuse(
          refusal, "bad_request",
          "a file's name can't have a backslash, or a part that is empty or starts with a dot");
  }
  if (slashes < 1 || slashes > DEEPEST + 1)
    return mt_refuse(refusal, "bad_request",
                     "name a file as FOLDER/init.lua, at most %d folders further down", DEEPEST);
  return is_editable(name) ||
         mt_refuse(
             refusal, "bad_request",
             "%s is of no kind that a mode uses: a script, a Tiled map, an image (PNG, WebP or "
             "SVG), a sound (Ogg, WAV or MP3), or notes in .md or .txt",
             name);
}

/* Goes down one part at a time, so that nothing is made behind a link that leads out. */
static bool locate(const mt_script_set *set, const char *name, bool make_folders, place *out,
                   mt_refusal *refusal) {
  char parts[PATH_MAX], *rest;
  if (!check_name(name, refusal))
    return false;
  if (snprintf(parts, sizeof parts, "%s", name) >= PATH_MAX || name[0] == '/')
    return mt_refuse(refusal, "bad_request", "name a file as FOLDER/init.lua");
  const mt_folder *folder = mt_script_set_find(set, strtok_r(parts, "/", &rest));
  if (!folder || !folder->offered || !realpath(folder->path, out->root))
    return mt_refuse(refusal, "not_found", "%s is in none of the folders that are served", name);
  memcpy(out->path, out->root, sizeof out->path);
  for (const char *part; (part = strtok_r(NULL, "/", &rest));) {
    char next[PATH_MAX];
    struct stat status;
    bool is_last = !rest || !*rest;
    if (!mt_path_join(next, out->path, part))
      return mt_refuse(refusal, "bad_request", "the name is too long");
    if (make_folders && !is_last)
      mkdir(next, 0777); /* a failure shows when the file is written */
    if (lstat(next, &status) != 0)
      memcpy(out->path, next, sizeof next);
    else if (!resolve_inside(out->root, next, out->path))
      return mt_refuse(refusal, "refused", "%s links to a place outside its folder", name);
  }
  struct stat status;
  return lstat(out->path, &status) != 0 || (S_ISREG(status.st_mode) && is_editable(out->path)) ||
         mt_refuse(refusal, "refused", "%s is not a file that can be edited", name);
}

/* Reading and writing */

const char *mt_served_file_hash(mt_bytes content, char out[MT_FILE_HASH_SIZE]) {
  snprintf(out, MT_FILE_HASH_SIZE, "%016" PRIx64, mt_hash(content));
  return out;
}

bool mt_served_file_read(const mt_script_set *set, const char *name, mt_buffer *out,
                         mt_refusal *refusal) {
  place file;
  if (!locate(set, name, false, &file, refusal))
    return false;
  refusal->code = access(file.path, F_OK) == 0 ? "refused" : "not_found";
  return mt_file_read(file.path, MT_SERVED_FILE_BYTES, out, &refusal->error);
}

static bool is_unchanged(const char *path, const char *name, const char *replaces,
                         mt_refusal *refusal) {
  bool exists = access(path, F_OK) == 0;
  if (!replaces)
    return !exists || mt_refuse(refusal, "refused_changed", "%s exists already", name);
  mt_buffer content = {0};
  char hash[MT_FILE_HASH_SIZE];
  bool same = mt_file_read(path, MT_SERVED_FILE_BYTES, &content, &refusal->error) &&
              strcmp(mt_served_file_hash(mt_buffer_bytes(&content), hash), replaces) == 0;
  mt_buffer_free(&content);
  return same || mt_refuse(refusal, "refused_changed", "%s has %s since it was opened", name,
                           exists ? "changed" : "been deleted");
}

/* The content is on the disk before the comparison, which leaves another editor the least time to
 * come between that and the renaming. */
static bool replace(const char *path, const char *name, const char *replaces, mt_bytes content,
                    mt_refusal *refusal) {
  char draft[PATH_MAX + 32];
  snprintf(draft, sizeof draft, "%.*s/.moontick-draft", (int)(strrchr(path, '/') - path), path);
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && access(path, W_OK) != 0)
    return mt_refuse(refusal, "refused", "can't write %s: %s", name, strerror(errno));
  unlink(draft);
  refusal->code = "refused";
  bool replaced =
      mt_file_write(draft, content, &refusal->error) && mt_file_sync(draft, &refusal->error) &&
      is_unchanged(path, name, replaces, refusal) &&
      (((!exists || chmod(draft, old.st_mode & 0777) == 0) && rename(draft, path) == 0) ||
       mt_fail(&refusal->error, "can't write %s: %s", name, strerror(errno)));
  if (!replaced)
    unlink(draft);
  return replaced;
}

bool mt_served_file_write(const mt_script_set *set, const char *name, const char *replaces,
                          mt_bytes content, mt_refusal *refusal) {
  place file;
  if (!locate(set, name, !replaces, &file, refusal))
    return false;
  /* Saves to one folder take turns, also between servers. */
  int lock = open(file.root, O_RDONLY | O_CLOEXEC);
  bool written =
      lock >= 0 && flock(lock, LOCK_EX) == 0
          ? replace(file.path, name, replaces, content, refusal)
          : mt_refuse(refusal, "refused", "can't lock %s: %s", file.root, strerror(errno));
  if (lock >= 0) {
    flock(lock, LOCK_UN); /* a child that is being started may share the descriptor */
    close(lock);
  }
  return written;
}
