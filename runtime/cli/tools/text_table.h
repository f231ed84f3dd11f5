/* A table of text, for a terminal or a spreadsheet. All zeroes is an empty one. */
#ifndef MT_CLI_TOOLS_TEXT_TABLE_H
#define MT_CLI_TOOLS_TEXT_TABLE_H

#include "base/buffer.h"

typedef struct mt_text_table {
  mt_buffer cells; /* a batch */
} mt_text_table;

/* A cell lines up to the right, and text to the left. */
void mt_text_table_cell(mt_text_table *table, const char *format, ...) MT_PRINTF(2);
void mt_text_table_text(mt_text_table *table, const char *text);
void mt_text_table_end_row(mt_text_table *table);

void mt_text_table_print(const mt_text_table *table);
void mt_text_table_append_csv(const mt_text_table *table, mt_buffer *out);
void mt_text_table_free(mt_text_table *table);

#endif
