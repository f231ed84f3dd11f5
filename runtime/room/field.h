/* Declared fields, as scripts read and write them.
 *
 * A field's value lives in C. Reading a list, a record or a vector opens it: the script gets a
 * plain table, the same one until the tick ends, and then what the table holds is written back.
 * That is how `table.insert(room.scores, 5)` replicates. */
#ifndef MT_ROOM_FIELD_H
#define MT_ROOM_FIELD_H

#include "room/subject.h"

void mt_field_push(lua_State *L, const mt_subject *subject, uint32_t index);

/* From the value on top of the stack. */
void mt_field_assign(lua_State *L, const mt_subject *subject, uint32_t index);

/* Writes open fields back. One that no longer fits its type is reported, and keeps its old value.
 */
void mt_field_close_all(mt_room *room);

/* Forgets them instead, and whatever was done to them. May raise. */
void mt_field_discard_all(lua_State *L);

/* Clears every reference to a player who left, since they keep their id if they come back. */
void mt_field_forget_player(mt_room *room, uint32_t player);

size_t mt_field_packed_bytes(const mt_record *record, const mt_value *values);

#endif
