/* A task means what the same text means to Lua. Each body from task_bodies.lua runs as a coroutine
 * in stock Lua, and as a task that is reloaded before every tick, and must leave the same trace.
 * An argument gives another number of bodies. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

#include "support/play.h"

enum { RELOADED_TICKS = 60 }; /* a few bodies run for very long */

static long bodies = 40;

static void start(mt_play *play, const char *source) {
  play->limits = mt_limits_defaults();
  play->limits.tick_cpu_ms = 5000;
  mt_buffer text = {0};
  mt_buffer_printf(&text, "%s game.mode { tick_rate = 8 }", source);
  play->room = mt_play_create(play, mt_buffer_text(&text));
  mt_buffer_free(&text);
  if (!play->room)
    fail_msg("%s\n%s", source, play->error.text);
  mt_play_lua(play, "room.state.trace, room.state.count = '', 0 room:run 'main'");
}

static void compare(const char *source, const char *trace, int ticks) {
  mt_play steady = {0}, reloaded = {0};
  start(&steady, source);
  start(&reloaded, source);
  for (int tick = 0; tick < ticks; tick++) {
    if (tick < RELOADED_TICKS)
      assert_ok(mt_play_reload(&reloaded, NULL), reloaded.error);
    mt_play_step(&steady, 1);
    mt_play_step(&reloaded, 1);
    assert_int_equal(mt_play_hash(&steady), mt_play_hash(&reloaded));
  }
  mt_buffer check = {0};
  mt_buffer_printf(&check, "assert(room.state.trace == '%s', room.state.trace)", trace);
  if (*mt_play_faults(&steady))
    fail_msg("%s\n%s", source, mt_play_faults(&steady));
  const char *problem = mt_play_try(&reloaded, mt_buffer_text(&check));
  if (problem)
    fail_msg("%s\nwanted %s\n%s", source, trace, problem);
  assert_int_equal(mt_room_status_of(reloaded.room).timers, 0);
  mt_buffer_free(&check);
  mt_play_close(&steady);
  mt_play_close(&reloaded);
}

TEST(a_task_does_what_a_coroutine_does) {
  lua_State *L = luaL_newstate();
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_COLIBNAME, luaopen_coroutine},
                                       {LUA_MATHLIBNAME, luaopen_math},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_UTF8LIBNAME, luaopen_utf8},
                                       {0}};
  for (const luaL_Reg *library = libraries; library->name; library++)
    luaL_requiref(L, library->name, library->func, true);
  lua_settop(L, 0);
  if (luaL_dofile(L, MT_SOURCE_DIR "/tests/unit/room/task_bodies.lua"))
    fail_msg("%s", lua_tostring(L, -1));
  lua_Integer ticks = 0;
  for (long seed = 1; seed <= bodies; seed++, lua_settop(L, 1)) {
    lua_pushvalue(L, 1);
    lua_pushinteger(L, seed);
    if (lua_pcall(L, 1, 3, 0) != LUA_OK)
      fail_msg("seed %ld: %s", seed, lua_tostring(L, -1));
    compare(lua_tostring(L, 2), lua_tostring(L, 3), (int)lua_tointeger(L, 4));
    ticks += lua_tointeger(L, 4);
  }
  lua_close(L);
  assert_in_range(ticks, 5 * bodies, INT32_MAX);
}

int main(int count, char **arguments) {
  bodies = count > 1 ? strtol(arguments[1], NULL, 10) : bodies;
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_task_does_what_a_coroutine_does)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
