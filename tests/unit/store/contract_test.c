/* What every store promises, checked in memory, on SQLite and on Redis. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "support/store_rig.h"

#define CONTRACT(name) static void name(void **state)
#define assert_says assert_string_equal

/* A store in memory has no restart to outlive. */
static void restart(mt_store_rig *rig) {
  if (!rig->options.folder && !rig->options.redis)
    return;
  mt_store_rig_close(rig);
  mt_store_rig_open(rig);
}

static const char *sign_in(mt_store_rig *rig, const char *subject) {
  return ASK(rig, mt_store_identify, &(mt_store_caller){.subject = subject});
}

CONTRACT(a_key_is_the_same_player_and_is_stored_hashed) {
  mt_store_rig *rig = *state;
  char key[MT_STORE_KEY_SIZE];
  assert_says(mt_store_rig_hello(rig, NULL), "player 1");
  memcpy(key, rig->key, sizeof key);
  assert_int_equal(strlen(key), MT_STORE_KEY_SIZE - 1);
  assert_null(memmem(rig->rows.data, rig->rows.size, key, 8));
  assert_says(mt_store_rig_hello(rig, NULL), "player 2");
  restart(rig);
  assert_says(mt_store_rig_hello(rig, key), "player 1");
  assert_says(rig->key, key);

  char foreign[MT_STORE_KEY_SIZE];
  memcpy(foreign, key, sizeof key);
  foreign[0] = key[0] == 'a' ? 'b' : 'a';
  mt_store_caller caller = {.key = mt_bytes_of_text(foreign), .known_only = true};
  assert_says(ASK(rig, mt_store_identify, &caller), "");
  assert_says(mt_store_rig_hello(rig, foreign), "player 3");
  assert_says(rig->key, foreign);
  assert_says(ASK(rig, mt_store_identify, &caller), "player 3");
  assert_says(mt_store_rig_hello(rig, "short"), "player 4");
  assert_int_equal(strlen(rig->key), MT_STORE_KEY_SIZE - 1);

  caller.key = mt_bytes_of_text(key);
  assert_says(ASK(rig, mt_store_identify, &caller), "player 1");
  assert_says(mt_store_rig_hello(rig, NULL), "player 5");
}

CONTRACT(a_subject_is_the_same_player_and_gets_no_key) {
  mt_store_rig *rig = *state;
  assert_says(sign_in(rig, "Zoë'); --"), "player 1");
  assert_says(rig->key, "");
  assert_says(sign_in(rig, "other"), "player 2");
  restart(rig);
  assert_says(sign_in(rig, "Zoë'); --"), "player 1");
}

CONTRACT(bans_last_until_they_end_or_are_lifted) {
  mt_store_rig *rig = *state;
  uint64_t now = (uint64_t)(mt_clock_wall() / MT_SECOND);
  sign_in(rig, "a");
  sign_in(rig, "b");
  ASK(rig, mt_store_ban, &(mt_row){.target = "player:1", .reason = "was rude"});
  ASK(rig, mt_store_ban, &(mt_row){.target = "player:2", .reason = "over", .until = now - 1});
  ASK(rig, mt_store_ban,
      &(mt_row){.target = "address:192.0.2.1",
                .name = "the school",
                .reason = "flood",
                .since = now,
                .until = now + 3600});
  restart(rig);
  assert_says(ASK(rig, mt_store_bans), "ban address:192.0.2.1 flood; ban player:1 was rude");
  mt_row first = mt_row_first(mt_buffer_bytes(&rig->rows));
  assert_string_equal(first.name, "the school");
  assert_int_equal(first.since, now);
  assert_int_equal(first.until, now + 3600);
  assert_says(sign_in(rig, "a"), "ban player:1 was rude");
  assert_says(sign_in(rig, "b"), "player 2");
  assert_says(mt_store_rig_hello(rig, NULL), "ban address:192.0.2.1 flood");
  assert_says(ASK(rig, mt_store_unban, "player:1"), "ban player:1 was rude");
  assert_says(ASK(rig, mt_store_unban, "player:1"), "");
  assert_says(sign_in(rig, "a"), "player 1");
}

