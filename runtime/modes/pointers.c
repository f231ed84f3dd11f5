#include "modes/pointers.h"

#include "modes/loaded.h"

static void push_call(lua_State *L, const char *function) {
  mt_loaded_push_call(mt_program_of(mt_vm_of(L)), "lua.pointers", function);
}

/* Most rooms point to no defined table, and never load the module. */
static bool has_entries(lua_State *L, int index) {
  lua_pushnil(L);
  bool any = lua_next(L, index);
  lua_pop(L, any ? 2 : 0);
  return any;
}

void mt_pointers_describe_lists(lua_State *L, mt_state_writer *writer, mt_buffer *out) {
  mt_state_push_defined_names(writer);
  int names = lua_gettop(L);
  if (!has_entries(L, names))
    return;
  push_call(L, "describe_lists");
  lua_pushvalue(L, names);
  lua_call(L, 2, 1);
  int lists = lua_gettop(L);
  mt_state_write(mt_state_writer_open(L, NULL, out), lists,
                 (mt_state_root){"the defined lists that state points into", 0, NULL});
}

void mt_pointers_begin(lua_State *L, mt_bytes lists) {
  lua_newtable(L);
  if (lists.size == 0)
    return;
  mt_reader in = mt_reader_of(lists);
  mt_state_read(mt_state_reader_open(L, NULL, &in));
  lua_setfield(L, -3, "lists");
  lua_pop(L, 1);
}

void mt_pointers_find(lua_State *L, int session) {
  int name = lua_gettop(L);
  push_call(L, "find");
  lua_pushvalue(L, session);
  lua_pushvalue(L, name);
  lua_call(L, 3, 1);
  lua_replace(L, name);
}

/* (fate, what, advice, until, is_new) */
static int tell(lua_State *L) {
  const mt_pointers_ending *ending = lua_touserdata(L, lua_upvalueindex(1));
  ending->tell(L, &(mt_pointer_news){(mt_pointer_fate)lua_tointeger(L, 1), luaL_checkstring(L, 2),
                                     luaL_optstring(L, 3, ""), lua_tonumber(L, 4),
                                     lua_toboolean(L, 5)});
  return 0;
}

void mt_pointers_end(lua_State *L, const mt_pointers_ending *ending) {
  int links = lua_gettop(L);
  if (lua_isnil(L, links) && !has_entries(L, ending->session))
    return;
  push_call(L, "finish");
  lua_pushvalue(L, ending->session);
  lua_pushvalue(L, ending->objects);
  lua_pushvalue(L, links);
  lua_pushnumber(L, ending->now);
  lua_pushnumber(L, ending->until);
  lua_pushlightuserdata(L, (void *)ending);
  lua_pushcclosure(L, tell, 1);
  lua_call(L, 7, 1);
  lua_replace(L, links);
}
