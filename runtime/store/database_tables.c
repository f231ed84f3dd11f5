#include "store/database_internal.h"

#include <stdio.h>

#include "base/array.h"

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
    {"scores", "player INTEGER, mode TEXT, board TEXT, name TEXT, score REAL, since INTEGER",
     "player, mode, board, name, score, since", "player, mode, board",
     "new.player, new.mode, new.board, new.name, new.score, new.since",
     "old.player, old.mode, old.board", 1},
    {"rooms",
     "room TEXT, mode TEXT, fence INTEGER, serial INTEGER, bundle TEXT, reason TEXT, data BLOB",
     "room, mode, fence, serial, bundle, reason, data", "room",
     "new.room, new.mode, new.fence, new.serial, new.bundle, new.reason, new.data", "old.room", 1},
    {"bundles", "bundle TEXT, data BLOB", "bundle, data", "bundle", "new.bundle, new.data",
     "old.bundle", 1},
    {"modes", "mode TEXT, name TEXT, bundle TEXT, data BLOB", "mode, name, bundle, data",
     "mode, name", "new.mode, new.name, new.bundle, new.data", "old.mode, old.name", 2},
    {"storage", "mode TEXT, name TEXT, version INTEGER, data BLOB", "mode, name, version, data",
     "mode, name", "new.mode, new.name, new.version, new.data", "old.mode, old.name", 2},
    {"outcomes", "room TEXT, serial INTEGER, version INTEGER", "room, serial, version",
     "room, serial", "new.room, new.serial, new.version", "old.room, old.serial", 2},
    {"messages", "serial INTEGER, name TEXT, data BLOB", "serial, name, data", "serial",
     "new.serial, new.name, new.data", "old.serial", 2},
    {"salts", "name TEXT, data BLOB", "name, data", "name", "new.name, new.data", "old.name", 2},
    {"ban_notes", "target TEXT, since INTEGER, name TEXT", "target, since, name", "target",
     "new.target, new.since, new.name", "old.target", 2},
    {"low_boards", "mode TEXT, board TEXT", "mode, board", "mode, board", "new.mode, new.board",
     "old.mode, old.board", 2},
};

/* The file's tables have no prefix. Their twins are "held_", and mark deleted rows as gone. */
static bool create_table(mt_database *database, const char *schema, const char *prefix,
                         const table *t) {
  return mt_sql_execute(database, "CREATE TABLE IF NOT EXISTS %s.%s%s(%s%s, PRIMARY KEY(%s))",
                        schema, prefix, t->name, prefix[0] ? "gone INTEGER, " : "", t->layout,
                        t->key);
}

/* Ties go the same way in both orders, so neither index is the other read backwards. */
static bool index_scores(mt_database *database, const char *schema, const char *prefix) {
  return mt_sql_execute(
      database,
      "CREATE INDEX %s.by_rank ON %sscores(mode, board, score DESC, since, player);"
      "CREATE INDEX %s.by_low_rank ON %sscores(mode, board, score, since, player)",
      schema, prefix, schema, prefix);
}

bool mt_database_create_tables(mt_database *database, const char *schema, const char *prefix) {
  for (const table *t = tables; t < tables + MT_COUNT(tables); t++)
    if (!create_table(database, schema, prefix, t))
      return false;
  return mt_sql_execute(database, "CREATE INDEX %s.by_credential ON %splayers(credential)", schema,
                        prefix) &&
         index_scores(database, schema, prefix) &&
         mt_sql_execute(database, "CREATE INDEX %s.by_bundle ON %srooms(bundle)", schema, prefix);
}

/* The file's scores alone. Format 1 did not say since when. */
static bool create_filed_scores(mt_database *database, int64_t format) {
  return mt_sql_execute(database,
                        "DROP VIEW IF EXISTS filed_scores; CREATE TEMP VIEW filed_scores AS"
                        " SELECT player, mode, board, name, score, %s AS since FROM disk.scores",
                        format == 1 ? "0" : "since");
}

