/* What the SQLite store's operations are written with. A statement's parameters and columns are
 * fields of a row. */
#ifndef MT_STORE_SQLITE_INTERNAL_H
#define MT_STORE_SQLITE_INTERNAL_H

#include "store/backend.h"
#include "store/database.h"

/* Each begins a SELECT with its mt_row_kind. */
#define PLAYER "SELECT 1 AS kind, "
#define BAN "SELECT 2 AS kind, "
#define PROFILE "SELECT 3 AS kind, "
#define SCORE "SELECT 4 AS kind, "
#define ROOM "SELECT 5 AS kind, "
#define BUNDLE "SELECT 6 AS kind, "
#define MODE "SELECT 7 AS kind, "
#define SALT "SELECT 8 AS kind, "
#define VALUE "SELECT 9 AS kind, "
#define OUTCOME "SELECT 10 AS kind, "
#define MESSAGE "SELECT 11 AS kind, "

typedef struct sqlite_store {
  mt_backend backend;
  mt_database *database;
  mt_error problem;
  int64_t retry_at; /* 0 unless the last flush failed */
} sqlite_store;

/* One operation under way. After a failure, its statements do nothing. */
typedef struct work {
  sqlite_store *store;
  mt_error *error;
  bool failed;
} work;

/* Runs a statement, gives its rows to the sink, and counts them. */
size_t mt_sqlite_each_row(work *job, const char *sql, const mt_row *arguments, mt_row_sink *sink,
                          void *context);

/* A sink whose context is a buffer. */
bool mt_sqlite_append_row(void *list, const mt_row *row, mt_error *error);

static inline bool fetch(work *job, const char *sql, const mt_row *arguments, mt_buffer *output) {
  return mt_sqlite_each_row(job, sql, arguments, output ? mt_sqlite_append_row : NULL, output) > 0;
}

static inline void change(work *job, const char *sql, const mt_row *arguments) {
  mt_sqlite_each_row(job, sql, arguments, NULL, NULL);
}

#endif
