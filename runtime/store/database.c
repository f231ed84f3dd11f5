#include "store/database.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/table.h"
#include "store/backend.h"
#include "system/file.h"

enum { APPLICATION_ID = 0x4d6f6f6e /* "Moon" */, BUSY_WAIT_MS = 1000 };
enum { MISSING_SECONDS = 3 }; /* lets whoever is deleting or moving the folder finish */
enum {
  QUICK_SCRUB_MS = 500,
  REST_PER_SCRUB = 20, /* slower ones take at most one part in this many of the store's time */
  SCRUB_RETRY_SECONDS = 60,
  SCRUB_AFTER_UPGRADE_SECONDS = 10,
};

struct mt_database {
  sqlite3 *connection; /* "main" is the memory, and "disk" the file */
  mt_data_folder folder;
  mt_table statements; /* prepared ones, by the hash of their text */
  int flushed_changes;
  int64_t format; /* the file's. The first flush that writes anything brings it up to date. */
  int64_t missing_since, scrub_at, rested_at; /* 0 for not at all */
};

typedef struct table {
  const char *name, *layout, *columns, *key;
  const char *new_row, *old_key; /* `columns` and `key`, as a trigger spells them */
  int since;                     /* the format that added it */
} table;

static const table tables[] = {
    {"players", "player INTEGER, credential TEXT", "player, credential", "player",
     "new.player, new.credential", "old.player", 1},
    {"bans", "target TEXT, reason TEXT, until INTEGER", "target, reason, until", "target",
     "new.target, new.reason, new.until", "old.target", 1},
    {"profiles", "player INTEGER, mode TEXT, data BLOB", "player, mode, data", "player, mode",
     "new.player, new.mode, new.data", "old.player, old.mode", 1},
    {"scores", "player INTEGER, mode TEXT, board TEXT, name TEXT, score REAL",
     "player, mode, board, name, score", "player, mode, board",
     "new.player, new.mode, new.board, new.name, new.score", "old.player, old.mode, old.board", 1},
    {"rooms",
     "room TEXT, mode TEXT, fence INTEGER, serial INTEGER, bundle TEXT, reason TEXT, data BLOB",
     "room, mode, fence, serial, bundle, reason, data", "room",
     "new.room, new.mode, new.fence, new.serial, new.bundle, new.reason, new.data", "old.room", 1},
    {"bundles", "bundle TEXT, data BLOB", "bundle, data", "bundle", "new.bundle, new.data",
     "old.bundle", 1},
    {"modes", "mode TEXT, name TEXT, bundle TEXT, data BLOB", "mode, name, bundle, data",
     "mode, name", "new.mode, new.name, new.bundle, new.data", "old.mode, old.name", 2},
    {"salts", "name TEXT, data BLOB", "name, data", "name", "new.name, new.data", "old.name", 2},
};

sqlite3_stmt *mt_database_prepare(mt_database *database, const char *sql) {
  mt_slot *slot = mt_table_put(&database->statements, mt_hash(mt_bytes_of_text(sql)) | 1);
  sqlite3_stmt *statement = slot ? slot->pointer : NULL;
  if (slot && !statement) {
    sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    slot->pointer = statement;
  }
  return statement;
}

/* One statement of those that every flush runs. Parsing them anew would cost more than the write.
 * `number`, which may be NULL, gets the first thing that it selects. */
static bool repeat(mt_database *database, int64_t *number, const char *format, ...) {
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

static bool execute(mt_database *database, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  bool done = sql && sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK;
  sqlite3_free(sql);
  return done;
}

static bool ask_number(mt_database *database, const char *sql, int64_t *number) {
  sqlite3_stmt *statement = NULL;
  bool found = sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) == SQLITE_OK &&
               sqlite3_step(statement) == SQLITE_ROW;
  *number = found ? sqlite3_column_int64(statement, 0) : 0;
  sqlite3_finalize(statement);
  return found;
}

/* Reports the last failure, and ends the transaction that it broke. */
static bool fail(mt_database *database, const char *doing, const char *path, mt_error *error) {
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
    execute(database, "ROLLBACK");
  return false;
}

