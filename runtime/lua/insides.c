/* Only this file, journal.c and footprint.c see Lua's insides.
 * They are compiled as Lua's own are. */
#include "insides.h"

#include <lgc.h>
#include <lstate.h>
#include <ltable.h>
#include <string.h>

/* Only Lua's own tests use this bit, and sandbox.patch has every store clear it. */
enum { SAME_CONTENTS = 7 };

void mt_lua_mark_contents(const void *table) {
  l_setbit(((Table *)table)->marked, SAME_CONTENTS);
}

bool mt_lua_has_same_contents(const void *table) {
  return testbit(((const Table *)table)->marked, SAME_CONTENTS);
}

bool mt_lua_is_sequence(const void *table, lua_Integer length) {
  const Table *it = table;
  lua_Integer count = 0;
  for (const Node *node = gnode(it, 0); node < gnode(it, sizenode(it)); node++) {
    if (isempty(gval(node)))
      continue;
    if (!keyisinteger(node) || keyival(node) < 1 || keyival(node) > length)
      return false;
    count++;
  }
  for (lua_Integer key = 1, size = luaH_realasize(it); key <= size; key++) {
    if (isempty(&it->array[key - 1]) == (key <= length))
      return false;
    count += key <= length;
  }
  return count == length;
}

static Udata *userdata_at(lua_State *L, int index) {
  return uvalue(s2v(MT_LUA_SLOT(L->ci->func) + lua_absindex(L, index)));
}

void mt_lua_copy_user_values(lua_State *L, int source, int from, int target, int to, int count) {
  Udata *giver = userdata_at(L, source), *taker = userdata_at(L, target);
  memmove(&taker->uv[to - 1], &giver->uv[from - 1], (size_t)count * sizeof *taker->uv);
  if (taker != giver && isblack(taker))
    luaC_barrierback_(L, obj2gco(taker));
}

bool mt_lua_wants_results(lua_State *L) {
  return L->ci->nresults != 0;
}

void mt_lua_push_table(lua_State *L, const void *table) {
  lua_pushnil(L);
  sethvalue2s(L, MT_LUA_SLOT(L->top) - 1, (Table *)table);
}
