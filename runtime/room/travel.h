/* Travel, as the two rooms see it. What happens between them is in server/lobby/trip.h.
 *
 *   the room that they leave            the room that they go to
 *   room:travel, a request         ->   MT_EVENT_RESERVE: `admit`, and seats for all or none
 *   the answer: tickets, `leave`   <-   MT_EFFECT_RESERVED
 *                                  ->   MT_EVENT_JOIN with the ticket, which it clears */
#ifndef MT_ROOM_TRAVEL_H
#define MT_ROOM_TRAVEL_H

#include "room/internal.h"

/* Sends the request's players off, or fires `travel_failed`. */
void mt_travel_finish(mt_room *room, mt_bytes request, mt_bytes answer);

/* Whether anyone's request has yet to be answered. */
bool mt_travel_is_under_way(const mt_room *room);

/* These take MT_EVENT_RESERVE, and what is left to do after an MT_EVENT_JOIN has given a seat. */
void mt_travel_reserve(mt_room *room, uint64_t tag, mt_bytes party);
void mt_travel_arrive(mt_room *room, uint32_t player, mt_bytes join);

#endif
