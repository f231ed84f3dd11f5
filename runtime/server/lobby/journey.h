/* A journey takes one player to the room that their ticket (room/ticket.h) names: it gives them a
 * seat here, or redirects them. If that room has closed, it takes them back to the one they left.
 *
 * The ticket is in the store, so any of three things is enough to start one: the leaving, a `hello`
 * on any node, or the room that expects them, which needs no connection. */
#ifndef MT_SERVER_LOBBY_JOURNEY_H
#define MT_SERVER_LOBBY_JOURNEY_H

#include "server/lobby/session.h"

/* The player has left a room with a ticket, which the store has yet to get. */
void mt_journey_depart(mt_lobby *lobby, uint32_t player);

/* For a session that has been welcomed, and has no seat to resume here yet. It waits until it has a
 * seat or a `redirect`, or is known to have neither. */
void mt_journey_greet(mt_session *session);

/* The directory knows of no seat for it either. Its player may have set out while that was asked.
 */
void mt_journey_greet_again(mt_session *session);

/* The room keeps a seat for the player, who is fetched if they don't come by themselves. The second
 * is for all whom a restored room expects. */
void mt_journey_expect(mt_lobby *lobby, const mt_match *match, uint32_t player);
void mt_journey_expect_all(mt_lobby *lobby, const mt_match *match, const mt_room *room);

/* A room has seated the player, and cleared their ticket. */
void mt_journey_end(mt_lobby *lobby, uint32_t player);

#endif
