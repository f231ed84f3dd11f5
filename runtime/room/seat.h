/* Who is in a room: joining, leaving, groups, and the bots that fill empty seats. */
#ifndef MT_ROOM_SEAT_H
#define MT_ROOM_SEAT_H

#include "room/internal.h"

mt_seat *mt_seat_find(const mt_room *room, uint32_t id); /* or NULL */

/* Adds a seat and tells no script. NULL when out of memory. */
mt_seat *mt_seat_add(mt_room *room, uint32_t id, mt_bytes name);
void mt_seat_free(const mt_room *room, mt_seat *seat);

/* MT_EVENT_JOIN: asks `admit`, and answers with an effect either way. */
void mt_seat_join(mt_room *room, uint32_t id, mt_bytes request);

/* NULL when the room is full. With no name, it picks one. */
mt_seat *mt_seat_add_bot(lua_State *L, mt_bytes name, bool filler);

/* Adds or removes filler bots until there are as many as are wanted and fit. */
void mt_seat_fill(mt_room *room);

/* Pushes the arguments of `join`. */
void mt_seat_push_joining(lua_State *L, const mt_seat *seat);

/* Only between handlers, which is why a script's kick only marks the seat. */
void mt_seat_leave(mt_room *room, mt_seat *seat, mt_bytes reason);
void mt_seat_remove_kicked(mt_room *room);

void mt_seat_set_connected(mt_room *room, mt_seat *seat, bool connected);

/* Makes the entity, which may be NULL, this player's and nobody else's. */
void mt_seat_set_avatar(mt_room *room, mt_seat *seat, mt_entity *avatar);

/* After `seat->group` has changed. */
void mt_seat_regroup(mt_room *room, mt_seat *seat);

static inline bool mt_seat_are_mates(const mt_seat *a, const mt_seat *b) {
  return a == b || (a->group.form != MT_VALUE_NONE && mt_value_equal(&a->group, &b->group));
}

/* Whether packets and snapshots reach it. */
static inline bool mt_seat_is_listening(const mt_seat *seat) {
  return seat->player.connected && !seat->player.is_bot;
}

#endif
