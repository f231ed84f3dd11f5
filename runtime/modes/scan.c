/* Reads script folders from the disk into a script set. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/hash.h"
#include "base/table.h"
#include "modes/compiled.h"
#include "modes/data/formats.h"
#include "modes/rescan.h"
#include "system/file.h"
#include "system/listing.h"

/* These keep a wrong path, such as a home folder, from taking minutes. */
enum { MAX_DEPTH = 8, MAX_ENTRIES = 50000 };

/* A file may change again within the step of the disk's clock, and then keep its stamp. */
enum { CLOCK_STEP_SECONDS = 2 };

typedef struct scanning {
  mt_script_set *set;
  const mt_script_set *earlier;
  const mt_table *touched; /* or NULL */
  bool reads_unused;       /* even an unchanged folder's assets that the earlier set dropped */
  mt_error *error;
  size_t entries;
  mt_table listed; /* the real paths, hashed, of the folders whose children have all been read */
} scanning;

typedef struct found_file {
  char *name, *path;
  off_t size;
} found_file;

/* One folder as it is being read. Nothing outside `real_root` may come in through a link. */
typedef struct file_tree {
  scanning *scan;
  mt_sources *sources;
  const char *real_root;
  const mt_sources *earlier; /* or NULL */
  MT_ARRAY(found_file) files;
  uint64_t stamp;
  bool is_fresh;
} file_tree;

static bool is_lua(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot && strcmp(dot, ".lua") == 0;
}

static bool has_init(const char *folder) {
  char path[PATH_MAX];
  struct stat status;
  return mt_path_join(path, folder, "init.lua") && lstat(path, &status) == 0;
}

static bool has_lua(const char *folder) {
  mt_listing found = mt_listing_read(folder);
  bool any = false;
  for (int i = 0; i < found.count; i++)
    any |= is_lua(found.entries[i]->d_name);
  mt_listing_free(&found);
  return any;
}

static bool note_directory(scanning *scan, const char *path) {
  char *copy = strdup(path);
  if (copy && mt_array_push(&scan->set->directories, copy))
    return true;
  free(copy);
  return mt_fail_memory(scan->error);
}

static bool stays_inside(const file_tree *tree, const char *path) {
  char real[PATH_MAX];
  size_t root = strlen(tree->real_root);
  return realpath(path, real) && strncmp(real, tree->real_root, root) == 0 && real[root] == '/';
}

static const mt_source *find_unchanged(const file_tree *tree, const char *name, mt_bytes text) {
  const mt_source *known = tree->earlier ? mt_sources_find(tree->earlier, name) : NULL;
  bool is_same = known && !known->problem && mt_bytes_equal(known->text, text);
  return is_same ? known : NULL;
}

static bool read_file(const file_tree *tree, const char *name, const char *path, off_t size) {
  const mt_data_format *format = mt_data_format_of(name);
  const mt_limits *limits = &tree->scan->set->limits;
  bool is_asset = format && format->is_asset;
  uint32_t limit = is_asset ? limits->asset_bytes : limits->script_file_bytes;
  mt_buffer text = {0};
  mt_error problem = {""};
  if (!stays_inside(tree, path))
    mt_error_set(&problem, "%s:1: this links to a file outside its folder; copy it in", path);
  else if (size > limit)
    mt_error_set(&problem, "%s:1: this file has %lld bytes; %s allows %u", path, (long long)size,
                 is_asset ? "asset_bytes" : "script_file_bytes", limit);
  else if (!mt_file_read(path, limit, &text, &problem))
    text.size = 0;
  bool is_foreign = format && !mt_data_format_for(name, mt_buffer_bytes(&text));
  const mt_source *known =
      problem.text[0] ? NULL : find_unchanged(tree, name, mt_buffer_bytes(&text));
  bool good = !text.failed;
  if (good && known)
    good = (known->is_asset ? mt_sources_add_again : mt_sources_share)(tree->sources, known);
  else if (good && !is_foreign)
    good = mt_sources_add(tree->sources, name, path, mt_buffer_bytes(&text),
                          problem.text[0] ? problem.text : NULL);
  mt_buffer_free(&text);
  return good || mt_fail_memory(tree->scan->error);
}

