/* The room as delta snapshots describe it, shared by all viewers. Private to sync/.
 *
 * Each capture has a serial number. A replica holds an object's present values and the serial at
 * which each last changed, so "what is new since serial N" needs no copy of the past. Only poses
 * keep a history, because they are sent as corrections to a guess. */
#ifndef MT_SYNC_REPLICA_H
#define MT_SYNC_REPLICA_H

#include "sync/serials.h"
#include "sync/view_filter.h"
#include "wire/delta.h"

typedef struct mt_cell {
  mt_value value; /* with the default filled in */
  uint32_t changed;
} mt_cell;

/* All that decides which cells a viewer is sent, and what they read as. */
typedef struct mt_cell_selection {
  uint64_t shown;   /* visibility bits */
  uint64_t targets; /* which of the entities that it refers to are in view */
  uint32_t since;   /* the client has the cells as of this serial; 0 if it has none */
  bool shifted;     /* `shown` or `targets` changed after that */
} mt_cell_selection;

/* Some bits in the replicas' `encoded`. */
typedef struct mt_span {
  uint32_t start, count;
} mt_span;

enum { MT_POSE_MEMOS = 4 };

/* Stands for the built-in cells that most objects have, so that a capture needn't read those. */
typedef struct mt_traits {
  union {
    struct {
      uint32_t owner, parent;
    };
    uint64_t name_hash; /* of a player; comparing it compares those two of an entity as well */
  };
  uint32_t teleports;
  bool is_avatar, connected, is_bot;
  bool is_complete; /* the other built-in cells are all nil */
} mt_traits;

/* What every capture reads lies together, from `id` to the declared cells. An entity's begins
 * earlier, at `pose_memos`. */
typedef struct mt_replica {
  /* What was last encoded, for the next viewer who needs the same. */
  struct {
    uint32_t serial;
    mt_cell_selection selection;
    mt_span span;
  } cells_memo;
  struct {
    uint32_t serial;
    mt_baseline baseline;
    mt_span span;
  } pose_memos[MT_POSE_MEMOS];

  mt_pose pose;
  mt_pose *history; /* NULL unless it has moved lately */
  mt_serials moved;

  uint32_t id, kind;
  uint32_t born, changed; /* serials; `changed` is the latest of any cell */
  uint32_t after_gap;     /* the last serial at which it was new, or the one before it went */
  uint32_t cell_count;
  const mt_record *built_in;
  const mt_record *declared;  /* in the schema of the latest capture */
  MT_ARRAY(uint32_t) targets; /* the entities that its cells refer to */
  bool names_absent_player;
  mt_traits traits;
  mt_cell cells[]; /* the declared ones, then the built-in */
} mt_replica;

typedef MT_ARRAY(mt_replica *) mt_replica_list;

/* All zeroes is an empty set. */
typedef struct mt_replicas {
  uint32_t serial;
  uint64_t schema_hash;
  mt_replica *room;
  mt_replica_list entities, players; /* at the indices that they have in the room */

  /* The players whom viewers must look at now: those that changed, and those that may look
   * different to each. All others cost nothing, however many there are. */
  MT_ARRAY(uint32_t) player_news;
  uint32_t players_end_gap, entities_end_gap; /* the last serials at which the last one went */

  bool has_targets;  /* some cell refers to an entity */
  bool players_vary; /* some player may look different to each viewer */

  mt_bit_writer encoded;
  uint64_t encodings; /* how often a memo missed */
  mt_replica_list spare;
  mt_buffer packed;
} mt_replicas;

/* Starts the next serial. When out of memory, returns false and forgets every replica. */
bool mt_replicas_capture(mt_replicas *replicas, const mt_room *room);
void mt_replicas_free(mt_replicas *replicas);
void mt_replicas_add_footprint(const mt_replicas *replicas, mt_footprint *footprint);

static inline void mt_replica_prefetch(const mt_replica *replica) {
  mt_prefetch(replica->pose_memos,
              sizeof *replica + sizeof(mt_cell) - offsetof(mt_replica, pose_memos));
}

/* These two number the cells as snapshots do, with the built-in ones first. */

static inline mt_cell *mt_replica_cell(const mt_replica *replica, size_t cell) {
  size_t first = replica->built_in->count;
  size_t at = cell < first ? replica->cell_count - first + cell : cell - first;
  return (mt_cell *)&replica->cells[at];
}

static inline const mt_field *mt_replica_field(const mt_replica *replica, size_t cell) {
  size_t first = replica->built_in->count;
  return cell < first ? &replica->built_in->items[cell] : &replica->declared->items[cell - first];
}

/* Whether viewers may see it differently, or one differently over time, while it stays the same. */
static inline bool mt_replica_varies(const mt_replica *replica) {
  return replica->declared->visibility_bits != 0 || replica->targets.count > 0;
}

/* A selection's `targets`. */
uint64_t mt_replica_targets(const mt_replica *replica, const mt_view_filter *filter);

/* Whether any cell has to be sent. */
bool mt_replica_has_news(const mt_replica *replica, const mt_cell_selection *selection);

/* These encode, or find what was encoded already. */
mt_span mt_replica_cells(mt_replicas *replicas, mt_replica *replica,
                         const mt_cell_selection *selection, const mt_view_filter *filter);
mt_span mt_replica_pose(mt_replicas *replicas, mt_replica *replica, mt_baseline baseline);

#endif
