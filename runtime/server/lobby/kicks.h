/* Kicks of players who had no connection to be told on. Their client would dial again, find its
 * seat gone and join anew, so the next hello gets the kick instead, once. */
#ifndef MT_SERVER_LOBBY_KICKS_H
#define MT_SERVER_LOBBY_KICKS_H

#include "base/table.h"

/* `kicks` is a table of rates (lobby/rate.h), and is swept like one. */
void mt_kicks_remember(mt_table *kicks, uint32_t player, int64_t now);

/* Whether the player has such a kick waiting, which is then forgotten. */
bool mt_kicks_take(mt_table *kicks, uint32_t player);

#endif
