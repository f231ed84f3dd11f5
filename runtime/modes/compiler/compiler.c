#include "modes/compiler/compiler.h"

#include <lauxlib.h>
#include <lualib.h>

/* Each comes after those that it requires. */
#define MODULES(X) X(lexer) X(parser) X(liveness) X(writer) X(expressions) X(statements) X(tasks)

#define DECLARE_MODULE(name)                       \
  extern const unsigned char mt_compiler_##name[]; \
  extern const size_t mt_compiler_##name##_size;
MODULES(DECLARE_MODULE)

bool mt_compiler_is_needed(mt_bytes text) {
  static const char call[] = "game.task";
  static const char annotation[] = "function ";
  for (size_t at = 0; at < text.size; at += strlen(call)) {
    const uint8_t *found = memmem(text.data + at, text.size - at, call, strlen(call));
    if (!found)
      return false;
    at = (size_t)(found - text.data);
    size_t next = at + strlen(call);
    bool is_defined = at >= strlen(annotation) &&
                      memcmp(found - strlen(annotation), annotation, strlen(annotation)) == 0;
    if (!is_defined && next < text.size && strchr("( \t\r\n", text.data[next]))
      return true;
  }
  return false;
}

static int require_module(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, luaL_checkstring(L, 1));
  return 1;
}

static void load_module(lua_State *L, const char *name, const unsigned char *text, size_t size) {
  if (luaL_loadbufferx(L, (const char *)text, size, name, "t") != LUA_OK)
    lua_error(L);
  lua_call(L, 0, 1);
  lua_setfield(L, LUA_REGISTRYINDEX, name);
}

/* Returns the new text, or nil, a line and a refusal. */
static int translate(lua_State *L) {
  const mt_bytes *text = lua_touserdata(L, 1);
  luaL_requiref(L, LUA_GNAME, luaopen_base, true);
  luaL_requiref(L, LUA_STRLIBNAME, luaopen_string, true);
  luaL_requiref(L, LUA_TABLIBNAME, luaopen_table, true);
  lua_register(L, "require", require_module);
#define LOAD_MODULE(name) \
  load_module(L, "compiler." #name, mt_compiler_##name, mt_compiler_##name##_size);
  MODULES(LOAD_MODULE)
  lua_getfield(L, LUA_REGISTRYINDEX, "compiler.tasks");
  lua_pushlstring(L, (const char *)text->data, text->size);
  lua_call(L, 1, 3);
  return 3;
}

static int load(lua_State *L) {
  const char *chunk = lua_touserdata(L, 2);
  translate(L);
  size_t size;
  const char *text = lua_tolstring(L, -3, &size);
  if (text) {
    lua_pushinteger(L, luaL_loadbufferx(L, text, size, chunk, "t"));
  } else {
    lua_pushfstring(L, "%s:%I: %s", chunk + 1, lua_tointeger(L, -2), lua_tostring(L, -1));
    lua_pushinteger(L, LUA_ERRSYNTAX);
  }
  return 2;
}

int mt_compiler_load(lua_State *L, mt_bytes text, const char *chunk) {
  lua_pushcfunction(L, load);
  lua_pushlightuserdata(L, &text);
  lua_pushlightuserdata(L, (void *)chunk);
  int status = lua_pcall(L, 2, 2, 0);
  if (status != LUA_OK)
    return status;
  status = (int)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return status;
}
