/* A mode reload is one mode's share of a reload, or one variant's: it loads the new code, rehearses
 * it on a fresh room and on copies of a few live ones, publishes it, and upgrades the rooms. */
#ifndef MT_SERVER_RELOAD_MODE_RELOAD_H
#define MT_SERVER_RELOAD_MODE_RELOAD_H

#include "server/reload/reloading.h"

/* The mode reload holds the reload until it is done. */
void mt_mode_reload_start(mt_reloading *reload, mt_mode *mode, const mt_mods *mods);

#endif
