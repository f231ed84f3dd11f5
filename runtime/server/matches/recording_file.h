/* Takes a match's recording, a part at a time, and appends it to a file in jobs. If the disk fails
 * or can't keep up, it says so once and drops the rest; what was written still plays. */
#ifndef MT_SERVER_MATCHES_RECORDING_FILE_H
#define MT_SERVER_MATCHES_RECORDING_FILE_H

#include "server/matches/match.h"

#include <limits.h>

typedef struct mt_recording_file mt_recording_file;

/* In the folder of --record. NULL when out of memory. */
mt_recording_file *mt_recording_file_for_match(const mt_match *match);
void mt_recording_file_write(mt_recording_file *file, mt_bytes bytes);

/* It frees itself once all is written. */
void mt_recording_file_close(mt_recording_file *file);

/* A path in `folder` for a recording of the match that starts now. Names sort by date. */
void mt_recording_file_name(const mt_match *match, const char *folder, char path[PATH_MAX]);

#define MT_RECORDING_SUFFIX ".mtrec"

#endif
