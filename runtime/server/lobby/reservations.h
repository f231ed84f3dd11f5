/* Reserving a party's seats in a room of this server, which may have to be opened first. The room
 * decides, and a yes is given only once a checkpoint has it: so the room that a ticket names
 * exists, and expects its traveller, whatever crashes. */
#ifndef MT_SERVER_LOBBY_RESERVATIONS_H
#define MT_SERVER_LOBBY_RESERVATIONS_H

#include "server/lobby/lobby.h"

/* `order` is MessagePack {room, open, by_mode, from_room, from_mode, custom, request}: the room to
 * ask, how the trip came to it, the room that the party leaves, and its MT_REQUEST_TRAVEL. `done`
 * is called once, perhaps before this returns. */
void mt_reservations_make(mt_lobby *lobby, mt_bytes order, mt_reservation_done *done,
                          void *context);

/* An MT_EFFECT_RESERVED: a refusal as it comes, and a yes once it is stored. */
void mt_reservations_settle(mt_lobby *lobby, uint64_t tag, mt_bytes refusal);

#endif
