/* The seats that a room keeps for travellers who have yet to arrive. They are part of its state, so
 * they outlast a crash or a move. */
#ifndef MT_ROOM_RESERVATION_H
#define MT_ROOM_RESERVATION_H

#include "room/internal.h"

/* NULL if there is none. */
mt_reservation *mt_reservation_find(const mt_room *room, uint32_t player);

/* How many seats are kept, those of bots included. */
size_t mt_reservation_seats(const mt_room *room);

/* Keeps a seat for a while. `party` is the id of the party's first person, and `bots` is how many
 * go along with it. False when out of memory. */
bool mt_reservation_add(mt_room *room, uint32_t player, uint32_t party, uint32_t bots);

/* Frees the player's own seat, if one is kept. */
void mt_reservation_cancel(mt_room *room, uint32_t player);

/* The player has arrived. True if their party's bots were still to come: those seats are freed. */
bool mt_reservation_use(mt_room *room, uint32_t player);

void mt_reservation_expire(mt_room *room);

void mt_reservation_save(const mt_room *room, mt_buffer *out);
bool mt_reservation_load(mt_room *room, mt_reader *in); /* false when out of memory */

#endif
