/* The index is tables in tables: index[event][member][value] and index[OWNED][owner] are groups of
 * ids, and index[WAITS][id] is the number of that task's wait for an event. Most groups have one
 * id, and are then just that number, which spares the collector a table for each task. */
#include "room/task_index.h"

#include "room/subject.h"
#include "room/timer_queue.h"

enum { OWNED = 1, WAITS };

/* An event's and a member's table count their waits under this address, and a group its ids, since
 * Lua takes long to find that a table which was once large is empty. */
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

static void push_new_table(lua_State *L) {
  lua_createtable(L, 0, 2);
  add_to_size(L, -1, 0);
}

/* Groups. Each of these takes the one that the table on top has under the key at `key`. */

static int push_under(lua_State *L, int key) {
  lua_pushvalue(L, key);
  return lua_rawget(L, -2);
}

/* Pops the value. */
static void set_under(lua_State *L, int key) {
  lua_pushvalue(L, key);
  lua_insert(L, -2);
  lua_rawset(L, -3);
}

static void add_to_set(lua_State *L, lua_Integer id) {
  lua_pushboolean(L, true);
  lua_rawseti(L, -2, id);
  add_to_size(L, -1, 1);
}

static void add_to_group(lua_State *L, int key, lua_Integer id) {
  int type = push_under(L, key);
  if (type == LUA_TNIL) {
    lua_pushinteger(L, id);
    lua_replace(L, -2);
  } else {
    if (type == LUA_TNUMBER) {
      push_new_table(L);
      add_to_set(L, lua_tointeger(L, -2));
      lua_replace(L, -2);
    }
    add_to_set(L, id);
  }
  set_under(L, key);
}

/* Returns whether it was there. */
static bool remove_from_group(lua_State *L, int key, lua_Integer id) {
  int top = lua_gettop(L);
  bool is_set = push_under(L, key) == LUA_TTABLE;
  bool found = is_set ? lua_rawgeti(L, -1, id) != LUA_TNIL : lua_tointeger(L, -1) == id;
  bool is_last = found && (!is_set || add_to_size(L, top + 1, -1) == 0);
  if (found && is_set) {
    lua_pushnil(L);
    lua_rawseti(L, top + 1, id);
  }
  lua_settop(L, top);
  if (is_last) {
    lua_pushnil(L);
    set_under(L, key);
  }
  return found;
}

/* `visit` may remove ids. */
static void visit_group(lua_State *L, int key, mt_task_visitor *visit, void *context) {
  int type = push_under(L, key);
  if (type == LUA_TNUMBER) {
    visit(L, (uint64_t)lua_tointeger(L, -1), context);
  } else if (type == LUA_TTABLE) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      if (lua_isinteger(L, -2))
        visit(L, (uint64_t)lua_tointeger(L, -2), context);
    }
  }
  lua_pop(L, 1);
}

/* Filing */

static bool push_index(lua_State *L) {
  int reference = mt_room_of(L)->tables.task_index;
  return reference && lua_rawgeti(L, LUA_REGISTRYINDEX, reference) == LUA_TTABLE;
}

static void make_index(lua_State *L) {
  lua_createtable(L, WAITS, 1);
  for (int part = OWNED; part <= WAITS; part++) {
    lua_newtable(L);
    lua_rawseti(L, -2, part);
  }
  mt_room_of(L)->tables.task_index = luaL_ref(L, LUA_REGISTRYINDEX);
}

/* Of an index that exists. */
static void push_part(lua_State *L, int part) {
  push_index(L);
  lua_rawgeti(L, -1, part);
  lua_replace(L, -2);
}

/* Pushes the event, member and value that the task waits for. */
static bool push_keys(lua_State *L, int task) {
  int event = lua_gettop(L) + 1;
  bool waits = mt_task_push_table(L, task, MT_TASK_EVENT);
  for (int slot = MT_TASK_EVENT_NAME; waits && slot <= MT_TASK_EVENT_VALUE; slot++)
    waits = lua_rawgeti(L, event, slot) != LUA_TNIL && lua_rawequal(L, -1, -1); /* not NaN */
  return waits && lua_type(L, event + MT_TASK_EVENT_NAME) == LUA_TSTRING;
}

static void push_or_make_under(lua_State *L, int key) {
  if (push_under(L, key) == LUA_TTABLE)
    return;
  lua_pop(L, 1);
  push_new_table(L);
  lua_pushvalue(L, key);
  lua_pushvalue(L, -2);
  lua_rawset(L, -4);
}

static void add_wait(lua_State *L, lua_Integer id) {
  int value = lua_gettop(L), member = value - 1, event = value - 2;
  push_index(L);
  push_or_make_under(L, event);
  push_or_make_under(L, member);
  add_to_group(L, value, id);
  add_to_size(L, -1, 1);
  add_to_size(L, -2, 1);
  push_part(L, WAITS);
  lua_pushinteger(L, (lua_Integer)++mt_room_of(L)->waits_made);
  lua_rawseti(L, -2, id);
}

