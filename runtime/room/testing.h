/* What `moontick test` and `check` need of a room beyond room.h. A test's own Lua stack lives in
 * the room's VM, so all of this, and mt_room_step, may be called from inside a Lua call. Effects of
 * bindings that a test calls directly come out with those of the next call that takes `effects`. */
#ifndef MT_ROOM_TESTING_H
#define MT_ROOM_TESTING_H

#include "room/room.h"

typedef struct mt_vm mt_vm;
typedef struct mt_program mt_program;

/* As mt_room_create, but always by a full load (modes/program.h). */
mt_room *mt_room_create_for_check(const mt_room_options *options, mt_error *error);

mt_vm *mt_room_vm(const mt_room *room);
mt_program *mt_room_program(const mt_room *room); /* another one after each reload in place */

/* Makes the room ready for a test: a handle stays the same Lua value across reloads in place, even
 * once it is gone. It pops a Lua table of more methods for players. */
void mt_room_begin_test(mt_room *room);

/* Another room in the first one's VM, so that a test can hold the things of both. It is destroyed
 * with the first. One room has the VM at a time: this new one, until another is visited or one of
 * another's handles is used. Visit a room before calling anything else on it. */
mt_room *mt_room_create_beside(mt_room *first, const mt_room_options *options, mt_error *error);
bool mt_room_visit(mt_room *room); /* false from inside another room's handler */

/* Handles events now, with no tick: `start` fires first if it hasn't, and joins and leaves happen.
 */
void mt_room_apply(mt_room *room, mt_bytes events, mt_buffer *effects);

/* Saves the state and loads it into a fresh environment of the same VM. */
bool mt_room_reload_in_place(mt_room *room, mt_load_reason reason, mt_buffer *effects,
                             mt_error *error);

/* These three may raise, so they belong inside a Lua call. */
void mt_room_push_self(mt_room *room);
void mt_room_push_player(mt_room *room, uint32_t id);     /* nil if there is none */
void mt_room_push_message(mt_room *room, mt_bytes bytes); /* a sent one's name, then its fields */

/* Reports now, as faults, what the room otherwise looks for once a second: unsaveable state. */
void mt_room_audit(mt_room *room, mt_buffer *effects);

#endif
