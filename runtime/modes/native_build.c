#include "modes/native.h"

#include "modes/budget.h"
#include "modes/compiled.h"
#include "modes/program.h"
#include "vm/convert.h"
#include "vm/lazy.h"

/* So a tick's budget pays for as much copying as a load's would. */
enum { LENIENCE = 20 };

static mt_memo *memo_of(lua_State *L) {
  return mt_program_of(mt_vm_of(L))->bundle->memo;
}

static size_t check_number(lua_State *L, int index) {
  return (size_t)luaL_checkinteger(L, index);
}

static int return_number(lua_State *L, size_t number) {
  if (number > 0)
    lua_pushinteger(L, (lua_Integer)number);
  else
    lua_pushnil(L);
  return 1;
}

static mt_bytes check_packed(lua_State *L, int index) {
  return lua_isinteger(L, index) ? mt_memo_bytes(memo_of(L), check_number(L, index))
                                 : mt_native_check_bytes(L, index);
}

static int native_keep(lua_State *L) {
  return return_number(L, mt_memo_keep(memo_of(L), check_packed(L, 1)));
}

static int native_answer(lua_State *L) {
  return return_number(L, mt_memo_answer(memo_of(L), check_number(L, 1)));
}

static int native_set_answer(lua_State *L) {
  if (lua_isinteger(L, 1) && lua_isinteger(L, 2))
    mt_memo_set_answer(memo_of(L), check_number(L, 1), check_number(L, 2));
  return 0;
}

static int native_unpack(lua_State *L) {
  mt_convert_push_packed_any(L, check_packed(L, 1));
  mt_unpacker_free(&mt_vm_of(L)->unpacker);
  return 1;
}

static int native_set_lazy(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 3);
  if (lua_istable(L, 2))
    mt_lazy_mark(L, 2);
  lua_settop(L, 2);
  lua_setmetatable(L, 1);
  return 0;
}

static int native_set_member(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 3);
  lua_rawset(L, 1);
  return 0;
}

static int native_leniently(lua_State *L) {
  uint32_t before = mt_budget_stretch(LENIENCE);
  if (before > LENIENCE)
    mt_budget_stretch(before);
  int status = lua_pcall(L, lua_gettop(L) - 1, 0, 0);
  mt_budget_stretch(before);
  return status == LUA_OK ? 0 : lua_error(L);
}

static int native_swap_random(lua_State *L) {
  mt_random *random = &mt_vm_of(L)->load_random;
  lua_pushinteger(L, (lua_Integer)random->state);
  random->state = (uint64_t)luaL_checkinteger(L, 1);
  return 1;
}

void mt_native_open_build(lua_State *L) {
  static const luaL_Reg functions[] = {{"answer", native_answer},
                                       {"keep", native_keep},
                                       {"leniently", native_leniently},
                                       {"set_answer", native_set_answer},
                                       {"set_lazy", native_set_lazy},
                                       {"set_member", native_set_member},
                                       {"swap_random", native_swap_random},
                                       {"unpack", native_unpack},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
