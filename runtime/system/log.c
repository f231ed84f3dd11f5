#include "base/log.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "system/line_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char *const level_names[] = {"debug", "info", "warn", "error"};

static void format_json(mt_buffer *line, mt_level level, const char *source, mt_bytes text) {
  int64_t now = mt_clock_wall();
  struct tm date;
  char stamp[32];
  strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&(time_t){now / MT_SECOND}, &date));
  mt_buffer_printf(line, "{\"time\":\"%s.%03dZ\",\"level\":\"%s\",\"source\":", stamp,
                   (int)(now % MT_SECOND / MT_MILLISECOND), level_names[level]);
  mt_text_append_json(line, mt_bytes_of_text(source));
  mt_buffer_printf(line, ",\"message\":");
  mt_text_append_json(line, text);
  mt_buffer_printf(line, "}\n");
}

static void format_plain(mt_buffer *line, mt_level level, const char *source, mt_bytes text) {
  struct tm date;
  char stamp[32];
  strftime(stamp, sizeof stamp, "%T", localtime_r(&(time_t){mt_clock_wall() / MT_SECOND}, &date));
  mt_buffer_printf(line, "%s %-5s ", stamp, level_names[level]);
  mt_text_append_printable(line, mt_bytes_of_text(source));
  mt_buffer_printf(line, ": ");
  for (size_t start = 0, end = 0; end < text.size; start = end + 1) {
    for (end = start; end < text.size && text.data[end] != '\n';)
      end++;
    if (start > 0)
      mt_buffer_printf(line, "\n    ");
    mt_text_append_printable(line, mt_bytes_of(text.data + start, end - start));
  }
  mt_buffer_u8(line, '\n');
}

static void format_gap(mt_buffer *line, uint64_t count, bool json) {
  char text[128];
  snprintf(text, sizeof text, "%" PRIu64 " lines were dropped here, as standard error took no more",
           count);
  (json ? format_json : format_plain)(line, MT_WARN, "log", mt_bytes_of_text(text));
}

static void format_json_gap(mt_buffer *line, uint64_t count) {
  format_gap(line, count, true);
}

static void format_plain_gap(mt_buffer *line, uint64_t count) {
  format_gap(line, count, false);
}

bool mt_log_open(mt_log *log) {
  if (!log->sink)
    log->writer =
        mt_line_writer_open(STDERR_FILENO, log->json ? format_json_gap : format_plain_gap);
  return log->sink || log->writer;
}

void mt_log_close(mt_log *log) {
  mt_line_writer_close(log->writer);
  log->writer = NULL;
}

uint64_t mt_log_dropped(const mt_log *log) {
  return log->writer ? mt_line_writer_dropped(log->writer) : 0;
}

void mt_log_write(const mt_log *log, mt_level level, const char *source, const char *format, ...) {
  if (level < log->level || (!log->sink && !log->writer))
    return;
  mt_buffer text = {0}, line = {0};
  va_list arguments;
  va_start(arguments, format);
  mt_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  if (log->sink) {
    log->sink(log->context, (int)level, source, mt_buffer_text(&text));
  } else {
    (log->json ? format_json : format_plain)(&line, level, source, mt_buffer_bytes(&text));
    if (!line.failed)
      mt_line_writer_write(log->writer, mt_buffer_bytes(&line));
  }
  mt_buffer_free(&text);
  mt_buffer_free(&line);
}

bool mt_log_level_named(const char *name, mt_level *level) {
  for (size_t i = 0; name && i < MT_COUNT(level_names); i++) {
    if (strcmp(name, level_names[i]) == 0) {
      *level = (mt_level)i;
      return true;
    }
  }
  return false;
}