static bool note_file(file_tree *tree, const char *name, const char *path,
                      const struct stat *file) {
  uint64_t numbers[] = {tree->stamp,
                        mt_hash(mt_bytes_of_text(path)),
                        file->st_ino,
                        (uint64_t)file->st_size,
                        (uint64_t)file->st_ctim.tv_sec,
                        (uint64_t)file->st_ctim.tv_nsec};
  tree->stamp = mt_hash(mt_bytes_of(numbers, sizeof numbers));
  tree->is_fresh |= file->st_ctim.tv_sec + CLOCK_STEP_SECONDS >= time(NULL);
  found_file found = {strdup(name), strdup(path), file->st_size};
  if (found.name && found.path && mt_array_push(&tree->files, found))
    return true;
  free(found.name);
  free(found.path);
  return mt_fail_memory(tree->scan->error);
}

static bool list_tree(file_tree *tree, const char *name, const char *path, int depth) {
  mt_listing found = mt_listing_read(path);
  bool good = note_directory(tree->scan, path);
  if (found.count < 0 && errno == ENOMEM)
    good = mt_fail_memory(tree->scan->error);
  for (int i = 0; good && i < found.count; i++) {
    char child_name[PATH_MAX], child[PATH_MAX];
    struct stat status;
    const char *entry = found.entries[i]->d_name;
    if (++tree->scan->entries > MAX_ENTRIES)
      good = mt_fail(tree->scan->error, "%s: over %d files; is this the right folder?",
                     tree->real_root, MAX_ENTRIES);
    if (!good || !mt_path_join(child_name, name, entry) || !mt_path_join(child, path, entry) ||
        stat(child, &status) != 0)
      continue;
    if (S_ISREG(status.st_mode) && (is_lua(entry) || mt_data_format_of(entry)))
      good = note_file(tree, child_name, child, &status);
    else if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH && stays_inside(tree, child) &&
             strcmp(child_name, "lib/meta") != 0) /* annotations, which only editors read */
      good = list_tree(tree, child_name, child, depth + 1);
  }
  mt_listing_free(&found);
  return good;
}

static bool has_problem(const mt_sources *sources) {
  MT_EACH (source, sources) {
    if ((*source)->problem)
      return true;
  }
  return false;
}

/* `*stamp` comes as the earlier sources', and becomes the new ones'. A problem may be a passing
 * failure to read, so such files are read again. */
static bool read_tree(file_tree tree, const char *name, const char *path, uint64_t *stamp) {
  bool good = list_tree(&tree, name, path, 0);
  bool is_same = *stamp != 0 && *stamp == tree.stamp;
  if (good && is_same)
    good = mt_sources_share_all(tree.sources, tree.earlier) || mt_fail_memory(tree.scan->error);
  MT_EACH (file, &tree.files) {
    good = good && (is_same || read_file(&tree, file->name, file->path, file->size));
    free(file->name);
    free(file->path);
  }
  mt_array_free(&tree.files);
  *stamp = tree.is_fresh || has_problem(tree.sources) ? 0 : tree.stamp;
  return good;
}

static const mt_folder_data *find_earlier(const scanning *scan, const char *name,
                                          const char *path) {
  const mt_folder_data *other =
      scan->earlier ? mt_script_set_first_named(scan->earlier, name) : NULL;
  while (other && strcmp(other->info.path, path) != 0)
    other = other->next_named;
  return other;
}

/* A file that hasn't changed shares its text with the earlier one. */
static bool are_the_same(const mt_sources *a, const mt_sources *b) {
  for (size_t i = 0; i < a->count && i < b->count; i++) {
    if (a->items[i]->text.data != b->items[i]->text.data)
      return false;
  }
  return a->count == b->count;
}

static bool read_sources(scanning *scan, mt_folder_data *folder) {
  const mt_folder_data *earlier = find_earlier(scan, folder->info.name, folder->info.path);
  if (earlier && strcmp(earlier->real_path, folder->real_path) != 0)
    earlier = NULL;
  folder->first_directory = scan->set->directories.count;
  file_tree tree = {scan, &folder->sources, folder->real_path,
                    .earlier = earlier ? &earlier->sources : NULL};
  folder->stamp = earlier && !(earlier->is_trimmed && scan->reads_unused) ? earlier->stamp : 0;
  if (!read_tree(tree, folder->info.name, folder->info.path, &folder->stamp))
    return false;
  folder->directory_count = scan->set->directories.count - folder->first_directory;
  if (!earlier || !are_the_same(&earlier->sources, &folder->sources))
    return true;
  folder->twin = earlier;
  folder->is_trimmed = earlier->is_trimmed && !scan->reads_unused;
  mt_sources_free(&folder->sources); /* the earlier assets know that they are declared */
  return mt_sources_share_all(&folder->sources, &earlier->sources) || mt_fail_memory(scan->error);
}

