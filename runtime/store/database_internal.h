/* The database's insides. Calls go down: database.c opens and flushes, database_file.c looks after
 * the file, database_tables.c lays memory over it, and database_sql.c runs statements. */
#ifndef MT_STORE_DATABASE_INTERNAL_H
#define MT_STORE_DATABASE_INTERNAL_H

#include "base/table.h"
#include "store/backend.h"
#include "store/database.h"

struct mt_database {
  sqlite3 *connection; /* "main" is the memory, and "disk" the file */
  mt_data_folder folder;
  mt_table statements; /* prepared ones, by the hash of their text */
  int flushed_changes;
  int64_t format; /* the file's. The first flush that writes anything brings it up to date. */
  int64_t missing_since, scrub_at, rested_at; /* 0 for not at all */
};

/* One statement of those that every flush runs. Parsing them anew would cost more than the write.
 * `number`, which may be NULL, gets the first thing that it selects. */
bool mt_sql_repeat(mt_database *database, int64_t *number, const char *format, ...);
bool mt_sql_execute(mt_database *database, const char *format, ...);
bool mt_sql_number(mt_database *database, const char *sql, int64_t *number);

/* Reports the last failure, and ends the transaction that it broke. */
bool mt_sql_fail(mt_database *database, const char *doing, const char *path, mt_error *error);

bool mt_database_create_tables(mt_database *database, const char *schema, const char *prefix);
bool mt_database_create_views(mt_database *database);
bool mt_database_copy_held(mt_database *database, const char *schema);
bool mt_database_forget_held(mt_database *database);

bool mt_database_attach(mt_database *database);
bool mt_database_reattach(mt_database *database, mt_error *error);

/* Refuses a file that isn't ours or isn't sound, and fills in a new one. */
bool mt_database_set_up_file(mt_database *database, mt_error *error);

/* Writes the file again if it has been missing for `patience`. */
bool mt_database_ensure_file(mt_database *database, int64_t patience, mt_error *error);

/* Closing folds the log into the file, and deletes whatever has the log's name. */
void mt_database_keep_log_on_close(mt_database *database, bool keep);

bool mt_database_vacuum(const char *path, mt_error *error);
bool mt_database_write_copy(mt_database *database, const char *path, mt_error *error);

#endif
