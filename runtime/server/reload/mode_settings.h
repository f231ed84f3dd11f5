/* A change of a mode's settings, for all of its rooms. It takes its turn among the reloads, since
 * values and code must be checked against each other:
 *
 *   rehearse -> publish -> upgrade each room that has no value of its own */
#ifndef MT_SERVER_RELOAD_MODE_SETTINGS_H
#define MT_SERVER_RELOAD_MODE_SETTINGS_H

#include "server/reload/reloading.h"

/* Each holds the reload until it is done. */

/* Lays the order's patch over the API's values. The mode must have a live version. */
void mt_mode_settings_change(mt_reloading *reload, mt_mode *mode);

/* Takes up the values that other nodes have stored. */
void mt_mode_settings_refresh(mt_reloading *reload);

#endif
