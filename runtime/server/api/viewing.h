/* The recording that the console is watching. A server has one open at a time, and since every
 * request names its recording and its moment, nobody can tell. Hold `lock` to use the rest. */
#ifndef MT_SERVER_API_VIEWING_H
#define MT_SERVER_API_VIEWING_H

#include "modes/bundle.h"
#include "room/timeline.h"

#include <pthread.h>

typedef struct mt_viewing {
  pthread_mutex_t lock;
  char *path; /* NULL while none is open */
  mt_buffer recording;
  mt_timeline *recorded, *edited; /* the second may be NULL */

  /* The scripts of each course's latest view. They have a lock of their own, which is never held
   * for long. */
  pthread_mutex_t shown_lock;
  mt_bundle *shown[2];
} mt_viewing;

#define MT_NO_VIEWING \
  ((mt_viewing){.lock = PTHREAD_MUTEX_INITIALIZER, .shown_lock = PTHREAD_MUTEX_INITIALIZER})

/* Blocks, unless that is the one that is open. `edited` may be NULL. */
bool mt_viewing_open(mt_viewing *viewing, const char *path, mt_bundle *edited, mt_error *error);
void mt_viewing_close(mt_viewing *viewing);

/* Notes that a page is shown that course as it stands, and will want its images. */
void mt_viewing_show(mt_viewing *viewing, const mt_timeline *course);

/* One of those, retained; or NULL. This alone needs no `lock`. */
const mt_source *mt_viewing_find_asset(mt_viewing *viewing, const char *id);

#endif
