/* A seat is the lobby's record of a person in a match. It outlasts the connection, for a while, and
 * a player has at most one. The room has the last word: a seat ends when its outbox says LEFT or
 * REFUSED. */
#ifndef MT_SERVER_LOBBY_SEAT_H
#define MT_SERVER_LOBBY_SEAT_H

#include "server/lobby/session.h"
#include "wire/ledger.h"

typedef enum mt_lobby_seat_state {
  MT_SEAT_RESERVED, /* the room hasn't been told yet */
  MT_SEAT_JOINING,
  MT_SEAT_TAKEN,
  MT_SEAT_LEAVING,
} mt_lobby_seat_state;

/* See resume.h. */
typedef struct mt_seat_counts {
  uint32_t id;     /* random, so that a client can tell them from another server's; 0 for none */
  uint16_t joined; /* the epoch that the connection's convoys name */
  bool ordered;    /* the client sends no convoys, and numbers every packet */
  uint64_t received_before, received; /* on earlier connections, and on this one */
  mt_ledger sent;
} mt_seat_counts;

struct mt_lobby_seat {
  uint32_t player;
  mt_match *match;
  mt_lobby_seat_state state;
  mt_session *session; /* NULL while the seat is held */
  uint32_t epoch;      /* of the latest join or resume; never the same for two seats */
  bool attached;       /* the session has been sent `joined`, so it gets what the room sends */
  int64_t held_until;
  mt_lobby *lobby;
  mt_buffer data; /* the join's packed data, while reserved */
  /* The player's, while reserved; and the new one, between the room's TICKET and its LEFT. */
  mt_buffer ticket;
  bool by_travel; /* nobody asked for it, and it needs no session; see journey.h */
  mt_seat_counts counts;
};

/* What the lobby has about a match. */
typedef struct mt_seating {
  MT_ARRAY(mt_lobby_seat *) seats;
  int64_t empty_since;
  int64_t reviewed; /* when mt_lobby_expire last ran */
} mt_seating;

mt_lobby_seat *mt_lobby_seat_find(const mt_lobby *lobby, uint32_t player); /* or NULL */

/* For a session whose player has no seat; see admission.h. NULL once it has refused the request. */
mt_lobby_seat *mt_lobby_seat_reserve(mt_session *session, mt_match *match,
                                     const msgpack_object *data);

/* The same for a traveller. `session` may be NULL. NULL when out of memory. */
mt_lobby_seat *mt_lobby_seat_reserve_for_traveller(mt_lobby *lobby, mt_match *match,
                                                   uint32_t player, mt_session *session);

static inline bool mt_lobby_seat_is_arriving(const mt_lobby_seat *seat) {
  return seat->by_travel && seat->state < MT_SEAT_TAKEN;
}

/* The two ways on from a reservation. `profile` is packed, or no bytes. */
void mt_lobby_seat_join(mt_lobby_seat *seat, mt_bytes profile);
void mt_lobby_seat_refuse(mt_lobby_seat *seat, const char *code, const char *message);

/* A refusal that is this room's alone: someone who asked for the mode goes on to another. */
void mt_lobby_seat_turn_away(mt_lobby_seat *seat, const char *code, const char *message);

/* A new connection takes a seat that is MT_SEAT_TAKEN. */
void mt_lobby_seat_resume(mt_lobby_seat *seat, mt_session *session);

/* Asks the room to let the player go. The seat may be freed before this returns. */
void mt_lobby_seat_leave(mt_lobby_seat *seat, const char *reason);

/* Frees the seat, and sends `last_message`, if it has bytes, to its session. */
void mt_lobby_seat_end(mt_lobby_seat *seat, mt_bytes last_message);

/* Lets go of the session's player and holds its seat at once, though the connection may linger. */
void mt_lobby_sign_off(mt_session *session);

/* Sends a last `error`, closes the connection, and signs off. */
void mt_lobby_disconnect(mt_session *session, const char *code, const char *format, ...)
    MT_PRINTF(3);

/* A match's seats. These follow its life, as matches.h tells it. False when out of memory. */
bool mt_seating_open(mt_lobby *lobby, mt_match *match);
bool mt_seating_restore(mt_lobby *lobby, mt_match *match, const mt_room *room); /* as held seats */
void mt_seating_turn_away(mt_lobby *lobby, mt_match *match, const char *code, const char *message,
                          const char *script_error);
void mt_seating_close(mt_lobby *lobby, mt_match *match, mt_bytes last_message);

/* NULL once the match is gone. */
static inline mt_seating *mt_seating_of(const mt_lobby *lobby, const mt_match *match) {
  return mt_match_table_get(&lobby->seatings, match);
}

static inline size_t mt_seating_count(const mt_lobby *lobby, const mt_match *match) {
  return mt_seating_of(lobby, match)->seats.count;
}

/* Seats that nobody has or is about to take. */
uint32_t mt_seating_vacancies(const mt_lobby *lobby, const mt_match *match);

#endif
