#include "cli/tools/test_case.h"

#include "modes/budget.h"
#include "modes/settings.h"
#include "modes/testing.h"
#include "room/testing.h"
#include "vm/convert.h"

#include <stdio.h>

enum { MAX_MODS = 32, LOG_LINES_SHOWN = 10 };

/* One run of a test. Its functions below are the `Driver` of modes/lua/test_server.lua. */
typedef struct test_run {
  mt_test_case *test;
  bool reloading;            /* before every tick */
  MT_ARRAY(mt_room *) rooms; /* the test's own, and then those that it has opened */
  mt_room *room;             /* that of the driver which was last called */
  bool busy;
  mt_buffer events, effects, log, findings;
} test_run;

enum { RUN = 1, ROOM, DRIVER, EVENT_KIND }; /* the upvalues of a driver's function */

static test_run *begin_call(lua_State *L) {
  test_run *run = lua_touserdata(L, lua_upvalueindex(RUN));
  if (run->busy)
    mt_vm_raise(L, "a handler can't drive the match that it is part of");
  run->room = lua_touserdata(L, lua_upvalueindex(ROOM));
  mt_room_visit(run->room);
  mt_buffer_clear(&run->events);
  mt_buffer_clear(&run->effects);
  run->busy = true;
  return run;
}

/* Pushes what a listener gets after the id, and returns the listener's name, or NULL. */
static const char *push_effect(lua_State *L, test_run *run, const mt_item *effect) {
  static const char *const requests[MT_REQUEST_KINDS] = {
      [MT_REQUEST_BOARD] = "read_board", [MT_REQUEST_READ] = "read",
      [MT_REQUEST_WRITE] = "write",      [MT_REQUEST_PUBLISH] = "publish",
      [MT_REQUEST_FETCH] = "fetch",      [MT_REQUEST_TRAVEL] = "travel"};
  switch (effect->kind) {
  case MT_EFFECT_SEND:
  case MT_EFFECT_SEND_UNRELIABLE:
  case MT_EFFECT_REJECTED:
  case MT_EFFECT_REFUSED:
    mt_room_push_message(run->room, effect->data);
    return effect->kind == MT_EFFECT_REFUSED ? "refused" : "message";
  case MT_EFFECT_PROFILE:
  case MT_EFFECT_PARTIAL_PROFILE:
    mt_convert_push_packed_any(L, effect->data);
    return "profile";
  case MT_EFFECT_SUBMIT:
    mt_convert_push_packed_any(L, effect->data);
    return "submit";
  case MT_EFFECT_REQUEST:
    mt_convert_push_packed_any(L, mt_bytes_of(effect->data.data + 1, effect->data.size - 1));
    return requests[effect->data.data[0]];
  case MT_EFFECT_RESERVED:
  case MT_EFFECT_TICKET:
    lua_pushlstring(L, (const char *)effect->data.data, effect->data.size);
    return effect->kind == MT_EFFECT_TICKET ? "ticket" : "reserved";
  case MT_EFFECT_CLOSED:
    return "closed";
  case MT_EFFECT_LOG:
    if (effect->id < MT_ERROR)
      mt_buffer_printf(&run->log, "log: %.*s\n", MT_BYTES_ARGS(effect->data));
    lua_pushlstring(L, (const char *)effect->data.data, effect->data.size);
    return "log";
  case MT_EFFECT_JOINED:
    return "joined";
  case MT_EFFECT_LEFT:
    return "left";
  default:
    return NULL;
  }
}

static int end_call(lua_State *L, test_run *run) {
  enum { LISTENER = 1, FUNCTION };
  run->busy = false;
  lua_settop(L, 0);
  lua_getfield(L, lua_upvalueindex(DRIVER), "listener");
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&run->effects));
  for (mt_item effect; mt_batch_next(&effects, &effect); lua_settop(L, LISTENER)) {
    lua_pushinteger(L, (lua_Integer)effect.id);
    const char *listener = push_effect(L, run, &effect);
    if (!listener)
      continue;
    lua_getfield(L, LISTENER, listener);
    lua_insert(L, FUNCTION);
    lua_call(L, lua_gettop(L) - FUNCTION, 0);
  }
  size_t faults;
  mt_room_faults(run->room, &faults);
  if (faults > 0)
    mt_vm_raise(L, "the test had come this far");
  return 0;
}

static int driver_apply(lua_State *L) {
  size_t size;
  lua_Integer kind = lua_tointeger(L, lua_upvalueindex(EVENT_KIND)), id = lua_tointeger(L, 1);
  const char *data = luaL_optlstring(L, 2, "", &size);
  test_run *run = begin_call(L);
  if (kind)
    mt_batch_add(&run->events, (uint8_t)kind, (uint64_t)id, mt_bytes_of(data, size));
  mt_room_apply(run->room, mt_buffer_bytes(&run->events), &run->effects);
  return end_call(L, run);
}