/* A table that a file of that format lacks is all in memory. */
static bool create_view(mt_database *database, const table *t, int64_t format) {
  char in_file[256] = "";
  bool is_scores = strcmp(t->name, "scores") == 0, is_untimed = is_scores && format == 1;
  if (is_scores && !create_filed_scores(database, format))
    return false;
  if (t->since <= format)
    snprintf(in_file, sizeof in_file,
             "UNION ALL SELECT %s FROM disk.%s AS old"
             " WHERE NOT EXISTS(SELECT 1 FROM held_%s WHERE (%s) = (%s))",
             is_untimed ? "player, mode, board, name, score, 0" : t->columns, t->name, t->name,
             t->key, t->old_key);
  return mt_sql_execute(database, "CREATE TEMP VIEW %s AS SELECT %s FROM held_%s WHERE NOT gone %s",
                        t->name, t->columns, t->name, in_file) &&
         mt_sql_execute(database,
                        "CREATE TEMP TRIGGER put_%s INSTEAD OF INSERT ON %s "
                        "BEGIN REPLACE INTO held_%s VALUES(0, %s); END",
                        t->name, t->name, t->name, t->new_row) &&
         mt_sql_execute(database,
                        "CREATE TEMP TRIGGER drop_%s INSTEAD OF DELETE ON %s "
                        "BEGIN REPLACE INTO held_%s(gone, %s) VALUES(1, %s); END",
                        t->name, t->name, t->name, t->key, t->old_key);
}

bool mt_database_create_views(mt_database *database) {
  for (const table *t = tables; t < tables + MT_COUNT(tables); t++)
    if (!create_view(database, t, database->format) ||
        !mt_sql_execute(database, "SELECT * FROM %s LIMIT 0", t->name))
      return false;
  return true;
}

static bool copy_table(mt_database *database, const char *schema, const table *t) {
  enum { NO_ROWS, ONLY_PUT, SOME_GONE };
  int64_t held;
  return mt_sql_repeat(database, &held, "SELECT max(gone) + 1 FROM held_%s", t->name) &&
         (held != SOME_GONE ||
          mt_sql_repeat(database, NULL,
                        "DELETE FROM %s.%s WHERE (%s) IN (SELECT %s FROM held_%s WHERE gone)",
                        schema, t->name, t->key, t->key, t->name)) &&
         (held == NO_ROWS ||
          mt_sql_repeat(database, NULL, "REPLACE INTO %s.%s SELECT %s FROM held_%s WHERE NOT gone",
                        schema, t->name, t->columns, t->name));
}

/* Migrating along with a write lets an older file open on a disk that is full or read-only. */
static bool migrate(mt_database *database, const char *schema) {
  for (const table *t = tables; t < tables + MT_COUNT(tables); t++)
    if (t->since > database->format && !create_table(database, schema, "", t))
      return false;
  return database->format == MT_STORE_FORMAT ||
         (mt_sql_execute(database,
                         "ALTER TABLE %s.scores ADD COLUMN since INTEGER DEFAULT 0;"
                         "DROP INDEX %s.by_rank; PRAGMA %s.user_version = %d",
                         schema, schema, schema, MT_STORE_FORMAT) &&
          index_scores(database, schema, ""));
}

bool mt_database_copy_held(mt_database *database, const char *schema) {
  bool copied = mt_sql_repeat(database, NULL, "BEGIN") && migrate(database, schema);
  for (const table *t = tables; copied && t < tables + MT_COUNT(tables); t++)
    copied = copy_table(database, schema, t);
  return copied && mt_sql_repeat(database, NULL, "COMMIT");
}

bool mt_database_forget_held(mt_database *database) {
  bool forgotten = mt_sql_repeat(database, NULL, "BEGIN");
  for (const table *t = tables; forgotten && t < tables + MT_COUNT(tables); t++)
    forgotten = mt_sql_repeat(database, NULL, "DELETE FROM held_%s", t->name) &&
                (database->format == MT_STORE_FORMAT ||
                 (mt_sql_execute(database, "DROP VIEW %s", t->name) &&
                  create_view(database, t, MT_STORE_FORMAT)));
  return forgotten && mt_sql_repeat(database, NULL, "COMMIT");
}
