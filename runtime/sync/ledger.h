/* What one delta client is known to have, and so what it still needs. Private to sync/.
 *
 * Each object has a baseline of its own: the latest snapshot that carried it and was acknowledged.
 * So a snapshot may leave any object out, and losing one never stops the next from being read.
 *
 * Things that are gone leave no record. Instead the gap before the next object is "open", and is
 * sent as a range of ids to delete until that is acknowledged. A client that never acknowledges
 * therefore costs no more memory than one that does. */
#ifndef MT_SYNC_LEDGER_H
#define MT_SYNC_LEDGER_H

#include "sync/transfer.h"

typedef struct mt_gap {
  mt_serials sent;
  bool open;
} mt_gap;

typedef struct mt_ledger_track {
  uint32_t id;
  uint32_t born;    /* of the replica that it follows */
  uint32_t started; /* the serial at which it came into view */
  mt_serials sent;
  mt_outlook outlook;
  uint32_t shifted;    /* the last serial at which the outlook's `shown` or `targets` changed */
  uint32_t pose_since; /* the client has the pose as of this serial */
  uint32_t withheld;   /* snapshots up to this serial may have left cells out */
  uint32_t index;      /* of a player's replica, at the last review */
  bool has_transfer;
  mt_gap gap; /* before it */
} mt_ledger_track;

typedef MT_ARRAY(mt_ledger_track) mt_ledger_tracks;

/* All zeroes is a client that has nothing. */
typedef struct mt_ledger {
  uint32_t reviewed; /* the serial of the last review */
  mt_serials applied;
  mt_ledger_track room;
  mt_ledger_tracks entities; /* all that are in view */
  mt_ledger_tracks players;  /* only those that aren't settled */
  mt_gap after_entities, after_players;
  mt_transfer transfer;

  uint32_t whole_since; /* each snapshot from this serial on brought the whole room; or 0 */
  bool lapsed;          /* the tracks and gaps have not been kept up: see mt_ledger_infer */
} mt_ledger;

/* An object that the client needs news of. */
typedef struct mt_update {
  mt_ledger_track *track;
  mt_replica *replica;
  bool has_pose, has_cells, from_transfer;
  mt_baseline baseline;
  uint32_t rank; /* in a crowded snapshot; 0 for none */
  mt_span cells; /* once encoded */
} mt_update;

static inline bool mt_update_is_new(const mt_update *update) {
  return update->track->outlook.since == 0;
}

typedef struct mt_removal {
  mt_gap *gap;
  uint32_t after, count; /* a count of 0 means to the end */
  uint32_t rank;
} mt_removal;

/* Both lists are in id order. */
typedef struct mt_section {
  MT_ARRAY(mt_removal) removals;
  MT_ARRAY(mt_update) updates;
} mt_section;

enum { MT_SECTION_ROOM, MT_SECTION_PLAYERS, MT_SECTION_ENTITIES, MT_SECTIONS };

/* One viewer's needs at a time, and the memory that working them out takes. */
typedef struct mt_needs {
  mt_section sections[MT_SECTIONS];
  mt_ledger_tracks spare;
} mt_needs;

/* Brings the ledger up to the latest capture, and lists what the client lacks. The list points into
 * the ledger. False when out of memory; the ledger is then as it was. */
bool mt_ledger_review(mt_ledger *ledger, const mt_replicas *replicas, const mt_vantage *vantage,
                      mt_needs *needs);

/* In place of a review, for a client that is sent a shared snapshot. Frees the tracks. */
void mt_ledger_lapse(mt_ledger *ledger, uint32_t serial);

/* Makes up the tracks and gaps from `applied` alone, ready for a review. That is sound while the
 * client has been sent the whole room for as long as poses are remembered, and has applied one of
 * those snapshots. False when out of memory. */
bool mt_ledger_infer(mt_ledger *ledger, const mt_replicas *replicas);

void mt_ledger_acknowledge(mt_ledger *ledger, mt_ack ack);
void mt_ledger_free(mt_ledger *ledger); /* and leaves it empty */
void mt_needs_free(mt_needs *needs);

#endif
