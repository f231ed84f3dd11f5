/* One viewer's look at a room: which references it may be sent. Private to sync/. */
#ifndef MT_SYNC_SIGHT_H
#define MT_SYNC_SIGHT_H

#include "room/view.h"
#include "wire/field.h"
#include "wire/snapshot.h"
#include "world/world.h"

typedef struct mt_sight {
  const mt_room *room;
  const mt_view *view;
  const mt_player *player; /* NULL for the console */
} mt_sight;

/* NULL unless it is in view. */
const mt_entity *mt_sight_entity(const mt_sight *sight, uint32_t id);

/* Keeps the entities in view, and the players who are still in the room. */
mt_reference_filter mt_sight_filter(const mt_sight *sight);

/* The veils that are lifted from the player at that index. */
static inline uint64_t mt_sight_of_player(const mt_sight *sight, size_t index) {
  return index < sight->view->players.count ? sight->view->players.items[index] : 0;
}

/* What both forms of snapshot start with. */
mt_snapshot_head mt_sight_head(const mt_sight *sight, uint32_t epoch, const mt_room_status *status);

#endif
