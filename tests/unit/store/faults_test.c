/* Disks that fail, databases that must be refused, Redis going away, and copies of a store. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "store/redis.h"
#include "support/store_rig.h"
#include "system/file.h"

#define FAULT(name) static void name(void **state)
#define assert_says assert_string_equal

typedef struct path {
  char text[256];
} path;

static path in_folder(const char *folder, const char *name) {
  path joined;
  snprintf(joined.text, sizeof joined.text, "%s/%s", folder, name);
  return joined;
}

static path database_of(const mt_store_rig *rig) {
  return in_folder(rig->data, "moontick.db");
}

static void limit_files(rlim_t size) {
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, RLIM_INFINITY}), 0);
}

static void add_players(mt_store_rig *rig) {
  ASK(rig, mt_store_identify, &(mt_store_caller){.subject = "stays"});
  ASK(rig, mt_store_identify, &(mt_store_caller){.subject = "goes"});
}

static uint32_t player_answered(const mt_store_rig *rig) {
  return mt_row_first(mt_buffer_bytes(&rig->rows)).player;
}

/* Leaves what tests/fixtures/store-1.db holds. */
static void fill(mt_store_rig *rig) {
  add_players(rig);
  ASK(rig, mt_store_erase, 2);
  ASK(rig, mt_store_ban, &(mt_row){.target = "player:9", .reason = "rude"});
  COMMIT(rig, ROOM("r1", 3, 2, "v1", "state"), PROFILE(1, "gold"), SCORE(1, 1, "sum", 4));
}

static void assert_kept(mt_store_rig *rig) {
  assert_says(ASK(rig, mt_store_identify, &(mt_store_caller){.subject = "stays"}), "player 1");
  assert_says(ASK(rig, mt_store_export, 1), "player 1; profile 1 duel gold; duel/wins 1 Zoë 4");
  assert_says(ASK(rig, mt_store_bans), "ban player:9 rude");
  assert_says(ASK(rig, mt_store_room, "r1"), "room r1 3.2 [state]; sources of v1");
}

static void assert_filled(mt_store_rig *rig) {
  assert_kept(rig);
  assert_says(mt_store_rig_hello(rig, NULL), "player 3");
}

static void assert_refused_untouched(mt_store_rig *rig, mt_bytes content, const char *why) {
  mt_buffer after = {0};
  assert_ok(mt_file_write(database_of(rig).text, content, &rig->error), rig->error);
  assert_null(mt_store_open(&rig->loop, &rig->options, &rig->error));
  assert_contains(rig->error.text, why);
  assert_contains(rig->error.text, "moontick.db");
  assert_ok(mt_file_read(database_of(rig).text, SIZE_MAX, &after, &rig->error), rig->error);
  assert_true(mt_bytes_equal(mt_buffer_bytes(&after), content));
  mt_buffer_free(&after);
}

static uint32_t rank_of(mt_store_rig *rig, uint32_t player) {
  mt_board_query query = {"duel", "wins", .count = 1, .around = player};
  ASK(rig, mt_store_board, query);
  return mt_row_first(mt_buffer_bytes(&rig->rows)).rank;
}

FAULT(a_damaged_foreign_or_newer_database_is_refused_untouched) {
  mt_store_rig *rig = *state;
  enum { PAGE = 4096, FORMAT_AT = 63, APPLICATION_AT = 68 };
  fill(rig);
  mt_store_rig_close(rig);
  mt_buffer file = {0};
  assert_ok(mt_file_read(database_of(rig).text, SIZE_MAX, &file, &rig->error), rig->error);

  assert_refused_untouched(rig, mt_bytes_of_text("not a database at all"), "damaged");
  assert_refused_untouched(rig, mt_bytes_of_text("x"), "damaged");
  assert_refused_untouched(rig, mt_bytes_of(file.data, file.size / 2), "damaged");
  file.data[FORMAT_AT]++;
  assert_refused_untouched(rig, mt_buffer_bytes(&file), "newer version");
  file.data[FORMAT_AT]--;
  for (size_t page = PAGE; page < file.size; page += PAGE) {
    file.data[page] ^= 0x55;
    assert_refused_untouched(rig, mt_buffer_bytes(&file), "damaged");
    file.data[page] ^= 0x55;
  }
  file.data[APPLICATION_AT]++;
  assert_refused_untouched(rig, mt_buffer_bytes(&file), "not a Moontick database");
  mt_buffer_free(&file);
}

