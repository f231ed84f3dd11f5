#include "server/checkpoints/pending.h"

#include "base/clock.h"
#include "base/text.h"
#include "room/event.h"
#include "store/row.h"
#include "wire/pack.h"
#include "wire/unpack.h"

enum { TEXT_SIZE = 65 }; /* of a board's name, and of a player's */
enum { MOST_UNPAIRED_BYTES = 4 << 20 };

/* Partial profiles */

static const msgpack_object *value_at(const msgpack_object *table, const msgpack_object *key) {
  if (key->type == MSGPACK_OBJECT_POSITIVE_INTEGER && mt_list_count(table) > 0)
    return mt_list_at(table, key->via.u64 - 1);
  for (size_t i = 0; table && table->type == MSGPACK_OBJECT_MAP && i < table->via.map.size; i++) {
    if (msgpack_object_equal(table->via.map.ptr[i].key, *key))
      return &table->via.map.ptr[i].val;
  }
  return NULL;
}

/* A place in a table. Its older value is looked up only for a nil, since that takes a search. */
typedef struct place {
  const struct place *parent;
  const msgpack_object *key; /* at the top, the whole older profile */
} place;

static const msgpack_object *older_value(const place *at) {
  return at->parent ? value_at(older_value(at->parent), at->key) : at->key;
}

static void pack_filled(const msgpack_object *value, const place *at, mt_buffer *out) {
  if (value->type == MSGPACK_OBJECT_ARRAY) {
    mt_pack_array(out, value->via.array.size);
    for (uint32_t i = 0; i < value->via.array.size; i++) {
      msgpack_object key = {.type = MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = i + 1};
      pack_filled(&value->via.array.ptr[i], &(place){at, &key}, out);
    }
  } else if (value->type == MSGPACK_OBJECT_MAP) {
    size_t start = out->size, count = 0;
    for (uint32_t i = 0; i < value->via.map.size; i++) {
      const msgpack_object_kv *pair = &value->via.map.ptr[i];
      place here = {at, &pair->key};
      if (mt_object_is_nil(&pair->val) && !older_value(&here))
        continue;
      mt_pack_object(out, &pair->key);
      pack_filled(&pair->val, &here, out);
      count++;
    }
    mt_pack_map_at(out, start, count);
  } else {
    const msgpack_object *older = mt_object_is_nil(value) ? older_value(at) : NULL;
    mt_pack_object(out, older ? older : value);
  }
}

/* Sets `*out` to `partial` with its gaps filled from `older`. Either may lie in `*out`. */
static bool fill(mt_bytes partial, mt_bytes older, mt_buffer *out) {
  mt_unpacker new_memory = {0}, old_memory = {0};
  const msgpack_object *profile = mt_unpack(&new_memory, partial, NULL);
  const msgpack_object *old = older.size > 0 ? mt_unpack(&old_memory, older, NULL) : NULL;
  mt_buffer filled = {.failed = !profile || (older.size > 0 && !old)};
  if (!filled.failed)
    pack_filled(profile, &(place){.key = old}, &filled);
  mt_unpacker_free(&new_memory);
  mt_unpacker_free(&old_memory);
  bool done = !filled.failed;
  mt_buffer_free(done ? out : &filled);
  if (done)
    *out = filled;
  return done;
}

mt_pending_profile *mt_pending_partial(const mt_pending *pending) {
  MT_EACH (profile, &pending->profiles) {
    if (profile->partial)
      return profile;
  }
  return NULL;
}

bool mt_pending_complete(mt_pending_profile *profile, mt_bytes stored) {
  profile->partial = !fill(mt_buffer_bytes(&profile->data), stored, &profile->data);
  return !profile->partial;
}

/* Sealing */

/* A room reports its players in the same order each time, so the search begins at `likely`. */
static mt_pending_profile *find_profile(const mt_pending *pending, uint32_t player, size_t likely) {
  for (size_t i = 0, count = pending->profiles.count; i < count; i++) {
    mt_pending_profile *profile = &pending->profiles.items[(likely + i) % count];
    if (profile->player == player)
      return profile;
  }
  return NULL;
}

