#include "wire/patch.h"

#include "base/hash.h"
#include "base/table.h"
#include "wire/pack.h"
#include "wire/token.h"
#include "wire/unpack.h"

enum { SHORTEST_COPY = 10 }; /* a shorter one costs more than its bytes */

typedef struct maker {
  mt_bytes old;
  mt_table maps;    /* by hash: the offset of each map in `old`, so that one that moved is found */
  mt_bytes literal; /* of the new value, not yet written; `copy` follows it */
  mt_bytes copy;    /* of `old`, not yet written */
  size_t pieces;
  mt_buffer *out;
} maker;

static void index_maps(maker *make, mt_bytes value) {
  mt_reader reader = mt_reader_of(value);
  mt_token token = mt_token_read(&reader);
  mt_slot *slot = token.type == MT_TOKEN_MAP ? mt_table_put(&make->maps, mt_hash(value) | 1) : NULL;
  if (slot)
    slot->number = (uint64_t)(value.data - make->old.data);
  for (uint64_t left = mt_token_children(token); left > 0; left--)
    index_maps(make, mt_unpack_skip(&reader));
}

/* The same bytes in the old value, or none. */
static mt_bytes find_map(const maker *make, mt_bytes map) {
  const mt_slot *slot = mt_table_find(&make->maps, mt_hash(map) | 1);
  if (!slot || map.size > make->old.size - slot->number)
    return (mt_bytes){0};
  mt_bytes found = mt_bytes_of(make->old.data + slot->number, map.size);
  return mt_bytes_equal(found, map) ? found : (mt_bytes){0};
}

static void write_literal(maker *make) {
  if (make->literal.size > 0) {
    mt_pack_binary(make->out, make->literal);
    make->pieces++;
  }
}

static void end_copy(maker *make) {
  if (make->copy.size < SHORTEST_COPY) {
    make->literal.size += make->copy.size;
  } else {
    write_literal(make);
    mt_pack_array(make->out, 2);
    mt_pack_int(make->out, make->copy.data - make->old.data);
    mt_pack_int(make->out, (int64_t)make->copy.size);
    make->pieces++;
    make->literal = mt_bytes_of(make->literal.data + make->literal.size + make->copy.size, 0);
  }
  make->copy = (mt_bytes){0};
}

/* The next bytes of the new value, and where they may be in the old. */
static void add(maker *make, mt_bytes old, mt_bytes bytes) {
  const uint8_t *next = make->copy.size > 0 ? make->copy.data + make->copy.size : NULL;
  if (next && bytes.size <= make->old.size - (size_t)(next - make->old.data) &&
      memcmp(next, bytes.data, bytes.size) == 0) {
    make->copy.size += bytes.size;
    return;
  }
  end_copy(make);
  if (mt_bytes_equal(old, bytes))
    make->copy = old;
  else
    make->literal.size += bytes.size;
}

static mt_bytes next_value(mt_reader *reader) {
  return reader->rest.size > 0 ? mt_unpack_skip(reader) : (mt_bytes){0};
}

/* Moves on to that key of a map, if it is among the next few. Keys come in one order. */
static bool seek_key(mt_reader *map, mt_bytes key) {
  enum { MOST_SKIPPED = 8 };
  mt_reader ahead = *map;
  for (int skipped = 0; skipped <= MOST_SKIPPED && ahead.rest.size > 0; skipped++) {
    mt_reader at = ahead;
    if (mt_bytes_equal(next_value(&ahead), key)) {
      *map = at;
      return true;
    }
    next_value(&ahead);
  }
  return false;
}

static void compare(maker *make, mt_bytes old, mt_bytes value) {
  mt_reader before = mt_reader_of(old), after = mt_reader_of(value);
  mt_token token = mt_token_read(&after);
  bool is_whole = mt_token_children(token) == 0 || mt_bytes_equal(old, value);
  mt_bytes moved = !is_whole && token.type == MT_TOKEN_MAP ? find_map(make, value) : (mt_bytes){0};
  if (is_whole || moved.size > 0) {
    add(make, is_whole ? old : moved, value);
    return;
  }
  if (mt_token_read(&before).type != token.type)
    before = mt_reader_of(old = (mt_bytes){0});
  add(make, mt_bytes_of(old.data, old.size - before.rest.size),
      mt_bytes_of(value.data, value.size - after.rest.size));
  for (uint32_t left = token.count; left > 0; left--) {
    bool has_old = true;
    if (token.type == MT_TOKEN_MAP) {
      mt_bytes key = next_value(&after);
      has_old = seek_key(&before, key);
      add(make, has_old ? next_value(&before) : (mt_bytes){0}, key);
    }
    compare(make, has_old ? next_value(&before) : (mt_bytes){0}, next_value(&after));
  }
}

void mt_patch_make(mt_bytes old, mt_bytes value, mt_buffer *out) {
  size_t start = out->size;
  maker make = {.old = old, .literal = value, .out = out};
  if (old.size > 0) {
    make.literal.size = 0;
    index_maps(&make, old);
    compare(&make, old, value);
    end_copy(&make);
  }
  write_literal(&make);
  mt_pack_array_at(out, start, make.pieces);
  mt_table_free(&make.maps);
}

/* Its `data` is NULL if it is no piece of `old`. */
static mt_bytes bytes_of_piece(mt_bytes old, const msgpack_object *piece) {
  int64_t offset, size;
  if (!mt_object_int(mt_list_at(piece, 0), &offset) || !mt_object_int(mt_list_at(piece, 1), &size))
    return mt_object_bytes(piece);
  bool fits = (uint64_t)offset < old.size && (uint64_t)size <= old.size - (uint64_t)offset;
  return fits ? mt_bytes_of(old.data + offset, (size_t)size) : (mt_bytes){0};
}

bool mt_patch_apply(mt_bytes old, const msgpack_object *patch, size_t limit, mt_buffer *out) {
  for (size_t i = 0; i < mt_list_count(patch); i++) {
    mt_bytes piece = bytes_of_piece(old, mt_list_at(patch, i));
    if (!piece.data || piece.size > limit)
      return false;
    limit -= piece.size;
    mt_buffer_append(out, piece.data, piece.size);
  }
  return true;
}
