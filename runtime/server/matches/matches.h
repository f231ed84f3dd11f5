/* The matches layer owns the list of matches, when each ticks, the side of each that workers see,
 * and the scripts' errors. It knows nothing of sessions, checkpoints or other nodes: those keep
 * what they have about a match in tables of their own, and hear of its life through the
 * handlers. */
#ifndef MT_SERVER_MATCHES_MATCHES_H
#define MT_SERVER_MATCHES_MATCHES_H

#include "server/catalog/catalog.h"
#include "server/matches/faults.h"
#include "server/matches/hasher.h"
#include "server/matches/phases.h"

typedef struct mt_matches_handlers {
  void *context;
  /* These two may fail for lack of memory. A match that was `created` is `closed` in the end. */
  bool (*created)(void *context, mt_match *match);
  bool (*starting)(void *context, mt_match *match, const mt_room *room); /* it may have people */
  /* A new match has its first room, or can't have one and is about to be closed. */
  void (*opened)(void *context, mt_match *match);
  void (*failed)(void *context, mt_match *match, const char *code, const char *message,
                 const char *script_error); /* for those who may see it; or NULL */
  /* A turn's outbox (runner.h). The match may be `gone` before, or afterwards. */
  void (*output)(void *context, mt_match *match, mt_bytes outbox);
  void (*notice)(void *context, mt_match *match, const mt_buffer *message); /* for its players */
  void (*closed)(void *context, mt_match *match, mt_bytes last_message);
} mt_matches_handlers;

struct mt_matches {
  mt_context *context;
  mt_catalog *catalog;
  mt_matches_handlers handlers;

  MT_ARRAY(mt_match *) list; /* oldest first */
  mt_scheduler scheduler;
  mt_hasher hasher;
  mt_faults faults;
};

/* Once the context has its threads. Free it after the loop's handles have been closed. */
bool mt_matches_open(mt_matches *matches, mt_error *error);
void mt_matches_free(mt_matches *matches);

/* Whether players can't find or enter it by themselves: it is private, or its mode is not listed.
 */
bool mt_match_is_hidden(const mt_match *match);

/* Whether a search by mode may pick it now. */
bool mt_match_is_pooled(const mt_match *match);

/* Forgets the mode's variants that no match runs. */
void mt_matches_prune_variants(mt_matches *matches, mt_mode *mode);

/* Acts on an item of an outbox that is for this layer: a log line, an error, a recording's part. */
void mt_matches_take(mt_match *match, const mt_item *item);

#endif