/* The file's tables have no prefix. Their twins are "held_", and mark deleted rows as gone. */
static bool create_table(mt_database *database, const char *schema, const char *prefix,
                         const table *t) {
  return execute(database, "CREATE TABLE IF NOT EXISTS %s.%s%s(%s%s, PRIMARY KEY(%s))", schema,
                 prefix, t->name, prefix[0] ? "gone INTEGER, " : "", t->layout, t->key);
}

static bool create_tables(mt_database *database, const char *schema, const char *prefix) {
  for (const table *t = tables; t < tables + MT_COUNT(tables); t++)
    if (!create_table(database, schema, prefix, t))
      return false;
  return execute(database, "CREATE INDEX %s.by_credential ON %splayers(credential)", schema,
                 prefix) &&
         execute(database, "CREATE INDEX %s.by_rank ON %sscores(mode, board, score DESC, player)",
                 schema, prefix) &&
         execute(database, "CREATE INDEX %s.by_bundle ON %srooms(bundle)", schema, prefix);
}

/* A table that a file of that format lacks is all in memory. */
static bool create_view(mt_database *database, const table *t, int64_t format) {
  char in_file[256] = "";
  if (t->since <= format)
    snprintf(in_file, sizeof in_file,
             "UNION ALL SELECT %s FROM disk.%s AS old"
             " WHERE NOT EXISTS(SELECT 1 FROM held_%s WHERE (%s) = (%s))",
             t->columns, t->name, t->name, t->key, t->old_key);
  return execute(database, "CREATE TEMP VIEW %s AS SELECT %s FROM held_%s WHERE NOT gone %s",
                 t->name, t->columns, t->name, in_file) &&
         execute(database,
                 "CREATE TEMP TRIGGER put_%s INSTEAD OF INSERT ON %s "
                 "BEGIN REPLACE INTO held_%s VALUES(0, %s); END",
                 t->name, t->name, t->name, t->new_row) &&
         execute(database,
                 "CREATE TEMP TRIGGER drop_%s INSTEAD OF DELETE ON %s "
                 "BEGIN REPLACE INTO held_%s(gone, %s) VALUES(1, %s); END",
                 t->name, t->name, t->name, t->key, t->old_key);
}

static bool copy_table(mt_database *database, const char *schema, const table *t) {
  enum { NO_ROWS, ONLY_PUT, SOME_GONE };
  int64_t held;
  return repeat(database, &held, "SELECT max(gone) + 1 FROM held_%s", t->name) &&
         (held != SOME_GONE ||
          repeat(database, NULL,
                 "DELETE FROM %s.%s WHERE (%s) IN (SELECT %s FROM held_%s WHERE gone)", schema,
                 t->name, t->key, t->key, t->name)) &&
         (held == NO_ROWS ||
          repeat(database, NULL, "REPLACE INTO %s.%s SELECT %s FROM held_%s WHERE NOT gone", schema,
                 t->name, t->columns, t->name));
}

/* Migrating along with a write lets an older file open on a disk that is full or read-only. */
static bool migrate(mt_database *database, const char *schema) {
  for (const table *t = tables; t < tables + MT_COUNT(tables); t++)
    if (t->since > database->format && !create_table(database, schema, "", t))
      return false;
  return database->format == MT_STORE_FORMAT ||
         execute(database, "PRAGMA %s.user_version = %d", schema, MT_STORE_FORMAT);
}

static bool copy_held(mt_database *database, const char *schema) {
  bool copied = repeat(database, NULL, "BEGIN") && migrate(database, schema);
  for (const table *t = tables; copied && t < tables + MT_COUNT(tables); t++)
    copied = copy_table(database, schema, t);
  return copied && repeat(database, NULL, "COMMIT");
}

static bool forget_held(mt_database *database) {
  bool forgotten = repeat(database, NULL, "BEGIN");
  for (const table *t = tables; forgotten && t < tables + MT_COUNT(tables); t++)
    forgotten = repeat(database, NULL, "DELETE FROM held_%s", t->name) &&
                (t->since <= database->format || (execute(database, "DROP VIEW %s", t->name) &&
                                                  create_view(database, t, MT_STORE_FORMAT)));
  return forgotten && repeat(database, NULL, "COMMIT");
}

