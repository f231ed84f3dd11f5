/* The room's list of seats, with their avatars and groups. No script runs here: see roster.h. */
#ifndef MT_ROOM_SEAT_H
#define MT_ROOM_SEAT_H

#include "room/internal.h"

mt_seat *mt_seat_find(const mt_room *room, uint32_t id); /* or NULL */

/* Adds a seat and tells no script. NULL when out of memory. */
mt_seat *mt_seat_add(mt_room *room, uint32_t id, mt_bytes name);
void mt_seat_remove(mt_room *room, mt_seat *seat); /* and frees it */
void mt_seat_free(const mt_room *room, mt_seat *seat);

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