static int driver_save_profiles(lua_State *L) {
  test_run *run = begin_call(L);
  mt_room_profiles(run->room, &run->effects);
  return end_call(L, run);
}

static void reload(lua_State *L, test_run *run, mt_load_reason reason) {
  mt_error error;
  if (mt_room_reload_in_place(run->room, reason, &run->effects, &error) &&
      (!run->test->reloads || mt_audit_begin(mt_room_program(run->room), &error)))
    return;
  run->busy = false;
  mt_vm_raise(L, "the reload failed: %s", error.text);
}

static void finish_audit(test_run *run) {
  mt_error error;
  mt_room_audit(run->room, &run->effects);
  if (run->test->reloads && run->findings.size == 0 &&
      !mt_audit_report(mt_room_program(run->room), MT_AUDIT_STATE, &run->findings, &error))
    mt_buffer_printf(&run->findings, "%s\n", error.text);
}

static int driver_step(lua_State *L) {
  test_run *run = begin_call(L);
  if (run->reloading) {
    if (!mt_audit_allow_reuse(mt_room_program(run->room)))
      finish_audit(run);
    reload(L, run, MT_LOAD_RESTORE);
  }
  mt_room_step(run->room, (mt_bytes){0}, &run->effects);
  return end_call(L, run);
}

static int driver_reload(lua_State *L) {
  test_run *run = begin_call(L);
  finish_audit(run);
  reload(L, run, MT_LOAD_RELOAD);

  return end_call(L, run);
}

static int driver_visit(lua_State *L) {
  lua_pushboolean(L, mt_room_visit(lua_touserdata(L, lua_upvalueindex(ROOM))));
  return 1;
}

static int driver_player(lua_State *L) {
  mt_room *room = lua_touserdata(L, lua_upvalueindex(ROOM));
  if (!mt_room_visit(room))
    mt_vm_raise(L, "a handler can't reach into another room");
  mt_room_push_player(room, (uint32_t)luaL_checkinteger(L, 1));
  return 1;
}

static mt_bytes bytes_at(lua_State *L, int index) {
  return mt_bytes_of(lua_tostring(L, index), lua_rawlen(L, index));
}

/* Of the driver's `open`. Never raises. */
static mt_room *open_room(lua_State *L, const test_run *run, mt_error *error) {
  enum { MODE = 1, MODS, SETTINGS, TAGS };
  const char *mods[MAX_MODS];
  size_t count = 0;
  for (; count < MAX_MODS && lua_rawgeti(L, MODS, (int)count + 1) == LUA_TSTRING; lua_pop(L, 1))
    mods[count++] = lua_tostring(L, -1);
  char id[MT_ROOM_ID_SIZE];
  snprintf(id, sizeof id, "test%u", (unsigned)run->rooms.count + 1);
  mt_bundle *bundle =
      mt_bundle_create(run->test->script_set, lua_tostring(L, MODE), mods, count, error);
  if (!mt_script_set_find(run->test->script_set, lua_tostring(L, MODE)))
    mt_error_set(error, "there is no mode \"%s\" in the folders that `moontick test` was given",
                 lua_tostring(L, MODE));
  mt_room_options options = {id, bundle, bytes_at(L, SETTINGS), run->test->seed + run->rooms.count,
                             NULL};
  mt_tags tags;
  bool valid =
      bundle && mt_tags_unpack(bytes_at(L, TAGS), &tags, error) &&
      mt_settings_check(mt_bundle_schema(bundle), options.settings, MT_SET_BY_OPERATOR, error);
  mt_room *room = valid ? mt_room_create_beside(run->rooms.items[0], &options, error) : NULL;
  mt_bundle_release(bundle);
  return room && mt_room_tag(room, tags, error) &&
                 (!run->test->reloads || mt_audit_begin(mt_room_program(room), error))
             ? room
             : NULL;
}

static int driver_unpack(lua_State *L) {
  mt_convert_push_packed_any(L, bytes_at(L, 1));
  return 1;
}

static void push_driver(lua_State *L, test_run *run, mt_room *room);

static int driver_open(lua_State *L) {
  test_run *run = begin_call(L);
  run->busy = false;
  if (!mt_array_reserve(&run->rooms, run->rooms.count + 1))
    mt_vm_raise_memory(L);
  mt_error error;
  mt_room *room = open_room(L, run, &error);
  if (!room) {
    lua_pushnil(L);
    lua_pushstring(L, error.text);
    return 2;
  }
  run->rooms.items[run->rooms.count++] = room;
  push_driver(L, run, room);
  return 1;
}

