/* A trip is the server's work on one `room:travel`: it finds the party a room, on any node, has
 * their seats reserved there (reservations.h), and answers the request. The room then lets them go,
 * and each makes their own way (journey.h).
 *
 * It keeps nothing that must last. After a crash the request is released again, and seats that were
 * reserved in vain run out by themselves. */
#ifndef MT_SERVER_LOBBY_TRIP_H
#define MT_SERVER_LOBBY_TRIP_H

#include "server/lobby/lobby.h"

/* For an MT_REQUEST_TRAVEL of that match. */
void mt_trip_start(mt_lobby *lobby, const mt_match *from, uint64_t id, mt_bytes request);

#endif
