/* What a script set holds, and which folder a name means. scan.c and stored.c make one. */
#include "base/hash.h"
#include "modes/compiled.h"

static uint64_t key_of(const char *name) {
  return mt_hash(mt_bytes_of_text(name)) | 1;
}

static bool index_folder(mt_script_set *set, mt_folder_data *folder) {
  mt_slot *slot = mt_table_put(&set->by_name, key_of(folder->info.name));
  mt_folder_data *last = slot ? slot->pointer : NULL;
  while (last && last->next_named)
    last = last->next_named;
  if (last)
    last->next_named = folder;
  else if (slot)
    slot->pointer = folder;
  return slot != NULL;
}

mt_folder_data *mt_script_set_add_folder(mt_script_set *set, const char *name, const char *path,
                                         const char *real_path, mt_folder_origin origin) {
  mt_folder_data *folder = calloc(1, sizeof *folder);
  if (!folder || !mt_array_push(&set->folders, folder)) {
    free(folder);
    return NULL;
  }
  folder->info = (mt_folder){.name = strdup(name), .path = strdup(path), .title = strdup(name)};
  folder->real_path = strdup(real_path);
  folder->origin = origin;
  bool is_whole = folder->info.name && folder->info.path && folder->info.title && folder->real_path;
  return is_whole && index_folder(set, folder) ? folder : NULL;
}

static void free_folder(mt_folder_data *folder) {
  free((void *)folder->info.name);
  free((void *)folder->info.path);
  free((void *)folder->info.title);
  free((void *)folder->info.problem);
  free((void *)folder->info.manifest.data);
  free(folder->real_path);
  mt_sources_free(&folder->sources);
  mt_bundle_release(folder->bundle);
  free(folder);
}

static bool are_neighbours(const mt_folder_data *a, const mt_folder_data *b) {
  size_t parent = (size_t)(strrchr(a->real_path, '/') - a->real_path) + 1;
  return strncmp(a->real_path, b->real_path, parent) == 0 && !strchr(b->real_path + parent, '/');
}

const mt_folder_data *mt_script_set_first_named(const mt_script_set *set, const char *name) {
  return mt_table_pointer(&set->by_name, key_of(name));
}

bool mt_script_sets_agree_on(const mt_script_set *a, const mt_script_set *b, const char *name) {
  const mt_folder_data *first = mt_script_set_first_named(a, name);
  const mt_folder_data *second = mt_script_set_first_named(b, name);
  for (; first && second; first = first->next_named, second = second->next_named) {
    if (first->origin != second->origin || strcmp(first->info.path, second->info.path) != 0 ||
        strcmp(first->real_path, second->real_path) != 0)
      return false;
  }
  return !first && !second;
}

const mt_folder_data *mt_script_set_resolve(const mt_script_set *set, const char *name,
                                            const mt_folder_data *from) {
  const mt_folder_data *best = NULL;
  for (const mt_folder_data *folder = mt_script_set_first_named(set, name); folder;
       folder = folder->next_named) {
    if (strcmp(folder->info.name, name) != 0)
      continue;
    if (from && are_neighbours(from, folder))
      return folder;
    if (folder->origin != MT_FOUND_BESIDE && (!best || folder->origin > best->origin))
      best = folder;
  }
  return best;
}

static int by_name(const void *a, const void *b) {
  return strcmp((*(mt_folder_data *const *)a)->info.name, (*(mt_folder_data *const *)b)->info.name);
}

/* Lists one folder of each name. Two that were both given are an error. */
bool mt_script_set_list(mt_script_set *set) {
  MT_EACH (item, &set->folders) {
    mt_folder_data *folder = *item;
    mt_folder *info = &folder->info;
    info->sources = folder->sources.items;
    info->source_count = folder->sources.count;
    mt_folder_data *chosen = (mt_folder_data *)mt_script_set_resolve(set, info->name, NULL);
    if (chosen == folder) {
      info->offered = folder->origin == MT_FOUND_GIVEN || set->offers_bundled;
      if (!mt_array_push(&set->listed, folder))
        return false;
    } else if (folder->origin == MT_FOUND_GIVEN && !chosen->info.problem) {
      mt_error clash;
      mt_error_set(&clash, "two folders are named \"%s\": %s and %s; rename one", info->name,
                   chosen->info.path, info->path);
      chosen->info.problem = strdup(clash.text);
      if (!chosen->info.problem)
        return false;
    }
  }
  if (set->listed.count > 1)
    qsort((void *)set->listed.items, set->listed.count, sizeof(mt_folder_data *), by_name);
  return true;
}

mt_script_set *mt_script_set_begin(const mt_limits *limits, mt_error *error) {
  mt_script_set *set = calloc(1, sizeof *set);
  if (!set) {
    mt_fail_memory(error);
    return NULL;
  }
  set->references = 1;
  set->limits = limits ? *limits : mt_limits_defaults();
  return set;
}

mt_script_set *mt_script_set_retain(mt_script_set *set) {
  atomic_fetch_add(&set->references, 1);
  return set;
}

void mt_script_set_release(mt_script_set *set) {
  if (!set || atomic_fetch_sub(&set->references, 1) > 1)
    return;
  MT_EACH (folder, &set->folders) {
    free_folder(*folder);
  }
  MT_EACH (directory, &set->directories) {
    free(*directory);
  }
  mt_array_free(&set->folders);
  mt_array_free(&set->listed);
  mt_table_free(&set->by_name);
  mt_array_free(&set->trials);
  mt_array_free(&set->directories);
  mt_sources_free(&set->runtime);
  mt_sources_free(&set->lib);
  free(set);
}

size_t mt_script_set_count(const mt_script_set *set) {
  return set->listed.count;
}

const mt_folder *mt_script_set_at(const mt_script_set *set, size_t index) {
  return &set->listed.items[index]->info;
}

const mt_folder *mt_script_set_find(const mt_script_set *set, const char *name) {
  const mt_folder_data *folder = mt_script_set_resolve(set, name, NULL);
  return folder ? &folder->info : NULL;
}

const char *mt_script_set_directory(const mt_script_set *set, size_t index) {
  return index < set->directories.count ? set->directories.items[index] : NULL;
}

bool mt_script_set_take_hashes(mt_script_set *set) {
  mt_script_set_hash_packs(set);
  mt_buffer digest = {0};
  mt_sources_digest(&set->lib, &digest);
  set->common_hash = mt_hash(mt_buffer_bytes(&digest));
  MT_EACH (each, &set->folders) {
    mt_folder_data *folder = *each;
    size_t start = digest.size;
    mt_buffer_sized(&digest, mt_bytes_of_text(folder->info.name));
    mt_sources_digest(&folder->sources, &digest);
    folder->hash =
        digest.failed ? 0 : mt_hash(mt_bytes_of(digest.data + start, digest.size - start));
    if (!mt_folder_is_offered_mode(folder))
      set->common_hash = set->common_hash * 31 + folder->hash;
  }
  set->hash = mt_hash(mt_buffer_bytes(&digest));
  bool good = !digest.failed;
  mt_buffer_free(&digest);
  return good;
}

uint64_t mt_script_set_hash(const mt_script_set *set) {
  return set->hash;
}
