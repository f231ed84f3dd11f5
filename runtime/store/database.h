/* The SQLite file, with a layer of memory in front of it.
 *
 * Statements read and write views named like the file's tables. A write lands in a twin table in
 * memory, which the view lays over the file's, and a flush moves all that is held to the file in
 * one transaction. So a failing disk changes nothing but how long things stay in memory, and the
 * file is always the whole store as it was at one moment. An INSERT into a view replaces. */
#ifndef MT_STORE_DATABASE_H
#define MT_STORE_DATABASE_H

#include <sqlite3.h>

#include "base/error.h"

#define MT_DATABASE_FILE "moontick.db"

typedef struct mt_database mt_database;

/* All in memory when `folder` is NULL. */
mt_database *mt_database_open(const char *folder, mt_error *error);

/* Gives up whatever is still held. */
void mt_database_close(mt_database *database);

sqlite3 *mt_database_connection(const mt_database *database);

/* The database keeps it; reset it after use. NULL on failure. */
sqlite3_stmt *mt_database_prepare(mt_database *database, const char *sql);

/* After a failure, nothing is lost, and the next call tries again. */
bool mt_database_flush(mt_database *database, mt_error *error);

/* How much memory the writes that are not yet flushed take. */
size_t mt_database_held_bytes(mt_database *database);

/* Includes what is held, so it rescues a store whose own disk is full. */
bool mt_database_back_up(mt_database *database, const char *path, mt_error *error);

#endif