FAULT(a_second_store_on_the_folder_is_refused) {
  mt_store_rig *rig = *state;
  fill(rig);
  assert_null(mt_store_open(&rig->loop, &rig->options, &rig->error));
  assert_contains(rig->error.text, "in use by another server");
  assert_filled(rig);
}

FAULT(on_a_full_disk_all_goes_on_and_is_written_later) {
  mt_store_rig *rig = *state;
  add_players(rig);
  limit_files(1);
  fill(rig);
  const char *board = ASK(rig, mt_store_board, TOP("duel", 5));
  limit_files(RLIM_INFINITY);
  assert_says(board, "duel/wins 1 Zoë 4");
  assert_contains(mt_store_problem(rig->store), "the disk is full");
  mt_store_rig_await_problem(rig, false);
  assert_contains(mt_buffer_text(&rig->logged), "Play goes on");
  assert_contains(mt_buffer_text(&rig->logged), "writing has resumed");
  mt_store_rig_close(rig);
  mt_store_rig_open(rig);
  assert_filled(rig);
}

FAULT(a_rank_counts_scores_that_are_not_yet_written_in_place_of_the_old) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 1, 9, "v1", "s"), SCORE(1, 1, "last", 9), SCORE(2, 2, "last", 5),
         SCORE(3, 3, "last", 5), SCORE(4, 4, "last", 5), SCORE(5, 5, "last", 8));
  limit_files(1);
  COMMIT(rig, ROOM("r1", 1, 19, "v1", "s"), SCORE(11, 1, "last", 1), SCORE(12, 2, "last", 7),
         SCORE(13, 6, "last", 6));
  ASK(rig, mt_store_erase, 5);
  uint32_t ranks[6];
  for (uint32_t player = 1; player <= MT_COUNT(ranks); player++)
    ranks[player - 1] = rank_of(rig, player);
  limit_files(RLIM_INFINITY);
  assert_contains(mt_store_problem(rig->store), "the disk is full");
  assert_memory_equal(ranks, ((uint32_t[]){5, 1, 3, 4, 0, 2}), sizeof ranks);
}

FAULT(on_a_full_disk_memory_is_bounded_and_the_last_checkpoint_stays) {
  mt_store_rig *rig = *state;
  enum { SIZE = 8 << 20 };
  fill(rig);
  uint8_t *large = calloc(1, SIZE);
  mt_row room = {.kind = MT_ROW_ROOM,
                 .mode = "duel",
                 .fence = 3,
                 .serial = 3,
                 .bundle = "v1",
                 .data = {large, SIZE}};
  limit_files(1);
  int held = 0;
  for (; held < 100 && rig->status == MT_STORE_OK; held++) {
    char id[16];
    snprintf(id, sizeof id, "r%d", held);
    room.room = id;
    COMMIT(rig, room);
  }
  mt_store_rig_hello(rig, NULL);
  bool saved = mt_store_close(rig->store, &rig->error);
  limit_files(RLIM_INFINITY);
  free(large);
  assert_in_range(held, 30, 34);
  assert_in_range(player_answered(rig), 1000000000, MT_STORE_LAST_PLAYER);
  assert_false(saved);
  mt_store_rig_open(rig);
  assert_says(ASK(rig, mt_store_rooms), "room r1 3.2 []");
  assert_filled(rig);
}

FAULT(a_store_opens_on_a_full_disk) {
  mt_store_rig *rig = *state;
  fill(rig);
  mt_store_rig_close(rig);
  limit_files(1);
  rig->store = mt_store_open(&rig->loop, &rig->options, &rig->error);
  limit_files(RLIM_INFINITY);
  assert_ok(rig->store, rig->error);
  mt_store_rig_await_problem(rig, false);
  assert_filled(rig);
}

FAULT(a_store_opens_read_only_and_writes_when_it_may) {
  mt_store_rig *rig = *state;
  enum { NOBODY = 65534 };
  fill(rig);
  mt_store_rig_close(rig);
  chmod(rig->folder, 0755);
  chmod(rig->data, 0555);
  chmod(database_of(rig).text, 0644);
  uid_t user = geteuid();
  assert_int_equal(seteuid(user ? user : NOBODY), 0); /* root may write anywhere */
  mt_store_rig_open(rig);
  assert_kept(rig);
  ASK(rig, mt_store_identify, &(mt_store_caller){.subject = "newcomer"});
  uint32_t newcomer = player_answered(rig);
  assert_in_range(newcomer, 1000000000, MT_STORE_LAST_PLAYER);
  assert_contains(mt_store_problem(rig->store), "read-only");
  assert_int_equal(seteuid(user), 0);
  chmod(rig->data, 0755);
  mt_store_rig_await_problem(rig, false);
  mt_store_rig_close(rig);
  mt_store_rig_open(rig);
  ASK(rig, mt_store_identify, &(mt_store_caller){.subject = "newcomer"});
  assert_int_equal(player_answered(rig), newcomer);
  assert_filled(rig);
}

