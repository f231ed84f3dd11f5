/* A task as data: a Lua list, which waits in the timers' queue and is saved as a timer is. */
#ifndef MT_ROOM_TASK_RECORD_H
#define MT_ROOM_TASK_RECORD_H

#include "room/internal.h"

/* When a task is due that waits for something else than time. */
#define MT_TASK_NEVER 1e300

/* Any but the first may be nil. These numbers are in saved states. */
typedef enum mt_task_slot {
  MT_TASK_OUTLINE = 1,   /* see modes/lua/tasks.lua */
  MT_TASK_DUE = 2,       /* room time; nil while it runs */
  MT_TASK_PLACE = 3,     /* the number of its wait; nil before its first line */
  MT_TASK_LOCALS = 4,    /* by name */
  MT_TASK_ARGUMENTS = 5, /* packed; kept for a restart */
  MT_TASK_OWNER = 6,     /* the player or entity that it ends with */
  MT_TASK_EVENT = 7,     /* that it waits for, as a list by mt_task_event_slot */
  MT_TASK_CHILD = 8,     /* the id of the task that it waits for */
  MT_TASK_PARENT = 9,    /* the id of the task that waits for it */
  MT_TASK_ANSWER = 10,   /* the packed results of its wait, if they came when it couldn't run */
  MT_TASK_HELD = 11,     /* while it is set aside: when it was due. DUE is when it is dropped */
  MT_TASK_PLAYER = 12,   /* the id of the player whose message started it (room/cost.h) */
  MT_TASK_MESSAGE = 13,  /* that message's name */
} mt_task_slot;

typedef enum mt_task_event_slot {
  MT_TASK_EVENT_NAME = 1,
  MT_TASK_EVENT_MEMBER = 2, /* it is indexed by this member of the first argument; with true, by the
                               argument itself; with false, by nothing */
  MT_TASK_EVENT_VALUE = 3,  /* what that must be, or false */
  MT_TASK_EVENT_MATCH = 4,  /* every member that must match, or nil */
} mt_task_event_slot;

/* `task` is a record's absolute index. A saved state may be damaged, so no slot's type is taken on
 * trust. */

/* Pushes the slot, and tells whether it is a table. */
static inline bool mt_task_push_table(lua_State *L, int task, mt_task_slot slot) {
  return lua_rawgeti(L, task, slot) == LUA_TTABLE;
}

static inline bool mt_task_has(lua_State *L, int task, mt_task_slot slot) {
  bool has = lua_rawgeti(L, task, slot) != LUA_TNIL;
  lua_pop(L, 1);
  return has;
}

/* These two give 0 for nil. */
static inline lua_Integer mt_task_integer(lua_State *L, int task, mt_task_slot slot) {
  lua_rawgeti(L, task, slot);
  lua_Integer value = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

static inline double mt_task_time(lua_State *L, int task, mt_task_slot slot) {
  lua_rawgeti(L, task, slot);
  double value = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return isfinite(value) ? value : 0;
}

static inline void mt_task_set_integer(lua_State *L, int task, mt_task_slot slot,
                                       lua_Integer value) {
  lua_pushinteger(L, value);
  lua_rawseti(L, task, slot);
}

static inline void mt_task_set_time(lua_State *L, int task, mt_task_slot slot, double value) {
  lua_pushnumber(L, value);
  lua_rawseti(L, task, slot);
}

static inline void mt_task_clear(lua_State *L, int task, mt_task_slot slot) {
  lua_pushnil(L);
  lua_rawseti(L, task, slot);
}

#endif
