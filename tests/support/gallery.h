/* A real room, and players who each watch it in both forms of snapshot over a seeded bad link.
 * Whenever one applies a whole delta snapshot, its copy is held against the plain one. */
#ifndef MT_TESTS_SUPPORT_GALLERY_H
#define MT_TESTS_SUPPORT_GALLERY_H

#include "base/random.h"
#include "support/test.h"
#include "sync/sync.h"
#include "wire/compact_input.h"
#include "wire/json.h"
#include "wire/mirror.h"

typedef struct mt_delayed_snapshot {
  uint64_t due; /* a tick */
  bool to_server;
  mt_buffer message, plain;
} mt_delayed_snapshot;

typedef struct mt_watcher {
  uint32_t player;
  mt_viewer *plain_viewer, *delta_viewer;
  mt_buffer greeting;     /* the latest `joined` or `reloaded` */
  mt_buffer plain, delta; /* the latest messages, as the server sent them */
  mt_schema *schema;
  mt_mirror mirror;
  MT_ARRAY(mt_delayed_snapshot) parcels;
  bool mute; /* it acknowledges nothing */
  size_t compared, partial;
} mt_watcher;

enum { MT_GALLERY_SEATS = 16 };

typedef struct mt_gallery {
  mt_limits limits;
  mt_room *room;
  mt_sync *sync;
  mt_buffer events, effects, text;
  uint32_t epoch;
  uint64_t tick;
  mt_watcher watchers[MT_GALLERY_SEATS]; /* player N is at N - 1 */

  /* The link, each way. Delays are in ticks. */
  mt_random random;
  unsigned delay, jitter;
  double loss, duplicates;
} mt_gallery;

mt_room *mt_gallery_room(const char *init, const mt_limits *limits);

/* A script's error fails the test. */
void mt_gallery_open(mt_gallery *gallery, const char *init);
void mt_gallery_close(mt_gallery *gallery);
void mt_gallery_reload(mt_gallery *gallery, const char *init);
void mt_gallery_step(mt_gallery *gallery, unsigned ticks);

/* Each takes a tick. */
mt_watcher *mt_gallery_join(mt_gallery *gallery, uint32_t player);
void mt_gallery_leave(mt_gallery *gallery, uint32_t player);
void mt_gallery_run(mt_gallery *gallery, const char *lua);

/* Gives the player new viewers, as a resume does. */
void mt_gallery_greet(mt_gallery *gallery, mt_watcher *watcher);

/* Adds MT_EVENT_JOIN to a batch. */
void mt_gallery_add_join(mt_buffer *events, uint32_t player);

/* A message's fields as JSON with ' for ", good until the next call. */
const char *mt_gallery_text(mt_gallery *gallery, const mt_buffer *message);

#endif
