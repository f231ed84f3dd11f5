/* Requests: what a room asks of the world outside, and waits to hear about.
 *
 * A request is an effect with an id, and its answer a recorded event. Until then it is part of the
 * state, so whoever restores the room can ask again. The answer is emitted as the request's event,
 * or else as its ticket, a name that `wait_for` takes; one that nobody waits for yet is kept. */
#ifndef MT_ROOM_REQUEST_H
#define MT_ROOM_REQUEST_H

#include "room/internal.h"

enum { MT_REQUEST_USUAL_TIMEOUT = 10 }; /* seconds */

typedef struct mt_request_call {
  mt_request_kind kind;
  mt_bytes body;       /* MessagePack */
  const char *subject; /* a key or a board, which the script gets back with the answer; or NULL */
  int event;           /* the index of the event's name or of nil; or 0 */
  double timeout;      /* 0 for the usual */
  bool refused;        /* a travel whose body says why it fails, in the next tick */
} mt_request_call;

/* For a binding. Pushes the ticket, or nil if there is an event. */
void mt_request_send(lua_State *L, const mt_request_call *call);

/* Takes an MT_EVENT_ANSWER, as its light userdata. */
int mt_request_take_answer(lua_State *L);

/* Once a tick: times out what is due, and forgets old answers. */
void mt_request_expire(mt_room *room);

/* If the string at that index is a ticket whose answer has come, pushes the results and counts
 * them. Otherwise 0. */
int mt_request_claim(lua_State *L, int ticket);

void mt_requests_save(const mt_requests *requests, mt_buffer *out);
bool mt_requests_load(mt_requests *requests, mt_reader *in); /* false when out of memory */
void mt_requests_free(mt_requests *requests);

#endif