FAULT(a_backup_of_a_live_store_opens) {
  mt_store_rig *rig = *state;
  fill(rig);
  path copy = in_folder(rig->folder, "moontick.db");
  assert_says(ASK(rig, mt_store_backup, copy.text), "");
  assert_contains(ASK(rig, mt_store_backup, copy.text), "exists already");
  assert_contains(ASK(rig, mt_store_backup, in_folder(rig->folder, "no/such").text), "no/such");
  assert_contains(ASK(rig, mt_store_backup, "relative.db"), "absolute");
  mt_store_rig_close(rig);
  rig->options.folder = rig->folder;
  mt_store_rig_open(rig);
  assert_filled(rig);
}

static void open_first_release_s_database(mt_store_rig *rig) {
  mt_store_rig_close(rig);
  mt_buffer file = {0};
  assert_ok(
      mt_file_read(MT_SOURCE_DIR "/tests/fixtures/store-1.db", SIZE_MAX, &file, &rig->error) &&
          mt_file_write(database_of(rig).text, mt_buffer_bytes(&file), &rig->error),
      rig->error);
  mt_buffer_free(&file);
  mt_store_rig_open(rig);
}

static void put_mode_entry(mt_store_rig *rig) {
  mt_buffer rows = {0};
  mt_row_write(
      &rows,
      &(mt_row){.kind = MT_ROW_MODE, .mode = "duel", .name = "live", .data = TEXT_BYTES("v1")});
  ASK(rig, mt_store_put_modes, mt_buffer_bytes(&rows));
  mt_buffer_free(&rows);
}

FAULT(the_first_release_s_database_opens) {
  mt_store_rig *rig = *state;
  open_first_release_s_database(rig);
  assert_says(ASK(rig, mt_store_modes), "");
  assert_int_equal(rank_of(rig, 1), 1);
  assert_filled(rig);
  assert_int_equal(rank_of(rig, 1), 1);
}

FAULT(an_older_database_is_migrated_once_the_disk_has_space) {
  mt_store_rig *rig = *state;
  open_first_release_s_database(rig);
  limit_files(1);
  put_mode_entry(rig);
  const char *held = ASK(rig, mt_store_modes);
  limit_files(RLIM_INFINITY);
  assert_says(held, "duel/live [] v1");
  assert_contains(mt_store_problem(rig->store), "the disk is full");
  mt_store_rig_await_problem(rig, false);
  assert_says(ASK(rig, mt_store_modes), "duel/live [] v1");
  mt_store_rig_close(rig);
  mt_store_rig_open(rig);
  assert_says(ASK(rig, mt_store_modes), "duel/live [] v1");
  assert_filled(rig);
}

FAULT(sqlite_is_copied_into_an_empty_redis_only) {
  mt_store_rig *rig = *state;
  size_t count;
  fill(rig);
  mt_store_rig_start_redis(rig);
  assert_false(mt_store_copy(rig->data, rig->url, &count, &rig->error));
  assert_contains(rig->error.text, "in use");
  mt_store_rig_close(rig);
  assert_false(mt_store_copy(rig->folder, rig->url, &count, &rig->error));
  assert_contains(rig->error.text, "there is no");
  assert_ok(mt_store_copy(rig->data, rig->url, &count, &rig->error), rig->error);
  assert_int_equal(count, 8);
  assert_false(mt_store_copy(rig->data, rig->url, &count, &rig->error));
  assert_contains(rig->error.text, "holds Moontick data already");
  rig->options.redis = rig->url;
  mt_store_rig_open(rig);
  assert_filled(rig);
}

FAULT(while_redis_is_away_known_players_return_and_the_rest_fails) {
  mt_store_rig *rig = *state;
  fill(rig);
  mt_store_rig_stop_redis(rig);
  assert_contains(mt_store_rig_hello(rig, NULL), "can't reach Redis");
  assert_says(ASK(rig, mt_store_identify, &(mt_store_caller){.subject = "stays"}), "player 1");
  COMMIT(rig, ROOM("r1", 3, 3, "v1", "later"));
  assert_int_equal(rig->status, MT_STORE_FAILED);
  mt_store_rig_await_problem(rig, true);
  assert_null(strstr(mt_buffer_text(&rig->logged), "p@ss"));
  mt_store_rig_start_redis(rig);
  mt_store_rig_await_problem(rig, false);
  assert_filled(rig);
}

