/* Tells when script files change.
 *
 * It watches directories, not files, so it makes no difference how an editor saves. It also looks
 * at the files' sizes and dates now and then, since some file systems never tell of a change, and a
 * watch is lost when its directory is replaced. It says only where something may have changed: the
 * scan finds out what. */
#ifndef MT_SERVER_RELOAD_WATCHER_H
#define MT_SERVER_RELOAD_WATCHER_H

#include "modes/rescan.h"
#include "server/context/context.h"

typedef struct mt_watcher mt_watcher;

/* NULL when out of memory. */
mt_watcher *mt_watcher_create(mt_context *context, mt_script_set *script_set,
                              void (*changed)(void *listener), void *listener);

/* While scans fail, it looks at the files more often. */
void mt_watcher_set_lost(mt_watcher *watcher, bool lost);

/* Tells of a change within that time, whether or not there is one. */
void mt_watcher_look_again(mt_watcher *watcher, uint64_t milliseconds);

/* Gives the caller the directories that have been touched since the last call, for
 * mt_script_set_rescan. False if it can't tell. */
bool mt_watcher_take_touched(mt_watcher *watcher, mt_table *touched);

/* Has the next of those calls give false, since the scan after the last one came to nothing. */
void mt_watcher_doubt(mt_watcher *watcher);

/* Watches the directories of a new scan; anew, if that looked at them all. True if files are
 * changing right now, and so a reload will soon be asked for again. */
bool mt_watcher_follow(mt_watcher *watcher, mt_script_set *script_set, bool anew);

/* It frees itself as the loop runs on. NULL is fine. */
void mt_watcher_close(mt_watcher *watcher);

#endif
