/* What a version of a mode declares, in enough detail to tell that an edit has taken things away,
 * as one does whose file is only half written.
 *
 * An outline lists, as sized texts, the marks of the handlers that run only once for a room or a
 * player. A mark is "start HASH", "join HASH" or "migrate NAME". The hash is of the handler's id,
 * or else of its lines, so it stays the same when other parts of the file change. */
#ifndef MT_MODES_OUTLINE_H
#define MT_MODES_OUTLINE_H

#include "modes/program.h"

#define MT_MARK_MIGRATION "migrate "

typedef struct mt_mark {
  char text[24];
} mt_mark;

/* Empty, unless it is a `start` or `join` handler. */
mt_mark mt_outline_mark(const mt_program *program, const mt_handler *handler);

void mt_outline_write(const mt_program *program, mt_buffer *out);

/* How many handlers, fields, kinds, packets, settings and maps it declares. */
size_t mt_outline_count(const mt_program *program);

#endif
