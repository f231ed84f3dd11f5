/* A tape takes a match's recording, a part at a time, and appends it to a file in jobs. If the disk
 * fails or can't keep up, it says so once and drops the rest; what was written still plays. */
#ifndef MT_SERVER_MATCH_TAPE_H
#define MT_SERVER_MATCH_TAPE_H

#include "server/match/match.h"

#include <limits.h>

typedef struct mt_tape mt_tape;

/* In the folder of --record. NULL when out of memory. */
mt_tape *mt_tape_for_match(const mt_match *match);
void mt_tape_write(mt_tape *tape, mt_bytes bytes);

/* It frees itself once all is written. */
void mt_tape_close(mt_tape *tape);

/* A path in `folder` for a recording of the match that starts now. Names sort by date. */
void mt_tape_name(const mt_match *match, const char *folder, char path[PATH_MAX]);

#define MT_TAPE_SUFFIX ".mtrec"

#endif
