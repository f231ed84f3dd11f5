/* A room as it stands between two steps, and what each player may see of it. This is all that
 * snapshots are made from. Pointers are good until the room's next step or load. */
#ifndef MT_ROOM_VIEW_H
#define MT_ROOM_VIEW_H

#include "base/array.h"
#include "room/room.h"

typedef struct mt_world mt_world;
typedef struct mt_movers mt_movers;

typedef struct mt_player {
  char name[64];
  double camera_point[3];

  /* Every tick reads from here on. */
  uint64_t name_hash;
  uint32_t id;
  bool connected, is_bot, has_camera_point;
  uint32_t avatar;        /* an entity's id, or 0 */
  uint32_t camera_entity; /* likewise; when set, it comes before `camera_point` */
  uint32_t input_seq;     /* the last one applied */
  uint32_t input_age;     /* ticks since then: 0 if it was applied in this one */
  uint32_t inputs_queued; /* still waiting after this tick */
  uint64_t pressed;       /* the buttons that went down in this tick; see mt_input_buttons */
  mt_value *fields;       /* by the schema's player_fields */
} mt_player;

typedef struct mt_sighting {
  uint32_t index; /* into the world's entities */
  uint64_t shown; /* the visibility bits of the fields that this viewer sees */
} mt_sighting;

/* A field is sent if `(field->visibility_bit & ~shown) == 0`. A reference to an entity that isn't
 * listed, or to a player who has left, is sent as nil. */
typedef struct mt_view {
  MT_ARRAY(mt_sighting) entities; /* in id order */
  MT_ARRAY(uint64_t) players; /* `shown` for each player in id order; empty if no field is hidden */
  uint64_t room;              /* `shown` for the room's fields */
} mt_view;

/* Whether this tick is one of the mode's `snapshot_rate`. Players' views exist only then. */
bool mt_room_snapshot_due(const mt_room *room);

/* A connected person's view, or NULL if there is none. Players who see the same get the same
 * pointer where that is cheap to know, as in a mode that hides nothing. */
const mt_view *mt_room_view(const mt_room *room, const mt_player *viewer);

/* Fills the caller's view with everything, for the console. False when out of memory. */
bool mt_room_view_all(const mt_room *room, mt_view *view);

static inline void mt_view_free(mt_view *view) {
  mt_array_free(&view->entities);
  mt_array_free(&view->players);
}

const mt_world *mt_room_world(const mt_room *room);
const mt_movers *mt_room_movers(const mt_room *room); /* NULL if no kind has a mover in Lua */
const mt_value *mt_room_fields(const mt_room *room);

/* In id order. */
size_t mt_room_player_count(const mt_room *room);
const mt_player *mt_room_player_at(const mt_room *room, size_t index);
const mt_player *mt_room_player(const mt_room *room, uint32_t id); /* or NULL */

/* The current map's description (world/map.h), or no bytes when the room has none. */
mt_bytes mt_room_map(const mt_room *room);

#endif
