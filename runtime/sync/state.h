/* What a sync and a viewer hold. Private to sync/. */
#ifndef MT_SYNC_STATE_H
#define MT_SYNC_STATE_H

#include "sync/delta.h"
#include "sync/sync.h"

struct mt_sync {
  const mt_room *room; /* from mt_sync_begin until the next step */
  mt_room_status status;

  const mt_view *plain_view; /* whose body `plain_body` is, or NULL */
  mt_buffer plain_body;

  /* Scratch memory for inputs. */
  mt_unpacker unpacker;
  mt_buffer sent_fields, fields, event, convoy[2];

  bool captured; /* this tick; the first delta viewer has it done */
  mt_deltas deltas;
};

/* Only to prefetch: they may be out of date. */
typedef struct mt_viewer_addresses {
  const void *player, *view, *sightings;
} mt_viewer_addresses;

struct mt_viewer {
  uint32_t player, epoch;
  mt_snapshot_form form;
  /* Or 0. Where movers are Lua, the inputs that were on their way at a reload still count: they
   * name their fields, and the player has already seen them take effect. */
  uint32_t earlier_epoch;
  uint64_t next_seq; /* compact inputs before this one have been passed on */
  mt_viewer_addresses last_read;
  mt_tracker tracker;
  uint64_t next_packet; /* as `next_seq`, for the packets in convoys */
  uint32_t joined_epoch;
  uint64_t schema_hash; /* of the schema that it was given */
};

#endif
