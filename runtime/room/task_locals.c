#include "room/task_locals.h"

#include "modes/tasks.h"
#include "vm/lazy.h"

/* How many values of a table to look at. A closure of the task's own must not outlast a wait even
 * until the next save, since it would go on with the locals of before. */
enum { FEW_VALUES = 100, VALUES_WITH_CLOSURES = 10000, DEEPEST = 12 };

typedef struct search {
  int values_left; /* below 0 it has given up, and what it found depends on the tables' order */
  bool found_unsaveable, found_file_level;
} search;

static bool is_key_of(lua_State *L, int reference, int index) {
  int top = lua_gettop(L);
  bool found = lua_rawgeti(L, LUA_REGISTRYINDEX, reference) == LUA_TTABLE;
  lua_pushvalue(L, index);
  found = found && lua_rawget(L, -2) != LUA_TNIL;
  lua_settop(L, top);
  return found;
}

static bool is_plain_table(lua_State *L, int index) {
  return lua_istable(L, index) && !is_key_of(L, mt_vm_of(L)->code->name_of, index);
}

/* At the value on top. */
static void look(lua_State *L, search *it, int depth) {
  int value = lua_gettop(L);
  it->values_left = depth > DEEPEST ? -1 : it->values_left - 1;
  it->found_unsaveable |= lua_isfunction(L, value);
  if (it->values_left < 0 || !is_plain_table(L, value))
    return;
  mt_lazy_complete(L, value);
  luaL_checkstack(L, 8, NULL);
  it->found_file_level |= is_key_of(L, mt_vm_of(L)->code->watched, value);
  if (lua_getmetatable(L, value))
    look(L, it, depth + 1);
  lua_settop(L, value);
  for (lua_pushnil(L); it->values_left >= 0 && lua_next(L, value); lua_pop(L, 1)) {
    it->found_unsaveable |= lua_isfunction(L, value + 1) || is_plain_table(L, value + 1);
    look(L, it, depth + 1);
  }
  lua_settop(L, value);
}

/* The name and its value are on top. */
static _Noreturn void refuse(lua_State *L) {
  const char *key = lua_tostring(L, -2), *end = strrchr(key, ')');
  const char *trouble =
      lua_isfunction(L, -1)
          ? "is a function, which can't be saved; keep its name, or get it after the wait"
          : "has a function in it, or a table as a key, which can't be saved; wrap a table of the "
            "code in game.define, or get it after the wait";
  if (key[0] == '(' && end)
    mt_vm_raise(L, "the value of \"%.*s\" is needed after this wait, but it %s",
                (int)(end - key - 1), key + 1, trouble);
  mt_vm_raise(L, "the local \"%.*s\" is used after this wait, but it %s", (int)strcspn(key, "#"),
              key, trouble);
}

static void push_task(lua_State *L, int task) {
  lua_rawgeti(L, task, MT_TASK_OUTLINE);
  mt_tasks_find(mt_room_of(L)->program);
}

/* Of the name that is under its value on top. */
static bool is_spare(lua_State *L, int task, lua_Integer place) {
  int top = lua_gettop(L);
  push_task(L, task);
  mt_tasks_push_about_wait(L, top + 1, place, "spare");
  lua_pushvalue(L, top - 1);
  bool spare = lua_rawget(L, -2) != LUA_TNIL;
  lua_settop(L, top);
  return spare;
}

/* A loop around one wait has its tables looked at in the first turn only. */
static int values_to_look_at(lua_State *L, int task, lua_Integer place) {
  push_task(L, task);
  lua_getfield(L, -1, "makes_closures");
  bool makes_closures = lua_toboolean(L, -1), is_audited = mt_vm_of(L)->code->watched != LUA_NOREF;
  lua_pop(L, 2);
  if (makes_closures)
    return VALUES_WITH_CLOSURES;
  return is_audited || mt_task_integer(L, task, MT_TASK_PLACE) != place ? FEW_VALUES : 0;
}

void mt_task_check_locals(lua_State *L, int task, int locals, lua_Integer place) {
  for (lua_pushnil(L); lua_next(L, locals); lua_pop(L, 1)) {
    int type = lua_type(L, -1);
    if (type != LUA_TTABLE && type != LUA_TFUNCTION)
      continue;
    search it = {.values_left = type == LUA_TFUNCTION ? 1 : values_to_look_at(L, task, place)};
    if (it.values_left == 0)
      continue;
    look(L, &it, 0);
    if (it.values_left >= 0 && !it.found_unsaveable && !it.found_file_level)
      continue;
    if (is_spare(L, task, place)) {
      lua_pushvalue(L, -2);
      lua_pushnil(L);
      lua_rawset(L, locals);
    } else if (it.values_left >= 0 && it.found_unsaveable) {
      refuse(L);
    }
  }
}
