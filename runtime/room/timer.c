#include "room/timer.h"

#include "room/argument.h"
#include "room/dispatch.h"
#include "room/task.h"
#include "room/task_index.h"

enum { MOST_ARGUMENTS = 64 };
enum { PUT_OFF_SECONDS = 1 }; /* a timer that is due sooner goes on with the work that set it */

int mt_timer_after(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, "room:after");
  double seconds = mt_argument_number(L, 2, "the seconds of room:after");
  if (lua_isfunction(L, 3))
    mt_vm_raise(L,
                "room:after takes an event's name, since a function can't outlive a reload: "
                "room:after(5, \"my.event\", ...), with game.on(\"my.event\", function(...) end)");
  mt_dispatch_check_event(L, 3);
  int count = lua_gettop(L) - 3;
  if (count > MOST_ARGUMENTS)
    mt_vm_raise(L, "room:after takes %d arguments for the event at most", MOST_ARGUMENTS);

  lua_createtable(L, count, 2);
  lua_pushvalue(L, 3);
  lua_setfield(L, -2, "event");
  lua_pushinteger(L, count);
  lua_setfield(L, -2, "count");
  for (int i = 1; i <= count; i++) {
    if (lua_isfunction(L, 3 + i))
      mt_argument_refuse(L, 3 + i, "a timer's argument", "data");
    lua_pushvalue(L, 3 + i);
    lua_rawseti(L, -2, i);
  }
  mt_timer timer = {.due = mt_timer_due_in(room, seconds), .id = mt_timer_new_id(L)};
  /* Not passed on from timer to timer, or one that sets itself could never be switched off. */
  if (room->payer && room->payer->spending && seconds < PUT_OFF_SECONDS) {
    timer.player = room->payer->player;
    timer.message = room->payer->message;
  }
  mt_timer_add(L, timer);
  lua_pushinteger(L, (lua_Integer)timer.id);
  return 1;
}

int mt_timer_cancel(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room_acting(L, "room:cancel");
  if (!lua_isnoneornil(L, 2) && !lua_isinteger(L, 2))
    mt_argument_refuse(L, 2, "the timer to cancel", "what room:after or run returned");
  uint64_t id = (uint64_t)lua_tointeger(L, 2);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  bool pending = mt_timer_push(L, id);
  if (pending && mt_timer_is_task(L))
    mt_task_end(L, id);
  else
    mt_timer_take(L, id);
  lua_pushboolean(L, pending);
  return 1;
}

/* Of the timer whose table is at that index, which keeps the string alive. */
static mt_bytes event_of(lua_State *L, int timer) {
  timer = lua_absindex(L, timer);
  lua_pushliteral(L, "event");
  lua_rawget(L, timer);
  mt_bytes event = mt_dispatch_check_event(L, -1);
  lua_pop(L, 1);
  return event;
}

size_t mt_timer_count(lua_State *L, mt_bytes event) {
  size_t count = 0;
  MT_EACH (timer, &mt_room_of(L)->timers) {
    count +=
        mt_timer_push(L, timer->id) && !timer->is_task && mt_bytes_equal(event_of(L, -1), event);
    lua_pop(L, 1);
  }
  return count;
}

/* Pops the time at which the timer was due, or nil. */
static void set_held(lua_State *L, int timer) {
  lua_pushliteral(L, "held_since");
  lua_insert(L, -2);
  lua_rawset(L, timer);
}

static bool is_held(lua_State *L, int timer, double *since) {
  lua_pushliteral(L, "held_since");
  bool held = lua_rawget(L, timer) == LUA_TNUMBER && isfinite(lua_tonumber(L, -1));
  if (held)
    *since = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return held;
}

/* Held timers leave half of the limit free, since a script may go on setting more. */
static void hold(lua_State *L, int table, mt_timer timer) {
  mt_room *room = mt_room_of(L);
  const mt_removal *removal = mt_aside_find(&room->aside, MT_ASIDE_EVENT, event_of(L, table));
  if (!removal || removal->until <= room->time + MT_TIME_SLACK ||
      room->timers_pending >= room->vm->limits.timers / 2)
    return;
  is_held(L, table, &timer.due);
  lua_pushnumber(L, timer.due);
  set_held(L, table);
  lua_pushvalue(L, table);
  mt_timer_add(L, (mt_timer){.due = removal->until, .id = timer.id});
}

mt_bytes mt_timer_resume(lua_State *L, mt_timer *timer) {
  mt_room *room = mt_room_of(L);
  int table = lua_gettop(L);
  double since;
  if (!is_held(L, table, &since) || mt_program_event(room->program, event_of(L, table)).count == 0)
    return (mt_bytes){0};
  timer->due = since;
  lua_pushnil(L);
  set_held(L, table);
  return event_of(L, table);
}

static int push_arguments(lua_State *L, int timer) {
  lua_pushliteral(L, "count");
  lua_rawget(L, timer);
  int count = (int)mt_clamp(lua_tonumber(L, -1), 0, MOST_ARGUMENTS);
  luaL_checkstack(L, 2 * count + 2, NULL); /* for mt_dispatch too, which then can't raise */
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, timer, i);
  return count;
}

static void fire(lua_State *L, mt_timer timer) {
  enum { TABLE = 1, EVENT };
  mt_room *room = mt_room_of(L);
  lua_pushliteral(L, "event");
  lua_rawget(L, TABLE);
  mt_handlers handlers = mt_program_event(room->program, mt_dispatch_check_event(L, EVENT));
  bool is_awaited = mt_task_index_has(L, EVENT);
  if (handlers.count == 0 && !is_awaited) {
    hold(L, TABLE, timer);
    return;
  }
  uint64_t waits_before = room->waits_made;
  int count = push_arguments(L, TABLE);
  mt_payer payer = {timer.player, timer.message, NULL};
  mt_timer_count_from(room, timer.due);
  room->payer = payer.player ? &payer : NULL;
  mt_dispatch(L, handlers, count, 0);
  room->payer = NULL;
  if (is_awaited)
    mt_task_notify(L, EVENT, push_arguments(L, TABLE), waits_before);
}

int mt_timer_fire_due(lua_State *L) {
  mt_room *room = mt_room_of(L);
  for (mt_timer timer; mt_timer_pop_due(room, &timer);) {
    lua_settop(L, 0);
    if (!timer.is_task && mt_timer_take(L, timer.id)) {
      fire(L, timer);
    } else if (timer.is_task && !mt_array_push(&room->due_tasks, timer)) {
      mt_timer_schedule(L, timer); /* for the next tick, in the space that it has just left */
      mt_vm_raise_memory(L);
    }
  }
  return 0;
}