CONTRACT(a_commit_keeps_a_room_with_its_bundle_and_profiles) {
  mt_store_rig *rig = *state;
  for (int player = 1; player <= 7; player++)
    mt_store_rig_hello(rig, NULL);
  assert_says(COMMIT(rig, ROOM("r1", 1, 1, "v1", "a\0b"), PROFILE(7, "gold")), "");
  restart(rig);
  assert_says(ASK(rig, mt_store_room, "r1"), "room r1 1.1 [a]; sources of v1");
  assert_memory_equal(mt_row_first(mt_buffer_bytes(&rig->rows)).data.data, "a\0b", 3);
  assert_says(ASK(rig, mt_store_rooms), "room r1 1.1 []");
  assert_says(ASK(rig, mt_store_profile, 7, "duel"), "profile 7 duel gold");
  assert_says(ASK(rig, mt_store_profile, 7, "race"), "");
  assert_says(ASK(rig, mt_store_room, "r2"), "");

  assert_says(COMMIT(rig, ROOM("r1", 1, 2, "v1", ""), PROFILE(7, "more gold")), "");
  assert_says(ASK(rig, mt_store_rooms), "");
  assert_says(ASK(rig, mt_store_room, "r1"), "");
  assert_says(ASK(rig, mt_store_profile, 7, "duel"), "profile 7 duel more gold");
}

CONTRACT(a_bundle_is_kept_once_while_a_room_uses_it) {
  mt_store_rig *rig = *state;
  mt_row room = {.kind = MT_ROW_ROOM,
                 .room = "r2",
                 .mode = "duel",
                 .fence = 1,
                 .serial = 1,
                 .bundle = "v1",
                 .data = TEXT_BYTES("two")};
  mt_row other = {.kind = MT_ROW_BUNDLE, .bundle = "v1", .data = TEXT_BYTES("another copy")};
  COMMIT(rig, ROOM("r1", 1, 1, "v1", "one"));
  COMMIT(rig, room, other);
  COMMIT(rig, ROOM("r1", 1, 2, "v2", "one"));
  assert_says(ASK(rig, mt_store_room, "r2"), "room r2 1.1 [two]; sources of v1");

  COMMIT(rig, ROOM("r2", 1, 2, "v1", ""));
  room.room = "r3";
  COMMIT(rig, room, other);
  assert_says(ASK(rig, mt_store_room, "r3"), "room r3 1.1 [two]; another copy");
}

CONTRACT(an_older_owner_writes_nothing) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 2, 1, "v1", "new"), PROFILE(1, "new"));
  assert_contains(
      COMMIT(rig, ROOM("r1", 1, 9, "v2", "old"), PROFILE(1, "old"), SCORE(8, 1, "sum", 5)),
      "newer owner");
  assert_int_equal(rig->status, MT_STORE_FENCED);
  COMMIT(rig, ROOM("r1", 1, 10, "v2", ""));
  assert_int_equal(rig->status, MT_STORE_FENCED);
  assert_says(ASK(rig, mt_store_room, "r1"), "room r1 2.1 [new]; sources of v1");
  assert_says(ASK(rig, mt_store_profile, 1, "duel"), "profile 1 duel new");
  assert_says(ASK(rig, mt_store_boards), "");
}

CONTRACT(a_repeated_or_late_commit_counts_nothing_twice) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 1, 2, "v1", "first"), SCORE(1, 1, "sum", 1));
  COMMIT(rig, ROOM("r1", 1, 4, "v1", "second"), SCORE(1, 1, "sum", 1), SCORE(3, 1, "sum", 10));
  assert_says(COMMIT(rig, ROOM("r1", 1, 2, "v1", "first"), SCORE(1, 1, "sum", 1)), "");
  assert_says(ASK(rig, mt_store_board, TOP("duel", 9)), "duel/wins 1 Zoë 11");
  assert_says(ASK(rig, mt_store_room, "r1"), "room r1 1.4 [second]; sources of v1");
}

