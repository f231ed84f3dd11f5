/* An entity's life as scripts see it: moving and being destroyed, with their events. */
#ifndef MT_ROOM_ENTITY_H
#define MT_ROOM_ENTITY_H

#include "room/internal.h"

/* Tells no script. */
void mt_entity_remove(mt_room *room, uint32_t id);

/* Fires `untouch` and `destroy` while the entity is still whole, then removes it. Does nothing to
 * one that is gone or is being destroyed. */
void mt_entity_destroy(mt_room *room, uint32_t id);

/* Runs the movers and fires `hit`. */
int mt_entity_move_all(lua_State *L);

#endif
