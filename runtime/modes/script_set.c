#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"

enum { FORMAT_VERSION = 1 };

mt_shelf *mt_script_set_add_shelf(mt_script_set *library, const char *name, const char *path,
                                  const char *real_path, mt_provenance origin) {
  mt_shelf *shelf = calloc(1, sizeof *shelf);
  if (!shelf || !mt_array_push(&library->shelves, shelf)) {
    free(shelf);
    return NULL;
  }
  shelf->folder = (mt_folder){.name = strdup(name), .path = strdup(path), .title = strdup(name)};
  shelf->real_path = strdup(real_path);
  shelf->origin = origin;
  return shelf->folder.name && shelf->folder.path && shelf->folder.title && shelf->real_path ? shelf
                                                                                             : NULL;
}

static void free_shelf(mt_shelf *shelf) {
  free((void *)shelf->folder.name);
  free((void *)shelf->folder.path);
  free((void *)shelf->folder.title);
  free((void *)shelf->folder.problem);
  free(shelf->real_path);
  mt_sources_free(&shelf->sources);
  free(shelf);
}

static bool are_neighbours(const mt_shelf *a, const mt_shelf *b) {
  size_t parent = (size_t)(strrchr(a->real_path, '/') - a->real_path) + 1;
  return strncmp(a->real_path, b->real_path, parent) == 0 && !strchr(b->real_path + parent, '/');
}

const mt_shelf *mt_script_set_resolve(const mt_script_set *library, const char *name,
                                      const mt_shelf *from) {
  const mt_shelf *best = NULL;
  MT_EACH (item, &library->shelves) {
    const mt_shelf *shelf = *item;
    if (strcmp(shelf->folder.name, name) != 0)
      continue;
    if (from && are_neighbours(from, shelf))
      return shelf;
    if (shelf->origin != MT_FOUND_BESIDE && (!best || shelf->origin > best->origin))
      best = shelf;
  }
  return best;
}

static int by_name(const void *a, const void *b) {
  return strcmp((*(mt_shelf *const *)a)->folder.name, (*(mt_shelf *const *)b)->folder.name);
}

/* Lists one folder of each name. Of two that were both given, neither can be trusted to be meant.
 */
static bool list_shelves(mt_script_set *library) {
  MT_EACH (item, &library->shelves) {
    mt_shelf *shelf = *item;
    mt_folder *folder = &shelf->folder;
    folder->sources = shelf->sources.items;
    folder->source_count = shelf->sources.count;
    mt_shelf *chosen = (mt_shelf *)mt_script_set_resolve(library, folder->name, NULL);
    if (chosen == shelf) {
      folder->offered = shelf->origin == MT_FOUND_GIVEN || library->offers_bundled;
      if (!mt_array_push(&library->listed, shelf))
        return false;
    } else if (shelf->origin == MT_FOUND_GIVEN && !chosen->folder.problem) {
      mt_error clash;
      mt_error_set(&clash, "two folders are named \"%s\": %s and %s; rename one", folder->name,
                   chosen->folder.path, folder->path);
      chosen->folder.problem = strdup(clash.text);
      if (!chosen->folder.problem)
        return false;
    }
  }
  if (library->listed.count > 1)
    qsort((void *)library->listed.items, library->listed.count, sizeof(mt_shelf *), by_name);
  return true;
}

static bool finish(mt_script_set *library) {
  if (!mt_sources_add_runtime(&library->runtime) || !list_shelves(library))
    return false;
  MT_EACH (shelf, &library->listed) {
    if (!(*shelf)->folder.problem && !mt_bundle_examine(library, *shelf))
      return false;
  }
  mt_buffer digest = {0};
  mt_sources_digest(&library->lib, &digest);
  MT_EACH (shelf, &library->shelves) {
    mt_buffer_sized(&digest, mt_bytes_of_text((*shelf)->folder.name));
    mt_sources_digest(&(*shelf)->sources, &digest);
  }
  library->hash = mt_hash(mt_buffer_bytes(&digest));
  bool good = !digest.failed;
  mt_buffer_free(&digest);
  return good;
}

static bool add_file(mt_script_set *library, const mt_script_set_file *file) {
  char name[256], real_path[sizeof name + 16];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(file->name, "/"), file->name);
  snprintf(real_path, sizeof real_path, "memory:/%s", name);
  mt_sources *sources = &library->lib;
  if (strcmp(name, "lib") != 0) {
    mt_shelf *shelf = (mt_shelf *)mt_script_set_resolve(library, name, NULL);
    if (!shelf)
      shelf = mt_script_set_add_shelf(library, name, name, real_path, MT_FOUND_GIVEN);
    sources = shelf ? &shelf->sources : NULL;
  }
  return sources &&
         mt_sources_add(sources, file->name, file->name, mt_bytes_of_text(file->text), NULL);
}

