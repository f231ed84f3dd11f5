/* MessagePack to JSON and back, for the admin API, tools and tests. */
#ifndef MT_WIRE_JSON_H
#define MT_WIRE_JSON_H

#include "wire/pack.h"
#include "wire/unpack.h"

#include <jansson.h>

/* A new reference, or NULL when out of memory. JSON has no bytes, so a bin becomes a string of hex
 * digits, and no other keys than strings, so any other key becomes its JSON text. */
json_t *mt_json_of_object(const msgpack_object *object);
json_t *mt_json_of_packed(mt_bytes packed, mt_error *error);

/* The same with nothing lost: a bin becomes {"$hex": "..."}, and a map that an object can't stand
 * for becomes {"$pairs": [[key, value], ...]}. */
json_t *mt_json_exact(mt_bytes packed);

/* Jansson's flag for the fewest digits that print every number of this value exactly. */
size_t mt_json_precision(const json_t *json);

/* Appends the value as MessagePack, keys in their order. */
void mt_json_pack(const json_t *json, mt_buffer *out);

/* The inverse of mt_json_exact. */
bool mt_json_pack_exact(const json_t *json, mt_buffer *out, mt_error *error);

/* Text to packed and packed to text; both append. `flags` are Jansson's, such as JSON_INDENT(2),
 * but no precision: that is always mt_json_precision. */
bool mt_json_parse(mt_bytes text, mt_buffer *packed, mt_error *error);
bool mt_json_print(mt_bytes packed, size_t flags, mt_buffer *text, mt_error *error);

/* The same, from a value. False when out of memory. */
bool mt_json_dump(const json_t *json, size_t flags, mt_buffer *text);

#endif
