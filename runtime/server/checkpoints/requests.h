/* A room's requests (room/request.h), from when it makes them until the server has answered.
 *
 * A reading goes to the store as soon as what the room changed before it has. Anything else waits
 * for a checkpoint that holds it, so that no restored room is ignorant of what it did. A write or a
 * message goes in that checkpoint's own transaction, where its outcome is stored under its id. The
 * other kinds are released afterwards. A restored room asks again for all that it had no answer to.
 *
 * All zeroes but the first four members is an empty list. */
#ifndef MT_SERVER_CHECKPOINTS_REQUESTS_H
#define MT_SERVER_CHECKPOINTS_REQUESTS_H

#include "server/matches/match.h"

typedef struct mt_open_request {
  uint64_t id;
  mt_request_kind kind;
  mt_buffer body;
  uint64_t scores_before; /* how many the room had submitted */
  bool under_way;         /* at the store, or in the commit that is */
  bool may_be_done;       /* by an earlier owner, or a commit whose answer was lost */
  bool overdue;
} mt_open_request;

typedef struct mt_request_list {
  mt_context *context;
  mt_match *match;   /* NULL once it is gone */
  const char *room;  /* its id */
  const char *space; /* whose storage it uses */

  MT_ARRAY(mt_open_request) open; /* by id */
  MT_ARRAY(uint64_t) reading;     /* the ids at the store, which answers in this order */
  uint64_t newest_outcome;        /* the highest id that the store may have one for, or 0 */
  uint64_t forgetting_below;      /* as the commit under way asks */
} mt_request_list;

/* Takes an MT_EFFECT_REQUEST or an MT_EFFECT_OVERDUE. */
void mt_request_list_take(mt_request_list *list, const mt_item *effect, uint64_t scores_before);

/* Takes those of a room that has been restored. False when out of memory. */
bool mt_request_list_restore(mt_request_list *list, const mt_room *room);

/* Whether any waits for a checkpoint that has not begun, or for scores past `scores_sent`. */
bool mt_request_list_needs_checkpoint(const mt_request_list *list, uint64_t scores_sent);

/* Sends the store each reading that is ready. Its `done` must call the next function. */
void mt_request_list_read(mt_request_list *list, uint64_t scores_sent, mt_store_done *done,
                          void *context);
void mt_request_list_take_reading(mt_request_list *list, const mt_store_result *result);

/* Adds those that wait to a commit. `oldest` is the state's mt_room_oldest_request. A commit that
 * is `doubtful` leaves out new writes, which can then still time out. */
void mt_request_list_seal(mt_request_list *list, uint64_t oldest, bool doubtful, mt_buffer *rows);

typedef void mt_request_release(void *context, const mt_open_request *request);

/* After that commit: answers its writes and messages, and tells of each request that it held. */
void mt_request_list_committed(mt_request_list *list, const mt_store_result *result,
                               mt_request_release *release, void *context);
void mt_request_list_not_committed(mt_request_list *list);

void mt_request_list_free(mt_request_list *list);

#endif
