#include <lualib.h>

#include "base/batch.h"
#include "vm/lazy.h"
#include "vm/sandbox.h"
#include "vm/show.h"

enum { LOG_LINE_BYTES = 4000, HELD_LOG_BYTES = 64 << 10 };

/* A stop is for the runtime to catch, not the script. */
static int finish_protected(lua_State *L, int status, int kept) {
  if (status == LUA_OK)
    return lua_gettop(L) - kept;
  if (status == LUA_ERRMEM || mt_vm_of(L)->interrupted)
    return lua_error(L);
  lua_pushboolean(L, false);
  lua_insert(L, -2);
  return 2;
}

static int base_pcall(lua_State *L) {
  luaL_checkany(L, 1);
  lua_pushboolean(L, true);
  lua_insert(L, 1);
  return finish_protected(L, lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0), 0);
}

/* No hook runs in a message handler during a stop, so an endless one would never end. */
static int call_message_handler(lua_State *L) {
  if (!mt_vm_of(L)->interrupted) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, 1, 1);
  }
  return 1;
}

static int base_xpcall(lua_State *L) {
  luaL_checktype(L, 2, LUA_TFUNCTION);
  int arguments = lua_gettop(L) - 2;
  lua_pushvalue(L, 2);
  lua_pushcclosure(L, call_message_handler, 1);
  lua_replace(L, 2);
  lua_pushboolean(L, true);
  lua_pushvalue(L, 1);
  lua_rotate(L, 3, 2);
  return finish_protected(L, lua_pcall(L, arguments, LUA_MULTRET, 2), 2);
}

static int base_tostring(lua_State *L) {
  luaL_checkany(L, 1);
  mt_vm_push_text(L, 1, NULL);
  return 1;
}

/* How much garbage there is differs between a match and its replay. */
static int base_collectgarbage(lua_State *L) {
  lua_pushinteger(L, 0);
  return 1;
}

static int write_log(lua_State *L) {
  mt_vm *vm = mt_vm_of(L);
  mt_level level = (mt_level)lua_tointeger(L, lua_upvalueindex(1));
  char line[LOG_LINE_BYTES];
  size_t size = 0;
  for (int i = 1, count = lua_gettop(L); i <= count && size < sizeof line; i++) {
    size_t part;
    const char *text = lua_istable(L, i) ? mt_show_push(L, i, &part) : mt_vm_push_text(L, i, &part);
    if (i > 1)
      line[size++] = ' ';
    if (part > sizeof line - size)
      part = sizeof line - size;
    memcpy(line + size, text, part);
    size += part;
    lua_pop(L, 1);
  }
  if (vm->debugger && !vm->debugger->on_log(vm->debugger, vm, mt_bytes_of(line, size)))
    return 0;
  if (vm->phase == MT_PHASE_RUNNING && vm->host.log)
    vm->host.log(vm->host.owner, level, mt_bytes_of(line, size));
  else if (vm->phase == MT_PHASE_LOADING && vm->held_log.size < HELD_LOG_BYTES)
    mt_batch_add(&vm->held_log, (uint8_t)level, 0, mt_bytes_of(line, size));
  return 0;
}

static void set_logger(lua_State *L, const char *name, mt_level level) {
  lua_pushinteger(L, level);
  lua_pushcclosure(L, write_log, 1);
  lua_setfield(L, -2, name);
}

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

/* Only a room has anything to draw on (room/bind_drawing.h), but its files load elsewhere too. */
static void set_idle_drawing(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"line", do_nothing}, {"circle", do_nothing}, {"box", do_nothing}, {"text", do_nothing}, {0}};
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "debug_draw");
}

static int call_when_complete(lua_State *L) {
  mt_lazy_complete(L, 1);
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static void hide_laziness(lua_State *L) {
  static const char *const names[] = {"getmetatable", "setmetatable", "rawget", "rawset"};
  for (size_t i = 0; i < MT_COUNT(names); i++) {
    lua_getfield(L, -1, names[i]);
    lua_pushcclosure(L, call_when_complete, 1);
    lua_setfield(L, -2, names[i]);
  }
}

static void open_library(lua_State *L, const char *name, lua_CFunction open,
                         void (*amend)(lua_State *)) {
  luaL_requiref(L, name, open, true);
  amend(L);
  lua_pop(L, 1);
}

int mt_sandbox_open(lua_State *L) {
  static const luaL_Reg replaced[] = {{"pcall", base_pcall},
                                      {"xpcall", base_xpcall},
                                      {"tostring", base_tostring},
                                      {"collectgarbage", base_collectgarbage},
                                      {NULL, NULL}};
  open_library(L, LUA_GNAME, luaopen_base, mt_sandbox_open_iteration);
  open_library(L, LUA_MATHLIBNAME, luaopen_math, mt_sandbox_open_math);
  open_library(L, LUA_STRLIBNAME, luaopen_string, mt_sandbox_open_string);
  open_library(L, LUA_TABLIBNAME, luaopen_table, mt_sandbox_open_table);
  open_library(L, LUA_UTF8LIBNAME, luaopen_utf8, mt_sandbox_open_utf8);

  lua_pushglobaltable(L);
  luaL_setfuncs(L, replaced, 0);
  hide_laziness(L);
  lua_pushnil(L);
  lua_setfield(L, -2, "load");
  set_logger(L, "print", MT_INFO);
  set_logger(L, "warn", MT_WARN);
  lua_newtable(L);
  set_logger(L, "info", MT_INFO);
  set_logger(L, "warn", MT_WARN);
  set_logger(L, "error", MT_ERROR);
  lua_setfield(L, -2, "log");
  set_idle_drawing(L);
  return 0;
}
