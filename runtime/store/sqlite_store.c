/* The store's operations in SQL. */
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"
#include "store/sqlite_boards.h"
#include "store/sqlite_shared.h"

/* While the disk fails, checkpoints stop first, so that people can still sign in. */
enum { MOST_HELD_FOR_COMMITS = 256 << 20, MOST_HELD = 320 << 20 };

#define NOTED_BANS "bans LEFT JOIN ban_notes USING(target)"
#define ORDERED_SCORES \
  "scores LEFT JOIN (SELECT *, 'low' AS \"order\" FROM low_boards) USING(mode, board)"
#define IN_FORCE "(until = 0 OR until > CAST(strftime('%s') AS INTEGER))"
#define NOT_ERASED "NOT EXISTS(SELECT 1 FROM players WHERE player = :player AND credential = '')"

static const mt_row no_arguments;

static bool has_space(work *job, size_t most) {
  if (job->store->retry_at && mt_database_held_bytes(job->store->database) > most) {
    mt_error_set(job->error, "%s, and no more can wait in memory", job->store->problem.text);
    job->failed = true;
  }
  return !job->failed;
}

static bool fetch_ban(work *job, const mt_row *banned, mt_buffer *output) {
  return fetch(job, BAN "* FROM bans WHERE target = :target AND " IN_FORCE, banned, output);
}

static bool fetch_player(work *job, const mt_row *sought, mt_buffer *output) {
  return fetch(job,
               BAN "* FROM bans WHERE " IN_FORCE " AND target = "
                   "(SELECT 'player:' || player FROM players WHERE credential = :credential)",
               sought, output) ||
         fetch(job, PLAYER "* FROM players WHERE credential = :credential", sought, output);
}

static void begin(work *job) {
  change(job, "BEGIN", &no_arguments);
}

static void commit_work(work *job) {
  change(job, "COMMIT", &no_arguments);
}

static bool flush(sqlite_store *store) {
  if (mt_clock_now() >= store->retry_at)
    store->retry_at =
        mt_database_flush(store->database, &store->problem) ? 0 : mt_clock_now() + MT_SECOND / 2;
  return !store->retry_at;
}

/* A counted id is given out only once the file has it, or a later run would count to it again. */
static bool add_counted_player(work *job, const char *credential) {
  const mt_row fresh = {.player = MT_STORE_FIRST_UNCOUNTED_PLAYER, .credential = credential};
  change(job,
         "INSERT INTO players SELECT last + 1, :credential FROM (SELECT max("
         "coalesce((SELECT max(player) FROM held_players WHERE player < :player), 0),"
         "coalesce((SELECT max(player) FROM disk.players WHERE player < :player), 0)) AS last)"
         "  WHERE last + 1 < :player",
         &fresh);
  commit_work(job);
  bool stored = !job->failed && flush(job->store);
  begin(job);
  if (!stored)
    change(job, "DELETE FROM players WHERE credential = :credential", &fresh);
  return stored;
}

/* With no disk to count on, the clock counts: the id is the number of its next step, which this
 * waits for, so no later run can have the same. The steps come round in 115 days. */
static void add_uncounted_player(work *job, const char *credential) {
  const int64_t step = 10 * MT_MILLISECOND;
  mt_row fresh = {.credential = credential};
  do {
    uv_sleep(step / MT_MILLISECOND);
    fresh.player = MT_STORE_FIRST_UNCOUNTED_PLAYER +
                   (uint32_t)(mt_clock_wall() / step %
                              (MT_STORE_LAST_PLAYER - MT_STORE_FIRST_UNCOUNTED_PLAYER));
  } while (fetch(job, "SELECT 1 FROM players WHERE player = :player", &fresh, NULL));
  change(job, "INSERT INTO players VALUES(:player, :credential)", &fresh);
}

static void identify(work *job, mt_bytes input, mt_buffer *output) {
  mt_reader rows = mt_reader_of(input);
  mt_row sought = {0};
  mt_row_read(&rows, &sought);
  const mt_row fresh = mt_row_first(rows.rest);
  if (fetch_ban(job, &sought, output) || (fresh.target[0] && fetch_ban(job, &fresh, output)) ||
      (sought.credential[0] && fetch_player(job, &sought, output)) || !fresh.credential[0] ||
      !has_space(job, MOST_HELD))
    return;
  if (fresh.name[0]) { /* the credential of a guest to take over */
    change(job,
           "INSERT INTO players SELECT player, :credential FROM players WHERE credential = :name",
           &fresh);
    if (fetch_player(job, &fresh, output))
      return;
  }
  if (job->store->retry_at || !add_counted_player(job, fresh.credential))
    add_uncounted_player(job, fresh.credential);
  if (!fetch_player(job, &fresh, output) && !job->failed)
    job->failed = !mt_fail(job->error, "every player id has been used");
}

