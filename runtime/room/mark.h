/* A moment of a match that is worth going to. A recording holds its marks, so that they can be
 * listed without playing it. */
#ifndef MT_ROOM_MARK_H
#define MT_ROOM_MARK_H

#include "base/buffer.h"

/* These numbers are in recordings. */
typedef enum mt_mark_kind {
  MT_MARK_ERROR = 1, /* a script's error, the first time since a reload; the text is its message */
  MT_MARK_OVERRUN = 2, /* a handler was stopped by time; no text */
  MT_MARK_RELOAD = 3,  /* after this tick; the text is the version */
  MT_MARK_SCRIPT = 4,  /* room:mark(text) */
} mt_mark_kind;

typedef struct mt_mark {
  mt_mark_kind kind;
  uint64_t tick;
  double time;
  mt_bytes text;               /* any bytes, as a script's error may be */
  mt_bytes handler, traceback; /* of an error */
} mt_mark;

/* "error", "overrun", "reload" or "mark". */
const char *mt_mark_name(mt_mark_kind kind);

void mt_mark_write(mt_buffer *out, const mt_mark *mark);

/* The mark points into `content`. False if that is damaged, or of a later version's kind. */
bool mt_mark_read(mt_bytes content, mt_mark *mark);

#endif
