#include "system/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHARED_FILE = 0666, PRIVATE_FILE = 0600, SHARED_FOLDER = 0777, PRIVATE_FOLDER = 0700 };

bool mt_file_read(const char *path, size_t limit, mt_buffer *out, mt_error *error) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return mt_fail(error, "can't read %s: %s", path, strerror(errno));
  uint8_t chunk[16384];
  size_t total = 0;
  while (total <= limit && !feof(file) && !ferror(file)) {
    size_t size = fread(chunk, 1, sizeof chunk, file);
    mt_buffer_append(out, chunk, size);
    total += size;
  }
  int cause = ferror(file) ? errno : 0;
  fclose(file);
  if (cause)
    return mt_fail(error, "can't read %s: %s", path, strerror(cause));
  if (total > limit)
    return mt_fail(error, "%s is larger than the limit of %zu bytes", path, limit);
  return !out->failed || mt_fail_memory(error);
}

static bool fail_to_write(const char *path, mt_error *error) {
  return mt_fail(error, "can't write %s: %s", path, strerror(errno));
}

static bool write_all(const char *path, int flags, mode_t mode, mt_bytes content) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
  FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
  if (!file) {
    if (descriptor >= 0)
      close(descriptor);
    return false;
  }
  bool written = content.size == 0 || fwrite(content.data, content.size, 1, file) == 1;
  return fclose(file) == 0 && written;
}

static bool replace(const char *path, mode_t mode, mt_bytes content, mt_error *error) {
  /* A link, a pipe or a device, as in `--csv /dev/stdout`, is written through: renaming onto it
   * would put a plain file in its place. */
  struct stat status;
  if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return write_all(path, O_TRUNC, mode, content) || fail_to_write(path, error);

  char draft[PATH_MAX + 32];
  snprintf(draft, sizeof draft, "%s.%ld.tmp", path, (long)getpid());
  if (write_all(draft, O_TRUNC, mode, content) && rename(draft, path) == 0)
    return true;
  fail_to_write(path, error);
  unlink(draft);
  return false;
}

bool mt_file_write(const char *path, mt_bytes content, mt_error *error) {
  return replace(path, SHARED_FILE, content, error);
}

bool mt_file_write_private(const char *path, mt_bytes content, mt_error *error) {
  return replace(path, PRIVATE_FILE, content, error);
}

bool mt_file_create_private(const char *path, mt_error *error) {
  return write_all(path, O_EXCL, PRIVATE_FILE, (mt_bytes){0}) || fail_to_write(path, error);
}

bool mt_file_append_private(const char *path, mt_bytes content, mt_error *error) {
  return write_all(path, O_APPEND, PRIVATE_FILE, content) || fail_to_write(path, error);
}

bool mt_file_sync(const char *path, mt_error *error) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  bool synced = (descriptor >= 0 && fsync(descriptor) == 0) || fail_to_write(path, error);
  if (descriptor >= 0)
    close(descriptor);
  return synced;
}

static bool make_folder(const char *path, mode_t mode, mt_error *error) {
  char prefix[PATH_MAX];
  size_t size = strlen(path);
  if (size >= sizeof prefix)
    return mt_fail(error, "can't make the folder %s: the path is too long", path);
  for (size_t end = 1; end <= size; end++) {
    if (end < size && path[end] != '/')
      continue;
    memcpy(prefix, path, end);
    prefix[end] = '\0';
    if (mkdir(prefix, mode) != 0 && errno != EEXIST)
      return mt_fail(error, "can't make the folder %s: %s", prefix, strerror(errno));
  }
  return mt_file_is_folder(path) || mt_fail(error, "\"%s\" is not a folder", path);
}

bool mt_file_make_folder(const char *path, mt_error *error) {
  return make_folder(path, SHARED_FOLDER, error);
}

bool mt_file_make_private_folder(const char *path, mt_error *error) {
  return make_folder(path, PRIVATE_FOLDER, error);
}

static void restrict_entry(int folder, const char *name) {
  struct stat status;
  if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid == geteuid() &&
      !(status.st_mode & S_ISVTX) && !S_ISLNK(status.st_mode) && status.st_mode & 077)
    fchmodat(folder, name, status.st_mode & S_IRWXU, 0);
}

static bool matches(const char *name, const char *const *patterns) {
  while (*patterns && fnmatch(*patterns, name, 0) != 0)
    patterns++;
  return *patterns != NULL;
}

void mt_file_restrict_folder(const char *path) {
  static const char *const ours[] = {"moontick*.db*", "*.mtrec", NULL};
  static const char *const usual[] = {".",    "..",      "lost+found", "errors",
                                      "*.db", "backup*", "record*",    NULL};
  DIR *folder = opendir(path);
  if (!folder)
    return;
  bool shared = false;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (matches(entry->d_name, ours))
      restrict_entry(dirfd(folder), entry->d_name);
    else
      shared |= !matches(entry->d_name, usual);
  }
  if (!shared)
    restrict_entry(dirfd(folder), ".");
  closedir(folder);
}

bool mt_file_is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
