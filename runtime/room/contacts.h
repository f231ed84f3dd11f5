/* `touch` and `untouch`. Each that a script is told of has its opposite, exactly once. */
#ifndef MT_ROOM_CONTACTS_H
#define MT_ROOM_CONTACTS_H

#include "room/internal.h"

/* Finds this tick's contacts, and fires both events. */
void mt_contacts_announce(mt_room *room);

/* After the movers: fires `touch` for the triggers crossed by what is about to be destroyed. */
void mt_contacts_announce_last(lua_State *L);

/* Fires `untouch` with all that the entity touches, while it is still whole. */
void mt_contacts_end(mt_room *room, uint32_t id);

#endif
