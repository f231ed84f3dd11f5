/* What is kept for a table is part of its journal (lua/journal.h), and goes when that does: with
 * the table, when memory is short, or after so many changes that a new sort costs less. */
#include "vm/key_cache.h"

#include "lua/insides.h"
#include "lua/journal.h"
#include "vm/key_tree.h"
#include "vm/keys.h"
#include "vm/lazy.h"
#include "vm/vm.h"

enum {
  LEAST_CHANGES = 32,
  KEYS_PER_CHANGE = 8,  /* about so many are sorted in the time that it takes to follow a change */
  SHORT_SEQUENCE = 256, /* up to this length, looking at each key costs about what keeping does */
  TREE = 1,             /* the journal's user value */
};

typedef enum key_form { UNKNOWN, IN_SEQUENCE, IN_TREE } key_form;

typedef struct entry {
  mt_lua_journal journal;
  key_form form;
  lua_Integer length; /* of a sequence */
  uint64_t edition;   /* of the tree's nodes that no loop holds */
} entry;

/* In a VM that counts its work, that must not depend on what came before. */
static bool may_keep(lua_State *L) {
  return !mt_vm_of(L)->count.what;
}

static entry *push_new_entry(lua_State *L, int table, key_form form, lua_Integer count) {
  entry *it =
      mt_lua_push_new_journal(L, table, sizeof *it, LEAST_CHANGES + count / KEYS_PER_CHANGE);
  *it = (entry){.form = form, .length = count};
  return it;
}

/* Takes the last key out of the journal and pushes it. Returns whether the table has it. */
static bool push_change(lua_State *L, int table, int journal, entry *it) {
  int at = MT_LUA_JOURNAL_FIRST_KEY + --it->journal.count;
  lua_getiuservalue(L, journal, at);
  lua_pushnil(L);
  lua_setiuservalue(L, journal, at);
  lua_pushvalue(L, -1);
  bool present = lua_rawget(L, table) != LUA_TNIL;
  lua_pop(L, 1);
  return present;
}

/* These two apply the journal on top, and tell whether the entry still has its form. */

static bool follow_sequence(lua_State *L, int table, entry *it) {
  int journal = lua_gettop(L);
  lua_Integer before = it->length, length = (lua_Integer)lua_rawlen(L, table);
  bool holds = length - before <= it->journal.count && before - length <= it->journal.count;
  for (lua_Integer key = before + 1; holds && key <= length; key++, lua_pop(L, 1))
    holds = lua_rawgeti(L, table, key) != LUA_TNIL;
  for (lua_Integer key = length + 1; holds && key <= before; key++, lua_pop(L, 1))
    holds = lua_rawgeti(L, table, key) == LUA_TNIL;
  for (; holds && it->journal.count > 0; lua_pop(L, 1)) {
    bool present = push_change(L, table, journal, it);
    lua_Integer key = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : 0;
    holds = present == (key >= 1 && key <= length);
  }
  it->length = length;
  return holds;
}

static bool follow_tree(lua_State *L, int table, entry *it) {
  int journal = lua_gettop(L), key = journal + 1;
  bool holds = true;
  for (; holds && it->journal.count > 0; lua_pop(L, 1)) {
    mt_vm_check_interrupt(L);
    bool present = push_change(L, table, journal, it);
    lua_getiuservalue(L, journal, TREE);
    holds = mt_key_tree_set(L, key, present, it->edition);
    lua_setiuservalue(L, journal, TREE);
  }
  return holds;
}

/* Pushes the table's entry, up to date. NULL, with nothing pushed, if it has none. */
static entry *push_entry(lua_State *L, int table) {
  entry *it = may_keep(L) ? mt_lua_push_journal(L, table) : NULL;
  if (!it || it->form == UNKNOWN || it->journal.count == 0)
    return it;
  key_form was = it->form;
  it->form = UNKNOWN; /* if an error cuts this short */
  if (was == IN_TREE ? follow_tree(L, table, it) : follow_sequence(L, table, it))
    it->form = was;
  return it;
}

/* Replaces the keys on top with their entry. */
static void keep_tree(lua_State *L, int table, int count) {
  mt_key_tree_build(L, count);
  push_new_entry(L, table, IN_TREE, count);
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, TREE);
}

/* Replaces the entry on top with its tree. */
static void share_tree(lua_State *L) {
  ((entry *)lua_touserdata(L, -1))->edition++;
  lua_getiuservalue(L, -1, TREE);
  lua_replace(L, -2);
}

lua_Integer mt_key_cache_sequence(lua_State *L, int table) {
  mt_lazy_complete(L, table); /* the loader may have walked it, and left it lazy */
  const entry *it = push_entry(L, table);
  if (it) {
    lua_pop(L, 1);
    if (it->form != UNKNOWN)
      return it->form == IN_SEQUENCE ? it->length : -1;
  }
  lua_Integer length = (lua_Integer)lua_rawlen(L, table);
  if (!mt_lua_is_sequence(lua_topointer(L, table), length))
    return -1;
  if (length > SHORT_SEQUENCE && may_keep(L)) {
    push_new_entry(L, table, IN_SEQUENCE, length);
    lua_pop(L, 1);
  }
  return length;
}

bool mt_key_cache_push_tree(lua_State *L, int table) {
  const entry *it = push_entry(L, table);
  if (it && it->form == IN_TREE) {
    share_tree(L);
    return true;
  }
  if (it)
    lua_pop(L, 1);
  return false;
}

void mt_key_cache_keep(lua_State *L, int table, int count) {
  if (!may_keep(L)) {
    mt_key_tree_build(L, count);
    return;
  }
  keep_tree(L, table, count);
  share_tree(L);
}

bool mt_key_cache_push_first(lua_State *L, int table) {
  const entry *it = push_entry(L, table);
  if (!it)
    return false;
  int top = lua_gettop(L);
  if (it->form == UNKNOWN) {
    lua_Integer length = mt_keys_sequence(L, table);
    if (length >= 0)
      push_new_entry(L, table, IN_SEQUENCE, length);
    else
      keep_tree(L, table, mt_keys_push(L, table, 0));
    it = lua_touserdata(L, -1);
  }
  if (it->form == IN_TREE) {
    lua_getiuservalue(L, -1, TREE);
    mt_key_tree_push(L, -1, 1);
  } else if (it->length > 0) {
    lua_pushinteger(L, 1);
  } else {
    lua_pushnil(L);
  }
  lua_replace(L, top);
  lua_settop(L, top);
  return true;
}

void mt_key_cache_expect(lua_State *L, int table, lua_Integer count) {
  if (!may_keep(L))
    return;
  push_new_entry(L, table, UNKNOWN, count);
  lua_pop(L, 1);
}

void mt_key_cache_forget(lua_State *L) {
  mt_lua_drop_journals(L);
}