/* Whether its bytes are the last that any room gave the store for its player. */
static bool is_sent(const mt_pending *pending, const mt_pending_profile *profile) {
  return mt_table_pointer(pending->senders, profile->player) == pending;
}

static void mark_unsent(mt_pending *pending, const mt_pending_profile *profile) {
  if (is_sent(pending, profile))
    mt_table_remove(pending->senders, profile->player);
}

static bool replace_profile(mt_pending *pending, mt_pending_profile *profile, const mt_item *item) {
  bool partial = item->kind == MT_EFFECT_PARTIAL_PROFILE, sent = is_sent(pending, profile);
  if (profile->committed && !sent)
    mt_buffer_free(&profile->data);
  if (!partial && sent && mt_bytes_equal(item->data, mt_buffer_bytes(&profile->data)))
    return true;
  mark_unsent(pending, profile);
  if (partial && !profile->partial && profile->data.size > 0) /* as new as the stored one */
    return fill(item->data, mt_buffer_bytes(&profile->data), &profile->data);
  mt_buffer copy = {0};
  mt_buffer_append(&copy, item->data.data, item->data.size);
  if (copy.failed)
    return false;
  mt_buffer_free(&profile->data);
  *profile = (mt_pending_profile){.player = profile->player, .partial = partial, .data = copy};
  return true;
}

static void drop_committed(mt_pending *pending) {
  size_t kept = 0;
  MT_EACH (profile, &pending->profiles) {
    if (!profile->committed) {
      pending->profiles.items[kept++] = *profile;
      continue;
    }
    mark_unsent(pending, profile);
    mt_buffer_free(&profile->data);
  }
  pending->profiles.count = kept;
}

/* Adds the player of each to `fresh`. */
static bool seal_profiles(mt_pending *pending, mt_table *fresh) {
  size_t likely = 0;
  mt_reader incoming = mt_reader_of(mt_buffer_bytes(&pending->incoming));
  for (mt_item item; mt_batch_next(&incoming, &item);) {
    if (item.kind == MT_EFFECT_SUBMIT)
      continue;
    mt_pending_profile *profile = find_profile(pending, (uint32_t)item.id, likely);
    if (!profile) {
      if (!mt_array_push(&pending->profiles, (mt_pending_profile){.player = (uint32_t)item.id}))
        return false;
      profile = &pending->profiles.items[pending->profiles.count - 1];
    }
    if (!replace_profile(pending, profile, &item) || !mt_table_put(fresh, item.id))
      return false;
    profile->committed = false;
    likely = (size_t)(profile - pending->profiles.items) + 1;
  }
  drop_committed(pending);
  return true;
}

bool mt_pending_add_score(mt_pending *pending, const mt_item *item) {
  uint64_t now = (uint64_t)(mt_clock_wall() / MT_MICROSECOND);
  pending->last_since = now > pending->last_since ? now : pending->last_since + 1;
  mt_buffer timed = {0};
  mt_buffer_varint(&timed, pending->last_since);
  mt_buffer_append(&timed, item->data.data, item->data.size);
  bool added = !timed.failed &&
               mt_batch_add(&pending->incoming, item->kind, item->id, mt_buffer_bytes(&timed));
  mt_buffer_free(&timed);
  return added;
}

static void write_score(const mt_item *item, const char *mode, uint64_t serial, mt_buffer *rows) {
  mt_unpacker unpacker = {0};
  mt_reader timed = mt_reader_of(item->data);
  uint64_t since = mt_read_varint(&timed);
  const msgpack_object *fields = mt_unpack(&unpacker, timed.rest, NULL);
  char board[TEXT_SIZE], name[TEXT_SIZE], keep[8];
  mt_text_copy(board, sizeof board, mt_map_bytes(fields, "board"));
  mt_text_copy(name, sizeof name, mt_map_bytes(fields, "name"));
  mt_text_copy(keep, sizeof keep, mt_map_bytes(fields, "keep"));
  mt_row_write(rows, &(mt_row){.kind = MT_ROW_SCORE,
                               .player = (uint32_t)item->id,
                               .mode = mode,
                               .board = board,
                               .name = name,
                               .keep = keep,
                               .order = mt_map_get(fields, "order") ? "low" : "",
                               .since = since,
                               .score = mt_map_number(fields, "score", 0),
                               .serial = serial});
  rows->failed |= !fields;
  mt_unpacker_free(&unpacker);
}

