/* `math.random` on a generator that is part of the room's state. */
#include "script/machine.h"
#include "script/sandbox.h"

static mt_random *generator(lua_State *L) {
  mt_machine *machine = mt_machine_of(L);
  return machine->vm.phase == MT_PHASE_LOADING ? &machine->load_random : &machine->vm.random;
}

static int math_random(lua_State *L) {
  int count = lua_gettop(L);
  if (count == 0) {
    lua_pushnumber(L, mt_random_unit(generator(L)));
    return 1;
  }
  if (count > 2)
    mt_vm_raise(L, "math.random takes two numbers at most");
  lua_Integer low = count == 2 ? luaL_checkinteger(L, 1) : 1, high = luaL_checkinteger(L, count);
  luaL_argcheck(L, low <= high || (count == 1 && high == 0), count, "interval is empty");
  /* For math.random(0) the span wraps to 0, which gives all 64 bits, as Lua promises. */
  lua_Unsigned span = (lua_Unsigned)high - (lua_Unsigned)low + 1;
  lua_pushinteger(L, (lua_Integer)((lua_Unsigned)low + mt_random_below(generator(L), span)));
  return 1;
}

/* With no argument Lua would seed from the clock; here the generator is left as it is. */
static int math_randomseed(lua_State *L) {
  if (lua_isnoneornil(L, 1))
    return 0;
  lua_Number seed = luaL_checknumber(L, 1);
  memcpy(&generator(L)->state, &seed, sizeof seed);
  return 0;
}

void mt_sandbox_open_math(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"random", math_random}, {"randomseed", math_randomseed}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