CONTRACT(boards_rank_by_score_then_player) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 1, 7, "v1", "s"), SCORE(1, 10, "best", 5), SCORE(2, 10, "best", 3),
         SCORE(3, 9, "sum", 2.5), SCORE(4, 3, "last", 8), SCORE(5, 4, "best", -2),
         SCORE(6, 5, "best", 0));
  COMMIT(rig, ROOM("r1", 1, 10, "v1", "s"), SCORE(8, 9, "sum", 2.5), SCORE(9, 3, "last", 0.1));
  assert_says(ASK(rig, mt_store_board, TOP("duel", 9)),
              "duel/wins 9 Zoë 5; duel/wins 10 Zoë 5; duel/wins 3 Zoë 0.1; duel/wins 5 Zoë 0; "
              "duel/wins 4 Zoë -2");
  assert_says(ASK(rig, mt_store_board, TOP("duel", 1)), "duel/wins 9 Zoë 5");
  assert_says(ASK(rig, mt_store_board, TOP("duel", 0)), "");
  assert_says(ASK(rig, mt_store_board, TOP("race", 9)), "");
  assert_says(ASK(rig, mt_store_boards), "duel/wins 0  0");

  COMMIT(rig, ROOM("r1", 1, 13, "v1", "s"), SCORE(11, 1, "sum", 1e308), SCORE(12, 1, "sum", 1e308));
  assert_says(ASK(rig, mt_store_board, TOP("duel", 1)), "duel/wins 1 Zoë 1e+308");
}

static mt_row timed(mt_row score, uint64_t since, const char *order) {
  score.since = 1800000000000000 + since;
  score.order = order;
  return score;
}

static void add_ranks(void *context, const mt_store_result *result) {
  mt_store_rig *rig = context;
  mt_store_rig_take(rig, &(mt_store_result){.status = result->status, .error = result->error});
  for (size_t i = 0; i < result->count; i++)
    mt_buffer_printf(&rig->text, "%s%u:p%u=%g", i ? " " : "", result->rows[i].rank,
                     result->rows[i].player, result->rows[i].score);
}

static const char *ranks(mt_store_rig *rig, mt_board_order order, uint32_t count, uint32_t around) {
  mt_board_query query = {"duel", "wins", count, order, around};
  return mt_store_rig_wait(rig, mt_store_board(rig->store, query, add_ranks, rig));
}

CONTRACT(a_tie_goes_to_whoever_got_there_first_in_either_order) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 1, 9, "v1", "s"), timed((mt_row)SCORE(1, 1, "best", 5), 30, "low"),
         timed((mt_row)SCORE(2, 2, "best", 9), 1, "low"),
         timed((mt_row)SCORE(3, 2, "best", 5), 40, "low"),
         timed((mt_row)SCORE(4, 1, "best", 7), 50, "low"),
         timed((mt_row)SCORE(5, 1, "last", 5), 60, "low"),
         timed((mt_row)SCORE(6, 4, "best", 0), 70, "low"));
  COMMIT(rig, ROOM("r2", 1, 2, "v1", "s"), timed((mt_row)SCORE(1, 3, "sum", 5), 20, "low"));
  assert_says(ranks(rig, MT_BOARD_LOW, 9, 0), "1:p4=0 2:p3=5 3:p1=5 4:p2=5");
  assert_says(ranks(rig, MT_BOARD_HIGH, 9, 0), "1:p3=5 2:p1=5 3:p2=5 4:p4=0");
  assert_says(ranks(rig, MT_BOARD_LOW, 1, 1), "3:p1=5");
  assert_says(ranks(rig, MT_BOARD_HIGH, 1, 1), "2:p1=5");
}

CONTRACT(a_board_remembers_the_order_of_its_latest_score) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 1, 3, "v1", "s"), timed((mt_row)SCORE(1, 1, "best", 5), 1, ""),
         timed((mt_row)SCORE(2, 2, "best", 9), 2, "low"));
  assert_says(ranks(rig, MT_BOARD_AS_STORED, 9, 0), "1:p1=5 2:p2=9");
  assert_says(ranks(rig, MT_BOARD_AS_STORED, 1, 2), "2:p2=9");
  COMMIT(rig, ROOM("r1", 1, 5, "v1", "s"), timed((mt_row)SCORE(4, 1, "best", 5), 3, ""));
  assert_says(ranks(rig, MT_BOARD_AS_STORED, 9, 0), "1:p2=9 2:p1=5");
}

CONTRACT(the_rows_around_a_player_stop_at_the_ends_of_the_board) {
  mt_store_rig *rig = *state;
  for (uint32_t id = 1; id <= 9; id++)
    COMMIT(rig, ROOM("r1", 1, 2 * (uint64_t)id, "v1", "s"),
           timed((mt_row)SCORE(2 * (uint64_t)id - 1, id, "best", id < 4 ? 7 : 3), 100 - id, ""));
  assert_says(ranks(rig, MT_BOARD_HIGH, 3, 9), "3:p1=7 4:p9=3 5:p8=3");
  assert_says(ranks(rig, MT_BOARD_HIGH, 3, 3), "1:p3=7 2:p2=7 3:p1=7");
  assert_says(ranks(rig, MT_BOARD_HIGH, 3, 4), "7:p6=3 8:p5=3 9:p4=3");
  assert_says(ranks(rig, MT_BOARD_LOW, 4, 3), "5:p5=3 6:p4=3 7:p3=7 8:p2=7");
  assert_says(ranks(rig, MT_BOARD_HIGH, 3, 10), "");
}

