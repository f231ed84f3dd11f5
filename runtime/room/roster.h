/* Joining and leaving, with their events, and the bots that fill empty seats. */
#ifndef MT_ROOM_ROSTER_H
#define MT_ROOM_ROSTER_H

#include "room/seat.h"
#include "room/ticket.h"

enum { MT_JOIN_ARGUMENTS = 3 }; /* player, data, from */

/* Seats that nobody has or is expected in, counting those of bots that would give them up. */
size_t mt_roster_vacancies(const mt_room *room);
void mt_roster_make_space(mt_room *room); /* sends such a bot away, if every seat is taken */

/* Whether it suits a request's `tags` and `by_mode`, which the lobby judged by an earlier tick. */
bool mt_roster_is_as_sought(mt_room *room, const msgpack_object *request, mt_error *refusal);

/* Asks `admit` about a traveller, ahead of their join. `profile` is packed, or no bytes. */
bool mt_roster_admits(mt_room *room, uint32_t id, const mt_ticket *ticket, mt_bytes profile,
                      mt_error *refusal);
void mt_roster_add_travelling_bot(lua_State *L, const mt_ticket *ticket);

/* MT_EVENT_JOIN: asks `admit`, and answers with an effect either way. */
bool mt_roster_join(mt_room *room, uint32_t id, mt_bytes request);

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
