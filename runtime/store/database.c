#include "store/database_internal.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "system/file.h"

enum { BUSY_WAIT_MS = 1000 };
enum { MISSING_SECONDS = 3 }; /* lets whoever is deleting or moving the folder finish */
enum {
  QUICK_SCRUB_MS = 500,
  REST_PER_SCRUB = 20, /* slower ones take at most one part in this many of the store's time */
  SMALL_FILE_BYTES = 4 << 20, /* only a stall or a lock slows its scrub, and those pass */
  SCRUB_RETRY_SECONDS = 60,
  SCRUB_AFTER_UPGRADE_SECONDS = 10,
};

/* Older releases left their files, and the recordings of errors, readable by everyone. */
static void restrict_files(const mt_data_folder *folder) {
  char errors[PATH_MAX + 32];
  snprintf(errors, sizeof errors, "%s/errors", folder->path);
  mt_file_restrict_folder(errors);
  mt_file_restrict_folder(folder->path);
}

static bool open_layers(mt_database *database, mt_error *error) {
  const char *path = database->folder.database;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &database->connection, flags, NULL) != SQLITE_OK)
    return mt_fail_memory(error);
  sqlite3_busy_timeout(database->connection, BUSY_WAIT_MS);
  bool interrupted = path[0] && mt_data_folder_has_log(&database->folder);
  mt_database_keep_log_on_close(database,
                                interrupted); /* a file that is refused must stay as it is */
  if (!mt_sql_execute(database, "PRAGMA temp_store = MEMORY; PRAGMA auto_vacuum = FULL;"
                                "PRAGMA secure_delete = OFF") ||
      !mt_database_create_tables(database, "main", "held_") ||
      !(path[0] ? mt_database_attach(database)
                : mt_sql_execute(database, "ATTACH ':memory:' AS disk")))
    return mt_sql_fail(database, "open", path, error);

  if (!mt_database_set_up_file(database, error))
    return false;
  if (!mt_database_create_views(database))
    return mt_sql_fail(database, "read", path, error);
  mt_database_keep_log_on_close(database, false);
  int64_t erased;
  if (interrupted &&
      mt_sql_number(database, "SELECT 1 FROM players WHERE credential = ''", &erased))
    mt_database_scrub(database); /* the last run may have ended before it could */
  if (path[0]) {
    restrict_files(&database->folder);
    mt_data_folder_note_files(&database->folder);
  }
  database->flushed_changes = sqlite3_total_changes(database->connection);
  return true;
}

mt_database *mt_database_open(const char *folder, mt_error *error) {
  mt_database *database = calloc(1, sizeof *database);
  if (!database) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  database->folder.lock = -1;
  if ((!folder || mt_data_folder_open(&database->folder, folder, error)) &&
      open_layers(database, error))
    return database;
  mt_database_close(database);
  return NULL;
}

void mt_database_close(mt_database *database) {
  for (size_t i = 0; i < database->statements.capacity; i++)
    if (database->statements.slots[i].key)
      sqlite3_finalize(database->statements.slots[i].pointer);
  mt_table_free(&database->statements);
  sqlite3_close(database->connection);
  mt_data_folder_close(&database->folder);
  free(database);
}

sqlite3 *mt_database_connection(const mt_database *database) {
  return database->connection;
}

static bool has_held(const mt_database *database) {
  return sqlite3_total_changes(database->connection) != database->flushed_changes;
}

static void scrub_by(mt_database *database, int64_t time) {
  if (!database->scrub_at || time < database->scrub_at)
    database->scrub_at = time;
}

void mt_database_scrub(mt_database *database) {
  scrub_by(database, database->rested_at ? database->rested_at : mt_clock_now());
}

static int64_t bytes_of(mt_database *database, const char *schema) {
  int64_t pages, page_size;
  mt_sql_repeat(database, &pages, "PRAGMA %s.page_count", schema);
  mt_sql_repeat(database, &page_size, "PRAGMA %s.page_size", schema);
  return pages * page_size;
}

/* secure_delete misses the copies that a row leaves behind when it moves between pages. */
static void scrub(mt_database *database) {
  int64_t started = mt_clock_now(), busy;
  bool rebuilt =
      !database->folder.database[0] || mt_database_vacuum(database->folder.database, NULL);
  bool emptied = mt_sql_number(database, "PRAGMA disk.wal_checkpoint(TRUNCATE)", &busy) && !busy;
  int64_t now = mt_clock_now(), took = now - started;
  database->scrub_at = rebuilt && emptied ? 0 : now + SCRUB_RETRY_SECONDS * MT_SECOND;
  bool costly =
      took > QUICK_SCRUB_MS * MT_MILLISECOND && bytes_of(database, "disk") > SMALL_FILE_BYTES;
  database->rested_at = costly ? now + took * REST_PER_SCRUB : 0;
}

static bool write_held(mt_database *database, mt_error *error) {
  const char *path = database->folder.database;
  if (sqlite3_db_readonly(database->connection, "disk") != 0) {
    if (!mt_data_folder_is_writable(&database->folder))
      return mt_fail(error, "can't write %s: it or its folder is read-only", path);
    if (!mt_database_reattach(database, error))
      return false;
  }
  if (!has_held(database))
    return true;
  if (!mt_database_copy_held(database, "disk")) {
    mt_sql_fail(database, "write", path, error);
    mt_sql_execute(database,
                   "PRAGMA disk.wal_checkpoint"); /* so that the log's space can be used again */
    return false;
  }
  /* A transaction isn't atomic across two databases, so this waits until the file has it all. */
  if (!mt_database_forget_held(database))
    return mt_sql_fail(database, "write", path, error);
  /* Format 1 kept deleted players, and has fast hashes of passwords until its rooms are saved. */
  if (database->format < MT_STORE_FORMAT)
    scrub_by(database, mt_clock_now() + SCRUB_AFTER_UPGRADE_SECONDS * MT_SECOND);
  database->format = MT_STORE_FORMAT;
  database->flushed_changes = sqlite3_total_changes(database->connection);
  return true;
}

bool mt_database_flush(mt_database *database, mt_error *error) {
  if (!mt_database_ensure_file(database, MISSING_SECONDS * MT_SECOND, error) ||
      !write_held(database, error))
    return false;
  if (database->scrub_at && mt_clock_now() >= database->scrub_at)
    scrub(database);
  return true;
}

static bool rescue(mt_database *database, mt_error *error) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/moontick-rescued-%lld.db", database->folder.path,
           (long long)(mt_clock_wall() / MT_SECOND));
  if (!mt_database_write_copy(database, path, NULL))
    return false;
  mt_error_set(error, "%s. All that this server had is in %s; to go on from there, rename it to %s",
               error->text, path, MT_DATABASE_FILE);
  return true;
}

bool mt_database_finish(mt_database *database, bool *rescued, mt_error *error) {
  bool in_place = mt_database_ensure_file(database, 0, error);
  *rescued = !in_place && rescue(database, error);
  if (!in_place || (has_held(database) && !write_held(database, error)))
    return false;
  if (database->scrub_at)
    scrub(database);
  mt_database_keep_log_on_close(database,
                                database->scrub_at != 0); /* which makes the next start scrub */
  return true;
}

size_t mt_database_held_bytes(mt_database *database) {
  return (size_t)bytes_of(database, "main");
}
