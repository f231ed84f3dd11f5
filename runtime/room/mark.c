#include "room/mark.h"

#include <math.h>

const char *mt_mark_name(mt_mark_kind kind) {
  static const char *const names[] = {[MT_MARK_ERROR] = "error",
                                      [MT_MARK_OVERRUN] = "overrun",
                                      [MT_MARK_RELOAD] = "reload",
                                      [MT_MARK_SCRIPT] = "mark"};
  return names[kind];
}

void mt_mark_write(mt_buffer *out, const mt_mark *mark) {
  mt_buffer_u8(out, (uint8_t)mark->kind);
  mt_buffer_varint(out, mark->tick);
  mt_buffer_f64(out, mark->time);
  mt_buffer_sized(out, mark->text);
  mt_buffer_sized(out, mark->handler);
  mt_buffer_sized(out, mark->traceback);
}

bool mt_mark_read(mt_bytes content, mt_mark *mark) {
  mt_reader reader = mt_reader_of(content);
  uint8_t kind = mt_read_u8(&reader);
  if (kind < MT_MARK_ERROR || kind > MT_MARK_SCRIPT)
    return false;
  mark->kind = kind;
  mark->tick = mt_read_varint(&reader);
  mark->time = mt_read_f64(&reader);
  mark->text = mt_read_sized(&reader);
  mark->handler = mt_read_sized(&reader);
  mark->traceback = mt_read_sized(&reader);
  return !reader.failed && isfinite(mark->time);
}
