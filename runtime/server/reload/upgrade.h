/* An upgrade brings one live room to its mode's live code, or to new settings. The successor is
 * built as a job, and takes over between two ticks; on any failure the old room goes on.
 *
 * Only a few run at once, which bounds memory and keeps swaps from crowding out ticks. */
#ifndef MT_SERVER_RELOAD_UPGRADE_H
#define MT_SERVER_RELOAD_UPGRADE_H

#include "server/matches/build.h"
#include "server/reload/reload.h"

typedef enum mt_upgrade_result {
  MT_UPGRADE_SWAPPED,
  MT_UPGRADE_NEEDLESS, /* it had them already, or has closed */
  MT_UPGRADE_FAILED,
} mt_upgrade_result;

/* `match` is NULL if it has closed. `refusal` counts only after a failure. */
typedef void mt_upgrade_done(void *context, mt_match *match, mt_upgrade_result result,
                             const mt_refusal *refusal);

/* `patch` is a packed map of the operator's changes to settings, or no bytes. `done` may be NULL,
 * and never runs before this returns. False when out of memory, and then it never does. */
bool mt_upgrade(mt_reloader *reloader, mt_match *match, mt_bytes patch, mt_upgrade_done *done,
                void *context);

/* Brings it to its mode's settings, even if it can't take the live code. */
bool mt_upgrade_settings(mt_reloader *reloader, mt_match *match, mt_upgrade_done *done,
                         void *context);

/* Starts those that can start. */
void mt_upgrades_advance(mt_reloader *reloader);

#endif
