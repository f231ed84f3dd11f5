/* Reads profiles straight from a database's file, which a server may have open. */
#include <stdio.h>
#include <unistd.h>

#include "store/backend.h"
#include "store/database.h"

enum { BUSY_WAIT_MS = 5000 };

static int read_profiles(sqlite3 *connection, const char *mode, uint32_t count, mt_buffer *rows) {
  sqlite3_stmt *statement = NULL;
  int code = sqlite3_prepare_v2(
      connection,
      "SELECT player, data FROM profiles WHERE mode = :mode AND player IN (" MT_SAMPLED_PLAYERS ")",
      -1, &statement, NULL);
  if (code != SQLITE_OK)
    return code;
  sqlite3_bind_text(statement, 1, mode, -1, SQLITE_STATIC);
  sqlite3_bind_int64(statement, 2, count);
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    mt_row row = {.kind = MT_ROW_PROFILE, .player = (uint32_t)sqlite3_column_int64(statement, 0)};
    row.data.data = sqlite3_column_blob(statement, 1);
    row.data.size = (size_t)sqlite3_column_bytes(statement, 1);
    mt_row_write(rows, &row);
  }
  sqlite3_finalize(statement);
  return code;
}

bool mt_store_sample_folder(const char *folder, const char *mode, uint32_t count, mt_buffer *rows,
                            mt_error *error) {
  char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/" MT_DATABASE_FILE, folder);
  if (access(path, F_OK) != 0)
    return mt_fail(error, "there is no %s; name the folder that the server has as --data", path);
  /* It writes nothing, but a read-only connection would leave SQLite's log files behind. */
  sqlite3 *connection = NULL;
  int code = sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE, NULL);
  if (code == SQLITE_OK) {
    sqlite3_busy_timeout(connection, BUSY_WAIT_MS);
    code = read_profiles(connection, mode, count, rows);
  }
  sqlite3_close(connection);
  if (code != SQLITE_DONE)
    return mt_fail(error, "can't read %s: %s", path, sqlite3_errstr(code));
  return !rows->failed || mt_fail_memory(error);
}