static bool attach_as(mt_database *database, const char *query) {
  mt_buffer uri = {0};
  mt_buffer_printf(&uri, "file:");
  for (const char *c = database->folder.database; *c; c++)
    mt_buffer_printf(&uri, "%%%02x", (unsigned char)*c);
  mt_buffer_printf(&uri, "?%s", query);
  const char *text = mt_buffer_text(&uri);
  bool attached = !uri.failed && execute(database, "ATTACH %Q AS disk", text);
  mt_buffer_free(&uri);
  return attached;
}

/* Reading a WAL database normally takes writing an index file beside it. The folder lock is what
 * makes it safe to do without one, on a disk that won't have it. */
static bool attach(mt_database *database) {
  if (!mt_data_folder_is_writable(&database->folder))
    return attach_as(database,
                     mt_data_folder_has_log(&database->folder) ? "mode=ro" : "immutable=1");
  if (attach_as(database, "mode=rwc"))
    return true;
  int code = sqlite3_errcode(database->connection);
  return (code == SQLITE_IOERR || code == SQLITE_FULL) &&
         execute(database, "PRAGMA locking_mode = EXCLUSIVE") && attach_as(database, "mode=rwc");
}

static bool tune(mt_database *database) {
  return sqlite3_db_readonly(database->connection, "disk") ||
         execute(database, "PRAGMA disk.journal_mode = WAL; PRAGMA disk.synchronous = FULL;"
                           "PRAGMA disk.journal_size_limit = 16777216;"
                           "PRAGMA disk.secure_delete = ON");
}

static bool create_file(mt_database *database) {
  return execute(database, "BEGIN; PRAGMA disk.application_id = %d; PRAGMA disk.user_version = %d",
                 APPLICATION_ID, MT_STORE_FORMAT) &&
         create_tables(database, "disk", "") && execute(database, "COMMIT");
}

static bool check_file(mt_database *database, bool *is_new, mt_error *error) {
  const char *path = database->folder.database;
  int64_t application, format, objects, sound;
  if (!ask_number(database, "PRAGMA disk.application_id", &application) ||
      !ask_number(database, "PRAGMA disk.user_version", &format) ||
      !ask_number(database, "SELECT count(*) FROM disk.sqlite_master", &objects))
    return fail(database, "read", path, error);
  *is_new = application == 0 && format == 0 && objects == 0;
  database->format = *is_new ? MT_STORE_FORMAT : format;
  if (*is_new)
    return true;
  if (application != APPLICATION_ID)
    return mt_fail(error, "%s is not a Moontick database; choose another data folder", path);
  if (format > MT_STORE_FORMAT)
    return mt_fail(error,
                   "%s is from a newer version of Moontick (format %lld; this one reads up to %d); "
                   "run that version, or restore a backup",
                   path, (long long)format, MT_STORE_FORMAT);
  if (!ask_number(database, "SELECT quick_check = 'ok' FROM pragma_quick_check(1, 'disk')", &sound))
    return fail(database, "read", path, error);
  return sound || mt_fail(error, "%s is damaged; put a backup in its place, or move it away", path);
}

/* Closing folds the log into the file, and deletes whatever has the log's name. */
static void keep_log_on_close(mt_database *database, bool keep) {
  sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep, NULL);
}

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
  keep_log_on_close(database, interrupted); /* a file that is refused must stay as it is */
  if (!execute(database, "PRAGMA temp_store = MEMORY; PRAGMA auto_vacuum = FULL;"
                         "PRAGMA secure_delete = OFF") ||
      !create_tables(database, "main", "held_") ||
      !(path[0] ? attach(database) : execute(database, "ATTACH ':memory:' AS disk")))
    return fail(database, "open", path, error);

  bool is_new;
  if (!check_file(database, &is_new, error))
    return false;
  if (!tune(database) || (is_new && !create_file(database)))
    return fail(database, "write", path, error);
  for (const table *t = tables; t < tables + MT_COUNT(tables); t++)
    if (!create_view(database, t, database->format) ||
        !execute(database, "SELECT * FROM %s LIMIT 0", t->name))
      return fail(database, "read", path, error);
  keep_log_on_close(database, false);
  int64_t erased;
  if (interrupted && ask_number(database, "SELECT 1 FROM players WHERE credential = ''", &erased))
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

