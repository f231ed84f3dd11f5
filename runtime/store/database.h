/* The SQLite file, with a layer of memory in front of it.
 *
 * Statements read and write views named like the file's tables. A write lands in a twin table in
 * memory, which the view lays over the file's, and a flush moves all that is held to the file in
 * one transaction. So a failing disk changes nothing but how long things stay in memory, and the
 * file is always the whole store as it was at one moment. An INSERT into a view replaces. */
#ifndef MT_STORE_DATABASE_H
#define MT_STORE_DATABASE_H

#include <sqlite3.h>

#include "store/data_folder.h"

typedef struct mt_database mt_database;

/* All in memory when `folder` is NULL. */
mt_database *mt_database_open(const char *folder, mt_error *error);

/* Gives up whatever is still held. */
void mt_database_close(mt_database *database);

sqlite3 *mt_database_connection(const mt_database *database);

/* The database keeps it; reset it after use. NULL on failure. */
sqlite3_stmt *mt_database_prepare(mt_database *database, const char *sql);

/* After a failure, nothing is lost, and the next call tries again. A file that has been deleted is
 * a failure for a few seconds, and is then written again, whole. */
bool mt_database_flush(mt_database *database, mt_error *error);

/* The last flush, which waits for nothing. If the file has been replaced, it fails, but leaves a
 * copy of everything beside it: `rescued` says so. */
bool mt_database_finish(mt_database *database, bool *rescued, mt_error *error);

/* Has the next flush rebuild the file and empty its log, so that neither holds a trace of what has
 * been deleted. A large, slow file may wait, though not past mt_database_finish. */
void mt_database_scrub(mt_database *database);

/* How much memory the writes that are not yet flushed take. */
size_t mt_database_held_bytes(mt_database *database);

/* Includes what is held, so it rescues a store whose own disk is full. */
bool mt_database_back_up(mt_database *database, const char *path, mt_error *error);

#endif
