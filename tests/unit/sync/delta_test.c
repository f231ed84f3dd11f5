#include "support/gallery.h"
#include "sync/state.h"
#include "system/file.h"

static void spoil_link(mt_gallery *gallery, uint64_t seed, double loss) {
  gallery->random.state = seed;
  gallery->delay = 2;
  gallery->jitter = 2;
  gallery->loss = loss;
  gallery->duplicates = 0.1;
}

/* Players come, go, resume and fall silent, and the code reloads with and without a new schema. */
static void churn(uint64_t seed, double loss) {
  static const char *const edits[] = {
      "",
      "game.entity('body', { fields = { armor = 'u8' } }) game.entity('beacon', {})",
      "game.entity('body', { fields = { agenda = { type = 'u8', visible = 'none' } } })",
      "game.mode { tick_rate = 50, snapshot_rate = 20 }",
  };
  mt_buffer source = {0};
  mt_error error;
  assert_ok(mt_file_read(MT_SOURCE_DIR "/tests/fixtures/churn.lua", 1 << 20, &source, &error),
            error);
  size_t base = source.size;
  mt_gallery gallery;
  mt_gallery_open(&gallery, mt_buffer_text(&source));
  spoil_link(&gallery, seed, loss);
  const mt_watcher *regular = mt_gallery_join(&gallery, 4);
  mt_random random = {seed};
  for (int round = 0; round < 60; round++) {
    uint32_t player = 1 + (uint32_t)mt_random_below(&random, 7);
    mt_watcher *watcher = &gallery.watchers[player - 1];
    uint64_t choice = mt_random_below(&random, 5);
    if (!watcher->player) {
      mt_gallery_join(&gallery, player);
    } else if (choice < 2 && watcher != regular) {
      mt_gallery_leave(&gallery, player);
    } else if (choice == 2) {
      mt_gallery_greet(&gallery, watcher);
    } else if (choice == 3) {
      watcher->mute = !watcher->mute;
    } else {
      source.size = base;
      mt_buffer_printf(&source, "%s", edits[mt_random_below(&random, MT_COUNT(edits))]);
      mt_gallery_reload(&gallery, mt_buffer_text(&source));
    }
    mt_gallery_step(&gallery, 8);
  }
  assert_in_range(regular->compared, 60, 600);
  mt_gallery_close(&gallery);
  mt_buffer_free(&source);
}

TEST(the_copy_equals_the_plain_snapshot_on_any_link) {
  for (uint64_t seed = 1; seed <= 2; seed++)
    churn(seed, seed % 2 ? 0.05 : 0.4);
}

#define DOTS                                                              \
  "game.mode {}\n"                                                        \
  "game.entity('dot', { body = 'none', fields = { note = 'string' } })\n" \
  "game.room_fields { scroll = 'string' }\n"                              \
  "game.on('join', function(player) player.avatar = room:spawn('dot') end)\n"

TEST(what_does_not_change_costs_nothing) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS);
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  mt_gallery_step(&gallery, 64);
  size_t alone = watcher->delta.size;
  mt_gallery_run(&gallery, "for i = 1, 500 do room:spawn('dot', { x = i, note = 'dot' }) end");
  mt_gallery_step(&gallery, 20);
  assert_int_equal(watcher->mirror.entities.count, 501);
  assert_int_equal(watcher->delta.size, alone);
  mt_gallery_close(&gallery);
}

