/* A zip comes from a stranger, so all of its entries are checked before any is written. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zip.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/archive/archive.h"
#include "system/file.h"

typedef struct entry {
  char *path; /* its parts joined by "/", with none empty, "." or ".." */
  zip_uint64_t index, size;
} entry;

struct mt_archive {
  zip_t *zip;
  const char *file;
  MT_ARRAY(entry) entries; /* files, less the litter, sorted by path */
  char root[PATH_MAX];     /* the folder of init.lua, or "" */
};

/* Windows's own tools write backslashes. Leaves `path` empty for litter. */
static bool clean_path(const char *name, mt_buffer *path, mt_error *error) {
  bool is_litter = false, leaves = strchr("/\\", name[0]) || (name[0] && name[1] == ':');
  int depth = 0;
  for (const char *at = name; *at; at += strspn(at, "/\\")) {
    mt_bytes part = mt_bytes_of(at, strcspn(at, "/\\"));
    at += part.size;
    leaves |= mt_bytes_is(part, "..");
    if (part.size == 0 || mt_bytes_is(part, "."))
      continue;
    if (part.size > NAME_MAX || ++depth > MT_ARCHIVE_DEPTH)
      return mt_fail(error, "has too long a name, or nests more than %d deep", MT_ARCHIVE_DEPTH);
    is_litter |= mt_archive_is_litter(part);
    mt_buffer_printf(path, "%s%.*s", path->size > 0 ? "/" : "", MT_BYTES_ARGS(part));
  }
  if (is_litter)
    mt_buffer_clear(path);
  return leaves ? mt_fail(error, "leads out of the folder")
                : !path->failed || mt_fail_memory(error);
}

static bool check_entry(mt_archive *archive, const zip_stat_t *status, mt_error *error) {
  zip_uint8_t system = 0;
  zip_uint32_t attributes = 0;
  zip_file_get_external_attributes(archive->zip, status->index, 0, &system, &attributes);
  mode_t type =
      system == ZIP_OPSYS_UNIX || system == ZIP_OPSYS_OS_X ? attributes >> 16 & S_IFMT : 0;
  if (type != 0 && type != S_IFREG && type != S_IFDIR)
    return mt_fail(error, "is %s; a mod has only plain files",
                   type == S_IFLNK ? "a link" : "special");
  if (status->encryption_method != ZIP_EM_NONE)
    return mt_fail(error, "needs a password; zip it again without one");
  mt_buffer path = {0};
  bool good = clean_path(status->name, &path, error);
  if (good && path.size > 0 && type != S_IFDIR &&
      !strchr("/\\", status->name[strlen(status->name) - 1])) {
    entry file = {mt_bytes_copy(mt_buffer_bytes(&path)), status->index, status->size};
    good = (file.path && mt_array_push(&archive->entries, file)) || mt_fail_memory(error);
    if (!good)
      free(file.path);
  }
  mt_buffer_free(&path);
  return good;
}

static int by_path(const void *a, const void *b) {
  return strcmp(((const entry *)a)->path, ((const entry *)b)->path);
}

static bool list_entries(mt_archive *archive, mt_error *error) {
  zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(archive->zip, 0);
  zip_uint64_t room = (zip_uint64_t)MT_ARCHIVE_MEGABYTES << 20;
  if (count > MT_ARCHIVE_FILES)
    return mt_fail(error, "it has more than %d entries", MT_ARCHIVE_FILES);
  for (zip_uint64_t i = 0; i < count; i++) {
    zip_stat_t status;
    if (zip_stat_index(archive->zip, i, 0, &status) != 0)
      return mt_fail(error, "%s", zip_strerror(archive->zip));
    if (status.size > room)
      return mt_fail(error, "it unpacks to more than %d MB", MT_ARCHIVE_MEGABYTES);
    room -= status.size;
    if (!check_entry(archive, &status, error))
      return mt_fail(error, "its entry \"%.200s\" %s", status.name, error->text);
  }
  if (archive->entries.count > 1)
    qsort(archive->entries.items, archive->entries.count, sizeof(entry), by_path);
  for (size_t i = 1; i < archive->entries.count; i++)
    if (by_path(&archive->entries.items[i - 1], &archive->entries.items[i]) == 0)
      return mt_fail(error, "it has \"%s\" twice", archive->entries.items[i].path);
  return true;
}