FAULT(on_redis_an_ended_room_stays_ended) {
  mt_store_rig *rig = *state;
  for (int attempt = 0; attempt < 2; attempt++)
    assert_says(COMMIT(rig, ROOM("r1", 2, 2, "v1", ""), SCORE(1, 1, "sum", 1)), "");
  assert_contains(COMMIT(rig, ROOM("r1", 1, 9, "v1", "woke up late")), "newer owner");
  assert_says(ASK(rig, mt_store_board, TOP("duel", 5)), "duel/wins 1 Zoë 1");
}

FAULT(a_wrong_password_or_newer_data_in_redis_is_refused) {
  mt_store_rig *rig = *state;
  char url[160];
  mt_store_options options = {.redis = url, .log = &rig->log};
  snprintf(url, sizeof url, "unix://%s/redis.sock", rig->folder);
  assert_null(mt_store_open(&rig->loop, &options, &rig->error));
  assert_contains(rig->error.text, "wants a password");
  snprintf(url, sizeof url, "unix://default:hunter2@%s/redis.sock", rig->folder);
  assert_null(mt_store_open(&rig->loop, &options, &rig->error));
  assert_contains(rig->error.text, "can't sign in");
  assert_null(strstr(rig->error.text, "hunter2"));

  mt_redis *redis =
      mt_redis_open(rig->url, "return redis.call('HSET', 'mt:meta', 'format', 3)", NULL);
  freeReplyObject(mt_redis_run_script(redis, &(mt_redis_arguments){0}, NULL));
  mt_redis_close(redis);
  assert_null(mt_store_open(&rig->loop, &rig->options, &rig->error));
  assert_contains(rig->error.text, "newer version");
}

TEST(redis_urls_are_read_as_people_write_them) {
  static const char *const cases[][2] = {
      {"redis://db.example", "db.example 6379 0  "},
      {"valkey://ann:a%20b%@db.example:7000/3", "db.example 7000 3 ann a b%"},
      {"REDIS://:p@s/s:@[::1]:1/", "::1 1 0  p@s/s:"},
      {"redis://secret@h?db=4", "h 6379 4  secret"},
      {"127.0.0.1:6380", "127.0.0.1 6380 0  "},
      {"unix:///run/a@b.sock", "/run/a@b.sock 0 0  "},
      {"rediss://h", "TLS proxy"},
      {"http://h", "should look like"},
      {"redis://", "should look like"},
      {"redis://h:0", "should look like"},
      {"redis://h:65536", "should look like"},
      {"redis://h/one", "should look like"},
      {"redis://[::1", "should look like"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_redis_address to;
    mt_error read;
    if (!mt_redis_parse_url(cases[i][0], &to, &read)) {
      assert_contains(read.text, cases[i][1]);
      continue;
    }
    mt_error_set(&read, "%s %d %d %s %s", to.host, to.port, to.database, to.user, to.password);
    assert_says(read.text, cases[i][1]);
  }
}

#define ON(setup, name) \
  cmocka_unit_test_setup_teardown(name, mt_store_rig_##setup, mt_store_rig_destroy)

int main(void) {
  const struct CMUnitTest tests[] = {
      ON(on_disk, a_damaged_foreign_or_newer_database_is_refused_untouched),
      ON(on_disk, a_second_store_on_the_folder_is_refused),
      ON(on_disk, on_a_full_disk_all_goes_on_and_is_written_later),
      ON(on_disk, on_a_full_disk_memory_is_bounded_and_the_last_checkpoint_stays),
      ON(on_disk, a_rank_counts_scores_that_are_not_yet_written_in_place_of_the_old),
      ON(on_disk, a_store_opens_on_a_full_disk),
      ON(on_disk, a_store_opens_read_only_and_writes_when_it_may),
      ON(on_disk, a_backup_of_a_live_store_opens),
      ON(in_memory, a_backup_of_a_live_store_opens),
      ON(on_disk, the_first_release_s_database_opens),
      ON(on_disk, an_older_database_is_migrated_once_the_disk_has_space),
      ON(on_disk, sqlite_is_copied_into_an_empty_redis_only),
      ON(on_redis, while_redis_is_away_known_players_return_and_the_rest_fails),
      ON(on_redis, on_redis_an_ended_room_stays_ended),
      ON(on_redis, a_wrong_password_or_newer_data_in_redis_is_refused),
      cmocka_unit_test(redis_urls_are_read_as_people_write_them),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
