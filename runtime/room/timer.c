#include "room/timer.h"

#include "room/argument.h"
#include "room/dispatch.h"

enum { MOST_ARGUMENTS = 64 };
enum { PUT_OFF_SECONDS = 1 }; /* a timer that is due sooner goes on with the work that set it */

static int compare(const void *left, const void *right) {
  const mt_timer *a = left, *b = right;
  if (a->due != b->due)
    return a->due < b->due ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

static void heap_push(mt_room *room, mt_timer timer) {
  mt_timer *heap = room->timers.items;
  size_t at = room->timers.count++;
  for (; at > 0 && compare(&timer, &heap[(at - 1) / 2]) < 0; at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = timer;
}

static mt_timer heap_pop(mt_room *room) {
  mt_timer *heap = room->timers.items;
  size_t count = --room->timers.count, at = 0;
  mt_timer first = heap[0], last = heap[count];
  for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && compare(&heap[child + 1], &heap[child]) < 0;
    if (compare(&last, &heap[child]) < 0)
      break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return first;
}

bool mt_timer_push(lua_State *L, uint64_t id) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_room_of(L)->tables.timers);
  bool pending = lua_rawgeti(L, -1, (lua_Integer)id) == LUA_TTABLE;
  lua_replace(L, -2);
  return pending;
}

/* Pops the timer's table, or nil. */
static void set_table(lua_State *L, uint64_t id) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_room_of(L)->tables.timers);
  lua_insert(L, -2);
  lua_rawseti(L, -2, (lua_Integer)id);
  lua_pop(L, 1);
}

/* As mt_timer_push, and the timer is pending no more. */
static bool take(lua_State *L, uint64_t id) {
  if (!mt_timer_push(L, id))
    return false;
  lua_pushnil(L);
  set_table(L, id);
  mt_room_of(L)->timers_pending--;
  return true;
}

void mt_timer_tidy(lua_State *L) {
  mt_room *room = mt_room_of(L);
  size_t kept = 0;
  MT_EACH (timer, &room->timers) {
    if (mt_timer_push(L, timer->id))
      room->timers.items[kept++] = *timer;
    lua_pop(L, 1);
  }
  room->timers.count = kept;
  if (kept > 0) /* a sorted array is a heap */
    qsort(room->timers.items, kept, sizeof(mt_timer), compare);
}

void mt_timer_add(lua_State *L, mt_timer timer) {
  mt_room *room = mt_room_of(L);
  if (room->timers.count > 2 * room->timers_pending + 64)
    mt_timer_tidy(L);
  if (!mt_array_reserve(&room->timers, room->timers.count + 1))
    mt_vm_raise_memory(L);
  set_table(L, timer.id);
  heap_push(room, timer);
  room->timers_pending++;
}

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
  if (room->timers_pending >= room->vm->limits.timers)
    mt_vm_raise(L, "the room already has %u timers pending (timers)", room->vm->limits.timers);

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
  /* Never in this tick, or a timer that sets itself again would not end. */
  mt_timer timer = {.due = room->time + mt_max(seconds, 2 * MT_TIME_SLACK),
                    .id = ++room->timers_made};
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
    mt_argument_refuse(L, 2, "the timer to cancel", "what room:after returned");
  lua_pushboolean(L, take(L, (uint64_t)lua_tointeger(L, 2)));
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
    count += mt_timer_push(L, timer->id) && mt_bytes_equal(event_of(L, -1), event);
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

static void fire(lua_State *L, int timer, mt_handlers handlers, const mt_payer *payer) {
  mt_room *room = mt_room_of(L);
  lua_pushliteral(L, "count");
  lua_rawget(L, timer);
  int count = (int)mt_clamp(lua_tonumber(L, -1), 0, MOST_ARGUMENTS);
  luaL_checkstack(L, 2 * count + 2, NULL); /* for mt_dispatch too, which then can't raise */
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, timer, i);
  room->payer = payer->player ? payer : NULL;
  mt_dispatch(L, handlers, count, 0);
  room->payer = NULL;
}

int mt_timer_fire_due(lua_State *L) {
  mt_room *room = mt_room_of(L);
  while (room->timers.count > 0 && room->timers.items[0].due <= room->time + MT_TIME_SLACK) {
    lua_settop(L, 0);
    mt_timer timer = heap_pop(room);
    if (!take(L, timer.id))
      continue;
    mt_handlers handlers = mt_program_event(room->program, event_of(L, 1));
    if (handlers.count > 0)
      fire(L, 1, handlers, &(mt_payer){timer.player, timer.message, NULL});
    else
      hold(L, 1, timer);
  }
  return 0;
}
