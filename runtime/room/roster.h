/* Joining and leaving, with their events, and the bots that fill empty seats. */
#ifndef MT_ROOM_ROSTER_H
#define MT_ROOM_ROSTER_H

#include "room/seat.h"

/* MT_EVENT_JOIN: asks `admit`, and answers with an effect either way. */
void mt_roster_join(mt_room *room, uint32_t id, mt_bytes request);

/* NULL when the room is full. With no name, it picks one. */
mt_seat *mt_roster_add_bot(lua_State *L, mt_bytes name, bool filler);

/* Adds or removes filler bots until there are as many as are wanted and fit. */
void mt_roster_fill(mt_room *room);

/* Call it before the operator removes a seat. If that is a filler's, no other takes its place. */
void mt_roster_keep_fewer(mt_room *room, const mt_seat *seat);

/* Pushes the arguments of `join`. */
void mt_roster_push_joining(lua_State *L, const mt_seat *seat);

/* Only between handlers, which is why a script's kick only marks the seat. */
void mt_roster_leave(mt_room *room, mt_seat *seat, mt_bytes reason);
void mt_roster_remove_kicked(mt_room *room);

void mt_roster_set_connected(mt_room *room, mt_seat *seat, bool connected);

#endif
