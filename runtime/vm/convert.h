/* Lua values to and from declared fields and MessagePack.
 *
 * All of these may raise, so they belong inside a Lua call, and `out` must be a buffer that
 * outlives a raise. None of them runs a script's code: tables are read without metamethods.
 * A script's numbers are rounded and clamped, and its strings and lists cut to their `max`; a wrong
 * type, an unknown field, a cycle, a number that isn't finite and a value past packet_bytes raise.
 * Players and entities go through the VM's host: one that is gone reads nil, and is left out of a
 * list. */
#ifndef MT_VM_CONVERT_H
#define MT_VM_CONVERT_H

#include <msgpack.h>

#include "vm/vm.h"
#include "wire/schema.h"

/* Sets `value` from the Lua value at `index`; nil, or a reference to something gone, clears it.
 * After a raise it is as it was. */
void mt_convert_to_value(lua_State *L, int index, const mt_field *field, mt_value *value);

/* Appends a map of the table's fields (nil counts as an empty table). One left out goes as its
 * default, unless that is nil. `what` names the record in errors: `packet "tagged"`. */
void mt_convert_pack_record(lua_State *L, int index, const mt_record *record, const char *what,
                            mt_buffer *out);

/* Appends plain data of at most `limit` bytes: a table with keys 1 to n as an array, any other as a
 * map in key order, a string that isn't UTF-8 as bin. */
void mt_convert_pack_any(lua_State *L, int index, const char *what, size_t limit, mt_buffer *out);

typedef struct mt_omissions {
  size_t count;
  char text[1024]; /* the path and the reason of the first few, joined by "; " */
} mt_omissions;

/* The same, but what isn't plain data goes as nil, and is added to `omissions`. False, with only a
 * part appended, when it is larger than `limit`. */
bool mt_convert_pack_leniently(lua_State *L, int index, const char *what, size_t limit,
                               mt_omissions *omissions, mt_buffer *out);

/* Pushes `value`, or the field's default if it is unassigned. Tables are new each time. */
void mt_convert_push_value(lua_State *L, const mt_field *field, const mt_value *value);

/* Pushes a table of a map's fields, with defaults filled in. `map` has been checked against the
 * record (what doesn't fit reads as the default); no bytes count as an empty map. */
void mt_convert_push_packed_record(lua_State *L, const mt_record *record, mt_bytes map);

/* Pushes plain data; nil for no bytes. Damaged bytes raise. */
void mt_convert_push_any(lua_State *L, const msgpack_object *object);
void mt_convert_push_packed_any(lua_State *L, mt_bytes packed);

#endif
