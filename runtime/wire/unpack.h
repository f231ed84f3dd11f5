/* Reading MessagePack that may come from anywhere.
 *
 * All bytes are scanned before anything is allocated. What passes is one whole value, with finite
 * numbers, integers within 64 signed bits, UTF-8 strings and no extension types.
 *
 * The objects are msgpack-c's, but the core uses only its headers, which serve every target. */
#ifndef MT_WIRE_UNPACK_H
#define MT_WIRE_UNPACK_H

#include "base/arena.h"
#include "base/error.h"

#include <msgpack.h>

/* The deepest nesting that msgpack-c unpacks. A lone number has depth 0, and `[{}]` depth 2. */
enum { MT_UNPACK_MAX_DEPTH = 32 };

/* Allocates nothing. */
bool mt_unpack_scan(mt_bytes bytes, unsigned max_depth, mt_error *error);

/* Takes the next whole value from the reader, unparsed. It checks sizes only. */
mt_bytes mt_unpack_skip(mt_reader *reader);

/* Holds the memory of unpacked objects, and reuses it. All zeroes is a fresh one. */
typedef struct mt_unpacker {
  mt_arena arena;
  msgpack_object root;
} mt_unpacker;

/* Scans and unpacks. The result points into `bytes`, and is good until the unpacker's next use. */
const msgpack_object *mt_unpack(mt_unpacker *unpacker, mt_bytes bytes, mt_error *error);
void mt_unpacker_free(mt_unpacker *unpacker);

/* Everything below accepts NULL as an absent value, so lookups chain. */

bool mt_object_is_nil(const msgpack_object *object); /* or absent */
bool mt_object_is_map(const msgpack_object *object); /* an empty array counts as one */

/* False, leaving `*out` alone, for another type. Integers and whole floats stand for each other. */
bool mt_object_number(const msgpack_object *object, double *out);
bool mt_object_int(const msgpack_object *object, int64_t *out);
bool mt_object_floats(const msgpack_object *array, double *out, size_t count);

/* The content of a string or a bin; for anything else, no bytes and NULL `data`. */
mt_bytes mt_object_bytes(const msgpack_object *object);

/* "a string", "a list", and so on, for messages. */
const char *mt_object_type_name(const msgpack_object *object);

size_t mt_list_count(const msgpack_object *array); /* 0 for anything but an array */
const msgpack_object *mt_list_at(const msgpack_object *array, size_t index); /* or NULL */

/* NULL when the key is absent or its value is nil, or when `map` isn't one. */
const msgpack_object *mt_map_get(const msgpack_object *map, const char *key);

/* These give the fallback, or no bytes, when the value is absent or of another type. */
bool mt_map_bool(const msgpack_object *map, const char *key, bool fallback);
int64_t mt_map_int(const msgpack_object *map, const char *key, int64_t fallback);
double mt_map_number(const msgpack_object *map, const char *key, double fallback);
mt_bytes mt_map_bytes(const msgpack_object *map, const char *key);

#endif
