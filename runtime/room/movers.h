/* The room's side of movers in Lua: it gives each its player's input, and raises what they emit. */
#ifndef MT_ROOM_MOVERS_H
#define MT_ROOM_MOVERS_H

#include "room/internal.h"

/* One tick's. It lives on the caller's stack, so nothing may raise between the two calls. */
typedef struct mt_mover_pass {
  mt_room *room;
  mt_buffer emits; /* a batch; an item's id is the entity's, and its data what one step emitted */
  mt_buffer emitted;
  uint64_t work;
} mt_mover_pass;

/* Before and after mt_world_move. */
void mt_mover_pass_begin(mt_mover_pass *pass, mt_room *room);
void mt_mover_pass_end(mt_mover_pass *pass);

#endif
