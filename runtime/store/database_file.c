#include "store/database_internal.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "system/file.h"

enum { APPLICATION_ID = 0x4d6f6f6e /* "Moon" */ };

static bool attach_as(mt_database *database, const char *query) {
  mt_buffer uri = {0};
  mt_buffer_printf(&uri, "file:");
  for (const char *c = database->folder.database; *c; c++)
    mt_buffer_printf(&uri, "%%%02x", (unsigned char)*c);
  mt_buffer_printf(&uri, "?%s", query);
  const char *text = mt_buffer_text(&uri);
  bool attached = !uri.failed && mt_sql_execute(database, "ATTACH %Q AS disk", text);
  mt_buffer_free(&uri);
  return attached;
}

/* Reading a WAL database normally takes writing an index file beside it. The folder lock is what
 * makes it safe to do without one, on a disk that won't have it. */
bool mt_database_attach(mt_database *database) {
  if (!mt_data_folder_is_writable(&database->folder))
    return attach_as(database,
                     mt_data_folder_has_log(&database->folder) ? "mode=ro" : "immutable=1");
  if (attach_as(database, "mode=rwc"))
    return true;
  int code = sqlite3_errcode(database->connection);
  return (code == SQLITE_IOERR || code == SQLITE_FULL) &&
         mt_sql_execute(database, "PRAGMA locking_mode = EXCLUSIVE") &&
         attach_as(database, "mode=rwc");
}

static bool tune(mt_database *database) {
  return sqlite3_db_readonly(database->connection, "disk") ||
         mt_sql_execute(database, "PRAGMA disk.journal_mode = WAL; PRAGMA disk.synchronous = FULL;"
                                  "PRAGMA disk.journal_size_limit = 16777216;"
                                  "PRAGMA disk.secure_delete = ON");
}

static bool create_file(mt_database *database) {
  return mt_sql_execute(database,
                        "BEGIN; PRAGMA disk.application_id = %d; PRAGMA disk.user_version = %d",
                        APPLICATION_ID, MT_STORE_FORMAT) &&
         mt_database_create_tables(database, "disk", "") && mt_sql_execute(database, "COMMIT");
}

/* Not by the function pragma_quick_check(1), whose 1 is a table's name to SQLite 3.46. */
static bool quick_check(mt_database *database, bool *sound) {
  sqlite3_stmt *statement = mt_database_prepare(database, "PRAGMA disk.quick_check(1)");
  const unsigned char *verdict =
      statement && sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_text(statement, 0) : NULL;
  bool checked = verdict != NULL;
  *sound = checked && strcmp((const char *)verdict, "ok") == 0;
  sqlite3_reset(statement);
  return checked;
}

static bool check_file(mt_database *database, bool *is_new, mt_error *error) {
  const char *path = database->folder.database;
  int64_t application, format, objects;
  if (!mt_sql_number(database, "PRAGMA disk.application_id", &application) ||
      !mt_sql_number(database, "PRAGMA disk.user_version", &format) ||
      !mt_sql_number(database, "SELECT count(*) FROM disk.sqlite_master", &objects))
    return mt_sql_fail(database, "read", path, error);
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
  bool sound;
  if (!quick_check(database, &sound))
    return mt_sql_fail(database, "read", path, error);
  return sound || mt_fail(error, "%s is damaged; put a backup in its place, or move it away", path);
}

bool mt_database_set_up_file(mt_database *database, mt_error *error) {
  bool is_new = false;
  return check_file(database, &is_new, error) &&
         ((tune(database) && (!is_new || create_file(database))) ||
          mt_sql_fail(database, "write", database->folder.database, error));
}

void mt_database_keep_log_on_close(mt_database *database, bool keep) {
  sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep, NULL);
}

/* Rebuilds a file from its rows, which leaves out all that was deleted. That takes a connection of
 * its own: on ours, the views hide the tables that it indexes. */
bool mt_database_vacuum(const char *path, mt_error *error) {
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

bool mt_database_write_copy(mt_database *database, const char *path, mt_error *error) {
  char draft[PATH_MAX + 96];
  snprintf(draft, sizeof draft, "%s.%ld.tmp", path, (long)getpid());
  unlink(draft);
  if (!mt_file_create_private(draft, error))
    return false;
  bool written =
      copy_file(database, draft, path, error) &&
      ((mt_sql_execute(database, "ATTACH %Q AS copy; PRAGMA copy.journal_mode = DELETE", draft) &&
        mt_database_copy_held(database, "copy")) ||
       mt_sql_fail(database, "write", path, error));
  mt_sql_execute(database, "DETACH copy");
  written =
      written && mt_database_vacuum(draft, error) &&
      (rename(draft, path) == 0 || mt_fail(error, "can't write %s: %s", path, strerror(errno)));
  unlink(draft);
  return written;
}

bool mt_database_reattach(mt_database *database, mt_error *error) {
  mt_sql_execute(database, "DETACH disk");
  bool attached = mt_database_attach(database) && tune(database) &&
                  mt_sql_execute(database, "SELECT count(*) FROM disk.sqlite_master");
  mt_data_folder_note_files(&database->folder);
  return attached || mt_sql_fail(database, "open", database->folder.database, error);
}

/* Deleted files stay readable while they are open. */
static bool write_again(mt_database *database, mt_error *error) {
  mt_data_folder *folder = &database->folder;
  if (!mt_data_folder_reclaim(folder, error) ||
      !mt_database_write_copy(database, folder->database, error) ||
      !mt_file_sync(folder->path, error) || !mt_database_reattach(database, error))
    return false;
  database->missing_since = 0;
  mt_database_keep_log_on_close(database, false);
  return true;
}

bool mt_database_ensure_file(mt_database *database, int64_t patience, mt_error *error) {
  mt_data_folder *folder = &database->folder;
  mt_data_folder_state state = mt_data_folder_check(folder);
  if (state == MT_DATA_FOLDER_INTACT) {
    if (database->missing_since)
      mt_database_keep_log_on_close(database, false);
    database->missing_since = 0;
    return true;
  }
  mt_database_keep_log_on_close(database, true);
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

bool mt_database_back_up(mt_database *database, const char *path, mt_error *error) {
  if (path[0] != '/' || strlen(path) >= PATH_MAX)
    return mt_fail(error, "a backup needs an absolute path, not \"%s\"", path);
  if (access(path, F_OK) == 0)
    return mt_fail(error, "%s exists already; choose a new name for the backup", path);
  return mt_database_write_copy(database, path, error);
}
