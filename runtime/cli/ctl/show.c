#include "cli/ctl/show.h"

#include "base/text.h"

enum { MOST_COLUMNS = 16 };

static void append_cell(mt_buffer *out, const json_t *value) {
  if (json_is_string(value)) {
    const char *text = json_string_value(value);
    mt_text_append_printable(out, mt_bytes_of(text, strcspn(text, "\n")));
  } else if (json_is_number(value)) {
    mt_buffer_printf(out, json_is_integer(value) ? "%.0f" : "%.6g", json_number_value(value));
  } else if (json_is_true(value)) {
    mt_buffer_printf(out, "yes");
  } else if (json_array_size(value) > 0 || json_is_object(value)) {
    char *text = json_dumps(value, JSON_COMPACT);
    mt_text_append_printable(out, mt_bytes_of_text(text));
    free(text);
  } else {
    mt_buffer_printf(out, "-");
  }
}

/* Row 0 is the heading. Returns how many characters it appended. */
static size_t render(const json_t *rows, size_t row, mt_bytes column, mt_buffer *out) {
  size_t start = out->size, characters = 0;
  if (row == 0)
    mt_buffer_append(out, column.data, column.size);
  else
    append_cell(out, json_object_getn(json_array_get(rows, row - 1), (const char *)column.data,
                                      column.size));
  for (size_t i = start; i < out->size; i++)
    characters += (out->data[i] & 0xc0) != 0x80;
  return characters;
}

void mt_ctl_show_table(const json_t *rows, const char *columns) {
  mt_bytes names[MOST_COLUMNS];
  size_t widths[MOST_COLUMNS] = {0}, count = 0;
  mt_buffer line = {0};
  for (; *columns && count < MOST_COLUMNS; count++) {
    names[count] = mt_bytes_of(columns, strcspn(columns, " "));
    columns += names[count].size + (columns[names[count].size] == ' ');
    for (size_t row = 0; row <= json_array_size(rows); row++) {
      mt_buffer_clear(&line);
      size_t width = render(rows, row, names[count], &line);
      widths[count] = width > widths[count] ? width : widths[count];
    }
  }
  for (size_t row = 0; row <= json_array_size(rows); row++) {
    mt_buffer_clear(&line);
    for (size_t i = 0; i < count; i++) {
      size_t width = render(rows, row, names[i], &line);
      if (i + 1 < count)
        mt_buffer_printf(&line, "%*s", (int)(widths[i] - width + 2), "");
    }
    puts(mt_buffer_text(&line));
  }
  mt_buffer_free(&line);
}

void mt_ctl_show(FILE *stream, const json_t *value) {
  char *json = json_is_string(value)
                   ? NULL
                   : json_dumps(value, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
  const char *text = json ? json : json_string_value(value);
  mt_buffer line = {0};
  while (text) {
    const char *end = strchr(text, '\n');
    mt_buffer_clear(&line);
    mt_text_append_printable(&line, mt_bytes_of(text, end ? (size_t)(end - text) : strlen(text)));
    fprintf(stream, "%s\n", mt_buffer_text(&line));
    text = end ? end + 1 : NULL;
  }
  mt_buffer_free(&line);
  free(json);
}