static void push_driver(lua_State *L, test_run *run, mt_room *room) {
  static const struct {
    const char *name;
    lua_CFunction function;
    int event;
  } members[] = {{"join", driver_apply, MT_EVENT_JOIN},
                 {"leave", driver_apply, MT_EVENT_LEAVE},
                 {"disconnect", driver_apply, MT_EVENT_DISCONNECT},
                 {"reconnect", driver_apply, MT_EVENT_RECONNECT},
                 {"answer", driver_apply, MT_EVENT_ANSWER},
                 {"reserve", driver_apply, MT_EVENT_RESERVE},
                 {"hear", driver_apply, MT_EVENT_TOPIC},
                 {"unpack", driver_unpack, 0},
                 {"flush", driver_apply, 0},
                 {"save_profiles", driver_save_profiles, 0},
                 {"step", driver_step, 0},
                 {"reload", driver_reload, 0},
                 {"visit", driver_visit, 0},
                 {"open", driver_open, 0},
                 {"player", driver_player, 0}};
  lua_newtable(L);
  for (size_t i = 0; i < MT_COUNT(members); i++) {
    lua_pushlightuserdata(L, run);
    lua_pushlightuserdata(L, room);
    lua_pushvalue(L, -3);
    lua_pushinteger(L, members[i].event);
    lua_pushcclosure(L, members[i].function, EVENT_KIND);
    lua_setfield(L, -2, members[i].name);
  }
  const mt_schema *schema = mt_room_schema(room);
  lua_pushnumber(L, schema->tick_rate);
  lua_setfield(L, -2, "tick_rate");
  lua_pushstring(L, schema->mode);
  lua_setfield(L, -2, "mode");
  lua_pushstring(L, schema->profile);
  lua_setfield(L, -2, "realm");
  mt_room_push_self(room);
  lua_setfield(L, -2, "room");
  lua_newtable(L);
  lua_pushvalue(L, -1);
  mt_room_begin_test(room);
  lua_setfield(L, -2, "methods");
}

static int play(lua_State *L) {
  test_run *run = lua_touserdata(L, 1);
  mt_testing_push_cases(mt_room_program(run->room), run->test->script_set, run->test->file);
  if (lua_rawgeti(L, -1, run->test->position) != LUA_TTABLE)
    mt_vm_raise(L, "the file declares other tests under these settings and mods");
  lua_getfield(L, -1, "run");
  push_driver(L, run, run->room);
  lua_call(L, 1, 0);
  return 0;
}

/* Leaves out a traceback that only repeats the message's place. */
static void append_error(mt_buffer *out, const char *message, size_t size, const char *traceback) {
  traceback += *traceback == '\n';
  mt_buffer_printf(out, "%.*s\n", (int)size, message);
  if (strchr(traceback, '\n'))
    mt_buffer_printf(out, "%s\n", traceback);
}

static void append_log_tail(mt_buffer *out, mt_bytes log) {
  size_t start = log.size;
  for (int lines = 0; start > 0 && (log.data[start - 1] != '\n' || lines++ < LOG_LINES_SHOWN);)
    start--;
  if (log.size > 0)
    mt_buffer_append(out, log.data + start, log.size - start);
}

static void describe_failure(const test_run *run, const mt_error *error) {
  mt_buffer *out = &run->test->failure;
  MT_EACH (room, &run->rooms) {
    size_t count;
    const mt_fault *faults = mt_room_faults(*room, &count);
    for (size_t i = 0; i < count; i++)
      append_error(out, faults[i].message, strlen(faults[i].message), faults[i].traceback);
  }
  size_t line = error ? strcspn(error->text, "\n") : 0;
  if (error)
    append_error(out, error->text, line, error->text + line);
  mt_buffer_append(out, run->findings.data, run->findings.size);
  if (out->size == 0)
    return;
  if (run->reloading)
    mt_buffer_printf(out, "It passes until there is a reload before every tick: some state is not "
                          "in a `state` table or a field,\nor the test holds a plain table across "
                          "match:advance and must fetch it again.\n");
  append_log_tail(out, mt_buffer_bytes(&run->log));
}

static void run_once(mt_test_case *test, bool reloading, uint32_t cpu_ms) {
  mt_error error;
  mt_room_options options = {"test", test->bundle, mt_buffer_bytes(&test->settings), test->seed,
                             NULL};
  test_run run = {.test = test, .reloading = reloading, .room = mt_room_create(&options, &error)};
  mt_room *first = run.room;
  if (!first || !(mt_array_push(&run.rooms, first) || mt_fail_memory(&error)) ||
      (test->reloads && !mt_audit_begin(mt_room_program(run.room), &error))) {
    mt_buffer_printf(&test->failure, "%s\n", error.text);
  } else {
    mt_budget budget;
    mt_budget_begin(&budget, mt_room_vm(run.room), cpu_ms);
    bool passed = mt_vm_enter(mt_room_vm(run.room), play, &run, &error) == MT_OUTCOME_OK;
    mt_budget_end(&budget);
    MT_EACH (room, &run.rooms) {
      mt_room_visit(run.room = *room);
      finish_audit(&run);
    }
    describe_failure(&run, passed ? NULL : &error);
  }
  mt_room_destroy(first);
  mt_array_free(&run.rooms);
  mt_buffer_free(&run.events);
  mt_buffer_free(&run.effects);
  mt_buffer_free(&run.log);
  mt_buffer_free(&run.findings);
}

