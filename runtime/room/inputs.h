/* A player's inputs. They apply in order, each at most once and one a tick, so sending faster never
 * moves anyone faster. */
#ifndef MT_ROOM_INPUTS_H
#define MT_ROOM_INPUTS_H

#include "room/internal.h"

/* MT_EVENT_INPUT. */
void mt_inputs_receive(mt_room *room, mt_seat *seat, mt_bytes event);

/* `player:act("input", fields)`, with the fields at `index`. */
void mt_inputs_act(lua_State *L, mt_seat *seat, int index);

/* For a connection that ended or began: drops what waits, stops the player, and restarts `seq`. */
void mt_inputs_reset(const mt_room *room, mt_seat *seat);

/* Takes the next input, and turns the avatar. False if there was none this tick. */
bool mt_inputs_advance(mt_room *room, mt_seat *seat);

/* Hands the current input to the avatar's mover. */
void mt_inputs_steer(mt_room *room, const mt_seat *seat);

/* The tick that was on the player's screen. False if their client didn't say. */
bool mt_inputs_view_tick(const mt_room *room, const mt_seat *seat, double *tick);

/* Where a ray that leaves from the player's avatar left from on their screen: back along its last
 * step, by one step at most. Any other `from` comes back as it is. */
mt_vec mt_inputs_eye(const mt_room *room, const mt_seat *seat, mt_vec from);

#endif
