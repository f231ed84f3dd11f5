#include "store/sqlite_internal.h"

static int bind_field(sqlite3_stmt *statement, int index, const mt_row *row) {
  const mt_row_field *field = mt_row_field_named(sqlite3_bind_parameter_name(statement, index) + 1);
  switch (field->type) {
  case MT_ROW_U32:
    return sqlite3_bind_int64(statement, index, MT_ROW_AT(uint32_t, row, field));
  case MT_ROW_U64:
    return sqlite3_bind_int64(statement, index, (int64_t)MT_ROW_AT(uint64_t, row, field));
  case MT_ROW_REAL:
    return sqlite3_bind_double(statement, index, MT_ROW_AT(double, row, field));
  case MT_ROW_TEXT:
    return sqlite3_bind_text(statement, index, MT_ROW_AT(const char *, row, field), -1,
                             SQLITE_STATIC);
  case MT_ROW_BYTES:
    break;
  }
  return sqlite3_bind_blob64(statement, index, row->data.data, row->data.size, SQLITE_STATIC);
}

static mt_row read_row(sqlite3_stmt *statement) {
  mt_row row = {0};
  for (int column = 0; column < sqlite3_column_count(statement); column++) {
    const char *name = sqlite3_column_name(statement, column);
    const mt_row_field *field = name ? mt_row_field_named(name) : NULL;
    if (!field)
      continue;
    switch (field->type) {
    case MT_ROW_U32:
      MT_ROW_AT(uint32_t, &row, field) = (uint32_t)sqlite3_column_int64(statement, column);
      break;
    case MT_ROW_U64:
      MT_ROW_AT(uint64_t, &row, field) = (uint64_t)sqlite3_column_int64(statement, column);
      break;
    case MT_ROW_REAL:
      MT_ROW_AT(double, &row, field) = sqlite3_column_double(statement, column);
      break;
    case MT_ROW_TEXT:
      MT_ROW_AT(const char *, &row, field) = (const char *)sqlite3_column_text(statement, column);
      break;
    case MT_ROW_BYTES:
      row.data.data = sqlite3_column_blob(statement, column);
      row.data.size = (size_t)sqlite3_column_bytes(statement, column);
      break;
    }
  }
  return row;
}

size_t mt_sqlite_each_row(work *job, const char *sql, const mt_row *arguments, mt_row_sink *sink,
                          void *context) {
  if (job->failed)
    return 0;
  sqlite3_stmt *statement = mt_database_prepare(job->store->database, sql);
  int code = statement ? SQLITE_OK : SQLITE_ERROR;
  for (int i = 1; code == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++)
    code = bind_field(statement, i, arguments);
  size_t rows = 0;
  if (code == SQLITE_OK) {
    for (; !job->failed && (code = sqlite3_step(statement)) == SQLITE_ROW; rows++) {
      mt_row row = read_row(statement);
      job->failed = sink && !sink(context, &row, job->error);
    }
  }
  if (!job->failed && code != SQLITE_DONE) {
    mt_error_set(job->error, "SQLite failed: %s",
                 sqlite3_errmsg(mt_database_connection(job->store->database)));
    job->failed = true;
  }
  sqlite3_reset(statement);
  return rows;
}

bool mt_sqlite_append_row(void *list, const mt_row *row, mt_error *error) {
  mt_row_write(list, row);
  return !((mt_buffer *)list)->failed || mt_fail_memory(error);
}
