#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"
#include "store/backend.h"

enum { APPLICATION_ID = 0x4d6f6f6e /* "Moon" */, BUSY_WAIT_MS = 1000 };

struct mt_database {
  sqlite3 *connection; /* "main" is the memory, and "disk" the file */
  char path[PATH_MAX]; /* "" when there is no file */
  mt_table statements; /* prepared ones, by the hash of their text */
  int folder_lock;
  int flushed_changes;
  int64_t format; /* the file's. The first flush that writes anything brings it up to date. */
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

static bool is_writable(const mt_database *database) {
  return faccessat(database->folder_lock, ".", W_OK, AT_EACCESS) == 0 &&
         (faccessat(database->folder_lock, MT_DATABASE_FILE, W_OK, AT_EACCESS) == 0 ||
          errno == ENOENT);
}

static bool has_log(const mt_database *database) {
  struct stat status;
  return fstatat(database->folder_lock, MT_DATABASE_FILE "-wal", &status, 0) == 0 &&
         status.st_size > 0;
}

static bool attach_as(mt_database *database, const char *query) {
  mt_buffer uri = {0};
  mt_buffer_printf(&uri, "file:");
  for (const char *c = database->path; *c; c++)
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
  if (!is_writable(database))
    return attach_as(database, has_log(database) ? "mode=ro" : "immutable=1");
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
                           "PRAGMA disk.secure_delete = FAST");
}

static bool create_file(mt_database *database) {
  return execute(database, "BEGIN; PRAGMA disk.application_id = %d; PRAGMA disk.user_version = %d",
                 APPLICATION_ID, MT_STORE_FORMAT) &&
         create_tables(database, "disk", "") && execute(database, "COMMIT");
}

static bool check_file(mt_database *database, bool *is_new, mt_error *error) {
  const char *path = database->path;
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

static bool lock_folder(mt_database *database, const char *folder, mt_error *error) {
  if (!mt_file_make_folder(folder, error))
    return false;
  if (snprintf(database->path, PATH_MAX, "%s/" MT_DATABASE_FILE, folder) >= PATH_MAX)
    return mt_fail(error, "can't use the folder %s: the path is too long", folder);
  database->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (database->folder_lock < 0 || flock(database->folder_lock, LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK
               ? mt_fail(error,
                         "the data folder %s is in use by another server; stop that one, "
                         "or choose another folder with --data",
                         folder)
               : mt_fail(error, "can't lock the folder %s: %s", folder, strerror(errno));
  /* SQLite would take a file this short for a new one, and delete the log. */
  struct stat status;
  off_t size = stat(database->path, &status) == 0 ? status.st_size : 0;
  if (size == 1 || (size == 0 && has_log(database)))
    return mt_fail(error,
                   "%s is damaged (cut short or missing); put a backup in its place and "
                   "remove %s-wal, or move the folder away",
                   database->path, database->path);
  return true;
}

static bool open_layers(mt_database *database, mt_error *error) {
  const char *path = database->path;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &database->connection, flags, NULL) != SQLITE_OK)
    return mt_fail_memory(error);
  sqlite3_busy_timeout(database->connection, BUSY_WAIT_MS);
  /* Closing folds the log into the file, which must not happen to one that we refuse. */
  sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
                    path[0] && has_log(database), NULL);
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
  sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
  database->flushed_changes = sqlite3_total_changes(database->connection);
  return true;
}

mt_database *mt_database_open(const char *folder, mt_error *error) {
  mt_database *database = calloc(1, sizeof *database);
  if (!database) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  database->folder_lock = -1;
  if ((!folder || lock_folder(database, folder, error)) && open_layers(database, error))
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
  if (database->folder_lock >= 0)
    close(database->folder_lock);
  free(database);
}

sqlite3 *mt_database_connection(const mt_database *database) {
  return database->connection;
}

bool mt_database_flush(mt_database *database, mt_error *error) {
  if (sqlite3_db_readonly(database->connection, "disk") != 0) {
    if (!is_writable(database))
      return mt_fail(error, "can't write %s: it or its folder is read-only", database->path);
    execute(database, "DETACH disk");
    if (!attach(database) || !tune(database))
      return fail(database, "open", database->path, error);
  }
  if (sqlite3_total_changes(database->connection) == database->flushed_changes)
    return true;
  if (!copy_held(database, "disk")) {
    fail(database, "write", database->path, error);
    execute(database, "PRAGMA disk.wal_checkpoint"); /* so that the log's space can be used again */
    return false;
  }
  /* A transaction isn't atomic across two databases, so this waits until the file has it all. */
  if (!forget_held(database))
    return fail(database, "write", database->path, error);
  database->format = MT_STORE_FORMAT;
  database->flushed_changes = sqlite3_total_changes(database->connection);
  return true;
}

size_t mt_database_held_bytes(mt_database *database) {
  int64_t pages, page_size;
  ask_number(database, "PRAGMA main.page_count", &pages);
  ask_number(database, "PRAGMA main.page_size", &page_size);
  return (size_t)(pages * page_size);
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

bool mt_database_back_up(mt_database *database, const char *path, mt_error *error) {
  char draft[PATH_MAX + 32];
  if (path[0] != '/' || strlen(path) >= PATH_MAX)
    return mt_fail(error, "a backup needs an absolute path, not \"%s\"", path);
  if (access(path, F_OK) == 0)
    return mt_fail(error, "%s exists already; choose a new name for the backup", path);
  snprintf(draft, sizeof draft, "%s.%ld.tmp", path, (long)getpid());
  bool written =
      copy_file(database, draft, path, error) &&
      ((execute(database, "ATTACH %Q AS copy; PRAGMA copy.journal_mode = DELETE", draft) &&
        copy_held(database, "copy")) ||
       fail(database, "write", path, error));
  execute(database, "DETACH copy");
  if (written && rename(draft, path) != 0)
    written = mt_fail(error, "can't write %s: %s", path, strerror(errno));
  unlink(draft);
  return written;
}