static mt_script_set *begin(const mt_limits *limits, mt_error *error) {
  mt_script_set *library = calloc(1, sizeof *library);
  if (!library) {
    mt_fail_memory(error);
    return NULL;
  }
  library->references = 1;
  library->limits = limits ? *limits : mt_limits_defaults();
  return library;
}

mt_script_set *mt_script_set_of_files(const mt_script_set_file *files, size_t count,
                                      const mt_script_set_options *options, mt_error *error) {
  mt_script_set *library = begin(options ? options->limits : NULL, error);
  if (!library)
    return NULL;
  library->offers_bundled = count == 0 && options && options->folder_count == 0;
  bool good = true;
  for (size_t i = 0; good && i < count; i++)
    good = add_file(library, &files[i]) || mt_fail_memory(error);
  if (good && (!options || mt_script_set_read(library, options, error)) &&
      (finish(library) || mt_fail_memory(error)))
    return library;
  mt_script_set_release(library);
  return NULL;
}

mt_script_set *mt_script_set_scan(const mt_script_set_options *options, mt_error *error) {
  return mt_script_set_of_files(NULL, 0, options, error);
}

void mt_script_set_save(const mt_script_set *library, mt_buffer *out) {
  mt_buffer_u8(out, FORMAT_VERSION);
  mt_buffer_u8(out, library->offers_bundled);
  mt_sources_save(&library->lib, out);
  mt_buffer_varint(out, library->shelves.count);
  MT_EACH (shelf, &library->shelves) {
    mt_buffer_sized(out, mt_bytes_of_text((*shelf)->folder.name));
    mt_buffer_sized(out, mt_bytes_of_text((*shelf)->folder.path));
    mt_buffer_sized(out, mt_bytes_of_text((*shelf)->real_path));
    mt_buffer_u8(out, (*shelf)->origin);
    mt_sources_save(&(*shelf)->sources, out);
  }
}

/* False when out of memory. */
static bool load_shelf(mt_script_set *library, mt_reader *in) {
  char name[NAME_MAX + 1], path[PATH_MAX], real_path[PATH_MAX];
  mt_text_copy(name, sizeof name, mt_read_sized(in));
  mt_text_copy(path, sizeof path, mt_read_sized(in));
  mt_text_copy(real_path, sizeof real_path, mt_read_sized(in));
  uint8_t origin = mt_read_u8(in);
  in->failed |= origin > MT_FOUND_GIVEN || !strchr(real_path, '/');
  if (in->failed)
    return true;
  mt_shelf *shelf = mt_script_set_add_shelf(library, name, path, real_path, origin);
  return shelf && mt_sources_load(&shelf->sources, in);
}

static bool load(mt_script_set *library, mt_reader *in, mt_error *error) {
  if (mt_read_u8(in) != FORMAT_VERSION)
    return mt_fail(error, "the saved scripts are damaged, or from a newer Moontick");
  library->offers_bundled = mt_read_u8(in);
  bool good = mt_sources_load(&library->lib, in);
  for (size_t left = mt_read_count(in); good && left > 0 && !in->failed; left--)
    good = load_shelf(library, in);
  if (good && (in->failed || in->rest.size > 0))
    return mt_fail(error, "the saved scripts are damaged");
  return (good && finish(library)) || mt_fail_memory(error);
}

mt_script_set *mt_script_set_load(mt_bytes saved, const mt_limits *limits, mt_error *error) {
  mt_reader in = mt_reader_of(saved);
  mt_script_set *library = begin(limits, error);
  if (library && load(library, &in, error))
    return library;
  mt_script_set_release(library);
  return NULL;
}

mt_script_set *mt_script_set_retain(mt_script_set *library) {
  atomic_fetch_add(&library->references, 1);
  return library;
}

void mt_script_set_release(mt_script_set *library) {
  if (!library || atomic_fetch_sub(&library->references, 1) > 1)
    return;
  MT_EACH (shelf, &library->shelves) {
    free_shelf(*shelf);
  }
  MT_EACH (directory, &library->directories) {
    free(*directory);
  }
  mt_array_free(&library->shelves);
  mt_array_free(&library->listed);
  mt_array_free(&library->directories);
  mt_sources_free(&library->runtime);
  mt_sources_free(&library->lib);
  free(library);
}

size_t mt_script_set_count(const mt_script_set *library) {
  return library->listed.count;
}

const mt_folder *mt_script_set_at(const mt_script_set *library, size_t index) {
  return &library->listed.items[index]->folder;
}

const mt_folder *mt_script_set_find(const mt_script_set *library, const char *name) {
  const mt_shelf *shelf = mt_script_set_resolve(library, name, NULL);
  return shelf ? &shelf->folder : NULL;
}

const char *mt_script_set_directory(const mt_script_set *library, size_t index) {
  return index < library->directories.count ? library->directories.items[index] : NULL;
}

uint64_t mt_script_set_hash(const mt_script_set *library) {
  return library->hash;
}
