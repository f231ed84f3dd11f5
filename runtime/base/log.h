/* Logging. Whoever owns a log passes it down; any thread may write to it. The functions need a
 * clock and a thread, so system/log.c defines them. */
#ifndef MT_BASE_LOG_H
#define MT_BASE_LOG_H

#include "base/buffer.h"

typedef enum mt_level { MT_DEBUG, MT_INFO, MT_WARN, MT_ERROR } mt_level;

typedef struct mt_log {
  mt_level level; /* the lowest that is written */
  bool json;      /* JSON lines in place of lines for a terminal */
  /* When set, gets each entry in place of standard error. */
  void (*sink)(void *context, int level, const char *source, const char *text);
  void *context;
  struct mt_line_writer *writer; /* of standard error, once the log is open */
} mt_log;

/* Opens standard error, unless the log has a sink. Writing never waits for its reader: entries that
 * find no room are dropped, and one that says how many takes their place. */
bool mt_log_open(mt_log *log);

/* Once no thread writes to it any more. */
void mt_log_close(mt_log *log);

uint64_t mt_log_dropped(const mt_log *log);

/* `source` is a part of the server or a room. Players' text is safe to pass: control characters
 * are escaped, and lines after the first are indented, so they can't pose as entries. */
void mt_log_write(const mt_log *log, mt_level level, const char *source, const char *format, ...)
    MT_PRINTF(4);

/* False for a name that is no level's. */
bool mt_log_level_named(const char *name, mt_level *level);

#endif
