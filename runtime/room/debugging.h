/* What `moontick debug` needs of a room, while one of its scripts waits in mid-line. */
#ifndef MT_ROOM_DEBUGGING_H
#define MT_ROOM_DEBUGGING_H

#include "room/room.h"
#include "vm/vm.h"

/* NULL if the VM is no room's, as that of the movers isn't. */
mt_room *mt_room_of_vm(const mt_vm *vm);

/* The id of the innermost task that is running, or 0. */
uint64_t mt_room_running_task(const mt_room *room);
bool mt_room_has_task(const mt_room *room, uint64_t id);

/* While it is on, whatever would change the match is an error. Returns how it was. */
bool mt_room_only_look(mt_room *room, bool on);

/* These may raise. */

/* Pushes a table whose keys are the members of the handle at `index`. A method's value is a
 * function. */
void mt_room_push_members(lua_State *L, int index);

/* Pushes a table with `room`, `room.state`, and lists of players, entities, timers and tasks. */
void mt_room_push_overview(lua_State *L);

/* Pushes the globals of the room's scripts. */
void mt_room_push_globals(lua_State *L);

#endif