static void export_player(work *job, const mt_row *who, mt_buffer *output) {
  fetch(job, PLAYER "* FROM players WHERE player = :player AND credential != ''", who, output);
  fetch(job, PROFILE "* FROM profiles WHERE player = :player ORDER BY mode", who, output);
  fetch(job, SCORE "* FROM scores WHERE player = :player ORDER BY mode, board", who, output);
  fetch(job, BAN "* FROM " NOTED_BANS " WHERE target = 'player:' || :player AND " IN_FORCE, who,
        output);
}

static void erase_player(work *job, const mt_row *who) {
  /* The bare id stays, so that it is never given to someone else. */
  change(job, "INSERT INTO players SELECT player, '' FROM players WHERE player = :player", who);
  change(job, "DELETE FROM profiles WHERE player = :player", who);
  change(job, "DELETE FROM scores WHERE player = :player", who);
  change(job, "DELETE FROM bans WHERE target = 'player:' || :player", who);
  change(job, "DELETE FROM ban_notes WHERE target = 'player:' || :player", who);
  mt_database_scrub(job->store->database);
}

/* Most checkpoints find most profiles as they were, and looking is far cheaper than writing. */
static void put_profile(work *job, const mt_row *profile) {
  if (fetch(job, "SELECT 1 FROM profiles WHERE player = :player AND mode = :mode AND data = :data",
            profile, NULL))
    return;
  if (fetch(job, "SELECT 1 WHERE " NOT_ERASED, profile, NULL))
    change(job, "INSERT INTO profiles VALUES(:player, :mode, :data)", profile);
  else /* the checkpoint that this one replaces had the player in it */
    mt_database_scrub(job->store->database);
}

static void add_score(work *job, const mt_row *score) {
  change(job,
         "INSERT INTO scores SELECT :player, :mode, :board, :name, new,"
         "  CASE WHEN new = old THEN since ELSE :since END FROM (SELECT *, CASE"
         "  WHEN old IS NULL OR :keep = 'last' THEN :score"
         "  WHEN :keep = 'sum' THEN max(-1e308, min(old + :score, 1e308))"
         "  WHEN :order = 'low' THEN min(old, :score) ELSE max(old, :score) END AS new "
         "FROM (SELECT max(score) AS old, since " ON_BOARD "AND player = :player))"
         "  WHERE " NOT_ERASED,
         score);
  mt_sqlite_note_board_order(job, score);
}

static void put_bundle(work *job, const mt_row *bundle) {
  change(job,
         "INSERT INTO bundles SELECT :bundle, :data"
         "  WHERE NOT EXISTS(SELECT 1 FROM bundles WHERE bundle = :bundle)",
         bundle);
}

static void drop_bundle_if_unused(work *job, const mt_row *user) {
  change(job,
         "DELETE FROM bundles WHERE bundle = :bundle"
         "  AND NOT EXISTS(SELECT 1 FROM rooms WHERE bundle = :bundle)"
         "  AND NOT EXISTS(SELECT 1 FROM modes WHERE bundle = :bundle)",
         user);
}

static void write_checkpoint(work *job, mt_bytes input, const mt_row *before) {
  mt_reader rows = mt_reader_of(input);
  mt_row room = {0};
  mt_row_read(&rows, &room);
  bool ended = room.data.size == 0;
  if (ended)
    change(job, "DELETE FROM rooms WHERE room = :room", &room);
  else
    change(job, "INSERT INTO rooms VALUES(:room, :mode, :fence, :serial, :bundle, '', :data)",
           &room);
  bool same_bundle = !ended && before->kind && strcmp(before->bundle, room.bundle) == 0;
  if (before->kind && !same_bundle)
    drop_bundle_if_unused(job, before);

  for (mt_row row; mt_row_read(&rows, &row);) {
    if (row.kind == MT_ROW_BUNDLE && !ended && !same_bundle)
      put_bundle(job, &row);
    else if (row.kind == MT_ROW_PROFILE)
      put_profile(job, &row);
    else if (row.kind == MT_ROW_SCORE && row.serial > before->serial)
      add_score(job, &row);
  }
}

