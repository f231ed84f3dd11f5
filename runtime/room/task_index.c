/* The index is tables in tables: index[event][member][value][id] is the number of the wait. An
 * owner is filed as an event without a match would be. */
#include "room/task_index.h"

#include "room/subject.h"
#include "room/timer_queue.h"

enum { KEYS = MT_TASK_EVENT_VALUE };

/* Each table counts its entries under this address, since Lua takes long to find that a table which
 * was once large is empty. */
static const char size_key;

static lua_Integer add_to_size(lua_State *L, int table, int change) {
  table = lua_absindex(L, table);
  lua_rawgetp(L, table, &size_key);
  lua_Integer size = lua_tointeger(L, -1) + change;
  lua_pushinteger(L, size);
  lua_rawsetp(L, table, &size_key);
  lua_pop(L, 1);
  return size;
}

static bool is_key(lua_State *L, int index) {
  return !lua_isnil(L, index) && lua_rawequal(L, index, index); /* not NaN */
}

/* Pushes the keys that the slot is filed under. */
static bool push_keys(lua_State *L, int task, mt_task_slot slot) {
  int type = lua_rawgeti(L, task, slot), value = lua_gettop(L);
  if (slot == MT_TASK_OWNER && type == LUA_TUSERDATA) {
    lua_pushboolean(L, false);
    lua_pushboolean(L, false);
    return true;
  }
  for (int key = 1; type == LUA_TTABLE && key <= KEYS; key++) {
    lua_rawgeti(L, value, key);
    if (!is_key(L, -1))
      return false;
  }
  return type == LUA_TTABLE;
}

static bool push_index(lua_State *L) {
  int reference = mt_room_of(L)->tables.task_index;
  return reference && lua_rawgeti(L, LUA_REGISTRYINDEX, reference) == LUA_TTABLE;
}

/* Pushes the index, and the table that each of the keys on top leads to, as far as there is one. */
static bool push_path(lua_State *L) {
  int keys = lua_gettop(L) - KEYS + 1;
  bool found = push_index(L);
  for (int i = 0; found && i < KEYS; i++) {
    lua_pushvalue(L, keys + i);
    found = lua_rawget(L, -2) == LUA_TTABLE;
  }
  return found;
}

static void push_new_table(lua_State *L) {
  lua_createtable(L, 0, 2);
  add_to_size(L, -1, 0);
}