/* Rebuilds a file from its rows, which leaves out all that was deleted. That takes a connection of
 * its own: on ours, the views hide the tables that it indexes. */
static bool vacuum(const char *path, mt_error *error) {
  sqlite3 *connection = NULL;
  bool rebuilt = (sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                  sqlite3_exec(connection, "PRAGMA secure_delete = ON; VACUUM", NULL, NULL, NULL) ==
                      SQLITE_OK) ||
                 mt_fail(error, "can't write %s: %s", path, sqlite3_errmsg(connection));
  sqlite3_close(connection);
  return rebuilt;
}

static bool copy_file(mt_database *database, const char *draft, const char *path, mt_error *error) {
  sqlite3 *copy = NULL;
  sqlite3_backup *backup = sqlite3_open(draft, &copy) == SQLITE_OK
                               ? sqlite3_backup_init(copy, "main", database->connection, "disk")
                               : NULL;
  int code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
  sqlite3_backup_finish(backup);
  sqlite3_close(copy);
  return code == SQLITE_DONE || mt_fail(error, "can't write %s: %s", path, sqlite3_errstr(code));
}

static bool write_copy(mt_database *database, const char *path, mt_error *error) {
  char draft[PATH_MAX + 96];
  snprintf(draft, sizeof draft, "%s.%ld.tmp", path, (long)getpid());
  unlink(draft);
  if (!mt_file_create_private(draft, error))
    return false;
  bool written =
      copy_file(database, draft, path, error) &&
      ((execute(database, "ATTACH %Q AS copy; PRAGMA copy.journal_mode = DELETE", draft) &&
        copy_held(database, "copy")) ||
       fail(database, "write", path, error));
  execute(database, "DETACH copy");
  written =
      written && vacuum(draft, error) &&
      (rename(draft, path) == 0 || mt_fail(error, "can't write %s: %s", path, strerror(errno)));
  unlink(draft);
  return written;
}

static bool reattach(mt_database *database, mt_error *error) {
  execute(database, "DETACH disk");
  bool attached = attach(database) && tune(database) &&
                  execute(database, "SELECT count(*) FROM disk.sqlite_master");
  mt_data_folder_note_files(&database->folder);
  return attached || fail(database, "open", database->folder.database, error);
}

/* Deleted files stay readable while they are open. */
static bool write_again(mt_database *database, mt_error *error) {
  mt_data_folder *folder = &database->folder;
  if (!mt_data_folder_reclaim(folder, error) || !write_copy(database, folder->database, error) ||
      !mt_file_sync(folder->path, error) || !reattach(database, error))
    return false;
  database->missing_since = 0;
  keep_log_on_close(database, false);
  return true;
}

static bool ensure_file(mt_database *database, int64_t patience, mt_error *error) {
  mt_data_folder *folder = &database->folder;
  mt_data_folder_state state = mt_data_folder_check(folder);
  if (state == MT_DATA_FOLDER_INTACT) {
    if (database->missing_since)
      keep_log_on_close(database, false);
    database->missing_since = 0;
    return true;
  }
  keep_log_on_close(database, true);
  mt_data_folder_remove_log(folder);
  if (!database->missing_since)
    database->missing_since = mt_clock_now();
  if (state == MT_DATA_FOLDER_REPLACED)
    return mt_fail(error, "%s has been replaced by another file while the server was using it",
                   folder->database);
  if (mt_clock_now() - database->missing_since < patience)
    return mt_fail(error,
                   "%s or its log has been deleted or moved, and is about to be written again",
                   folder->database);
  return write_again(database, error) ||
         mt_fail(error, "%s has been deleted or moved, and %s", folder->database, error->text);
}