CONTRACT(a_sample_has_only_that_modes_profiles) {
  mt_store_rig *rig = *state;
  mt_row other = PROFILE(2, "fast");
  other.mode = "race";
  COMMIT(rig, ROOM("r1", 1, 1, "v1", "s"), PROFILE(1, "a"), other, PROFILE(3, "b"),
         PROFILE(4, "c"));
  assert_says(ASK(rig, mt_store_sample, "race", 9), "profile 2 race fast");
  const char *two = strchr(ASK(rig, mt_store_sample, "duel", 2), ';');
  assert_true(two && !strchr(two + 1, ';'));
}

CONTRACT(each_mode_has_its_own_boards) {
  mt_store_rig *rig = *state;
  mt_row laps = SCORE(2, 1, "best", 2), race = SCORE(3, 1, "best", 3);
  laps.board = "a/b";
  race.mode = "race";
  COMMIT(rig, ROOM("r1", 1, 4, "v1", "s"), SCORE(1, 1, "best", 1), laps, race);
  assert_says(ASK(rig, mt_store_boards), "duel/a/b 0  0; duel/wins 0  0; race/wins 0  0");
  assert_says(ASK(rig, mt_store_board, TOP("race", 9)), "race/wins 1 Zoë 3");
}

CONTRACT(an_erased_player_is_gone_for_good) {
  mt_store_rig *rig = *state;
  sign_in(rig, "stays");
  sign_in(rig, "goes");
  COMMIT(rig, ROOM("r1", 1, 3, "v1", "s"), PROFILE(1, "a"), PROFILE(2, "b"), SCORE(1, 1, "best", 1),
         SCORE(2, 2, "best", 2));
  ASK(rig, mt_store_ban, &(mt_row){.target = "player:2", .reason = "rude"});
  assert_says(ASK(rig, mt_store_export, 2),
              "player 2; profile 2 duel b; duel/wins 2 Zoë 2; ban player:2 rude");
  ASK(rig, mt_store_erase, 2);
  ASK(rig, mt_store_erase, 77);
  COMMIT(rig, ROOM("r1", 1, 5, "v1", "s"), PROFILE(2, "b"), SCORE(4, 2, "best", 2));
  restart(rig);
  assert_says(ASK(rig, mt_store_export, 2), "");
  assert_says(ASK(rig, mt_store_export, 1), "player 1; profile 1 duel a; duel/wins 1 Zoë 1");
  assert_says(ASK(rig, mt_store_board, TOP("duel", 9)), "duel/wins 1 Zoë 1");
  assert_says(sign_in(rig, "goes"), "player 3");
}

CONTRACT(a_room_set_aside_keeps_its_checkpoint) {
  mt_store_rig *rig = *state;
  COMMIT(rig, ROOM("r1", 1, 1, "v1", "state"));
  ASK(rig, mt_store_set_aside, "r1", "broken: ");
  ASK(rig, mt_store_set_aside, "r2", "absent");
  restart(rig);
  assert_says(ASK(rig, mt_store_rooms), "room r1 1.1 [broken: ]");
  assert_says(ASK(rig, mt_store_room, "r1"), "room r1 1.1 [broken: state]; sources of v1");
  COMMIT(rig, ROOM("r1", 1, 2, "v1", "state"));
  assert_says(ASK(rig, mt_store_rooms), "room r1 1.2 []");
}

/* With no data, it deletes the entry. */
static void add_entry(mt_buffer *rows, const char *name, const char *bundle, const char *data) {
  mt_row row = {.kind = MT_ROW_MODE,
                .mode = "duel",
                .name = name,
                .bundle = bundle,
                .data = mt_bytes_of_text(data)};
  mt_row_write(rows, &row);
  if (bundle)
    mt_row_write(rows,
                 &(mt_row){.kind = MT_ROW_BUNDLE, .bundle = bundle, .data = TEXT_BYTES("code")});
}

