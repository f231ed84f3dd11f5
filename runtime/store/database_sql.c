#include "store/database_internal.h"

#include "base/hash.h"

sqlite3_stmt *mt_database_prepare(mt_database *database, const char *sql) {
  mt_slot *slot = mt_table_put(&database->statements, mt_hash(mt_bytes_of_text(sql)) | 1);
  sqlite3_stmt *statement = slot ? slot->pointer : NULL;
  if (slot && !statement) {
    sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    slot->pointer = statement;
  }
  return statement;
}

bool mt_sql_repeat(mt_database *database, int64_t *number, const char *format, ...) {
  char sql[256];
  va_list arguments;
  va_start(arguments, format);
  sqlite3_vsnprintf(sizeof sql, sql, format, arguments);
  va_end(arguments);
  sqlite3_stmt *statement = mt_database_prepare(database, sql);
  int code = statement ? sqlite3_step(statement) : SQLITE_ERROR;
  if (number)
    *number = code == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  sqlite3_reset(statement);
  return code == SQLITE_ROW || code == SQLITE_DONE;
}

bool mt_sql_execute(mt_database *database, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  bool done = sql && sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK;
  sqlite3_free(sql);
  return done;
}

bool mt_sql_number(mt_database *database, const char *sql, int64_t *number) {
  sqlite3_stmt *statement = NULL;
  bool found = sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) == SQLITE_OK &&
               sqlite3_step(statement) == SQLITE_ROW;
  *number = found ? sqlite3_column_int64(statement, 0) : 0;
  sqlite3_finalize(statement);
  return found;
}

bool mt_sql_fail(mt_database *database, const char *doing, const char *path, mt_error *error) {
  int code = sqlite3_errcode(database->connection);
  const char *cause = sqlite3_errmsg(database->connection);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    mt_error_set(error, "%s is damaged (%s); put a backup in its place, or move it away", path,
                 cause);
  else if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_READONLY)
    mt_error_set(error, "can't %s %s: the disk is full, read-only or failing (%s)", doing, path,
                 cause);
  else
    mt_error_set(error, "can't %s %s: %s", doing, path, cause);
  if (!sqlite3_get_autocommit(database->connection))
    mt_sql_execute(database, "ROLLBACK");
  return false;
}
