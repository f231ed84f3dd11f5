/* A table of text, for a terminal or a spreadsheet. All zeroes is an empty one. */
#ifndef MT_CLI_TOOLS_SHEET_H
#define MT_CLI_TOOLS_SHEET_H

#include "base/buffer.h"

typedef struct mt_sheet {
  mt_buffer cells; /* a batch */
} mt_sheet;

/* A cell lines up to the right, and text to the left. */
void mt_sheet_cell(mt_sheet *sheet, const char *format, ...) MT_PRINTF(2);
void mt_sheet_text(mt_sheet *sheet, const char *text);
void mt_sheet_end_row(mt_sheet *sheet);

void mt_sheet_print(const mt_sheet *sheet);
void mt_sheet_append_csv(const mt_sheet *sheet, mt_buffer *out);
void mt_sheet_free(mt_sheet *sheet);

#endif
