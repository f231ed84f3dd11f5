/* What the two halves of the schema parser share. Private to wire/. */
#ifndef MT_WIRE_DESCRIPTION_H
#define MT_WIRE_DESCRIPTION_H

#include "wire/schema.h"
#include "wire/unpack.h"

/* Failure is sticky, and the first message stands: after one, every call gives its fallback. */
typedef struct mt_parser {
  mt_arena *arena; /* holds the unpacked description, and all that the schema points to */
  mt_error *error;
  bool failed;
} mt_parser;

void mt_parser_fail(mt_parser *parser, const char *format, ...) MT_PRINTF(2);

/* The order of names: bytewise, a prefix first. */
static inline int mt_name_compare(mt_bytes a, mt_bytes b) {
  size_t shared = a.size < b.size ? a.size : b.size;
  int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
  return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Parses each map of the list under `key`, in name order, into a zeroed item that starts with its
 * name. A failure's message gains the noun and the name. */
typedef void mt_parser_item(mt_parser *parser, const msgpack_object *map, void *item);
void *mt_parser_list(mt_parser *parser, const msgpack_object *map, const char *key,
                     const char *noun, size_t item_size, mt_parser_item *parse, size_t *count);

/* A copy in the zone, with a zero byte after it. */
mt_bytes mt_parser_keep(mt_parser *parser, mt_bytes bytes);
mt_bytes mt_parser_keep_buffer(mt_parser *parser, mt_buffer *buffer); /* and frees the buffer */

/* Options. An absent one gives the fallback, and one of the wrong type fails. */
const char *mt_parser_text(mt_parser *parser, const msgpack_object *map, const char *key,
                           const char *fallback);
bool mt_parser_bool(mt_parser *parser, const msgpack_object *map, const char *key, bool fallback);
double mt_parser_number(mt_parser *parser, const msgpack_object *map, const char *key,
                        double fallback, mt_range range);

/* The index of the option among the names, which end with NULL. */
int mt_parser_choice(mt_parser *parser, const msgpack_object *map, const char *key,
                     const char *const *names, int fallback);

extern const char *const mt_type_names[]; /* by mt_type, then NULL */

mt_visibility mt_parser_visibility(mt_parser *parser, const msgpack_object *map);

/* Only the fields of a kind, of players and of the room can be `hideable`. */
mt_record mt_parser_record(mt_parser *parser, const msgpack_object *map, const char *key,
                           bool hideable);

#endif