static bool has_folder(const scanning *scan, const char *name, const char *real_path) {
  for (const mt_folder_data *folder = mt_script_set_first_named(scan->set, name); folder;
       folder = folder->next_named) {
    if (strcmp(folder->info.name, name) == 0 && strcmp(folder->real_path, real_path) == 0)
      return true;
  }
  return false;
}

static bool read_folder(scanning *scan, const char *path, mt_folder_origin origin) {
  char real[PATH_MAX];
  if (!realpath(path, real))
    return true; /* it went away meanwhile */
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
    name = strrchr(real, '/') + 1;
  if (has_folder(scan, name, real))
    return true;
  mt_folder_data *folder = mt_script_set_add_folder(scan->set, name, path, real, origin);
  return folder ? read_sources(scan, folder) : mt_fail_memory(scan->error);
}

static bool is_touched(const scanning *scan, const char *directory) {
  return !scan->touched || mt_table_find(scan->touched, mt_directory_key(directory));
}

/* The earlier set's folder at that path, if it needs no look at the disk. */
static const mt_folder_data *find_untouched(const scanning *scan, const char *name,
                                            const char *path) {
  const mt_folder_data *earlier = find_earlier(scan, name, path);
  for (size_t i = 0; earlier && i < earlier->directory_count; i++) {
    if (is_touched(scan, scan->earlier->directories.items[earlier->first_directory + i]))
      return NULL;
  }
  bool is_whole =
      earlier && earlier->stamp != 0 && mt_sources_find_init(&earlier->sources, earlier->info.name);
  return is_whole ? earlier : NULL;
}

static bool copy_folder(scanning *scan, const mt_folder_data *earlier) {
  mt_folder_data *folder = mt_script_set_add_folder(
      scan->set, earlier->info.name, earlier->info.path, earlier->real_path, earlier->origin);
  if (!folder || !mt_sources_share_all(&folder->sources, &earlier->sources))
    return mt_fail_memory(scan->error);
  folder->stamp = earlier->stamp;
  folder->is_trimmed = earlier->is_trimmed;
  folder->twin = earlier;
  folder->first_directory = scan->set->directories.count;
  folder->directory_count = earlier->directory_count;
  for (size_t i = 0; i < earlier->directory_count; i++) {
    if (!note_directory(scan, scan->earlier->directories.items[earlier->first_directory + i]))
      return false;
  }
  return true;
}

/* Reads a folder's children, if any is a mode. One that has Lua files but no
 * init.lua is read too, so that someone is told. */
static bool read_children(scanning *scan, const char *path, mt_folder_origin origin,
                          bool *has_modes) {
  mt_listing found = mt_listing_read(path);
  bool good = found.count >= 0 || mt_fail(scan->error, "%s: %s", path, strerror(errno));
  char child[PATH_MAX];
  for (int i = 0; !*has_modes && i < found.count; i++)
    *has_modes = mt_path_join(child, path, found.entries[i]->d_name) && has_init(child);
  bool may_copy = scan->earlier && !is_touched(scan, path);
  for (int i = 0; good && *has_modes && i < found.count; i++) {
    if (!mt_path_join(child, path, found.entries[i]->d_name))
      continue;
    const mt_folder_data *untouched =
        may_copy ? find_untouched(scan, found.entries[i]->d_name, child) : NULL;
    if (untouched && untouched->origin == origin &&
        !has_folder(scan, untouched->info.name, untouched->real_path))
      good = copy_folder(scan, untouched);
    else if (!mt_file_is_folder(child))
      continue;
    else if (has_init(child) || (has_lua(child) && strcmp(found.entries[i]->d_name, "lib") != 0))
      good = read_folder(scan, child, origin);
    else
      good = note_directory(scan, child); /* it may be about to get its init.lua */
  }
  mt_listing_free(&found);
  if (*has_modes && realpath(path, child)) /* out of memory, it looks for neighbours after all */
    mt_table_put(&scan->listed, mt_hash(mt_bytes_of_text(child)) | 1);
  return good && note_directory(scan, path);
}

static bool read_given(scanning *scan, const char *given) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", given);
  for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';)
    path[--size] = '\0';
  struct stat status;
  if (stat(path, &status) != 0)
    return mt_fail(scan->error, "%s: %s", path,
                   errno == ENOENT ? "no such folder" : strerror(errno));
  if (!S_ISDIR(status.st_mode))
    return mt_fail(scan->error, "%s is a file; give the folder that it is in", path);
  bool has_modes = false;
  if (!has_init(path) && !read_children(scan, path, MT_FOUND_GIVEN, &has_modes))
    return false;
  if (!has_modes && !has_lua(path))
    return mt_fail(scan->error, "%s: no mode here; a mode is a folder with an init.lua", path);
  return has_modes || read_folder(scan, path, MT_FOUND_GIVEN);
}

