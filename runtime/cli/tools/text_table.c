#include "cli/tools/text_table.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/batch.h"
#include "base/text.h"

enum { RIGHT, LEFT, END_OF_ROW };
enum { ALIGNED_COLUMNS = 256 };

static void add(mt_text_table *table, uint8_t kind, const char *text) {
  mt_buffer printable = {0};
  mt_text_append_printable(&printable, mt_bytes_of_text(text));
  if (printable.failed || !mt_batch_add(&table->cells, kind, 0, mt_buffer_bytes(&printable)))
    table->cells.failed = true;
  mt_buffer_free(&printable);
}

void mt_text_table_cell(mt_text_table *table, const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  add(table, RIGHT, text);
}

void mt_text_table_text(mt_text_table *table, const char *text) {
  add(table, LEFT, text);
}

void mt_text_table_end_row(mt_text_table *table) {
  add(table, END_OF_ROW, "");
}

static int width_of(mt_bytes text) {
  int width = 0;
  for (size_t i = 0; i < text.size; i++)
    width += (text.data[i] & 0xc0) != 0x80;
  return width;
}

void mt_text_table_print(const mt_text_table *table) {
  int widths[ALIGNED_COLUMNS] = {0}, owed = 0;
  mt_item cell;
  mt_reader cells = mt_reader_of(mt_buffer_bytes(&table->cells));
  for (size_t column = 0; mt_batch_next(&cells, &cell);) {
    int *width = &widths[column % ALIGNED_COLUMNS];
    *width = width_of(cell.data) > *width ? width_of(cell.data) : *width;
    column = cell.kind == END_OF_ROW ? 0 : column + 1;
  }
  cells = mt_reader_of(mt_buffer_bytes(&table->cells));
  for (size_t column = 0; mt_batch_next(&cells, &cell); column++) {
    if (cell.kind == END_OF_ROW) {
      putchar('\n');
      column = SIZE_MAX; /* the next is 0 */
      owed = 0;
      continue;
    }
    int slack = widths[column % ALIGNED_COLUMNS] - width_of(cell.data);
    owed += cell.kind == RIGHT ? slack : 0;
    if (cell.data.size > 0) { /* so that no line ends in spaces */
      printf("%*s%.*s", owed, "", MT_BYTES_ARGS(cell.data));
      owed = 0;
    }
    owed += 2 + (cell.kind == LEFT ? slack : 0);
  }
}

/* A spreadsheet would run text that starts like a formula. */
static bool looks_like_formula(mt_bytes text) {
  char copy[64], *end;
  mt_text_copy(copy, sizeof copy, text);
  strtod(copy, &end);
  return copy[0] && strchr("=+-@", copy[0]) && (size_t)(end - copy) != text.size;
}

void mt_text_table_append_csv(const mt_text_table *table, mt_buffer *out) {
  mt_reader cells = mt_reader_of(mt_buffer_bytes(&table->cells));
  const char *separator = "";
  for (mt_item cell; mt_batch_next(&cells, &cell);) {
    mt_bytes text = cell.data;
    bool quoted =
        text.size > 0 && (memchr(text.data, ',', text.size) || memchr(text.data, ';', text.size) ||
                          memchr(text.data, '"', text.size));
    mt_buffer_printf(out, "%s%s%s", cell.kind == END_OF_ROW ? "\n" : separator, quoted ? "\"" : "",
                     looks_like_formula(text) ? "'" : "");
    for (size_t i = 0; i < text.size; i++)
      mt_buffer_append(out, text.data[i] == '"' ? "\"\"" : (const char *)&text.data[i],
                       text.data[i] == '"' ? 2 : 1);
    mt_buffer_append(out, "\"", quoted);
    separator = cell.kind == END_OF_ROW ? "" : ",";
  }
  out->failed |= table->cells.failed;
}

void mt_text_table_free(mt_text_table *table) {
  mt_buffer_free(&table->cells);
}