TEST(a_crowd_goes_nearest_first_and_nothing_starves) {
  enum { CROWD = 600, TICKS = 50 };
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.on('tick', function()\n"
                                 "  for _, dot in ipairs(room:entities()) do\n"
                                 "    dot.y = math.random()\n"
                                 "  end\n"
                                 "end)");
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  spoil_link(&gallery, 1, 0.05);
  gallery.jitter = 0;
  mt_gallery_run(&gallery, "for i = 1, 599 do room:spawn('dot', { x = i }) end");
  mt_gallery_step(&gallery, 40);
  unsigned updates[CROWD] = {0};
  assert_int_equal(watcher->mirror.entities.count, CROWD);
  for (int tick = 0; tick < TICKS; tick++) {
    mt_gallery_step(&gallery, 1);
    assert_true(watcher->mirror.partial);
    assert_in_range(watcher->delta.size, MT_DELTA_BYTES * 3 / 4, MT_DELTA_BYTES);
    for (size_t i = 0; i < CROWD; i++)
      updates[i] += watcher->mirror.entities.items[i].tick == watcher->mirror.tick;
  }
  assert_int_equal(updates[0], TICKS); /* the avatar */
  assert_true(updates[10] > 4 * updates[CROWD - 1]);
  for (size_t i = 0; i < CROWD; i++)
    assert_in_range(updates[i], 1, TICKS);
  mt_gallery_close(&gallery);
}

TEST(values_larger_than_a_datagram_arrive_in_pieces) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.on('tick', function()\n"
                                 "  room:player(1).avatar.x = room.time\n"
                                 "end)");
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  spoil_link(&gallery, 2, 0.2);
  mt_gallery_step(&gallery, 20);
  for (int round = 0; round < 3; round++) {
    mt_gallery_run(&gallery, "room.scroll = ('ab'):rep(3000) .. room.tick\n"
                             "room:player(1).avatar.note = ('c'):rep(2000) .. room.tick\n"
                             "room:spawn('dot', { note = ('d'):rep(1500) })");
    mt_gallery_step(&gallery, 12);
    assert_true(watcher->mirror.partial);
    assert_int_equal(watcher->mirror.entities.items[0].tick, watcher->mirror.tick);
  }
  mt_gallery_step(&gallery, 400);
  assert_false(watcher->mirror.partial); /* and so it has been compared */
  assert_in_range(watcher->mirror.fields[0].size, 6000, 6010);
  assert_in_range(watcher->delta.size, 1, 40);
  mt_gallery_close(&gallery);
}

TEST(a_projectile_is_sent_once) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.entity('shell', { mover = 'ballistic', gravity = 9 })");
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  mt_gallery_step(&gallery, 64);
  size_t idle = watcher->delta.size;
  mt_gallery_run(&gallery, "room:spawn('shell', { x = 5, z = 9, vx = 20.1, vz = 30.3 })");
  assert_true(watcher->delta.size > idle);
  mt_gallery_step(&gallery, 1);
  for (int tick = 0; tick < 50; tick++) {
    mt_gallery_step(&gallery, 1);
    assert_int_equal(watcher->delta.size, idle);
  }
  assert_true(watcher->mirror.entities.items[1].position[0] > 35);
  mt_gallery_close(&gallery);
}

/* Every player runs and turns at a pace that changes each half second. */
TEST(sixteen_runners_are_encoded_once_into_under_95_bytes) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.on('tick', function(dt)\n"
                                 "  for _, player in ipairs(room:players()) do\n"
                                 "    local dot, state = player.avatar, player.state\n"
                                 "    if not state.turn or (room.tick + player.id) % 15 == 0 then\n"
                                 "      state.turn = math.random() * 8 - 4\n"
                                 "    end\n"
                                 "    dot.yaw = dot.yaw + state.turn * dt\n"
                                 "    dot.x = dot.x + math.cos(dot.yaw) * 8 * dt\n"
                                 "    dot.y = dot.y + math.sin(dot.yaw) * 8 * dt\n"
                                 "  end\n"
                                 "end)");
  gallery.delay = 1;
  for (uint32_t player = 1; player <= 16; player++)
    mt_gallery_join(&gallery, player);
  mt_gallery_step(&gallery, 10);
  uint64_t encodings = gallery.sync->deltas.replicas.encodings;
  size_t bytes = 0;
  for (int tick = 0; tick < 30; tick++) {
    mt_gallery_step(&gallery, 1);
    bytes += gallery.watchers[0].delta.size;
  }
  assert_in_range(bytes / 30, 40, 95);
  assert_int_equal(gallery.sync->deltas.replicas.encodings - encodings, 16 * 30);
  mt_gallery_close(&gallery);
}

