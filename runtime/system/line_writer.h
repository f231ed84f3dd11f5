/* Writes lines to a descriptor without ever making the caller wait for whoever reads it. Lines
 * queue for a thread of the writer's own. When the queue is full, or a write fails, they are
 * dropped and counted. A plain file has no reader to wait for, so it is written at once, and a
 * crash loses none of it. Any thread may write. */
#ifndef MT_SYSTEM_LINE_WRITER_H
#define MT_SYSTEM_LINE_WRITER_H

#include "base/buffer.h"

typedef struct mt_line_writer mt_line_writer;

/* Makes the line that stands in for `count` dropped ones. */
typedef void mt_gap_format(mt_buffer *line, uint64_t count);

/* The descriptor stays the caller's, and its flags are left alone, since other processes may share
 * them. `format_gap` may be NULL. Returns NULL if memory or threads are short. */
mt_line_writer *mt_line_writer_open(int descriptor, mt_gap_format *format_gap);

/* One or more whole lines. They are written or dropped together, and count as one. */
void mt_line_writer_write(mt_line_writer *writer, mt_bytes line);

uint64_t mt_line_writer_dropped(const mt_line_writer *writer);

/* Gives the reader two seconds at most to take what is queued. NULL is fine. */
void mt_line_writer_close(mt_line_writer *writer);

#endif
