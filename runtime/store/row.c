#include "store/row.h"

#include "base/batch.h"

#define FIELD(name, type) \
  { #name, MT_ROW_##type, offsetof(mt_row, name) }

const mt_row_field mt_row_fields[] = {
    FIELD(kind, U32),
    FIELD(player, U32),
    FIELD(credential, TEXT),
    FIELD(target, TEXT),
    FIELD(mode, TEXT),
    FIELD(board, TEXT),
    FIELD(room, TEXT),
    FIELD(name, TEXT),
    FIELD(reason, TEXT),
    FIELD(bundle, TEXT),
    FIELD(keep, TEXT),
    FIELD(order, TEXT),
    FIELD(rank, U32),
    FIELD(score, REAL),
    FIELD(since, U64),
    FIELD(until, U64),
    FIELD(fence, U64),
    FIELD(serial, U64),
    FIELD(version, U64),
    FIELD(checked, U32),
    FIELD(quota, U32),
    FIELD(data, BYTES),
    {0},
};

const mt_row_field *mt_row_field_named(const char *name) {
  for (const mt_row_field *field = mt_row_fields; field->name; field++)
    if (strcmp(field->name, name) == 0)
      return field;
  return NULL;
}

static void write_text(mt_buffer *list, const char *text) {
  text = text ? text : "";
  mt_buffer_sized(list, mt_bytes_of(text, strlen(text) + 1));
}

void mt_row_write(mt_buffer *list, const mt_row *row) {
  for (const mt_row_field *field = mt_row_fields; field->name; field++) {
    switch (field->type) {
    case MT_ROW_U32:
      mt_buffer_varint(list, MT_ROW_AT(uint32_t, row, field));
      break;
    case MT_ROW_U64:
      mt_buffer_varint(list, MT_ROW_AT(uint64_t, row, field));
      break;
    case MT_ROW_REAL:
      mt_buffer_f64(list, MT_ROW_AT(double, row, field));
      break;
    case MT_ROW_TEXT:
      write_text(list, MT_ROW_AT(const char *, row, field));
      break;
    case MT_ROW_BYTES:
      mt_buffer_sized(list, MT_ROW_AT(mt_bytes, row, field));
      break;
    }
  }
}

bool mt_row_read(mt_reader *list, mt_row *row) {
  if (!mt_reader_more(list))
    return false;
  for (const mt_row_field *field = mt_row_fields; field->name; field++) {
    switch (field->type) {
    case MT_ROW_U32:
      MT_ROW_AT(uint32_t, row, field) = (uint32_t)mt_read_varint(list);
      break;
    case MT_ROW_U64:
      MT_ROW_AT(uint64_t, row, field) = mt_read_varint(list);
      break;
    case MT_ROW_REAL:
      MT_ROW_AT(double, row, field) = mt_read_f64(list);
      break;
    case MT_ROW_TEXT:
      MT_ROW_AT(const char *, row, field) = (const char *)mt_read_sized(list).data;
      break;
    case MT_ROW_BYTES:
      MT_ROW_AT(mt_bytes, row, field) = mt_read_sized(list);
      break;
    }
  }
  return !list->failed;
}

void mt_row_batch_by_player(mt_bytes list, mt_buffer *batch) {
  mt_reader rows = mt_reader_of(list);
  for (mt_row row = {0}; mt_row_read(&rows, &row);)
    mt_batch_add(batch, 0, row.player, row.data);
}

mt_row mt_row_first(mt_bytes list) {
  mt_reader reader = mt_reader_of(list);
  mt_row row = {0};
  return mt_row_read(&reader, &row) ? row : (mt_row){0};
}