static void join_or_leave(mt_gallery *gallery, uint32_t player) {
  if (gallery->watchers[player - 1].player)
    mt_gallery_leave(gallery, player);
  else
    mt_gallery_join(gallery, player);
}

/* Viewers share whole bodies here, until a burst, a large value or a reference ends that. */
TEST(the_copy_stays_right_as_sharing_starts_and_stops) {
  static const char *const upsets[] = {
      "for i = 1, 200 do room:spawn('dot', { x = i }) end",
      "for _, dot in ipairs(room:entities()) do if not dot.owner then dot:destroy() end end",
      "room.scroll = ('a'):rep(1500)",
      "local dot = room:spawn('dot') dot.parent = room:spawn('dot')",
      "for _, dot in ipairs(room:entities()) do dot.parent = nil end",
  };
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.player_fields { score = 'u32' }\n"
                                 "local function any(list) return list[math.random(#list)] end\n"
                                 "game.on('tick', function()\n"
                                 "  local dot, luck = any(room:entities()), math.random(8)\n"
                                 "  room:player(4).avatar.x = math.sin(room.time)\n"
                                 "  if luck == 1 then room:spawn('dot')\n"
                                 "  elseif luck == 2 and not dot.owner then dot:destroy()\n"
                                 "  elseif luck == 3 then dot.note = tostring(math.random(2))\n"
                                 "  elseif luck == 4 then any(room:players()).score = room.tick\n"
                                 "  else dot.y = math.random(2) end\n"
                                 "end)");
  const mt_watcher *regular = mt_gallery_join(&gallery, 4);
  spoil_link(&gallery, 5, 0.2);
  for (uint32_t round = 0; round < 20; round++) {
    join_or_leave(&gallery, 1 + 2 * (round % 3));
    if (round % 2 == 1)
      mt_gallery_run(&gallery, upsets[round / 2 % MT_COUNT(upsets)]);
    mt_gallery_step(&gallery, round % 10 == 1 || round % 10 == 2 ? 4 : 40);
  }
  assert_in_range(regular->compared, 300, 800);
  mt_gallery_close(&gallery);
}

/* Here they share only the players, until a burst, a large value or a reference ends that. */
TEST(the_copy_stays_right_as_sharing_the_players_starts_and_stops) {
  static const char *const upsets[] = {
      "for i = 1, 200 do room:spawn('dot', { x = i / 100 }) end room:player(4).score = 1",
      "for _, dot in ipairs(room:entities()) do if not dot.owner then dot:destroy() end end",
      "room:player(4).motto = ('a'):rep(1500)",
      "room:player(4).pet = room:spawn('dot', { x = 5.5 })",
      "room:player(4).pet = nil",
  };
  mt_gallery gallery;
  mt_gallery_open(&gallery,
                  "game.mode {}\n"
                  "game.entity('dot', { body = 'none', visible = { range = 5 } })\n"
                  "game.player_fields { score = 'u32', motto = 'string', pet = 'entity',\n"
                  "  plan = { type = 'u32', visible = 'none' } }\n"
                  "game.on('join', function(player) player.avatar = room:spawn('dot') end)\n"
                  "game.on('tick', function()\n"
                  "  local players = room:players()\n"
                  "  local player = players[math.random(#players)]\n"
                  "  player[math.random(2) == 1 and 'score' or 'plan'] = room.tick\n"
                  "  player.avatar.x = math.random(3) - 2\n"
                  "end)");
  const mt_watcher *regular = mt_gallery_join(&gallery, 4);
  spoil_link(&gallery, 7, 0.2);
  size_t shared = 0;
  for (uint32_t round = 0; round < 30; round++) {
    join_or_leave(&gallery, 1 + 2 * (round % 3));
    if (round % 2 == 1)
      mt_gallery_run(&gallery, upsets[round / 2 % MT_COUNT(upsets)]);
    gallery.watchers[3].mute = round == 20 || round == 21;
    mt_gallery_step(&gallery, round % 10 == 1 || round % 10 == 2 ? 4 : 25);
    shared += regular->delta_viewer->tracker.players_suspended;
  }
  assert_in_range(shared, 10, 24);
  assert_in_range(regular->compared, 200, 700);
  mt_gallery_close(&gallery);
}