static mt_store_status commit(work *job, mt_bytes input, mt_buffer *output) {
  mt_row room = mt_row_first(input);
  mt_buffer found = {0};
  fetch(job, ROOM "fence, serial, bundle FROM rooms WHERE room = :room", &room, &found);
  mt_row before = mt_row_first(mt_buffer_bytes(&found));
  bool fenced = before.fence > room.fence;
  bool repeated = before.fence == room.fence && before.serial >= room.serial;
  if (fenced)
    mt_error_set(job->error, "the room %s has a newer owner", room.room);
  else if (!repeated && has_space(job, MOST_HELD_FOR_COMMITS))
    write_checkpoint(job, input, &before);
  if (!fenced)
    mt_sqlite_commit_requests(job, input, repeated, output);
  mt_buffer_free(&found);
  return fenced ? MT_STORE_FENCED : MT_STORE_OK;
}

static void put_modes(work *job, mt_bytes input) {
  mt_buffer replaced = {0};
  mt_reader rows = mt_reader_of(input);
  for (mt_row row; mt_row_read(&rows, &row);) {
    if (row.kind == MT_ROW_BUNDLE) {
      put_bundle(job, &row);
      continue;
    }
    fetch(job, MODE "bundle FROM modes WHERE mode = :mode AND name = :name", &row, &replaced);
    change(job,
           row.data.size > 0 ? "INSERT INTO modes VALUES(:mode, :name, :bundle, :data)"
                             : "DELETE FROM modes WHERE mode = :mode AND name = :name",
           &row);
  }
  rows = mt_reader_of(mt_buffer_bytes(&replaced));
  for (mt_row row; mt_row_read(&rows, &row);)
    drop_bundle_if_unused(job, &row);
  mt_buffer_free(&replaced);
}

static mt_store_status perform(work *job, mt_store_operation operation, mt_bytes input,
                               mt_buffer *output) {
  const mt_row first = mt_row_first(input);
  switch (operation) {
  case MT_STORE_PROBE:
    change(job, "INSERT INTO salts SELECT 'passwords', :data WHERE NOT EXISTS(SELECT 1 FROM salts)",
           &first);
    fetch(job, SALT "data FROM salts", &first, output);
    break;
  case MT_STORE_BACKUP:
    break;
  case MT_STORE_IDENTIFY:
    identify(job, input, output);
    break;
  case MT_STORE_EXPORT:
    export_player(job, &first, output);
    break;
  case MT_STORE_ERASE:
    erase_player(job, &first);
    break;
  case MT_STORE_PROFILE:
    fetch(job, PROFILE "* FROM profiles WHERE player = :player AND mode = :mode", &first, output);
    break;
  case MT_STORE_SAMPLE:
    fetch(job, PROFILE "* FROM profiles WHERE mode = :mode AND player IN (" MT_SAMPLED_PLAYERS ")",
          &first, output);
    break;
  case MT_STORE_BAN:
    change(job, "INSERT INTO bans VALUES(:target, :reason, :until)", &first);
    change(job, "INSERT INTO ban_notes VALUES(:target, :since, :name)", &first);
    break;
  case MT_STORE_UNBAN:
    fetch_ban(job, &first, output);
    change(job, "DELETE FROM bans WHERE target = :target", &first);
    change(job, "DELETE FROM ban_notes WHERE target = :target", &first);
    break;
  case MT_STORE_BANS:
    fetch(job, BAN "* FROM " NOTED_BANS " WHERE " IN_FORCE " ORDER BY target", &first, output);
    break;
  case MT_STORE_BOARD:
    mt_sqlite_read_board(job, &first, output);
    break;
  case MT_STORE_BOARDS:
    mt_sqlite_list_boards(job, output);
    break;
  case MT_STORE_COMMIT:
    return commit(job, input, output);
  case MT_STORE_WRITE:
    has_space(job, MOST_HELD_FOR_COMMITS);
    mt_sqlite_perform_shared(job, operation, &first, output);
    break;
  case MT_STORE_READ:
  case MT_STORE_KEYS:
  case MT_STORE_SPACES:
  case MT_STORE_LATEST_MESSAGE:
  case MT_STORE_MESSAGES:
    mt_sqlite_perform_shared(job, operation, &first, output);
    break;
  case MT_STORE_ROOMS:
    fetch(job, ROOM "room, mode, fence, serial, bundle, reason FROM rooms ORDER BY room", &first,
          output);
    break;
  case MT_STORE_ROOM:
    fetch(job, ROOM "* FROM rooms WHERE room = :room", &first, output);
    fetch(job, BUNDLE "* FROM bundles WHERE bundle = (SELECT bundle FROM rooms WHERE room = :room)",
          &first, output);
    break;
  case MT_STORE_MODES:
    fetch(job, MODE "* FROM modes ORDER BY mode, name", &first, output);
    break;
  case MT_STORE_PUT_MODES:
    if (has_space(job, MOST_HELD_FOR_COMMITS))
      put_modes(job, input);
    break;
  case MT_STORE_BUNDLE:
    fetch(job, BUNDLE "* FROM bundles WHERE bundle = :bundle", &first, output);
    break;
  case MT_STORE_SET_ASIDE:
    change(job,
           "INSERT INTO rooms SELECT room, mode, fence, serial, bundle, :reason, data"
           "  FROM rooms WHERE room = :room",
           &first);
    break;
  }
  return MT_STORE_OK;
}

