/* The side of a match that workers see: its room, with replication and recording around it.
 *
 * A runner goes to a worker for one turn at a time. A turn steps the room at most once, from
 * `inbox` into `outbox`, and then lets room jobs in. Nothing here knows of sessions or of the
 * server. */
#ifndef MT_SERVER_MATCHES_RUNNER_H
#define MT_SERVER_MATCHES_RUNNER_H

#include "base/array.h"
#include "room/recording.h"
#include "sync/sync.h"

/* An inbox holds the room's events (room/event.h) and these. The id is a player's. */
typedef enum mt_inbox_kind {
  MT_INBOX_ATTACH = 64, /* an mt_attachment; comes just before a JOIN or a RECONNECT */
  MT_INBOX_DETACH,
  MT_INBOX_INPUT, /* a client's whole message, in either form */
} mt_inbox_kind;

typedef struct mt_attachment {
  uint32_t epoch;
  mt_snapshot_form form;
} mt_attachment;

/* An outbox holds the room's effects, but for JOINED, MAP and FAULT, and these. */
typedef enum mt_outbox_kind {
  MT_OUTBOX_JOINED = 64, /* `joined`; the id is the attachment's epoch << 32 | the player */
  MT_OUTBOX_SNAPSHOT,
  MT_OUTBOX_FAULT,     /* message, traceback and handler: sized, each with its zero byte */
  MT_OUTBOX_RECORDING, /* the next part of the whole recording */
  MT_OUTBOX_SAVED,     /* no data; a checkpoint was taken at this point */
} mt_outbox_kind;

typedef struct mt_runner_client {
  uint32_t player, epoch;
  mt_viewer *viewer;
  bool announced; /* has been sent `joined` */
} mt_runner_client;

typedef struct mt_runner {
  mt_room *room;
  mt_sync *sync;
  MT_ARRAY(mt_runner_client) clients; /* by player */
  mt_recorder *recent, *whole;        /* either may be NULL */
  mt_footprint footprint;             /* of a step */
  uint32_t steps;
  uint32_t revision; /* counts changes of schema and map */
  bool profiling;
  /* The overrides that were made for this room alone. They are here so that a checkpoint has those
   * of its state. Only an upgrade changes them, so between upgrades any thread may read them. */
  mt_buffer own_settings;
  bool custom; /* for `joined` */

  mt_buffer inbox, outbox;
  mt_buffer events, effects, message; /* kept between turns only for their memory */
} mt_runner;

/* Takes the room, even on failure. With `record`, `whole` follows the match from here on. */
bool mt_runner_open(mt_runner *runner, mt_room *room, bool record, mt_error *error);
void mt_runner_close(mt_runner *runner);

/* One tick. Empties the inbox and adds to the outbox. */
void mt_runner_step(mt_runner *runner);

/* Between two ticks: adds everyone's profile to the outbox. */
void mt_runner_report_profiles(mt_runner *runner);

/* Between two ticks: `*room` takes over, and is set to the one that it replaced. On failure the
 * running room is untouched. Either way the caller destroys `*room`. */
bool mt_runner_swap(mt_runner *runner, mt_room **room, const char *version, uint32_t epoch,
                    mt_error *error);

#endif
