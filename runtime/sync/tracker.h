/* What one delta client is known to have, and so what it still needs. Private to sync/.
 *
 * Each object has a baseline of its own: the latest snapshot that carried it and was acknowledged.
 * So a snapshot may leave any object out, and losing one never stops the next from being read.
 *
 * Things that are gone leave no record. Instead the gap before the next object is "open", and is
 * sent as a range of ids to delete until that is acknowledged. A client that never acknowledges
 * therefore costs no more memory than one that does. */
#ifndef MT_SYNC_TRACKER_H
#define MT_SYNC_TRACKER_H

#include "sync/transfer.h"

typedef struct mt_gap {
  mt_serials sent;
  bool open;
} mt_gap;

typedef struct mt_tracked_object {
  uint32_t id;
  uint32_t born;    /* of the replica that it follows */
  uint32_t started; /* the serial at which it came into view */
  mt_serials sent;
  mt_cell_selection selection;
  uint32_t shifted;    /* the last serial at which the selection's `shown` or `targets` changed */
  uint32_t pose_since; /* the client has the pose as of this serial */
  uint32_t withheld;   /* snapshots up to this serial may have left cells out */
  uint32_t index;      /* of a player's replica, at the last review */
  bool has_transfer;
  mt_gap gap; /* before it */
} mt_tracked_object;

typedef MT_ARRAY(mt_tracked_object) mt_tracked_objects;

/* All zeroes is a client that has nothing. */
typedef struct mt_tracker {
  uint32_t reviewed;    /* the serial of the last review */
  uint32_t whole_since; /* each snapshot from this serial on brought the whole room; or 0 */
  mt_serials applied;
  uint32_t players_since; /* as `whole_since`, for all the players, alike for every viewer */

  /* Tracks and gaps that haven't been kept up are made up again from `applied` alone. That is sound
   * once the client has applied a snapshot from `whole_since` or `players_since` on; for entities,
   * also while it has been sent the whole room for as long as poses are remembered. */
  bool suspended; /* those of the room and the entities */
  bool players_suspended;

  /* A client that is sent shared snapshots needs none of these. */
  mt_tracked_object room;
  mt_tracked_objects entities; /* all that are in view */
  mt_tracked_objects players;  /* only those that aren't settled */
  mt_gap after_entities, after_players;
  mt_transfer transfer;
} mt_tracker;

/* An object that the client needs news of. */
typedef struct mt_update {
  mt_tracked_object *track;
  mt_replica *replica;
  bool has_pose, has_cells, from_transfer;
  mt_baseline baseline;
  uint32_t rank; /* in a crowded snapshot; 0 for none */
  mt_span cells; /* once encoded */
} mt_update;

static inline bool mt_update_is_new(const mt_update *update) {
  return update->track->selection.since == 0;
}

typedef struct mt_id_removal {
  mt_gap *gap;
  uint32_t after, count; /* a count of 0 means to the end */
  uint32_t rank;
} mt_id_removal;

/* Both lists are in id order. */
typedef struct mt_section {
  MT_ARRAY(mt_id_removal) removals;
  MT_ARRAY(mt_update) updates;
} mt_section;

enum { MT_SECTION_ROOM, MT_SECTION_PLAYERS, MT_SECTION_ENTITIES, MT_SECTIONS };

/* One viewer's needs at a time, and the memory that working them out takes. */
typedef struct mt_needs {
  mt_section sections[MT_SECTIONS];
  mt_tracked_objects spare;
  mt_tracked_object known, unknown; /* the tracks of all that mt_needs_infer lists */
} mt_needs;

/* Brings the tracker up to the latest capture, and lists what the client lacks. The list points
 * into the tracker. Without `with_players` it lists none of those, and suspends their tracks. It
 * may be repeated for one capture, but not during a transfer: each review counts a piece as sent.
 * False when out of memory; the tracker is then still right. */
bool mt_tracker_review(mt_tracker *tracker, const mt_replicas *replicas,
                       const mt_view_filter *filter, bool with_players, mt_needs *needs);

/* In place of a review, for a client that is sent a shared snapshot. Frees the tracks. */
void mt_tracker_suspend(mt_tracker *tracker, uint32_t serial);

/* These list what a review of a suspended tracker would. False when out of memory. */
bool mt_needs_infer(mt_needs *needs, const mt_replicas *replicas, mt_serials applied);
bool mt_needs_infer_players(mt_needs *needs, const mt_replicas *replicas, uint32_t since);

void mt_tracker_acknowledge(mt_tracker *tracker, mt_ack ack);
void mt_tracker_free(mt_tracker *tracker); /* and leaves it empty */
void mt_needs_free(mt_needs *needs);

#endif