static void put_entries(mt_store_rig *rig, mt_buffer *rows) {
  assert_says(ASK(rig, mt_store_put_modes, mt_buffer_bytes(rows)), "");
  mt_buffer_free(rows);
}

CONTRACT(a_mode_s_entries_keep_their_bundles_for_as_long_as_they_need_them) {
  mt_store_rig *rig = *state;
  mt_buffer rows = {0};
  add_entry(&rows, "a", "v1", "one");
  add_entry(&rows, "b/c", NULL, "two words");
  put_entries(rig, &rows);
  COMMIT(rig, ROOM("r1", 1, 1, "v1", "state"));
  COMMIT(rig, ROOM("r1", 1, 2, "v2", "state"));
  restart(rig);
  assert_says(ASK(rig, mt_store_modes), "duel/a [v1] one; duel/b/c [] two words");
  assert_says(ASK(rig, mt_store_bundle, "v1"), "code");

  add_entry(&rows, "a", NULL, "");
  add_entry(&rows, "d", "v1", "three");
  put_entries(rig, &rows);
  assert_says(ASK(rig, mt_store_bundle, "v1"), "code");
  add_entry(&rows, "d", "v3", "four");
  put_entries(rig, &rows);
  assert_says(ASK(rig, mt_store_modes), "duel/b/c [] two words; duel/d [v3] four");
  assert_says(ASK(rig, mt_store_bundle, "v1"), "");
}

#define VALUE(id, key, text, ...)                                                                  \
  {                                                                                                \
    .kind = MT_ROW_VALUE, .serial = (id), .mode = "duel", .name = (key), .data = TEXT_BYTES(text), \
    __VA_ARGS__                                                                                    \
  }
#define IF_VERSION(number) .checked = true, .version = (number)
#define MESSAGE(id, topic, text) \
  { .kind = MT_ROW_MESSAGE, .serial = (id), .name = (topic), .data = TEXT_BYTES(text) }

CONTRACT(a_write_is_made_once_and_no_version_comes_twice) {
  mt_store_rig *rig = *state;
  for (int repeat = 0; repeat < 2; repeat++)
    assert_says(COMMIT(rig, ROOM("r1", 1, 1, "v1", "a"), VALUE(1, "k", "x", IF_VERSION(0)),
                       VALUE(2, "k", "y", IF_VERSION(0)), VALUE(3, "k", "z", )),
                "1 made 1; 2 made 0; 3 made 2");
  restart(rig);
  assert_says(COMMIT(rig, ROOM("r1", 2, 2, "v1", "a"), VALUE(3, "k", "z", )), "3 made 2");
  COMMIT(rig, ROOM("r1", 1, 3, "v1", "a"), VALUE(4, "k", "of an older owner", ));
  assert_says(ASK(rig, mt_store_read, "duel", "k"), "duel/k v2 [z]");
  assert_says(ASK(rig, mt_store_read, "race", "k"), "");

  assert_says(ASK(rig, mt_store_write, &(mt_row)VALUE(0, "k", "", IF_VERSION(2))), "0 made 3");
  assert_says(ASK(rig, mt_store_read, "duel", "k"), "");
  assert_says(ASK(rig, mt_store_spaces), "");
  assert_says(COMMIT(rig, ROOM("r1", 2, 3, "v1", "a"), {.kind = MT_ROW_OUTCOME, .serial = 3},
                     VALUE(1, "k", "its outcome is forgotten", ), VALUE(3, "k", "z", )),
              "1 made 4; 3 made 2");
  ASK(rig, mt_store_write, &(mt_row)VALUE(0, "é", "1", ));
  assert_says(ASK(rig, mt_store_spaces), "duel/ v0 []");
  assert_says(ASK(rig, mt_store_keys, "duel", "", 9), "duel/k v4 []; duel/é v4 []");
  assert_says(ASK(rig, mt_store_keys, "duel", "l", 9), "duel/é v4 []");
}

