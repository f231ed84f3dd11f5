#include "room/bind_task.h"

#include "modes/tasks.h"
#include "room/argument.h"
#include "room/request.h"
#include "room/task.h"
#include "room/task_index.h"
#include "room/task_locals.h"
#include "room/timer_queue.h"
#include "vm/keys.h"

int mt_task_run(lua_State *L) {
  const mt_handle *self = mt_handle_at(L, 1);
  mt_handle_type type = self ? self->type : MT_HANDLE_ROOM;
  mt_argument_self(L, type);
  mt_room_acting(L, "run");
  if (lua_gettop(L) < 2)
    lua_settop(L, 2);
  uint64_t id = mt_timer_new_id(L);
  mt_task_start(L, id, 2, type == MT_HANDLE_ROOM ? 0 : 1, 0);
  lua_pushinteger(L, (lua_Integer)id);
  return 1;
}

/* A wait is called with its number and the task's locals, ahead of the script's own arguments. It
 * returns true, which the task returns in turn. */
enum { PLACE = 1, LOCALS, FIRST, SECOND };

static int waiting(lua_State *L) {
  lua_pushboolean(L, true);
  return 1;
}

/* Pushes the running task's record, and returns its index; or 0 if it has been ended as it ran. */
static int push_running(lua_State *L) {
  const mt_running_task *running = mt_room_of(L)->task;
  if (!running)
    mt_vm_raise(L, "start a task with room:run or wait_task");
  return mt_timer_push(L, running->id) ? lua_gettop(L) : 0;
}

static void suspend(lua_State *L, int task, double due) {
  lua_Integer place = lua_tointeger(L, PLACE);
  mt_task_check_locals(L, task, LOCALS, place);
  mt_task_set_integer(L, task, MT_TASK_PLACE, place);
  lua_pushvalue(L, LOCALS);
  lua_rawseti(L, task, MT_TASK_LOCALS);
  mt_timer_schedule(L, (mt_timer){.due = due, .id = mt_room_of(L)->task->id, .is_task = true});
  mt_task_set_time(L, task, MT_TASK_DUE, due);
}

static int wait_seconds(lua_State *L) {
  double seconds =
      lua_isnoneornil(L, FIRST) ? 0 : mt_argument_number(L, FIRST, "the seconds of wait");
  int task = push_running(L);
  if (task)
    suspend(L, task, mt_timer_due_in(mt_room_of(L), seconds));
  return waiting(L);
}

/* A core event reaches tasks through a handler, which is added for those that are written out. */
static void check_event(lua_State *L, int task) {
  mt_bytes name = mt_argument_string(L, FIRST, "the event of wait_for");
  if (memchr(name.data, '.', name.size))
    return;
  lua_rawgeti(L, task, MT_TASK_OUTLINE);
  mt_tasks_find(mt_room_of(L)->program);
  if (mt_tasks_push_about_wait(L, lua_gettop(L), lua_tointeger(L, PLACE), "subject") == LUA_TNIL)
    mt_vm_raise(
        L,
        "wait_for \"%.64s\": a script's own event has a dot in its name, and a built-in one "
        "must be written in quotes in the call itself",
        (const char *)name.data);
  lua_pop(L, 2);
}

/* Copies the members to match, and has the event filed under one of them: a player or an entity if
 * there is one, since few other tasks will wait for the same. */
