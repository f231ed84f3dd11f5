#include "modes/declared.h"

#include <pthread.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/table.h"

struct mt_declared_cache {
  pthread_mutex_t lock; /* also guards each entry's `references` */
  mt_table by_settings;
};

typedef struct entry {
  mt_declared declared;
  mt_declared_cache *cache;
  size_t references;
  mt_bytes settings;
} entry;

mt_declared_cache *mt_declared_cache_create(void) {
  mt_declared_cache *cache = malloc(sizeof *cache);
  if (cache)
    *cache = (mt_declared_cache){.lock = PTHREAD_MUTEX_INITIALIZER};
  return cache;
}

void mt_declared_cache_destroy(mt_declared_cache *cache) {
  if (!cache)
    return;
  mt_table_free(&cache->by_settings);
  pthread_mutex_destroy(&cache->lock);
  free(cache);
}

/* No bytes and an empty map both override nothing. */
static mt_bytes normalize(mt_bytes settings) {
  return mt_bytes_is(settings, "\x80") ? (mt_bytes){0} : settings;
}

static uint64_t key_of(mt_bytes settings) {
  return mt_hash(settings) | 1;
}

static void destroy(entry *it) {
  MT_EACH (map, &it->declared.maps) {
    free((void *)map->name);
    if (map->number == 0)
      free((void *)map->description.data);
  }
  free(it->declared.maps.items);
  free((void *)it->declared.sites.data);
  free((void *)it->declared.notes.data);
  free((void *)it->settings.data);
  mt_schema_free(it->declared.schema);
  free(it);
}

static bool copy(mt_bytes *to, mt_bytes from) {
  *to = mt_bytes_of(mt_bytes_copy(from), from.size);
  return to->data != NULL;
}

static bool copy_maps(mt_program_maps *to, const mt_program_maps *from) {
  to->items = calloc(from->count + 1, sizeof *to->items);
  bool good = to->items != NULL;
  for (size_t i = 0; good && i < from->count; i++) {
    mt_program_map *map = &to->items[to->count++];
    *map = from->items[i];
    map->name = strdup(map->name);
    good = (map->number > 0 || copy(&map->description, map->description)) && map->name;
  }
  return good;
}

/* Of two that were made at once, only the first can be found. */
static void add(mt_declared_cache *cache, entry *it) {
  pthread_mutex_lock(&cache->lock);
  mt_slot *slot = mt_table_put(&cache->by_settings, key_of(it->settings));
  if (slot && !slot->pointer)
    slot->pointer = it;
  pthread_mutex_unlock(&cache->lock);
}

const mt_declared *mt_declared_create(mt_declared_cache *cache, mt_bytes settings,
                                      const mt_declared *from) {
  entry *it = malloc(sizeof *it);
  if (!it) {
    mt_schema_free(from->schema);
    return NULL;
  }
  *it = (entry){.declared.schema = from->schema, .cache = cache, .references = 1};
  if (!copy(&it->settings, normalize(settings)) || !copy(&it->declared.sites, from->sites) ||
      !copy(&it->declared.notes, from->notes) || !copy_maps(&it->declared.maps, &from->maps)) {
    destroy(it);
    return NULL;
  }
  if (from->notes.size > 0)
    add(cache, it);
  return &it->declared;
}

const mt_declared *mt_declared_find(mt_declared_cache *cache, mt_bytes settings) {
  settings = normalize(settings);
  pthread_mutex_lock(&cache->lock);
  entry *it = mt_table_pointer(&cache->by_settings, key_of(settings));
  bool found = it && mt_bytes_equal(it->settings, settings);
  if (found)
    it->references++;
  pthread_mutex_unlock(&cache->lock);
  return found ? &it->declared : NULL;
}

void mt_declared_release(const mt_declared *declared) {
  entry *it = (entry *)declared;
  if (!it)
    return;
  mt_declared_cache *cache = it->cache;
  uint64_t key = key_of(it->settings);
  pthread_mutex_lock(&cache->lock);
  bool is_last = --it->references == 0;
  if (is_last && mt_table_pointer(&cache->by_settings, key) == it)
    mt_table_remove(&cache->by_settings, key);
  pthread_mutex_unlock(&cache->lock);
  if (is_last)
    destroy(it);
}