static mt_store_status run(mt_backend *backend, mt_store_operation operation, mt_bytes input,
                           mt_buffer *output, mt_error *error) {
  sqlite_store *store = (sqlite_store *)backend;
  if (operation == MT_STORE_BACKUP)
    return mt_database_back_up(store->database, mt_row_first(input).name, error) ? MT_STORE_OK
                                                                                 : MT_STORE_FAILED;
  work job = {.store = store, .error = error};
  begin(&job);
  mt_store_status status = perform(&job, operation, input, output);
  commit_work(&job);
  if (!job.failed)
    return status;
  change(&(work){.store = store}, "ROLLBACK", &no_arguments);
  return MT_STORE_FAILED;
}

static bool settle(mt_backend *backend, mt_error *error) {
  sqlite_store *store = (sqlite_store *)backend;
  return flush(store) || mt_fail(error, "%s", store->problem.text);
}

static bool add_losses(void *cause, const mt_row *row, mt_error *error) {
  mt_error_set(error, "%s. These changes are lost: %s", (const char *)cause, row->reason);
  return true;
}

static void describe_losses(sqlite_store *store, mt_error *error) {
  mt_error_set(error, "%s", store->problem.text);
  mt_sqlite_each_row(
      &(work){.store = store, .error = error},
      "SELECT printf('new players: %d, deletions of players: %d, bans: %d, profiles: %d, "
      "scores: %d, entries of modes: %d, stored values: %d, checkpoints: %d%s',"
      "  (SELECT count(*) FROM held_players WHERE credential != ''),"
      "  (SELECT count(*) FROM held_players WHERE credential = ''),"
      "  (SELECT count(*) FROM held_bans), (SELECT count(*) FROM held_profiles),"
      "  (SELECT count(*) FROM held_scores), (SELECT count(*) FROM held_modes),"
      "  (SELECT count(*) FROM held_storage WHERE name != ''),"
      "  count(*), ' (of ' || group_concat(room, ', ') || ')') AS reason FROM held_rooms",
      &no_arguments, add_losses, store->problem.text);
}

static bool close_store(mt_backend *backend, mt_error *error) {
  sqlite_store *store = (sqlite_store *)backend;
  bool rescued, saved = mt_database_finish(store->database, &rescued, &store->problem);
  if (rescued)
    mt_error_set(error, "%s", store->problem.text);
  else if (!saved)
    describe_losses(store, error);
  mt_database_close(store->database);
  free(store);
  return saved;
}

mt_backend *mt_sqlite_store_open(const char *folder, mt_error *error) {
  sqlite_store *store = calloc(1, sizeof *store);
  if (!store) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  store->backend = (mt_backend){run, settle, close_store};
  store->database = mt_database_open(folder, error);
  if (store->database)
    return &store->backend;
  free(store);
  return NULL;
}

bool mt_sqlite_store_dump(mt_backend *backend, mt_row_sink *sink, void *context, mt_error *error) {
  static const char *const everything[] = {
      PLAYER "* FROM players",   BAN "* FROM " NOTED_BANS,
      PROFILE "* FROM profiles", SCORE "* FROM " ORDERED_SCORES,
      BUNDLE "* FROM bundles",   ROOM "* FROM rooms",
      MODE "* FROM modes",       SALT "data FROM salts",
      VALUE "* FROM storage",    OUTCOME "* FROM outcomes",
      MESSAGE "* FROM messages",
  };
  work job = {.store = (sqlite_store *)backend, .error = error};
  for (size_t i = 0; i < MT_COUNT(everything); i++)
    mt_sqlite_each_row(&job, everything[i], &no_arguments, sink, context);
  return !job.failed;
}

bool mt_sqlite_store_newest_player(mt_backend *backend, mt_buffer *output, mt_error *error) {
  work job = {.store = (sqlite_store *)backend, .error = error};
  fetch(&job, PLAYER "* FROM players WHERE credential != '' ORDER BY player DESC LIMIT 1",
        &no_arguments, output);
  return !job.failed;
}