static void copy_match(lua_State *L, int event, int match) {
  int copy = lua_gettop(L) + 1;
  bool by_handle = false;
  lua_newtable(L);
  for (int left = mt_keys_push(L, match, 0); left > 0; left--, lua_pop(L, 2)) {
    if (lua_type(L, -1) != LUA_TSTRING && !lua_isinteger(L, -1))
      mt_argument_refuse(L, -1, "a key of wait_for's match", "a member's name");
    lua_pushvalue(L, -1);
    int type = lua_rawget(L, match);
    if (type == LUA_TFUNCTION || !lua_rawequal(L, -1, -1))
      mt_argument_refuse(L, -1, "a value in wait_for's match", "data");
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, copy);
    if (type == LUA_TTABLE || by_handle) /* a reload replaces a defined table */
      continue;
    by_handle = type == LUA_TUSERDATA;
    lua_pushvalue(L, -2);
    lua_rawseti(L, event, MT_TASK_EVENT_MEMBER);
    lua_pushvalue(L, -1);
    lua_rawseti(L, event, MT_TASK_EVENT_VALUE);
  }
  lua_rawseti(L, event, MT_TASK_EVENT_MATCH);
}

/* What goes into MT_TASK_EVENT. */
static void push_event(lua_State *L, int match) {
  bool is_handle = mt_handle_at(L, match) != NULL;
  if (!is_handle && !lua_istable(L, match) && !lua_isnil(L, match))
    mt_argument_refuse(L, match, "wait_for's match", "a table, a player or an entity");
  lua_createtable(L, MT_TASK_EVENT_MATCH, 0);
  int event = lua_gettop(L);
  lua_pushvalue(L, FIRST);
  lua_rawseti(L, event, MT_TASK_EVENT_NAME);
  lua_pushboolean(L, is_handle);
  lua_rawseti(L, event, MT_TASK_EVENT_MEMBER);
  if (is_handle)
    lua_pushvalue(L, match);
  else
    lua_pushboolean(L, false);
  lua_rawseti(L, event, MT_TASK_EVENT_VALUE);
  if (lua_istable(L, match))
    copy_match(L, event, match);
}

static int wait_for(lua_State *L) {
  static const char *const options[] = {"match", "timeout", "label", NULL};
  const mt_room *room = mt_room_of(L);
  lua_settop(L, SECOND);
  int match = mt_argument_options(L, SECOND, "wait_for", options), timeout = match + 1;
  double due = lua_isnil(L, timeout)
                   ? MT_TASK_NEVER
                   : mt_timer_due_in(room, mt_argument_number(L, timeout, "wait_for's timeout"));
  int task = push_running(L);
  if (task) {
    check_event(L, task);
    push_event(L, match);
    suspend(L, task, due);
    lua_rawseti(L, task, MT_TASK_EVENT);
    mt_task_index_add(L, task, room->task->id, MT_TASK_EVENT);
    int results = mt_request_claim(L, FIRST);
    if (results > 0)
      mt_task_resume(L, room->task->id, results);
  }
  return waiting(L);
}

static int wait_task(lua_State *L) {
  const mt_room *room = mt_room_acting(L, "wait_task");
  if (lua_gettop(L) < FIRST)
    lua_settop(L, FIRST);
  int task = push_running(L);
  if (!task)
    return waiting(L);
  uint64_t child = mt_timer_new_id(L);
  suspend(L, task, MT_TASK_NEVER);
  mt_task_set_integer(L, task, MT_TASK_CHILD, (lua_Integer)child);
  bool is_owned = lua_rawgeti(L, task, MT_TASK_OWNER) == LUA_TUSERDATA;
  lua_replace(L, LOCALS);
  lua_pop(L, 1);
  mt_task_start(L, child, FIRST, is_owned ? LOCALS : 0, room->task->id);
  return waiting(L);
}

/* (name, ...), from the handler of a core event. */
static int notify(lua_State *L) {
  if (mt_task_index_has(L, 1))
    mt_task_notify(L, 1, lua_gettop(L) - 1, mt_room_of(L)->waits_before_event);
  return 0;
}

int mt_task_open_waits(lua_State *L) {
  static const luaL_Reg waits[] = {{"wait", wait_seconds},
                                   {"wait_for", wait_for},
                                   {"wait_task", wait_task},
                                   {"notify", notify},
                                   {0}};
  luaL_newlib(L, waits);
  return 1;
}
