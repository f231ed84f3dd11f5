/* The only file of ours that sees Lua's insides. It is compiled as Lua's own are. */
#include "insides.h"

#include <lgc.h>
#include <lstate.h>
#include <ltm.h>

/* Only Lua's own tests use this bit, and sandbox.patch has every store clear it. */
enum { SAME_CONTENTS = 7 };

void mt_lua_mark_contents(const void *table) {
  l_setbit(((Table *)table)->marked, SAME_CONTENTS);
}

bool mt_lua_has_same_contents(const void *table) {
  return testbit(((const Table *)table)->marked, SAME_CONTENTS);
}

/* Lua notes which metamethods a table lacks, and forgets that at each new key. With weak tables
 * patched out, it never reads the note for `__mode`. */
void mt_lua_mark_keys(const void *table) {
  l_setbit(((Table *)table)->flags, TM_MODE);
}

bool mt_lua_has_no_new_keys(const void *table) {
  return testbit(((const Table *)table)->flags, TM_MODE);
}

bool mt_lua_wants_results(lua_State *L) {
  return L->ci->nresults != 0;
}

void mt_lua_push_table(lua_State *L, const void *table) {
  lua_pushnil(L);
#if LUA_VERSION_RELEASE_NUM < 50405
  sethvalue2s(L, L->top - 1, (Table *)table);
#else
  sethvalue2s(L, L->top.p - 1, (Table *)table);
#endif
}