static void scrub_by(mt_database *database, int64_t time) {
  if (!database->scrub_at || time < database->scrub_at)
    database->scrub_at = time;
}

void mt_database_scrub(mt_database *database) {
  scrub_by(database, database->rested_at ? database->rested_at : mt_clock_now());
}

/* secure_delete misses the copies that a row leaves behind when it moves between pages. */
static void scrub(mt_database *database) {
  int64_t started = mt_clock_now(), busy;
  bool rebuilt = !database->folder.database[0] || vacuum(database->folder.database, NULL);
  bool emptied = ask_number(database, "PRAGMA disk.wal_checkpoint(TRUNCATE)", &busy) && !busy;
  int64_t now = mt_clock_now(), took = now - started;
  database->scrub_at = rebuilt && emptied ? 0 : now + SCRUB_RETRY_SECONDS * MT_SECOND;
  database->rested_at = took > QUICK_SCRUB_MS * MT_MILLISECOND ? now + took * REST_PER_SCRUB : 0;
}

static bool write_held(mt_database *database, mt_error *error) {
  const char *path = database->folder.database;
  if (sqlite3_db_readonly(database->connection, "disk") != 0) {
    if (!mt_data_folder_is_writable(&database->folder))
      return mt_fail(error, "can't write %s: it or its folder is read-only", path);
    if (!reattach(database, error))
      return false;
  }
  if (!has_held(database))
    return true;
  if (!copy_held(database, "disk")) {
    fail(database, "write", path, error);
    execute(database, "PRAGMA disk.wal_checkpoint"); /* so that the log's space can be used again */
    return false;
  }
  /* A transaction isn't atomic across two databases, so this waits until the file has it all. */
  if (!forget_held(database))
    return fail(database, "write", path, error);
  /* Format 1 kept deleted players, and has fast hashes of passwords until its rooms are saved. */
  if (database->format < MT_STORE_FORMAT)
    scrub_by(database, mt_clock_now() + SCRUB_AFTER_UPGRADE_SECONDS * MT_SECOND);
  database->format = MT_STORE_FORMAT;
  database->flushed_changes = sqlite3_total_changes(database->connection);
  return true;
}

bool mt_database_flush(mt_database *database, mt_error *error) {
  if (!ensure_file(database, MISSING_SECONDS * MT_SECOND, error) || !write_held(database, error))
    return false;
  if (database->scrub_at && mt_clock_now() >= database->scrub_at)
    scrub(database);
  return true;
}

static bool rescue(mt_database *database, mt_error *error) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/moontick-rescued-%lld.db", database->folder.path,
           (long long)(mt_clock_wall() / MT_SECOND));
  if (!write_copy(database, path, NULL))
    return false;
  mt_error_set(error, "%s. All that this server had is in %s; to go on from there, rename it to %s",
               error->text, path, MT_DATABASE_FILE);
  return true;
}

bool mt_database_finish(mt_database *database, bool *rescued, mt_error *error) {
  bool in_place = ensure_file(database, 0, error);
  *rescued = !in_place && rescue(database, error);
  if (!in_place || (has_held(database) && !write_held(database, error)))
    return false;
  if (database->scrub_at)
    scrub(database);
  keep_log_on_close(database, database->scrub_at != 0); /* which makes the next start scrub */
  return true;
}

size_t mt_database_held_bytes(mt_database *database) {
  int64_t pages, page_size;
  ask_number(database, "PRAGMA main.page_count", &pages);
  ask_number(database, "PRAGMA main.page_size", &page_size);
  return (size_t)(pages * page_size);
}

bool mt_database_back_up(mt_database *database, const char *path, mt_error *error) {
  if (path[0] != '/' || strlen(path) >= PATH_MAX)
    return mt_fail(error, "a backup needs an absolute path, not \"%s\"", path);
  if (access(path, F_OK) == 0)
    return mt_fail(error, "%s exists already; choose a new name for the backup", path);
  return write_copy(database, path, error);
}
