/* The journals are in a table of the registry, whose keys are weak. A table's bit only saves the
 * search there: it stays set when a journal is dropped, until the next search. */
#include "journal.h"

#include <lgc.h>
#include <lstate.h>
#include <ltable.h>
#include <lvm.h>

/* The collector's time can grow with the square of a weak table's size. */
enum { MOST_JOURNALS = 1024 };

static const char journals_key;

static TValue *journals_slot(lua_State *L) {
  TValue key;
  setpvalue(&key, (void *)&journals_key);
  return (TValue *)luaH_get(hvalue(&G(L)->l_registry), &key);
}

/* NULL if the table has no journal. */
static TValue *journal_slot(lua_State *L, Table *table) {
  TValue key, *slot = journals_slot(L);
  sethvalue(L, &key, table);
  if (!isempty(slot))
    slot = (TValue *)luaH_get(hvalue(slot), &key);
  if (!isempty(slot))
    return slot;
  resetbit(table->flags, MT_LUA_JOURNAL_BIT);
  return NULL;
}

void mt_lua_note_key(lua_State *L, Table *table, const TValue *key) {
  TValue *slot = journal_slot(L, table);
  if (!slot)
    return;
  Udata *userdata = uvalue(slot);
  mt_lua_journal *journal = (mt_lua_journal *)getudatamem(userdata);
  int at = MT_LUA_JOURNAL_FIRST_KEY - 1 + journal->count;
  if (at == userdata->nuvalue) {
    setempty(slot);
    return;
  }
  TValue *noted = &userdata->uv[at].uv;
  lua_Integer whole;
  setobj(L, noted, key);
  if (ttisfloat(key) && luaV_flttointeger(fltvalue(key), &whole, F2Ieq))
    setivalue(noted, whole); /* as the table has it */
  luaC_barrierback(L, obj2gco(userdata), key);
  journal->count++;
}

void mt_lua_note_integer(lua_State *L, Table *table, lua_Integer key) {
  TValue value;
  setivalue(&value, key);
  mt_lua_note_key(L, table, &value);
}

void mt_lua_note_slot(lua_State *L, Table *table, const TValue *slot) {
  size_t index = ((uintptr_t)slot - (uintptr_t)table->array) / sizeof *slot;
  TValue key;
  if (index < luaH_realasize(table)) {
    setivalue(&key, (lua_Integer)index + 1);
  } else {
    getnodekey(L, &key, nodefromval(slot));
  }
  mt_lua_note_key(L, table, &key);
}

static void push_journals(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &journals_key) == LUA_TTABLE &&
      sizenode((const Table *)lua_topointer(L, -1)) <= MOST_JOURNALS)
    return;
  lua_pop(L, 1);
  lua_pushliteral(L, "k");
  lua_setfield(L, LUA_REGISTRYINDEX, "__mode");
  lua_newtable(L);
  lua_pushvalue(L, LUA_REGISTRYINDEX);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &journals_key);
}

void *mt_lua_push_new_journal(lua_State *L, int table, size_t size, lua_Integer capacity) {
  table = lua_absindex(L, table);
  lua_Integer values = MT_LUA_JOURNAL_FIRST_KEY - 1 + capacity;
  mt_lua_journal *journal =
      lua_newuserdatauv(L, size, values < SHRT_MAX ? (int)values : SHRT_MAX - 1);
  journal->count = 0;
  push_journals(L);
  lua_pushvalue(L, table);
  lua_pushvalue(L, -3);
  lua_rawset(L, -3);
  lua_pop(L, 1);
  l_setbit(((Table *)lua_topointer(L, table))->flags, MT_LUA_JOURNAL_BIT);
  return journal;
}

void *mt_lua_push_journal(lua_State *L, int table) {
  Table *it = (Table *)lua_topointer(L, table);
  const TValue *slot = mt_lua_has_journal(it) ? journal_slot(L, it) : NULL;
  if (!slot)
    return NULL;
  lua_pushnil(L);
  setobj2s(L, MT_LUA_SLOT(L->top) - 1, slot);
  return getudatamem(uvalue(slot));
}

void mt_lua_drop_journals(lua_State *L) {
  TValue *slot = journals_slot(L);
  if (!isempty(slot))
    setempty(slot);
}