CONTRACT(a_space_grows_up_to_its_quota_and_can_always_shrink) {
  mt_store_rig *rig = *state;
  enum { TWO = 2 * (1 + 3 + MT_STORE_VALUE_OVERHEAD) };
  assert_says(COMMIT(rig, ROOM("r1", 1, 1, "v1", "a"), VALUE(1, "a", "1", .quota = TWO),
                     VALUE(2, "a", "1\0003", .quota = TWO), VALUE(3, "b", "123", .quota = TWO),
                     VALUE(4, "b", "1234", .quota = TWO), VALUE(5, "c", "1", .quota = TWO)),
              "1 made 1; 2 made 2; 3 made 1; 4 made 0 (full); 5 made 0 (full)");
  restart(rig);
  assert_says(ASK(rig, mt_store_read, "duel", "b"), "duel/b v1 [123]");
  mt_row third = VALUE(0, "c", "123", .quota = TWO);
  assert_says(ASK(rig, mt_store_write, &third), "0 made 0 (full)");
  assert_says(COMMIT(rig, ROOM("r1", 1, 2, "v1", "a"), VALUE(6, "b", "321", .quota = 1),
                     VALUE(7, "a", "", .quota = 1)),
              "6 made 2; 7 made 3");
  assert_says(ASK(rig, mt_store_write, &third), "0 made 4");
  third.mode = "race";
  assert_says(ASK(rig, mt_store_write, &third), "0 made 1");
}

CONTRACT(messages_come_once_and_in_order) {
  mt_store_rig *rig = *state;
  assert_says(ASK(rig, mt_store_latest_message), "");
  COMMIT(rig, ROOM("r1", 1, 1, "v1", "a"), MESSAGE(1, "a 1", "x y"));
  ASK(rig, mt_store_latest_message);
  uint64_t first = mt_row_first(mt_buffer_bytes(&rig->rows)).serial;
  COMMIT(rig, ROOM("r1", 1, 2, "v1", ""), MESSAGE(1, "a 1", "x y"), MESSAGE(2, "b", "last"));
  restart(rig);
  assert_says(ASK(rig, mt_store_messages, 1), "a 1 [x y]; b [last]");
  assert_says(ASK(rig, mt_store_messages, first), "b [last]");
}

static void count_answer(void *count, const mt_store_result *result) {
  *(size_t *)count += result->status == MT_STORE_OK;
}

CONTRACT(the_queue_is_bounded_and_closing_answers_all_of_it) {
  mt_store_rig *rig = *state;
  enum { SIZE = 32 << 20 };
  char *mode = memset(calloc(1, SIZE), 'x', SIZE - 100);
  size_t accepted = 0, answered = 0;
  while (accepted < 100 && mt_store_profile(rig->store, 1, mode, count_answer, &answered))
    accepted++;
  free(mode);
  assert_in_range(accepted, 1, 10);
  assert_int_equal(answered, 0);
  mt_store_rig_close(rig);
  assert_int_equal(answered, accepted);
}

#define ON(setup, name) \
  { #name " (" #setup ")", name, mt_store_rig_##setup, mt_store_rig_destroy, NULL }
#define EVERYWHERE(name) ON(in_memory, name), ON(on_disk, name), ON(on_redis, name)

int main(void) {
  const struct CMUnitTest tests[] = {
      EVERYWHERE(a_key_is_the_same_player_and_is_stored_hashed),
      EVERYWHERE(a_subject_is_the_same_player_and_gets_no_key),
      EVERYWHERE(bans_last_until_they_end_or_are_lifted),
      EVERYWHERE(a_commit_keeps_a_room_with_its_bundle_and_profiles),
      EVERYWHERE(a_bundle_is_kept_once_while_a_room_uses_it),
      EVERYWHERE(an_older_owner_writes_nothing),
      EVERYWHERE(a_repeated_or_late_commit_counts_nothing_twice),
      EVERYWHERE(boards_rank_by_score_then_player),
      EVERYWHERE(a_tie_goes_to_whoever_got_there_first_in_either_order),
      EVERYWHERE(a_board_remembers_the_order_of_its_latest_score),
      EVERYWHERE(the_rows_around_a_player_stop_at_the_ends_of_the_board),
      EVERYWHERE(a_sample_has_only_that_modes_profiles),
      EVERYWHERE(each_mode_has_its_own_boards),
      EVERYWHERE(an_erased_player_is_gone_for_good),
      EVERYWHERE(a_room_set_aside_keeps_its_checkpoint),
      EVERYWHERE(a_mode_s_entries_keep_their_bundles_for_as_long_as_they_need_them),
      EVERYWHERE(a_write_is_made_once_and_no_version_comes_twice),
      EVERYWHERE(a_space_grows_up_to_its_quota_and_can_always_shrink),
      EVERYWHERE(messages_come_once_and_in_order),
      ON(in_memory, the_queue_is_bounded_and_closing_answers_all_of_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
