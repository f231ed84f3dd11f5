/* The way from a reserved seat into the room. It waits until the store has the player's leaving of
 * their last room, takes their one seat in the cluster, and loads their profile. So a profile is in
 * one room at a time, and never older than what another room did with it. */
#ifndef MT_SERVER_PERSISTENCE_ADMISSION_H
#define MT_SERVER_PERSISTENCE_ADMISSION_H

#include "server/lobby/booking.h"

/* Ends in mt_booking_join or mt_booking_refuse, unless the seat has ended by then. */
void mt_admission_start(mt_booking *seat);

/* Whether the store lacks the player's leaving of a room. */
bool mt_admission_is_unsettled(const mt_server *server, uint32_t player);

#endif
