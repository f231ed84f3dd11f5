/* A booking is the server's record of a person's seat in a match. It outlasts the connection, for a
 * while, and a player has at most one. The room has the last word: a seat ends when its outbox says
 * LEFT or REFUSED. */
#ifndef MT_SERVER_LOBBY_BOOKING_H
#define MT_SERVER_LOBBY_BOOKING_H

#include "server/lobby/session.h"
#include "server/match/match.h"

typedef enum mt_booking_state {
  MT_BOOKING_RESERVED, /* the room hasn't been told yet */
  MT_BOOKING_JOINING,
  MT_BOOKING_TAKEN,
  MT_BOOKING_LEAVING,
} mt_booking_state;

struct mt_booking {
  uint32_t player;
  mt_match *match;
  mt_booking_state state;
  mt_session *session; /* NULL while the seat is held */
  uint32_t epoch;      /* of the latest join or resume; never the same for two seats */
  bool attached;       /* the session has been sent `joined`, so it gets what the room sends */
  int64_t held_until;
  mt_buffer data; /* the join's packed data, while reserved */
};

mt_booking *mt_booking_find(const mt_server *server, uint32_t player); /* or NULL */

/* Starts a join for a session whose player has no seat. The session waits until it has been sent
 * `joined` or an error. `data` may be NULL. */
void mt_booking_reserve(mt_session *session, mt_match *match, const msgpack_object *data);

/* The two ways on from a reservation. `profile` is packed, or no bytes. */
void mt_booking_join(mt_booking *seat, mt_bytes profile);
void mt_booking_refuse(mt_booking *seat, const char *code, const char *message);

/* A refusal that is this room's alone: someone who asked for the mode goes on to another. */
void mt_booking_turn_away(mt_booking *seat, const char *code, const char *message);

/* Makes a held seat for someone who is in a restored room. False when out of memory. */
bool mt_booking_restore(mt_match *match, uint32_t player);

/* The connection is gone; a new one takes a seat that is MT_BOOKING_TAKEN. */
void mt_booking_hold(mt_booking *seat);
void mt_booking_resume(mt_booking *seat, mt_session *session);

/* Asks the room to let the player go. The seat may be freed before this returns. */
void mt_booking_leave(mt_booking *seat, const char *reason);

/* Frees the seat, and sends `farewell`, if it has bytes, to its session. */
void mt_booking_end(mt_booking *seat, mt_bytes farewell);

#endif
