/* The lobby layer owns the sessions, the players' seats in matches, and the limits on their rates.
 * It takes clients' messages in (dispatch.h), and the matches' messages out (delivery.h). */
#ifndef MT_SERVER_LOBBY_LOBBY_H
#define MT_SERVER_LOBBY_LOBBY_H

#include "server/checkpoints/checkpoints.h"
#include "server/lobby/tokens.h"

typedef struct mt_session mt_session;
typedef struct mt_request mt_request;
typedef struct mt_lobby_seat mt_lobby_seat;
typedef struct mt_admission mt_admission;

typedef struct mt_location {
  enum { MT_PLACE_NOWHERE, MT_PLACE_HERE, MT_PLACE_ELSEWHERE, MT_PLACE_UNKNOWN } place;
  const char *room;          /* NULL unless it is here or elsewhere */
  const char *node;          /* these two only if it is elsewhere */
  const mt_buffer *redirect; /* a whole message */
} mt_location;

typedef void mt_located(void *context, const mt_location *location);

typedef struct mt_party_search {
  const char *mode; /* "" to look at no room that is open */
  const mt_tags *tags;
  uint32_t seats;
  const char *passed; /* rooms to pass by, each of MT_ROOM_ID_SIZE bytes */
  size_t passed_count;
  const char *new_room; /* the id and the capacity of the one to open, failing all else */
  uint32_t capacity;
} mt_party_search;

/* These numbers go between nodes. */
typedef enum mt_reservation_status {
  MT_RESERVED,
  MT_RESERVATION_REFUSED,
  MT_RESERVATION_UNANSWERED, /* worth asking again */
} mt_reservation_status;

typedef struct mt_reservation_result {
  mt_reservation_status status;
  const char *mode, *reason;
} mt_reservation_result;

typedef void mt_reservation_done(void *context, const mt_reservation_result *result);

/* Where is this room, or this player? What the lobby asks when there are other nodes. */
typedef struct mt_directory {
  bool (*is_reachable)(void *context);
  bool (*is_accepting)(void *context);               /* whether new rooms may open here */
  void (*pack_peers)(void *context, mt_buffer *out); /* a list of other nodes' addresses */

  /* Each keeps the session waiting, and ends in a seat here, a `redirect`, `rooms` or an error. */
  void (*resume)(void *context, mt_session *session); /* its player may have a seat elsewhere */
  void (*join)(void *context, mt_session *session,
               const mt_request *request); /* a room elsewhere */
  /* `join_room` by mode, or `create_room` on a node that takes none, from a player with no seat. */
  void (*place)(void *context, mt_session *session, const mt_request *request,
                const mt_match_options *options);
  void (*list)(void *context, mt_session *session, const mt_tags *wanted);

  /* For travel. Unless one fails, it calls `done` once. See reservations.h for `order`. */
  bool (*locate)(void *context, const char *room, mt_located *done, void *asker);
  bool (*place_party)(void *context, const mt_party_search *search, mt_located *done, void *asker);
  bool (*reserve)(void *context, const char *node, mt_bytes order, mt_reservation_done *done,
                  void *asker);
  void (*unlist)(void *context, const char *room); /* one that was placed here, and won't open */

  /* A player has one seat in the whole cluster. Unless it fails, a claim ends as admission.h
   * says. */
  bool (*claim_seat)(void *context, const mt_lobby_seat *seat, mt_admission *admission);
  void (*release_seat)(void *context, uint32_t player, const char *room);
  void (*relist)(void *context, mt_match *match); /* its password has changed */
} mt_directory;

#define MT_DIRECTORY_UNAVAILABLE \
  "the server can't reach Redis, so it can't place players just now; try again shortly"

typedef struct mt_lobby {
  mt_context *context;
  mt_catalog *catalog;
  mt_matches *matches;
  mt_checkpoints *checkpoints;
  const mt_directory *directory; /* NULL on a server that is alone */
  void *directory_context;

  mt_table sessions;        /* by id */
  mt_table players, seats;  /* a player's session, and seat */
  mt_table seatings;        /* a match's seats */
  MT_ARRAY(uint64_t) woken; /* sessions whose wait has ended */
  mt_table journeys;        /* a player's; see journey.h */
  mt_table reservations;    /* by tag: those that a room has yet to settle */
  uint64_t last_session, last_reservation;
  struct {
    mt_table joins, rooms, address_rooms, guesses, guests, kicks;
  } rates;
  size_t board_readings; /* that clients have asked for, and the store has yet to answer */
  mt_buffer convoy[2];   /* scratch for reading one */
  mt_schema *builtins;
  mt_tokens tokens;
} mt_lobby;

bool mt_lobby_open(mt_lobby *lobby, mt_error *error);
void mt_lobby_free(mt_lobby *lobby);

/* Ends sessions that have not said hello in time and seats that were held too long, and closes
 * matches that have been empty too long. */
void mt_lobby_expire(mt_lobby *lobby, int64_t now);

/* Forgets the rates that have recovered. */
void mt_lobby_sweep_rates(mt_lobby *lobby, int64_t now);

/* Finds a room on any node. `done` is called once, perhaps before this returns. */
void mt_lobby_locate(mt_lobby *lobby, const char *room, mt_located *done, void *context);

/* Until when to wait for a room that is between two owners. */
int64_t mt_lobby_patience_ends(const mt_lobby *lobby);

/* Takes the player's seat and ends the session with that error. False if there was neither. */
bool mt_lobby_expel(mt_lobby *lobby, uint32_t player, const char *code, const char *reason);
void mt_lobby_expel_address(mt_lobby *lobby, const char *address, const char *reason);

#endif
