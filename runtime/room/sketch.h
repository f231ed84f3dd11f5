/* The shapes that a watched room keeps (room/drawing.h), for the files that add to them. */
#ifndef MT_ROOM_SKETCH_H
#define MT_ROOM_SKETCH_H

#include "room/drawing.h"
#include "room/internal.h"

typedef enum mt_sketch_form {
  MT_SKETCH_LINE,
  MT_SKETCH_CIRCLE,
  MT_SKETCH_BOX,
  MT_SKETCH_TEXT
} mt_sketch_form;

typedef struct mt_sketch {
  mt_drawing_layer layer;
  mt_sketch_form form;
  mt_vec at;
  mt_vec extent;  /* a line's end, or a box's size */
  double radius;  /* a circle's, or how far a box is grown with round corners */
  double seconds; /* 0 for this tick alone */
  char color[24], text[104];
  double drawn; /* room time */
} mt_sketch;

typedef struct mt_sketches {
  double watched_until;
  double swept; /* when those that had lapsed were last removed */
  size_t dropped;
  MT_ARRAY(mt_sketch) list;
} mt_sketches;

static inline bool mt_sketches_are_watched(const mt_room *room) {
  return room->sketches && room->time <= room->sketches->watched_until;
}

/* Only while they are watched. */
void mt_sketches_add(mt_room *room, const mt_sketch *sketch);

/* An entity's shape, as rays meet it. */
mt_sketch mt_sketch_of_entity(const mt_room *room, const mt_entity *entity, mt_vec at,
                              const char *color);

/* Shows a rewound ray, and the entities near it as the shooter saw them. `hit` may be NULL. */
void mt_sketches_add_shot(mt_room *room, const mt_raycast *cast, const mt_hit *hit);

/* Removes those that have lapsed. */
void mt_sketches_sweep(mt_room *room);
void mt_sketches_free(mt_room *room);

#endif