void mt_task_index_add(lua_State *L, int task, uint64_t id, mt_task_slot slot) {
  mt_room *room = mt_room_of(L);
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (push_keys(L, task, slot)) {
    int keys = lua_gettop(L) - KEYS + 1;
    if (!push_index(L)) {
      push_new_table(L);
      lua_pushvalue(L, -1);
      room->tables.task_index = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    for (int key = keys; key < keys + KEYS; key++) {
      lua_pushvalue(L, key);
      if (lua_rawget(L, -2) == LUA_TTABLE)
        continue;
      lua_pop(L, 1);
      push_new_table(L);
      lua_pushvalue(L, key);
      lua_pushvalue(L, -2);
      lua_rawset(L, -4);
      add_to_size(L, -2, 1);
    }
    lua_pushinteger(L, (lua_Integer)++room->waits_made);
    lua_rawseti(L, -2, (lua_Integer)id);
    add_to_size(L, -1, 1);
  }
  lua_settop(L, top);
}

void mt_task_index_remove(lua_State *L, int task, uint64_t id, mt_task_slot slot) {
  int top = lua_gettop(L);
  if (push_keys(L, task, slot) && push_path(L) && lua_rawgeti(L, -1, (lua_Integer)id) != LUA_TNIL) {
    int last = lua_gettop(L) - 1, index = last - KEYS;
    lua_pushnil(L);
    lua_rawseti(L, last, (lua_Integer)id);
    for (int table = last; add_to_size(L, table, -1) == 0 && table > index; table--) {
      lua_pushvalue(L, table - KEYS - 1);
      lua_pushnil(L);
      lua_rawset(L, table - 1);
    }
  }
  lua_settop(L, top);
}

/* Pushes the index, and what it has for the event. */
static bool push_event(lua_State *L, int name) {
  if (!push_index(L))
    return false;
  lua_pushvalue(L, name);
  return lua_rawget(L, -2) == LUA_TTABLE;
}

bool mt_task_index_has(lua_State *L, int name) {
  int top = lua_gettop(L);
  bool has = push_event(L, name);
  lua_settop(L, top);
  return has;
}

bool mt_task_index_push_owned(lua_State *L, int owner) {
  lua_pushvalue(L, owner);
  lua_pushboolean(L, false);
  lua_pushboolean(L, false);
  return push_path(L);
}

bool mt_task_index_is_waiting(lua_State *L, int task, mt_waiter waiter) {
  int top = lua_gettop(L);
  bool waiting = push_keys(L, task, MT_TASK_EVENT) && push_path(L) &&
                 lua_rawgeti(L, -1, (lua_Integer)waiter.id) == LUA_TNUMBER &&
                 (uint64_t)lua_tointeger(L, -1) == waiter.wait;
  lua_settop(L, top);
  return waiting;
}

static bool may_read(lua_State *L, const mt_handle *handle, int member) {
  const char *name = lua_type(L, member) == LUA_TSTRING ? lua_tostring(L, member) : "";
  return mt_subject_is_live(mt_room_of(L), handle) || strcmp(name, "id") == 0 ||
         strcmp(name, handle->type == MT_HANDLE_ENTITY ? "kind" : "name") == 0;
}

/* See MT_TASK_EVENT_MEMBER. No script runs. */
static void push_member(lua_State *L, int argument, int member) {
  const mt_handle *handle = argument ? mt_handle_at(L, argument) : NULL;
  bool is_whole = lua_isboolean(L, member);
  lua_pushvalue(L, member);
  if (is_whole && !lua_toboolean(L, member))
    return;
  if (is_whole && argument) {
    lua_copy(L, argument, -1);
  } else if (argument && lua_istable(L, argument)) {
    lua_rawget(L, argument);
  } else if (handle && may_read(L, handle, member)) {
    lua_gettable(L, argument);
  } else {
    lua_pop(L, 1);
    lua_pushnil(L);
  }
}

static bool matches(lua_State *L, uint64_t id, int argument) {
  int top = lua_gettop(L);
  bool matching = mt_timer_push(L, id) && mt_task_push_table(L, top + 1, MT_TASK_EVENT);
  if (matching && lua_rawgeti(L, -1, MT_TASK_EVENT_MATCH) == LUA_TTABLE) {
    for (lua_pushnil(L); matching && lua_next(L, -2); lua_pop(L, 2)) {
      push_member(L, argument, lua_gettop(L) - 1);
      matching = lua_rawequal(L, -1, -2);
    }
  }
  lua_settop(L, top);
  return matching;
}

/* Adds the ids and waits of the table on top to `found`. */
static size_t collect(lua_State *L, int argument, int found) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (lua_isinteger(L, -2) && matches(L, (uint64_t)lua_tointeger(L, -2), argument)) {
      lua_pushvalue(L, -1);
      lua_rawseti(L, found, lua_tointeger(L, -3));
      count++;
    }
  }
  return count;
}

static int compare_waiters(const void *left, const void *right) {
  const mt_waiter *a = left, *b = right;
  return (a->id > b->id) - (a->id < b->id);
}

const mt_waiter *mt_task_index_push_waiters(lua_State *L, int name, int argument, size_t *count) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  int found = lua_gettop(L);
  size_t most = 0;
  if (push_event(L, name)) {
    int event = lua_gettop(L), member = event + 1, by_value = event + 2;
    for (lua_pushnil(L); lua_next(L, event); lua_settop(L, member)) {
      if (!lua_istable(L, by_value))
        continue;
      push_member(L, argument, member);
      if (lua_rawget(L, by_value) == LUA_TTABLE)
        most += collect(L, argument, found);
    }
  }
  mt_waiter *waiters = lua_newuserdatauv(L, (most + 1) * sizeof *waiters, 0);
  *count = 0;
  for (lua_pushnil(L); lua_next(L, found); lua_pop(L, 1))
    waiters[(*count)++] =
        (mt_waiter){(uint64_t)lua_tointeger(L, -2), (uint64_t)lua_tointeger(L, -1)};
  qsort(waiters, *count, sizeof *waiters, compare_waiters);
  lua_replace(L, found);
  lua_settop(L, found);
  return waiters;
}
