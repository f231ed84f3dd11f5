#include "room/timer_queue.h"

#include "room/task_record.h"

/* Nothing is due in the tick that sets it, or a timer that sets itself again would not end. */
#define SHORTEST_WAIT (2 * MT_TIME_SLACK)

double mt_timer_due_in(const mt_room *room, double seconds) {
  return room->time + mt_max(seconds - room->lateness, SHORTEST_WAIT);
}

/* What was set for "the next tick", or was held for longer, counts from now. */
void mt_timer_count_from(mt_room *room, double due) {
  double lateness = room->time - due;
  room->lateness = lateness < 1 / room->schema->tick_rate - 2 * SHORTEST_WAIT ? lateness : 0;
}

uint64_t mt_timer_new_id(lua_State *L) {
  mt_room *room = mt_room_of(L);
  if (room->timers_pending >= room->vm->limits.timers)
    mt_vm_raise(L, "the room already has %u timers and tasks pending (timers)",
                room->vm->limits.timers);
  return ++room->timers_made;
}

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

bool mt_timer_is_task(lua_State *L) {
  lua_pushliteral(L, "event");
  bool is_task = lua_rawget(L, -2) == LUA_TNIL;
  lua_pop(L, 1);
  return is_task;
}

bool mt_timer_push_current(lua_State *L, const mt_timer *timer) {
  return mt_timer_push(L, timer->id) &&
         (!timer->is_task || mt_task_time(L, lua_gettop(L), MT_TASK_DUE) == timer->due);
}

bool mt_timer_take(lua_State *L, uint64_t id) {
  if (!mt_timer_push(L, id))
    return false;
  lua_pushnil(L);
  set_table(L, id);
  mt_room_of(L)->timers_pending--;
  return true;
}

bool mt_timer_pop_due(mt_room *room, mt_timer *timer) {
  if (room->timers.count == 0 || room->timers.items[0].due > room->time + MT_TIME_SLACK)
    return false;
  *timer = heap_pop(room);
  return true;
}

void mt_timer_tidy(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_timer *timers = room->timers.items;
  size_t current = 0, distinct = 0;
  MT_EACH (timer, &room->timers) {
    if (mt_timer_push_current(L, timer))
      timers[current++] = *timer;
    lua_pop(L, 1);
  }
  if (current > 0) /* a sorted array is a heap */
    qsort(timers, current, sizeof *timers, compare);
  for (size_t i = 0; i < current; i++) { /* a task may have waited for the same moment twice */
    if (i == 0 || timers[i].id != timers[distinct - 1].id)
      timers[distinct++] = timers[i];
  }
  room->timers.count = distinct;
}

static void make_room(lua_State *L) {
  mt_room *room = mt_room_of(L);
  if (room->timers.count > 2 * room->timers_pending + 64)
    mt_timer_tidy(L);
  if (!mt_array_reserve(&room->timers, room->timers.count + 1))
    mt_vm_raise_memory(L);
}

void mt_timer_keep(lua_State *L, uint64_t id) {
  set_table(L, id);
  mt_room_of(L)->timers_pending++;
}

void mt_timer_schedule(lua_State *L, mt_timer timer) {
  make_room(L);
  heap_push(mt_room_of(L), timer);
}

void mt_timer_add(lua_State *L, mt_timer timer) {
  make_room(L);
  mt_timer_keep(L, timer.id);
  heap_push(mt_room_of(L), timer);
}

static int compare_ids(const void *left, const void *right) {
  const mt_timer *a = left, *b = right;
  return (a->id > b->id) - (a->id < b->id);
}

void mt_timer_sort_by_id(mt_timer *timers, size_t count) {
  size_t sorted = 1;
  while (sorted < count && timers[sorted - 1].id <= timers[sorted].id)
    sorted++;
  if (sorted < count)
    qsort(timers, count, sizeof *timers, compare_ids);
}
