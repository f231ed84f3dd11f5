/* The `start` and `join` handlers that a room or its players miss while an edit has taken them
 * away. When they return, they run for just those.
 *
 * To change a handler takes none away: one is missing only while its event has fewer than it had.
 * The marks of modes/outline.h then tell which. Each is an MT_ASIDE_MISSED item. */
#ifndef MT_ROOM_MISSED_H
#define MT_ROOM_MISSED_H

#include "room/loader.h"

/* Compares the saved handlers with the program's. It sets aside those that have gone, or else lists
 * those that have come. False when out of memory. */
bool mt_missed_compare(mt_loader *loader);

/* Takes the handler that the item has waited for from among those that have come. Or NULL. */
const mt_handler *mt_missed_take(mt_loader *loader, mt_bytes mark);

#endif
