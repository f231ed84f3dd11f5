/* What a room hears of other rooms: the messages for its `game.on_topic` handlers. Those are
 * handlers of an event whose name is "topic ", and the topic. */
#ifndef MT_ROOM_TOPIC_H
#define MT_ROOM_TOPIC_H

#include "room/internal.h"

/* Gives the MT_EFFECT_LISTEN, unless it has been given. */
void mt_topic_announce(mt_room *room);

/* Takes an MT_EVENT_TOPIC, as its light userdata. */
int mt_topic_take_message(lua_State *L);

#endif
