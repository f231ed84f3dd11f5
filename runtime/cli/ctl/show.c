#include "cli/ctl/show.h"

#include "base/text.h"
#include "cli/tools/text_table.h"
#include "wire/json.h"

static void add_cell(mt_text_table *table, const json_t *value) {
  mt_buffer cell = {0};
  if (json_is_string(value)) {
    const char *text = json_string_value(value);
    mt_buffer_append(&cell, text, strcspn(text, "\n"));
  } else if (json_is_number(value)) {
    mt_buffer_printf(&cell, json_is_integer(value) ? "%.0f" : "%.6g", json_number_value(value));
  } else if (json_array_size(value) > 0 || json_is_object(value)) {
    char *text = json_dumps(value, JSON_COMPACT);
    mt_buffer_printf(&cell, "%s", text ? text : "");
    free(text);
  } else {
    mt_buffer_printf(&cell, "%s", json_is_true(value) ? "yes" : "-");
  }
  mt_text_table_text(table, mt_buffer_text(&cell));
  mt_buffer_free(&cell);
}

/* With no `row`, it adds the heading. */
static void add_row(mt_text_table *table, const json_t *row, const char *columns) {
  for (const char *at = columns; *at; at += strspn(at, " ")) {
    char name[32];
    size_t size = strcspn(at, " ");
    mt_text_copy(name, sizeof name, mt_bytes_of(at, size));
    if (row)
      add_cell(table, json_object_get(row, name));
    else
      mt_text_table_text(table, name);
    at += size;
  }
  mt_text_table_end_row(table);
}

void mt_ctl_show_table(const json_t *rows, const char *columns) {
  mt_text_table table = {0};
  add_row(&table, NULL, columns);
  for (size_t i = 0; i < json_array_size(rows); i++)
    add_row(&table, json_array_get(rows, i), columns);
  mt_text_table_print(&table);
  mt_text_table_free(&table);
}

void mt_ctl_show(FILE *stream, const json_t *value) {
  char *json = json_is_string(value)
                   ? NULL
                   : json_dumps(value, JSON_INDENT(2) | JSON_ENCODE_ANY | mt_json_precision(value));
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
