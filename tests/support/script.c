#include "script.h"

#include "modes/budget.h"
#include "modes/loaded.h"
#include "support/bundle.h"
#include "wire/json.h"

static int handle_text(lua_State *L) {
  lua_pushfstring(L, "%s %d", mt_handle_type_name(L, 1), (int)mt_handle_at(L, 1)->id);
  return 1;
}

void mt_test_script_push_handle(lua_State *L, mt_handle header) {
  const char *key = lua_pushfstring(L, "%d/%I", (int)header.type, (lua_Integer)header.id);
  if (lua_getfield(L, LUA_REGISTRYINDEX, key) == LUA_TNIL) {
    lua_pop(L, 1);
    mt_handle_push_new(L, header, sizeof header, 0);
    lua_newtable(L);
    lua_pushcfunction(L, handle_text);
    lua_setfield(L, -2, "__tostring");
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, key);
  }
  lua_remove(L, -2);
}

static void push_live(lua_State *L, mt_handle_type type, uint32_t id) {
  if (id <= MT_TEST_LAST_LIVE_ID)
    mt_test_script_push_handle(L, (mt_handle){type, id, 0});
  else
    lua_pushnil(L);
}

static bool is_live(void *owner, const mt_handle *handle) {
  (void)owner;
  return handle->id <= MT_TEST_LAST_LIVE_ID;
}

static void keep_log(void *owner, mt_level level, mt_bytes text) {
  mt_buffer_printf(&((mt_test_script *)owner)->log, "%d %.*s\n", level, MT_BYTES_ARGS(text));
}

static int get_handle(lua_State *L) {
  mt_handle_type type = (mt_handle_type)lua_tointeger(L, lua_upvalueindex(1));
  mt_test_script_push_handle(L, (mt_handle){type, (uint32_t)luaL_checkinteger(L, 1), 0});
  return 1;
}

static int push_room(lua_State *L) {
  lua_newtable(L);
  for (int type = MT_HANDLE_PLAYER; type <= MT_HANDLE_ENTITY; type++) {
    lua_pushinteger(L, type);
    lua_pushcclosure(L, get_handle, 1);
    lua_setfield(L, -2, type == MT_HANDLE_PLAYER ? "player" : "entity");
  }
  return 1;
}

void mt_test_script_open(mt_test_script *script, mt_bundle *bundle, const char *settings,
                         const mt_limits *limits) {
  *script = (mt_test_script){0};
  script->vm = mt_vm_create(&(mt_vm_host){script, keep_log, push_live, is_live}, limits);
  assert_non_null(script->vm);
  mt_buffer packed = {0};
  if (settings)
    assert_ok(mt_json_parse(mt_bytes_of_text(settings), &packed, &script->error), script->error);
  mt_program_options options = {
      .bundle = bundle, .settings = mt_buffer_bytes(&packed), .push_room = push_room};
  script->program = mt_program_load(script->vm, &options, &script->error);
  assert_ok(script->program, script->error);
  mt_buffer_free(&packed);
  mt_bundle_release(bundle);
}

void mt_test_script_of(mt_test_script *script, const char *init) {
  mt_buffer text = {0};
  mt_error error;
  mt_buffer_printf(&text, "%s\ngame.mode {}", init);
  mt_bundle *bundle = mt_bundle_of_text(mt_buffer_text(&text), NULL, &error);
  mt_buffer_free(&text);
  assert_ok(bundle, error);
  mt_test_script_open(script, bundle, NULL, NULL);
}

void mt_test_script_close(mt_test_script *script) {
  mt_program_free(script->program);
  mt_vm_destroy(script->vm);
  mt_buffer_free(&script->log);
  mt_buffer_free(&script->answer);
}

void mt_test_script_offer(mt_test_script *script, const char *name, lua_CFunction function,
                          void *context) {
  lua_State *L = script->vm->L;
  mt_loaded_push_member(script->program, "globals");
  lua_getfield(L, -1, "room");
  lua_pushlightuserdata(L, context);
  lua_pushcclosure(L, function, 1);
  lua_setfield(L, -2, name);
  lua_pop(L, 2);
}

const char *mt_test_script_eval(mt_test_script *script, const char *line) {
  mt_budget budget;
  mt_buffer_clear(&script->answer);
  mt_budget_begin(&budget, script->vm, 20000);
  mt_outcome outcome =
      mt_program_eval(script->program, mt_bytes_of_text(line), &script->answer, &script->error);
  mt_budget_end(&budget);
  return outcome == MT_OUTCOME_OK ? mt_buffer_text(&script->answer) : script->error.text;
}

mt_outcome mt_test_script_start(mt_test_script *script) {
  mt_handlers handlers = script->program->on[MT_ON_START];
  mt_outcome outcome = MT_OUTCOME_OK;
  mt_budget budget;
  mt_budget_begin(&budget, script->vm, script->vm->limits.tick_cpu_ms);
  for (size_t i = 0; i < handlers.count && outcome == MT_OUTCOME_OK; i++) {
    lua_rawgeti(script->vm->L, LUA_REGISTRYINDEX, handlers.items[i].function);
    outcome = mt_vm_call(script->vm, 0, 0, &script->error);
  }
  mt_budget_end(&budget);
  return outcome;
}
