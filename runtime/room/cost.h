/* What a player makes scripts do is held against that player: their packets, inputs and join.
 *
 * Each has a CPU budget of their own, so no other handler is stopped for the time that they took.
 * An overrun is a strike against that player and that message. After three, the room refuses it
 * from them until the next reload, also if they leave and come back. Everyone else plays on.
 *
 * Strikes depend on the clock, so each comes with an MT_EFFECT_OVERRUN, after which a recording
 * takes the saved state, strikes included. */
#ifndef MT_ROOM_COST_H
#define MT_ROOM_COST_H

#include "room/internal.h"

typedef struct mt_payer {
  uint32_t player;
  const char *message;   /* a packet's name, "input" or "join_room" */
  mt_spending *spending; /* the seat's */
} mt_payer;

/* As mt_dispatch_guard, on the payer's budget. Never from inside a handler. */
bool mt_cost_guard(mt_room *room, mt_payer payer, lua_CFunction function, void *context);

/* A strike against `room->payer`. */
void mt_cost_strike(mt_room *room);

/* False, with a reason for them to read, once the player has had their strikes for this message. */
bool mt_cost_allows(const mt_room *room, uint32_t player, const char *message, mt_error *error);

/* The end of a saved state, which is empty while there are no strikes. */
void mt_cost_save(const mt_room *room, mt_buffer *out);

/* Without `keep` it only skips them. False when out of memory. */
bool mt_cost_load(mt_room *room, mt_reader *in, bool keep);

#endif
