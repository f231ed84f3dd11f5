/* `game.migrate_profile`. Each profile remembers the names of the migrations that it has had, even
 * those that these scripts don't declare. In the store they are a list under a key of the profile;
 * in a room they are the seat's, as sized names, where no script can see or lose them. */
#ifndef MT_ROOM_PROFILE_MIGRATION_H
#define MT_ROOM_PROFILE_MIGRATION_H

#include "room/internal.h"

/* All but the last may raise, so they belong inside a Lua call. */

/* Pushes the profile as scripts see it; nil gives an empty one. */
void mt_profile_push_stored(lua_State *L, const msgpack_object *stored);

/* Replaces the profile on top of the stack with what the store is to have. */
void mt_profile_add_migrations(lua_State *L, const mt_seat *seat);

/* Notes that a profile is newer than all of the scripts' migrations. */
void mt_profile_mark_new(lua_State *L, mt_buffer *done);

/* Sets `done` for someone who is joining, and runs the migrations that are due. If any are, `out`
 * gets the new profile as MessagePack. */
void mt_profile_migrate_stored(lua_State *L, const msgpack_object *stored, mt_buffer *done,
                               mt_buffer *out);

/* After a load, runs those that are due for the players who are there. */
bool mt_profile_migrate_seated(mt_room *room, mt_error *error);

#endif
