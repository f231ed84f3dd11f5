/* A mode's packets, in and out. One from a player waits for the inputs that they sent before it, so
 * that a shot uses the aim that it was fired with. */
#ifndef MT_ROOM_PACKET_H
#define MT_ROOM_PACKET_H

#include "room/internal.h"

/* MT_EVENT_PACKET. False if it was refused, which a person is told. */
bool mt_packet_receive(mt_room *room, mt_seat *seat, mt_bytes message);

/* Checks the fields of those that no longer wait, and runs their handlers. */
void mt_packet_deliver(mt_room *room, mt_seat *seat);

/* For a seat or a connection that is ending: no packet waits any longer. The inputs before each
 * still turn the avatar, but move nothing and run no handler. */
void mt_packet_deliver_all(mt_room *room, mt_seat *seat);

/* These are room:broadcast, player:send and player:act. */
int mt_packet_broadcast(lua_State *L);
int mt_packet_send(lua_State *L);
int mt_packet_act(lua_State *L);

#endif
