/* One viewer's look at a room: which references it may be sent. Private to sync/. */
#ifndef MT_SYNC_VIEW_FILTER_H
#define MT_SYNC_VIEW_FILTER_H

#include "room/view.h"
#include "wire/field.h"
#include "wire/snapshot.h"
#include "world/world.h"

typedef struct mt_view_filter {
  const mt_room *room;
  const mt_view *view;
  const mt_player *player; /* NULL for the console */
} mt_view_filter;

/* NULL unless it is in view. */
const mt_entity *mt_view_filter_entity(const mt_view_filter *filter, uint32_t id);

/* Keeps the entities in view, and the players who are still in the room. */
mt_reference_filter mt_view_filter_references(const mt_view_filter *filter);

/* The visibility bits that are shown of the player at that index. */
static inline uint64_t mt_view_filter_of_player(const mt_view_filter *filter, size_t index) {
  return index < filter->view->players.count ? filter->view->players.items[index] : 0;
}

/* What both forms of snapshot start with. */
mt_snapshot_head mt_view_filter_head(const mt_view_filter *filter, uint32_t epoch,
                                     const mt_room_status *status);

#endif