bool mt_pending_seal(mt_pending *pending, const char *mode, uint64_t *serial) {
  mt_table fresh = {0};
  mt_buffer unpaired = {0};
  size_t before = pending->scores.size;
  bool sealed = seal_profiles(pending, &fresh);
  mt_reader incoming = mt_reader_of(mt_buffer_bytes(&pending->incoming));
  for (mt_item item; sealed && mt_batch_next(&incoming, &item);) {
    if (item.kind == MT_EFFECT_SUBMIT && mt_table_find(&fresh, item.id))
      write_score(&item, mode, ++*serial, &pending->scores);
    else if (item.kind == MT_EFFECT_SUBMIT && unpaired.size > MOST_UNPAIRED_BYTES)
      pending->overflowed = true;
    else if (item.kind == MT_EFFECT_SUBMIT)
      sealed = mt_batch_add(&unpaired, item.kind, item.id, item.data);
  }
  mt_table_free(&fresh);
  sealed = sealed && !pending->scores.failed;
  mt_buffer_free(sealed ? &pending->incoming : &unpaired);
  if (sealed) {
    pending->incoming = unpaired;
    pending->unpaired = unpaired.size;
  } else {
    pending->scores.size = before;
    pending->scores.failed = false;
  }
  return sealed;
}

size_t mt_pending_backlog(const mt_pending *pending) {
  return pending->scores.size + pending->incoming.size - pending->unpaired;
}

size_t mt_pending_drop_scores(mt_pending *pending, uint32_t player) {
  mt_buffer *incoming = &pending->incoming;
  mt_reader reader = mt_reader_of(mt_buffer_bytes(incoming));
  size_t dropped = 0;
  incoming->size = 0;
  const uint8_t *start = reader.rest.data;
  for (mt_item item; mt_batch_next(&reader, &item); start = reader.rest.data) {
    size_t size = (size_t)(reader.rest.data - start);
    if (item.kind == MT_EFFECT_SUBMIT && item.id == player) {
      dropped++;
    } else {
      memmove(incoming->data + incoming->size, start, size);
      incoming->size += size;
    }
  }
  pending->unpaired = incoming->size;
  return dropped;
}

void mt_pending_send(mt_pending *pending, const char *mode, mt_buffer *rows) {
  MT_EACH (profile, &pending->profiles) {
    if (is_sent(pending, profile))
      continue;
    mt_slot *sender = mt_table_put(pending->senders, profile->player);
    if (sender) /* or it is only sent again */
      sender->pointer = pending;
    mt_row_write(rows, &(mt_row){.kind = MT_ROW_PROFILE,
                                 .player = profile->player,
                                 .mode = mode,
                                 .data = mt_buffer_bytes(&profile->data)});
  }
  mt_buffer_append(rows, pending->scores.data, pending->scores.size);
}

void mt_pending_doubt(mt_pending *pending) {
  MT_EACH (profile, &pending->profiles)
    mark_unsent(pending, profile);
}

void mt_pending_committed(mt_pending *pending, bool keep_profiles) {
  MT_EACH (profile, &pending->profiles)
    profile->committed = true;
  if (!keep_profiles)
    drop_committed(pending);
  mt_buffer_free(&pending->scores);
}

void mt_pending_free(mt_pending *pending) {
  mt_pending_committed(pending, false);
  mt_array_free(&pending->profiles);
  mt_buffer_free(&pending->incoming);
}