static void remove_wait(lua_State *L, lua_Integer id) {
  int value = lua_gettop(L), member = value - 1, event = value - 2;
  push_index(L);
  if (push_under(L, event) != LUA_TTABLE || push_under(L, member) != LUA_TTABLE ||
      !remove_from_group(L, value, id))
    return;
  for (int key = member; key >= event; key--) {
    bool is_empty = add_to_size(L, -1, -1) == 0;
    lua_pop(L, 1);
    if (is_empty) {
      lua_pushnil(L);
      set_under(L, key);
    }
  }
  push_part(L, WAITS);
  lua_pushnil(L);
  lua_rawseti(L, -2, id);
}

void mt_task_index_add(lua_State *L, int task, uint64_t id, mt_task_slot slot) {
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (!mt_room_of(L)->tables.task_index)
    make_index(L);
  if (slot == MT_TASK_EVENT && push_keys(L, task)) {
    add_wait(L, (lua_Integer)id);
  } else if (slot == MT_TASK_OWNER && lua_rawgeti(L, task, slot) == LUA_TUSERDATA) {
    push_part(L, OWNED);
    add_to_group(L, top + 1, (lua_Integer)id);
  }
  lua_settop(L, top);
}

void mt_task_index_remove(lua_State *L, int task, uint64_t id, mt_task_slot slot) {
  int top = lua_gettop(L);
  if (!mt_room_of(L)->tables.task_index)
    return;
  if (slot == MT_TASK_EVENT && push_keys(L, task)) {
    remove_wait(L, (lua_Integer)id);
  } else if (slot == MT_TASK_OWNER && lua_rawgeti(L, task, slot) == LUA_TUSERDATA) {
    push_part(L, OWNED);
    remove_from_group(L, top + 1, (lua_Integer)id);
  }
  lua_settop(L, top);
}

/* Finding */

/* Pushes the index, and what it has for the event. */
static bool push_event(lua_State *L, int name) {
  return push_index(L) && push_under(L, name) == LUA_TTABLE;
}

bool mt_task_index_has(lua_State *L, int name) {
  int top = lua_gettop(L);
  bool has = push_event(L, name);
  lua_settop(L, top);
  return has;
}

void mt_task_index_visit_owned(lua_State *L, int owner, mt_task_visitor *visit, void *context) {
  push_part(L, OWNED);
  visit_group(L, owner, visit, context);
  lua_pop(L, 1);
}

/* 0 if it waits for no event. */
static uint64_t wait_of(lua_State *L, uint64_t id) {
  push_part(L, WAITS);
  lua_rawgeti(L, -1, (lua_Integer)id);
  uint64_t wait = (uint64_t)lua_tointeger(L, -1);
  lua_pop(L, 2);
  return wait;
}

bool mt_task_index_is_waiting(lua_State *L, mt_waiter waiter) {
  return waiter.wait != 0 && wait_of(L, waiter.id) == waiter.wait;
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

typedef struct search {
  int argument, storage; /* the second is the index of the userdata that holds the list */
  mt_waiter *waiters;
  size_t count, capacity;
} search;

static void collect(lua_State *L, uint64_t id, void *context) {
  search *it = context;
  if (!matches(L, id, it->argument))
    return;
  if (it->count == it->capacity) {
    it->capacity = 4 * it->capacity + 1;
    mt_waiter *larger = lua_newuserdatauv(L, it->capacity * sizeof *larger, 0);
    it->waiters = it->count > 0 ? memcpy(larger, it->waiters, it->count * sizeof *larger) : larger;
    lua_replace(L, it->storage);
  }
  it->waiters[it->count++] = (mt_waiter){id, wait_of(L, id)};
}

static int compare_waiters(const void *left, const void *right) {
  const mt_waiter *a = left, *b = right;
  return (a->id > b->id) - (a->id < b->id);
}

const mt_waiter *mt_task_index_push_waiters(lua_State *L, int name, int argument, size_t *count) {
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  lua_pushnil(L);
  search it = {.argument = argument, .storage = lua_gettop(L)};
  if (push_event(L, name)) {
    int event = lua_gettop(L), member = event + 1, by_value = event + 2;
    for (lua_pushnil(L); lua_next(L, event); lua_settop(L, member)) {
      if (!lua_istable(L, by_value))
        continue;
      push_member(L, argument, member);
      lua_pushvalue(L, by_value);
      visit_group(L, by_value + 1, collect, &it);
    }
  }
  if (it.count > 1)
    qsort(it.waiters, it.count, sizeof *it.waiters, compare_waiters);
  lua_settop(L, it.storage);
  *count = it.count;
  return it.waiters;
}
