/* What bindings take from scripts: one checker for each type. Each raises an error that names
 * `what` was wrong and what it should have been. */
#ifndef MT_ROOM_ARGUMENT_H
#define MT_ROOM_ARGUMENT_H

#include "room/subject.h"

_Noreturn void mt_argument_refuse(lua_State *L, int index, const char *what, const char *expected);

/* The room, for a binding that changes the match or raises events. It refuses a visibility function
 * and events nested too deeply. */
mt_room *mt_room_acting(lua_State *L, const char *binding);

mt_bytes mt_argument_string(lua_State *L, int index, const char *what); /* zero-terminated */

/* Text for people: UTF-8, or `fallback` for nil. */
mt_bytes mt_argument_text(lua_State *L, int index, const char *what, const char *fallback);

/* Text of 1 to `longest` bytes, none of them zero. */
mt_bytes mt_argument_name(lua_State *L, int index, const char *what, int longest);

/* Finite, and within MT_WORLD_LIMIT. */
double mt_argument_number(lua_State *L, int index, const char *what);
double mt_argument_length(lua_State *L, int index, const char *what); /* also not negative */

/* Anything with x, y and perhaps z. A table's __index may run, and may spawn or destroy. */
mt_vec mt_argument_point(lua_State *L, int index, const char *what);
void mt_push_point(lua_State *L, mt_vec point);

/* The live subject of that type in a method's first argument, or an error that suggests the colon.
 */
mt_subject mt_argument_self(lua_State *L, mt_handle_type type);

/* Makes the table or nil on top the `state` or `profile` of the handle at index 1. */
void mt_argument_set_slot(lua_State *L, int slot, const char *what);

/* Both refuse one that is gone. */
mt_entity *mt_argument_entity(lua_State *L, int index, const char *what);
mt_seat *mt_argument_player(lua_State *L, int index, const char *what);

/* A player's or an entity's id. Nil, or one that is gone, is 0, as in a declared field. */
uint32_t mt_argument_reference(lua_State *L, int index, mt_handle_type type, const char *what);

uint32_t mt_argument_kind(lua_State *L, int index);
const mt_packet *mt_argument_packet(lua_State *L, int index, bool from_client);

/* One handle of that type, a list of them or nil, into `room->ids`. Gone ones are welcome. */
void mt_argument_ids(lua_State *L, int index, mt_handle_type type, const char *what);

/* Pushes the table's value for each of the NULL-terminated names, in order, and refuses any other
 * key. Nil counts as an empty table. Returns the index of the first. */
int mt_argument_options(lua_State *L, int index, const char *binding, const char *const *names);

#endif
