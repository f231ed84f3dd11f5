#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool write_all(const char *path, mt_bytes content) {
  FILE *file = fopen(path, "wbe");
  if (!file)
    return false;
  bool written = content.size == 0 || fwrite(content.data, content.size, 1, file) == 1;
  return fclose(file) == 0 && written;
}

bool mt_file_write(const char *path, mt_bytes content, mt_error *error) {
  /* A link, a pipe or a device, as in `--csv /dev/stdout`, is written through: renaming onto it
   * would put a plain file in its place. */
  struct stat status;
  if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return write_all(path, content) || mt_fail(error, "can't write %s: %s", path, strerror(errno));

  char draft[PATH_MAX + 32];
  snprintf(draft, sizeof draft, "%s.%ld.tmp", path, (long)getpid());
  if (write_all(draft, content) && rename(draft, path) == 0)
    return true;
  mt_error_set(error, "can't write %s: %s", path, strerror(errno));
  unlink(draft);
  return false;
}

bool mt_file_make_folder(const char *path, mt_error *error) {
  char prefix[PATH_MAX];
  size_t size = strlen(path);
  if (size >= sizeof prefix)
    return mt_fail(error, "can't make the folder %s: the path is too long", path);
  for (size_t end = 1; end <= size; end++) {
    if (end < size && path[end] != '/')
      continue;
    memcpy(prefix, path, end);
    prefix[end] = '\0';
    if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
      return mt_fail(error, "can't make the folder %s: %s", prefix, strerror(errno));
  }
  return mt_file_is_folder(path) || mt_fail(error, "\"%s\" is not a folder", path);
}

bool mt_file_is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
