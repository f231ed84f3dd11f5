/* Real rooms, replication and C clients, joined by a seeded bad link on a simulated clock. This
 * stands in for the server alone: it greets, seats and forwards. */
#ifndef MT_TESTS_SUPPORT_NETSIM_H
#define MT_TESTS_SUPPORT_NETSIM_H

#include "net/link.h"
#include "support/player.h"
#include "sync/sync.h"

enum { MT_NETSIM_ROOMS = 2, MT_NETSIM_PEERS = 3, MT_NETSIM_KEPT = 64 };

typedef struct mt_netsim_room {
  mt_room *room;
  mt_sync *sync;
  mt_buffer events;
  int64_t due;
} mt_netsim_room;

typedef struct mt_netsim_peer {
  mt_test_player player;
  struct mt_netsim *sim;
  uint32_t id;
  double clock_rate; /* 1.01 for a clock that is 1% fast */
  int64_t frame_at;

  bool dialled, connected;
  mt_link up, down;
  mt_netsim_room *seat; /* or NULL */
  mt_viewer *viewer;
  mt_buffer *transcript; /* optional: a batch of what the client is given, by the millisecond */

  /* With `comparing`, the plain form of each recent snapshot is kept too, by tick. */
  mt_viewer *plain_viewer;
  mt_buffer plain[MT_NETSIM_KEPT];
} mt_netsim_peer;

typedef struct mt_netsim {
  mt_link_options link;
  mt_limits limits;
  bool comparing;
  bool expects_faults; /* a script's error doesn't fail the test */
  int64_t frame;       /* between two of a client's frames */
  /* Optional. Called after a client has drawn a frame, and after it has applied a snapshot. */
  void (*on_frame)(mt_netsim_peer *peer);
  void (*on_snapshot)(mt_netsim_peer *peer);
  void *context;

  int64_t now;
  uint32_t epochs;
  mt_netsim_room rooms[MT_NETSIM_ROOMS]; /* their ids are "0" and "1" */
  mt_netsim_peer peers[MT_NETSIM_PEERS];
  size_t peer_count;
} mt_netsim;

/* 150 ms round trip, and each way: up to 30 ms early or late, 5% lost and 2% duplicated. Clients
 * draw 144 frames a second. Change any of it before the next call. */
mt_netsim *mt_netsim_create(uint64_t seed);
void mt_netsim_destroy(mt_netsim *sim);

/* Opens the room with this init.lua, or reloads it. A script's error fails the test. */
void mt_netsim_load(mt_netsim *sim, size_t room, const char *lua);
void mt_netsim_load_bundle(mt_netsim *sim, size_t room, mt_bundle *bundle); /* and releases it */
void mt_netsim_eval(mt_netsim *sim, size_t room, const char *lua);

/* A new client that asks for room 0. */
mt_netsim_peer *mt_netsim_join(mt_netsim *sim);

/* Cuts the line with no word to the client. The seat is held. */
void mt_netsim_cut(mt_netsim_peer *peer);

void mt_netsim_run(mt_netsim *sim, double seconds);

#endif