static bool is_inside(const char *root, const char *path) {
  size_t size = strlen(root);
  return size == 0 || (strncmp(path, root, size) == 0 && path[size] == '/');
}

static bool is_init(const entry *file) {
  const char *slash = strrchr(file->path, '/');
  return strcmp(slash ? slash + 1 : file->path, "init.lua") == 0;
}

/* The outermost folder with an init.lua. Any other must be inside it, as a module. */
static bool find_root(mt_archive *archive, mt_error *error) {
  const char *init = NULL;
  MT_EACH (file, &archive->entries) {
    if (is_init(file) && (!init || strlen(file->path) < strlen(init)))
      init = file->path;
  }
  if (!init)
    return mt_fail(error, "it has no init.lua, so it is neither a mod nor a mode");
  const char *slash = strrchr(init, '/');
  mt_text_copy(archive->root, sizeof archive->root,
               mt_bytes_of(init, slash ? (size_t)(slash - init) : 0));
  MT_EACH (file, &archive->entries) {
    if (is_init(file) && !is_inside(archive->root, file->path))
      return mt_fail(error, "it has both %s and %s; zip each folder by itself", init, file->path);
  }
  return true;
}

mt_archive *mt_archive_open(const char *path, mt_error *error) {
  mt_archive *archive = calloc(1, sizeof *archive);
  if (!archive) {
    mt_fail_memory(error);
    return NULL;
  }
  int code;
  archive->file = path;
  archive->zip = zip_open(path, ZIP_RDONLY, &code);
  if (!archive->zip) {
    zip_error_t why;
    zip_error_init_with_code(&why, code);
    mt_error_set(error, "%s", zip_error_strerror(&why));
    zip_error_fini(&why);
  } else if (list_entries(archive, error) && find_root(archive, error)) {
    return archive;
  }
  mt_error_set(error, "%s: %s", path, error->text);
  mt_archive_close(archive);
  return NULL;
}

void mt_archive_close(mt_archive *archive) {
  if (!archive)
    return;
  MT_EACH (file, &archive->entries)
    free(file->path);
  mt_array_free(&archive->entries);
  if (archive->zip)
    zip_discard(archive->zip);
  free(archive);
}

const char *mt_archive_folder(const mt_archive *archive) {
  const char *slash = strrchr(archive->root, '/');
  return slash ? slash + 1 : archive->root;
}

/* Reads no more than the entry claims to hold, since the limit was checked against that. */
static bool read_entry(const mt_archive *archive, const entry *file, mt_buffer *out,
                       mt_error *error) {
  zip_file_t *stream = zip_fopen_index(archive->zip, file->index, 0);
  if (!stream)
    return mt_fail(error, "%s: %s: %s", archive->file, file->path, zip_strerror(archive->zip));
  char chunk[1 << 16];
  zip_int64_t got;
  while ((got = zip_fread(stream, chunk, sizeof chunk)) > 0 &&
         out->size + (size_t)got <= file->size && !out->failed)
    mt_buffer_append(out, chunk, (size_t)got);
  zip_fclose(stream);
  if (out->failed)
    return mt_fail_memory(error);
  return (got == 0 && out->size == file->size) ||
         mt_fail(error, "%s: its entry \"%s\" is damaged", archive->file, file->path);
}

static bool extract_entry(const mt_archive *archive, const entry *file, const char *folder,
                          mt_error *error) {
  char path[PATH_MAX];
  size_t root = strlen(archive->root);
  if (snprintf(path, sizeof path, "%s/%s", folder, file->path + root + (root > 0)) >= PATH_MAX)
    return mt_fail(error, "%s: %s", file->path, strerror(ENAMETOOLONG));
  char *slash = strrchr(path, '/');
  *slash = '\0';
  bool good = mt_file_make_folder(path, error);
  *slash = '/';
  mt_buffer content = {0};
  good = good && read_entry(archive, file, &content, error) &&
         mt_file_write(path, mt_buffer_bytes(&content), error);
  mt_buffer_free(&content);
  return good;
}

bool mt_archive_extract(const mt_archive *archive, const char *folder, mt_error *error) {
  MT_EACH (file, &archive->entries) {
    if (is_inside(archive->root, file->path) && !extract_entry(archive, file, folder, error))
      return false;
  }
  return true;
}
