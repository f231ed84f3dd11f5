#include "vm/lazy.h"

#include <lauxlib.h>

static const char completer_key;

void mt_lazy_mark(lua_State *L, int index) {
  lua_rawsetp(L, index, &completer_key);
}

bool mt_lazy_is_marked(lua_State *L, int index) {
  bool marked = lua_rawgetp(L, index, &completer_key) != LUA_TNIL;
  lua_pop(L, 1);
  return marked;
}

void mt_lazy_complete(lua_State *L, int index) {
  luaL_checkstack(L, 3, NULL);
  index = lua_absindex(L, index);
  if (!lua_istable(L, index) || !lua_getmetatable(L, index))
    return;
  if (lua_rawgetp(L, -1, &completer_key) == LUA_TNIL) {
    lua_pop(L, 2);
    return;
  }
  lua_pushvalue(L, index);
  lua_call(L, 1, 0);
  lua_pop(L, 1);
}
