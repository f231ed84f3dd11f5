/* `math.random` on a generator that is part of the room's state, and a `min` and `max` that can be
 * stopped. */
#include <math.h>

#include "vm/sandbox.h"

static mt_random *generator(lua_State *L) {
  mt_vm *vm = mt_vm_of(L);
  return vm->phase == MT_PHASE_LOADING ? &vm->load_random : &vm->random;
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
  seed = isnan(seed) ? NAN : seed; /* whose bits would depend on the CPU */
  memcpy(&generator(L)->state, &seed, sizeof seed);
  return 0;
}

/* Like Lua's, these take whatever `<` does, and one comparison of long strings is slow. */
static int push_extreme(lua_State *L, bool greatest) {
  int count = lua_gettop(L), best = 1;
  luaL_argcheck(L, count >= 1, 1, "value expected");
  for (int i = 2; i <= count; i++) {
    if (i > 2)
      mt_vm_check_interrupt(L);
    if (greatest ? lua_compare(L, best, i, LUA_OPLT) : lua_compare(L, i, best, LUA_OPLT))
      best = i;
  }
  lua_pushvalue(L, best);
  return 1;
}

static int math_max(lua_State *L) {
  return push_extreme(L, true);
}

static int math_min(lua_State *L) {
  return push_extreme(L, false);
}

void mt_sandbox_open_math(lua_State *L) {
  static const luaL_Reg functions[] = {{"max", math_max},
                                       {"min", math_min},
                                       {"random", math_random},
                                       {"randomseed", math_randomseed},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
