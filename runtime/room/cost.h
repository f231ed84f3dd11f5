/* What a player makes scripts do is held against that player: their packets, inputs and join.
 *
 * Each has a CPU budget of their own, so no other handler is stopped for the time that they took.
 * An overrun counts against that player and that message. After three, the room refuses it
 * from them until the next reload, also if they leave and come back. Everyone else plays on.
 * A timer that the message sets for the next moment runs on the room's budget, and its overrun
 * counts against the player too.
 *
 * Overruns depend on the clock, so each comes with an MT_EFFECT_OVERRUN, after which a recording
 * takes the saved state, counts included. */
#ifndef MT_ROOM_COST_H
#define MT_ROOM_COST_H

#include "room/internal.h"

enum { MT_OVERRUNS_ALLOWED = 3 };

typedef struct mt_payer {
  uint32_t player;
  const char *message;   /* a packet's name, "input" or "join_room" */
  mt_spending *spending; /* the seat's; NULL in a timer that the message set */
} mt_payer;

/* The milliseconds that the player has left in this tick. */
uint32_t mt_cost_allowance(const mt_room *room, mt_spending *spending);
void mt_cost_charge(mt_room *room, const mt_payer *payer, uint32_t milliseconds);

/* Counts an overrun against `room->payer`. */
void mt_cost_count_overrun(mt_room *room);

/* False, with a reason for them to read, once the player has had too many with this message. */
bool mt_cost_allows(const mt_room *room, uint32_t player, const char *message, mt_error *error);

/* The end of a saved state, which is empty while there are no overruns. */
void mt_cost_save(const mt_room *room, mt_buffer *out);

/* Without `keep` it only skips them. False when out of memory. */
bool mt_cost_load(mt_room *room, mt_reader *in, bool keep);

#endif
