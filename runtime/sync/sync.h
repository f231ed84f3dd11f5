/* Replication: a room's state into messages for its players, and their inputs into events.
 *
 * It reads a room and never changes it. A room has one mt_sync, which outlives reloads, and each
 * connected person an mt_viewer. All of them belong to the thread that has the room. Messages are
 * appended whole; after running out of memory, `out->failed` is set.
 *
 * The caller numbers epochs: any non-zero number whose low 16 bits differ from the ones that this
 * player had lately, such as the next of a server-wide counter that starts at random. */
#ifndef MT_SYNC_SYNC_H
#define MT_SYNC_SYNC_H

#include "room/room.h"
#include "wire/message.h"

typedef struct mt_sync mt_sync;
typedef struct mt_viewer mt_viewer;

typedef enum mt_snapshot_form { MT_SNAPSHOTS_PLAIN, MT_SNAPSHOTS_DELTA } mt_snapshot_form;

/* NULL when out of memory. Destroy the viewers first. */
mt_sync *mt_sync_create(void);
void mt_sync_destroy(mt_sync *sync);

/* One for each join, resume and restore. NULL when out of memory. */
mt_viewer *mt_viewer_create(uint32_t player, mt_snapshot_form form, uint32_t epoch);
void mt_viewer_destroy(mt_viewer *viewer);

/* These add what a tick touches. */
void mt_sync_add_footprint(const mt_sync *sync, mt_footprint *footprint);
void mt_viewer_add_footprint(const mt_viewer *viewer, mt_footprint *footprint);

/* `joined`. Send it reliably, and then the map. */
void mt_sync_joined(mt_viewer *viewer, const mt_room *room, bool custom, mt_buffer *out);

/* `mt.map`, the same for everyone. Appends nothing if the room has no map. */
void mt_sync_map(const mt_room *room, mt_buffer *out);

/* `reloaded`. Call it for each viewer whenever `room` has taken another's place. The viewer moves
 * to `epoch` only if the schema that it was given is no longer the room's. */
void mt_sync_reloaded(mt_viewer *viewer, const mt_room *room, const char *version, uint32_t epoch,
                      mt_buffer *out);

/* Call once after each step. True if snapshots are due, and then mt_sync_snapshot may be called
 * for each viewer. */
bool mt_sync_begin(mt_sync *sync, const mt_room *room);

/* One snapshot, to send unreliably. False, with nothing appended, if the viewer has no view. */
bool mt_sync_snapshot(mt_sync *sync, mt_viewer *viewer, mt_buffer *out);

/* A large room outgrows the caches within one tick. Before each snapshot, this asks for what the
 * next two will need. Either may be NULL. */
void mt_viewer_look_ahead(const mt_viewer *next, const mt_viewer *after_next);

/* Takes an `input` or an MT_COMPACT_INPUT that mt_message_open has passed, and adds an
 * MT_EVENT_INPUT to the batch for each input in it that is new. One of another epoch is dropped.
 * False means `bad_packet`. */
bool mt_sync_input(mt_sync *sync, mt_viewer *viewer, const mt_room *room, const mt_message *message,
                   mt_buffer *events, mt_error *error);

/* A plain `snapshot` with nothing hidden, for the console. Any time between steps will do. */
void mt_sync_overview(const mt_room *room, mt_buffer *out);

#endif