void mt_test_case_run(mt_test_case *test, uint32_t cpu_ms) {
  if (test->failure.size == 0)
    run_once(test, false, cpu_ms);
  if (test->failure.size == 0 && test->reloads)
    run_once(test, true, cpu_ms);
}

void mt_test_case_free(mt_test_case *test) {
  free(test->name);
  mt_bundle_release(test->bundle);
  mt_buffer_free(&test->settings);
  mt_buffer_free(&test->failure);
}

typedef struct search {
  mt_test_cases *cases;
  const mt_script_set *script_set;
  const mt_folder *folder;
  const mt_source *file;
  mt_bundle *bundle;
} search;

/* Of the `Case` at `table`, whose strings stay on the stack. */
static mt_bundle *bundle_for(lua_State *L, const search *job, int table, mt_error *error) {
  const char *mods[MAX_MODS + 1];
  size_t count = 0;
  lua_getfield(L, table, "mode");
  lua_getfield(L, table, "mods");
  const char *mode = lua_tostring(L, -2);
  if (!mode && lua_rawlen(L, -1) == 0)
    return mt_bundle_retain(job->bundle);
  for (int i = 1; i <= MAX_MODS && lua_rawgeti(L, -1, i) == LUA_TSTRING; i++, lua_pop(L, 1))
    mods[count++] = lua_tostring(L, -1);
  if (job->folder->is_mod) /* if the test lists it, it has loaded by then */
    mods[count++] = job->folder->name;
  return mt_bundle_create(job->script_set, mode ? mode : mt_bundle_mode(job->bundle), mods, count,
                          error);
}

static void read_case(lua_State *L, const search *job, mt_test_case *test) {
  int table = lua_gettop(L);
  lua_getfield(L, table, "name");
  test->name = strdup(lua_tostring(L, -1));
  lua_getfield(L, table, "line");
  test->line = (int)lua_tointeger(L, -1);
  lua_getfield(L, table, "seed");
  test->seed = (uint64_t)lua_tointeger(L, -1);
  lua_getfield(L, table, "reloads");
  test->reloads = lua_toboolean(L, -1);
  lua_getfield(L, table, "settings");
  mt_buffer_append(&test->settings, lua_tostring(L, -1), lua_rawlen(L, -1));
  if (!test->name || test->settings.failed)
    mt_vm_raise_memory(L);
  mt_error error;
  test->bundle = bundle_for(L, job, table, &error);
  if (!test->bundle ||
      !mt_settings_check(mt_bundle_schema(test->bundle), mt_buffer_bytes(&test->settings),
                         MT_SET_BY_OPERATOR, &error))
    mt_buffer_printf(&test->failure, "%s:%d: %s\n", test->file->path, test->line, error.text);
}

static int find_cases(lua_State *L) {
  const search *job = lua_touserdata(L, 1);
  mt_testing_push_cases(mt_program_of(mt_vm_of(L)), job->script_set, job->file);
  for (int i = 1; lua_rawgeti(L, 2, i) == LUA_TTABLE; i++, lua_settop(L, 2)) {
    mt_test_case test = {.script_set = job->script_set, .file = job->file, .position = i};
    if (!mt_array_push(job->cases, test))
      mt_vm_raise_memory(L);
    read_case(L, job, &job->cases->items[job->cases->count - 1]);
  }
  return 0;
}

bool mt_test_cases_find(mt_test_cases *cases, const mt_script_set *script_set,
                        const mt_folder *folder, const mt_source *file, mt_bundle *bundle,
                        mt_error *error) {
  enum { LISTING_CPU_MS = 10000 }; /* it includes loading each test's mods */
  mt_room *room = mt_room_create(&(mt_room_options){.id = "test", .bundle = bundle}, error);
  if (!room)
    return false;
  size_t before = cases->count;
  search job = {cases, script_set, folder, file, bundle};
  mt_budget budget;
  mt_budget_begin(&budget, mt_room_vm(room), LISTING_CPU_MS);
  bool found = mt_vm_enter(mt_room_vm(room), find_cases, &job, error) == MT_OUTCOME_OK;
  mt_budget_end(&budget);
  mt_room_destroy(room);
  while (!found && cases->count > before)
    mt_test_case_free(&cases->items[--cases->count]);
  return found;
}
