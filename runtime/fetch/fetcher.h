/* Performs scripts' fetches side by side, on one thread of its own, so that a slow host holds up
 * neither a tick nor another fetch. Every function here belongs to the loop's thread. */
#ifndef MT_FETCH_FETCHER_H
#define MT_FETCH_FETCHER_H

#include <uv.h>

#include "base/error.h"

typedef struct mt_fetcher mt_fetcher;

typedef struct mt_fetcher_options {
  const char *prefixes, *secrets; /* as for mt_fetch_access_parse */
  size_t most_bytes;              /* of a reply's body */
  /* Once for each fetch, unless the fetcher is closed first. See MT_REQUEST_FETCH. */
  void (*done)(void *context, const char *room, uint64_t id, mt_bytes answer);
  void *context;
} mt_fetcher_options;

mt_fetcher *mt_fetcher_open(uv_loop_t *loop, const mt_fetcher_options *options, mt_error *error);

/* Gives up what is under way. The loop must run once more to free it. NULL is fine. */
void mt_fetcher_close(mt_fetcher *fetcher);

/* A fetch's Idempotency-Key. */
typedef struct mt_fetch_key {
  char text[48];
} mt_fetch_key;

mt_fetch_key mt_fetch_key_of(const char *room, uint64_t id);

/* False when too many are under way. */
bool mt_fetcher_start(mt_fetcher *fetcher, const char *room, uint64_t id, mt_bytes request);

/* Of those that are under way: whether one has that key, and each of a room's. */
bool mt_fetcher_has(const mt_fetcher *fetcher, const char *key);
void mt_fetcher_each_of(const mt_fetcher *fetcher, const char *room,
                        void (*visit)(void *context, const char *room, uint64_t id,
                                      mt_bytes request),
                        void *context);

#endif
