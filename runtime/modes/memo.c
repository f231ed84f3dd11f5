#include "modes/memo.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/hash.h"
#include "base/table.h"

/* Each choice of settings may build something else, and players choose those of custom rooms. */
enum { MOST_BYTES = 64 << 20, BYTES_TO_FIND_ONE = 96 };

typedef struct entry {
  atomic_size_t answer;
  mt_map *_Atomic map;
  size_t size;
  uint8_t bytes[];
} entry;

struct mt_memo {
  pthread_mutex_t lock;
  MT_ARRAY(entry *) entries; /* number n is at n - 1 */
  mt_table by_hash;
  size_t bytes;
};

mt_memo *mt_memo_create(void) {
  mt_memo *memo = malloc(sizeof *memo);
  if (memo)
    *memo = (mt_memo){.lock = PTHREAD_MUTEX_INITIALIZER};
  return memo;
}

void mt_memo_destroy(mt_memo *memo) {
  if (!memo)
    return;
  MT_EACH (each, &memo->entries) {
    mt_map_free((*each)->map);
    free(*each);
  }
  mt_array_free(&memo->entries);
  mt_table_free(&memo->by_hash);
  pthread_mutex_destroy(&memo->lock);
  free(memo);
}

static mt_bytes bytes_of(const entry *kept) {
  return mt_bytes_of(kept->bytes, kept->size);
}

static size_t add(mt_memo *memo, uint64_t hash, mt_bytes bytes) {
  size_t cost = bytes.size + BYTES_TO_FIND_ONE, number = memo->entries.count + 1;
  if (memo->bytes + cost > MOST_BYTES || !mt_array_reserve(&memo->entries, number))
    return 0;
  entry *added = calloc(1, sizeof *added + bytes.size);
  mt_slot *slot = added ? mt_table_put(&memo->by_hash, hash) : NULL;
  if (!slot) {
    free(added);
    return 0;
  }
  added->size = bytes.size;
  memcpy(added->bytes, bytes.data, bytes.size);
  memo->entries.items[memo->entries.count++] = added;
  memo->bytes += cost;
  slot->number = number;
  return number;
}

size_t mt_memo_keep(mt_memo *memo, mt_bytes bytes) {
  uint64_t hash = mt_hash(bytes) | 1;
  pthread_mutex_lock(&memo->lock);
  const mt_slot *slot = mt_table_find(&memo->by_hash, hash);
  size_t number = slot ? slot->number : add(memo, hash, bytes);
  if (slot && !mt_bytes_equal(bytes_of(memo->entries.items[number - 1]), bytes))
    number = 0;
  pthread_mutex_unlock(&memo->lock);
  return number;
}

/* An entry never moves, but the list of them does. */
static entry *find(mt_memo *memo, size_t number) {
  pthread_mutex_lock(&memo->lock);
  entry *found = memo->entries.items[number - 1];
  pthread_mutex_unlock(&memo->lock);
  return found;
}

mt_bytes mt_memo_bytes(mt_memo *memo, size_t number) {
  return bytes_of(find(memo, number));
}

size_t mt_memo_answer(mt_memo *memo, size_t question) {
  return find(memo, question)->answer;
}

void mt_memo_set_answer(mt_memo *memo, size_t question, size_t answer) {
  find(memo, question)->answer = answer;
}

/* It parses with the memo unlocked, so that no other room's tick waits for that. */
mt_map *mt_memo_open_map(mt_memo *memo, size_t description, mt_error *error) {
  entry *kept = find(memo, description);
  const mt_map *shared = kept->map;
  if (shared)
    return mt_map_share(shared, error);
  mt_map *map = mt_map_parse(bytes_of(kept), error);
  pthread_mutex_lock(&memo->lock);
  bool keeps = map && !kept->map && memo->bytes + mt_map_memory(map) <= MOST_BYTES;
  if (keeps) {
    kept->map = map;
    memo->bytes += mt_map_memory(map);
  }
  pthread_mutex_unlock(&memo->lock);
  return keeps ? mt_map_share(map, error) : map;
}