typedef struct neighbourhood {
  scanning *scan;
  char parent[PATH_MAX];
} neighbourhood;

static bool read_neighbour(void *context, const char *quote) {
  neighbourhood *around = context;
  char name[NAME_MAX + 1], path[PATH_MAX];
  size_t size = strcspn(quote, "<>="); /* a need may go on with a version */
  while (size > 0 && quote[size - 1] == ' ' && strpbrk(quote, "<>="))
    size--;
  snprintf(name, sizeof name, "%.*s", (int)size, quote);
  if (size == 0 || name[0] == '.' || strchr(name, '/') ||
      !mt_path_join(path, around->parent, name) || !has_init(path))
    return true;
  return read_folder(around->scan, path, MT_FOUND_BESIDE);
}

/* A folder may extend or need one beside it. Of all its neighbours, only those whose names it has
 * in quotes are read. */
static bool read_neighbours(scanning *scan, const mt_folder_data *folder) {
  neighbourhood around = {.scan = scan};
  snprintf(around.parent, sizeof around.parent, "%s", folder->real_path);
  *strrchr(around.parent, '/') = '\0';
  if (mt_table_find(&scan->listed, mt_hash(mt_bytes_of_text(around.parent)) | 1))
    return true;
  MT_EACH (source, &folder->sources) {
    if (!mt_source_each_quote(*source, read_neighbour, &around))
      return false;
  }
  return true;
}

static bool read_bundled(scanning *scan, const char *scripts) {
  if (!mt_file_is_folder(scripts))
    return mt_fail(
        scan->error,
        "%s: no such folder; the option \"scripts\" names the one that holds lib/ and game/",
        scripts);
  char path[PATH_MAX], real[PATH_MAX];
  bool has_modes = false;
  file_tree tree = {scan, &scan->set->lib, real,
                    .earlier = scan->earlier ? &scan->earlier->lib : NULL};
  scan->set->lib_stamp = scan->earlier ? scan->earlier->lib_stamp : 0;
  if (mt_path_join(path, scripts, "lib") && realpath(path, real) &&
      !read_tree(tree, "lib", path, &scan->set->lib_stamp))
    return false;
  return !mt_path_join(path, scripts, "game") || !mt_file_is_folder(path) ||
         read_children(scan, path, MT_FOUND_BUNDLED, &has_modes);
}

static bool read_all(scanning scan, const mt_script_set_options *options) {
  const mt_script_set *set = scan.set;
  size_t first = set->folders.count;
  bool good = true;
  for (size_t i = 0; good && i < options->folder_count; i++)
    good = read_given(&scan, options->folders[i]);
  good = good && (!options->scripts || read_bundled(&scan, options->scripts));
  for (size_t i = first; good && i < set->folders.count; i++) {
    const mt_folder_data *folder = set->folders.items[i];
    good = folder->origin == MT_FOUND_BUNDLED || read_neighbours(&scan, folder);
  }
  mt_table_free(&scan.listed);
  if (good && options->scripts && !options->earlier && set->folders.count == 0)
    return mt_fail(scan.error,
                   "%s: no modes in its game/; the option \"scripts\" names the folder that holds "
                   "lib/ and game/, and a folder of your own modes needs no option",
                   options->scripts);
  return good;
}

bool mt_script_set_read(mt_script_set *set, const mt_script_set_options *options, mt_error *error) {
  return read_all((scanning){set, options->earlier, .reads_unused = true, .error = error}, options);
}

static mt_script_set *scan_once(const mt_script_set_options *options, const mt_table *touched,
                                bool reads_unused, mt_error *error) {
  mt_script_set *set = mt_script_set_begin(options->limits, error);
  if (!set)
    return NULL;
  set->offers_bundled = options->folder_count == 0;
  if (read_all((scanning){set, options->earlier, touched, reads_unused, .error = error}, options) &&
      (mt_script_set_finish(set, options->earlier) || mt_fail_memory(error)))
    return set;
  mt_script_set_release(set);
  return NULL;
}

mt_script_set *mt_script_set_rescan(const mt_script_set_options *options, const mt_table *touched,
                                    mt_error *error) {
  mt_script_set *set = scan_once(options, touched, false, error);
  if (!set || !set->missed_assets)
    return set;
  mt_script_set_release(set);
  return scan_once(options, NULL, true, error);
}

mt_script_set *mt_script_set_scan(const mt_script_set_options *options, mt_error *error) {
  return mt_script_set_rescan(options, NULL, error);
}
