/* A room's tags: a small map from names to strings, numbers and booleans, by which it is found. */
#ifndef MT_WIRE_TAGS_H
#define MT_WIRE_TAGS_H

#include "wire/unpack.h"

enum { MT_TAGS_BYTES = 256 };

/* All zeroes is none. */
typedef struct mt_tags {
  uint16_t size;
  uint8_t packed[MT_TAGS_BYTES];
} mt_tags;

/* A MessagePack map, or no bytes. */
static inline mt_bytes mt_tags_bytes(const mt_tags *tags) {
  return mt_bytes_of(tags->packed, tags->size);
}

/* Both check what they are given, and leave `*tags` alone if it is wrong. Nothing is no tags. */
bool mt_tags_read(const msgpack_object *map, mt_tags *tags, mt_error *error);
bool mt_tags_unpack(mt_bytes packed, mt_tags *tags, mt_error *error);

/* Whether `tags` has each of the `wanted`, with the same value. */
bool mt_tags_match(const mt_tags *tags, const mt_tags *wanted);

#endif
