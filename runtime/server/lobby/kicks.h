/* The operator's recent kicks. A client whose line was down never hears of one: it dials again by
 * itself, finds its seat gone, and would join anew. So a hello that says `redial` gets the kick. */
#ifndef MT_SERVER_LOBBY_KICKS_H
#define MT_SERVER_LOBBY_KICKS_H

#include "base/table.h"

/* `kicks` is a table of rates (context/rate.h), and is swept like one. */
void mt_kicks_remember(mt_table *kicks, uint32_t player, int64_t now);

/* Whether the player was lately kicked, which is then forgotten. */
bool mt_kicks_take(mt_table *kicks, uint32_t player);

#endif
