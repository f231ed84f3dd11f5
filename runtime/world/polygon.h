/* Cutting a simple polygon into convex pieces, which are all that movers and rays know. */
#ifndef MT_WORLD_POLYGON_H
#define MT_WORLD_POLYGON_H

#include "base/array.h"
#include "base/error.h"

enum { MT_POLYGON_MOST_POINTS = 1000, MT_PIECE_MOST_CORNERS = 16 };

typedef struct mt_corner {
  double x, y;
} mt_corner;

/* The corners of a piece run counter-clockwise. False when out of memory. */
typedef bool mt_piece_taker(void *context, const mt_corner *corners, size_t count);

/* The points may run either way round, and may repeat at once or at the end. They are used up.
 * Fails if the outline crosses or touches itself, or encloses nothing. */
bool mt_polygon_cut(mt_corner *points, size_t count, mt_piece_taker *take, void *context,
                    mt_error *error);

#endif
