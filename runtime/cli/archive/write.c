#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zip.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/archive/archive.h"
#include "system/listing.h"

enum { FIRST_DOS_DATE = 1 << 5 | 1 }; /* 1 January 1980 */

typedef struct packing {
  zip_t *zip;
  const char *name;
  char root[PATH_MAX]; /* nothing outside it may come in through a link */
  struct stat output;  /* zeroes if there is no such file yet */
  size_t count;
  uint64_t bytes;
  mt_error *error;
} packing;

bool mt_archive_is_litter(mt_bytes name) {
  static const char *const patterns[] = {".*",       "*~",        "#*#",         "*.sw[op]",
                                         "*.bak",    "*.tmp",     "*.orig",      "node_modules",
                                         "__MACOSX", "Thumbs.db", "desktop.ini", "Icon\r"};
  char text[NAME_MAX + 1];
  mt_text_copy(text, sizeof text, name);
  for (size_t i = 0; i < MT_COUNT(patterns); i++)
    if (fnmatch(patterns[i], text, 0) == 0)
      return true;
  return false;
}

static bool add_file(packing *job, const char *path, const char *name, off_t size) {
  job->bytes += (uint64_t)size;
  if (++job->count > MT_ARCHIVE_FILES || job->bytes > (uint64_t)MT_ARCHIVE_MEGABYTES << 20)
    return mt_fail(job->error, "%s: a zip may hold %d files and %d MB, and this one is past that",
                   path, MT_ARCHIVE_FILES, MT_ARCHIVE_MEGABYTES);
  if (!mt_text_is_utf8(mt_bytes_of_text(name)) || strpbrk(name, "\\:"))
    return mt_fail(job->error, "%s: a name in a zip must be UTF-8, with no \\ or :", path);
  zip_source_t *source = zip_source_file(job->zip, path, 0, -1);
  zip_int64_t added = source ? zip_file_add(job->zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
  if (added < 0)
    zip_source_free(source);
  zip_uint64_t index = (zip_uint64_t)added;
  return (added >= 0 && zip_file_set_dostime(job->zip, index, 0, FIRST_DOS_DATE, 0) == 0 &&
          zip_file_set_external_attributes(job->zip, index, 0, ZIP_OPSYS_UNIX,
                                           (zip_uint32_t)(S_IFREG | 0644) << 16) == 0) ||
         mt_fail(job->error, "%s: %s", path, zip_strerror(job->zip));
}

/* Packing from inside the folder leaves zips in it, which must not end up in each other. */
static bool is_earlier_output(const packing *job, const char *entry, const struct stat *status) {
  size_t size = strlen(job->name);
  return (status->st_ino == job->output.st_ino && status->st_dev == job->output.st_dev) ||
         (strncmp(entry, job->name, size) == 0 &&
          (strcmp(entry + size, ".zip") == 0 || fnmatch("-[0-9]*.zip", entry + size, 0) == 0));
}

static bool add_folder(packing *job, const char *path, const char *name, int depth);

static bool add_entry(packing *job, const char *folder, const char *folder_name, const char *entry,
                      int depth) {
  char path[PATH_MAX], name[PATH_MAX], real[PATH_MAX];
  struct stat status;
  if (snprintf(path, sizeof path, "%s/%s", folder, entry) >= PATH_MAX ||
      snprintf(name, sizeof name, "%s/%s", folder_name, entry) >= PATH_MAX ||
      depth >= MT_ARCHIVE_DEPTH)
    return mt_fail(job->error, "%s: a zip's folders may nest %d deep", folder, MT_ARCHIVE_DEPTH);
  if (!realpath(path, real) || stat(path, &status) != 0)
    return mt_fail(job->error, "%s: %s", path, strerror(errno));
  size_t root = strlen(job->root);
  if (strncmp(real, job->root, root) != 0 || real[root] != '/')
    return mt_fail(job->error, "%s links to something outside its folder; copy that in", path);
  if (S_ISDIR(status.st_mode))
    return add_folder(job, path, name, depth + 1);
  return !S_ISREG(status.st_mode) || is_earlier_output(job, entry, &status) ||
         add_file(job, path, name, status.st_size);
}

static bool add_folder(packing *job, const char *path, const char *name, int depth) {
  mt_listing names = mt_listing_read(path);
  bool good = names.count >= 0 || mt_fail(job->error, "%s: %s", path, strerror(errno));
  for (int i = 0; good && i < names.count; i++) {
    const char *entry = names.entries[i]->d_name;
    good =
        mt_archive_is_litter(mt_bytes_of_text(entry)) || add_entry(job, path, name, entry, depth);
  }
  mt_listing_free(&names);
  return good;
}

bool mt_archive_write(const char *folder, const char *name, const char *path, size_t *count,
                      mt_error *error) {
  packing job = {.name = name, .error = error};
  if (!realpath(folder, job.root))
    return mt_fail(error, "%s: %s", folder, strerror(errno));
  if (stat(path, &job.output) != 0)
    job.output = (struct stat){0};
  job.zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
  if (!job.zip)
    return mt_fail(error, "%s: can't write a zip there", path);
  /* libzip writes a temporary file as it closes, and renames that. */
  bool good = add_folder(&job, folder, name, 1) &&
              (zip_close(job.zip) == 0 || mt_fail(error, "%s: %s", path, zip_strerror(job.zip)));
  if (!good)
    zip_discard(job.zip);
  *count = job.count;
  return good;
}
