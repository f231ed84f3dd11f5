/* What a room draws for the console alone: `debug_draw`, and shapes, routes and rewound hits.
 *
 * None of it is state, and nothing of it is kept unless someone has lately looked. Scripts can't
 * tell whether anyone has, so a match is the same either way. */
#ifndef MT_ROOM_DRAWING_H
#define MT_ROOM_DRAWING_H

#include "room/room.h"

typedef enum mt_drawing_layer {
  MT_DRAW_SCRIPT = 1,
  MT_DRAW_SHAPES = 2,
  MT_DRAW_ROUTES = 4,
  MT_DRAW_HITS = 8,
} mt_drawing_layer;

/* From names with commas between them: "script,shapes,routes,hits". */
bool mt_drawing_parse_layers(const char *names, unsigned *layers, mt_error *error);

/* Has the room keep what is drawn, for the next few seconds of its time. */
void mt_room_watch_drawing(mt_room *room);

/* Between ticks. Watches, and appends the MessagePack {shapes, dropped} of docs/api.md. */
void mt_room_pack_drawing(mt_room *room, unsigned layers, mt_buffer *out);

#endif