TEST(a_player_may_come_back_under_another_name_between_two_snapshots) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS);
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  mt_gallery_add_join(&gallery.events, 20);
  mt_gallery_step(&gallery, 3);
  mt_batch_add(&gallery.events, MT_EVENT_LEAVE, 20, mt_bytes_of_text("left"));
  mt_batch_add(&gallery.events, MT_EVENT_JOIN, 20, mt_bytes_of_text("\x81\xa4name\xa3Zoe"));
  mt_gallery_step(&gallery, 3);
  assert_string_equal(mt_mirror_player_of(&watcher->mirror, 20)->name, "Zoe");
  mt_gallery_close(&gallery);
}

TEST(a_long_silence_heals) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.on('tick', function()\n"
                                 "  local dots = room:entities()\n"
                                 "  if #dots > 9 then dots[math.random(2, 9)]:destroy() end\n"
                                 "  room:spawn('dot', { x = room.tick })\n"
                                 "end)");
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  mt_gallery_step(&gallery, 20);
  gallery.loss = 1;
  mt_gallery_step(&gallery, 1000);
  assert_in_range(watcher->delta.size, 1, 400); /* what is gone doesn't pile up */
  gallery.loss = 0;
  size_t compared = watcher->compared;
  mt_gallery_step(&gallery, 5);
  assert_int_equal(watcher->compared, compared + 5);
  mt_gallery_close(&gallery);
}

TEST(serials_go_round) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.on('tick', function()\n"
                                 "  room:player(1).avatar.x = math.sin(room.time)\n"
                                 "end)");
  mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  gallery.loss = 0.99; /* which is quicker */
  mt_gallery_step(&gallery, 65500);
  spoil_link(&gallery, 3, 0.05);
  size_t compared = watcher->compared;
  mt_gallery_step(&gallery, 100);
  assert_in_range(watcher->compared - compared, 50, 100);
  assert_in_range(watcher->delta.size, 1, 26);
  mt_gallery_close(&gallery);
}

TEST(snapshot_rate_thins_snapshots) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS "game.mode { tick_rate = 60, snapshot_rate = 20 }");
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  size_t compared = watcher->compared;
  mt_gallery_step(&gallery, 60);
  assert_int_equal(watcher->compared - compared, 20);
  mt_gallery_close(&gallery);
}

TEST(only_a_new_schema_starts_an_epoch) {
  mt_gallery gallery;
  mt_gallery_open(&gallery, DOTS);
  const mt_watcher *watcher = mt_gallery_join(&gallery, 1);
  uint32_t epoch = watcher->mirror.options.epoch;
  mt_gallery_reload(&gallery, DOTS "game.on('tick', function() end)");
  assert_int_equal(watcher->mirror.options.epoch, epoch);
  mt_gallery_reload(&gallery, DOTS "game.player_fields { score = 'u8' }");
  assert_int_not_equal(watcher->mirror.options.epoch, epoch);
  mt_gallery_close(&gallery);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_copy_equals_the_plain_snapshot_on_any_link),
      cmocka_unit_test(what_does_not_change_costs_nothing),
      cmocka_unit_test(a_crowd_goes_nearest_first_and_nothing_starves),
      cmocka_unit_test(values_larger_than_a_datagram_arrive_in_pieces),
      cmocka_unit_test(a_projectile_is_sent_once),
      cmocka_unit_test(sixteen_runners_are_encoded_once_into_under_95_bytes),
      cmocka_unit_test(the_copy_stays_right_as_sharing_starts_and_stops),
      cmocka_unit_test(the_copy_stays_right_as_sharing_the_players_starts_and_stops),
      cmocka_unit_test(a_player_may_come_back_under_another_name_between_two_snapshots),
      cmocka_unit_test(a_long_silence_heals),
      cmocka_unit_test(serials_go_round),
      cmocka_unit_test(snapshot_rate_thins_snapshots),
      cmocka_unit_test(only_a_new_schema_starts_an_epoch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
