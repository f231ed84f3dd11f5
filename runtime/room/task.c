#include "room/task.h"

#include "base/text.h"
#include "modes/tasks.h"
#include "room/argument.h"
#include "room/dispatch.h"
#include "room/report.h"
#include "room/seat.h"
#include "room/task_index.h"
#include "room/timer_queue.h"

enum { MOST_VALUES = 1000 };

/* Pushes a list of those values, with their count as `n`. */
static void push_packed(lua_State *L, int first, int count) {
  lua_createtable(L, count, 1);
  for (int i = 0; i < count; i++) {
    lua_pushvalue(L, first + i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_pushinteger(L, count);
  lua_setfield(L, -2, "n");
}

/* Pushes the values of such a list, or none if the slot is nil. */
static void push_unpacked(lua_State *L, int task, mt_task_slot slot) {
  int list = lua_gettop(L) + 1;
  if (mt_task_push_table(L, task, slot)) {
    lua_pushliteral(L, "n");
    lua_rawget(L, list);
    int count = (int)mt_clamp((double)lua_tointeger(L, -1), 0, MOST_VALUES);
    lua_pop(L, 1);
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    for (int i = 1; i <= count; i++)
      lua_rawgeti(L, list, i);
  }
  lua_remove(L, list);
}

/* Ending */

/* Removes the task and each that its `link` leads on to. */
static void remove_chain(lua_State *L, uint64_t id, mt_task_slot link) {
  int task = lua_gettop(L) + 1;
  for (; id && mt_timer_take(L, id); lua_pop(L, 1)) {
    mt_task_index_remove(L, task, id, MT_TASK_EVENT);
    mt_task_index_remove(L, task, id, MT_TASK_OWNER);
    id = (uint64_t)mt_task_integer(L, task, link);
  }
  lua_settop(L, task - 1);
}

void mt_task_end(lua_State *L, uint64_t id) {
  if (mt_timer_push(L, id)) {
    remove_chain(L, (uint64_t)mt_task_integer(L, lua_gettop(L), MT_TASK_CHILD), MT_TASK_CHILD);
    remove_chain(L, id, MT_TASK_PARENT);
  }
  lua_pop(L, 1);
}

void mt_task_stop_waiting(lua_State *L, int task, uint64_t id) {
  if (mt_task_has(L, task, MT_TASK_EVENT)) {
    mt_task_index_remove(L, task, id, MT_TASK_EVENT);
    mt_task_clear(L, task, MT_TASK_EVENT);
  }
  uint64_t child = (uint64_t)mt_task_integer(L, task, MT_TASK_CHILD);
  if (child) {
    remove_chain(L, child, MT_TASK_CHILD);
    mt_task_clear(L, task, MT_TASK_CHILD);
  }
}

static void end_visited(lua_State *L, uint64_t id, void *context) {
  (void)context;
  mt_task_end(L, id);
}

void mt_task_end_owned(mt_room *room, mt_handle owner) {
  lua_State *L = room->vm->L;
  if (!room->tables.task_index || !lua_checkstack(L, 2 * LUA_MINSTACK))
    return;
  int top = lua_gettop(L);
  if (mt_subject_push_existing(L, owner))
    mt_task_index_visit_owned(L, top + 1, end_visited, NULL);
  lua_settop(L, top);
}

/* Running */

/* The player whose message started the task, if any. The message's name lasts as the schema does.
 */
static mt_payer payer_of(lua_State *L, int task) {
  mt_payer payer = {.player = (uint32_t)mt_task_integer(L, task, MT_TASK_PLAYER)};
  if (!payer.player)
    return payer;
  bool is_named = lua_rawgeti(L, task, MT_TASK_MESSAGE) == LUA_TSTRING;
  mt_bytes name = mt_bytes_of_text(is_named ? lua_tostring(L, -1) : "");
  const mt_packet *packet = mt_schema_packet(mt_room_of(L)->schema, name);
  payer.message = packet ? packet->name : mt_bytes_is(name, "join_room") ? "join_room" : "input";
  lua_pop(L, 1);
  return payer;
}

/* Calls the body with the values above `task`, and leaves what it returns in their place: true at a
 * wait, else false and its results, or nothing. */
static bool call_body(lua_State *L, int task, uint64_t id) {
  mt_room *room = mt_room_of(L);
  int count = lua_gettop(L) - task;
  if (!mt_task_push_table(L, task, MT_TASK_LOCALS)) {
    lua_pop(L, 1);
    lua_newtable(L);
  }
  lua_rawgeti(L, task, MT_TASK_PLACE);
  lua_rotate(L, task + 1, 2);
  lua_rawgeti(L, task, MT_TASK_OUTLINE);
  mt_running_task running = {id, mt_tasks_find(room->program), room->task};
  lua_pop(L, 1);
  if (!running.handler)
    return false;

  const mt_payer *outer = room->payer;
  mt_payer own = payer_of(L, task);
  room->payer = !outer && own.player ? &own : outer;
  room->task = &running;
  bool ran = mt_dispatch_call(L, running.handler, count + 2, LUA_MULTRET);
  room->task = running.outer;
  room->payer = outer;
  return ran;
}

static bool is_running(const mt_room *room, uint64_t id) {
  const mt_running_task *running = room->task;
  while (running && running->id != id)
    running = running->outer;
  return running != NULL;
}

static void keep_answer(lua_State *L, int task) {
  push_packed(L, task + 1, lua_gettop(L) - task);
  lua_rawseti(L, task, MT_TASK_ANSWER);
  if (mt_task_has(L, task, MT_TASK_HELD))
    mt_task_set_time(L, task, MT_TASK_HELD, 0);
}

static void take_answer(lua_State *L, int task) {
  push_unpacked(L, task, MT_TASK_ANSWER);
  mt_task_clear(L, task, MT_TASK_ANSWER);
}

/* Runs the task as far as it goes, and returns which is to go on with the values now above `task`:
 * its parent if it has finished, itself if its wait was over at once, or else 0. */
static uint64_t run(lua_State *L, int task, uint64_t id) {
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  mt_task_stop_waiting(L, task, id);
  if (mt_task_has(L, task, MT_TASK_HELD) || is_running(mt_room_of(L), id)) {
    keep_answer(L, task);
    return 0;
  }
  mt_task_clear(L, task, MT_TASK_DUE);
  if (!call_body(L, task, id)) {
    mt_task_end(L, id);
    return 0;
  }
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  bool has_results = lua_gettop(L) > task;
  if (has_results && lua_toboolean(L, task + 1)) {
    if (!mt_task_has(L, task, MT_TASK_ANSWER))
      return 0;
    lua_settop(L, task);
    take_answer(L, task);
    return id;
  }
  if (has_results)
    lua_remove(L, task + 1);
  remove_chain(L, id, MT_TASK_CHILD);
  return (uint64_t)mt_task_integer(L, task, MT_TASK_PARENT);
}

void mt_task_resume(lua_State *L, uint64_t id, int count) {
  int task = lua_gettop(L) - count + 1;
  lua_pushnil(L);
  lua_insert(L, task);
  while (id && mt_timer_push(L, id)) {
    lua_replace(L, task);
    id = run(L, task, id);
  }
  lua_settop(L, task - 1);
}

/* Starting */

static _Noreturn void refuse_unknown(lua_State *L, const char *name) {
  mt_suggestion suggestion = {.word = name};
  MT_EACH (handler, &mt_room_of(L)->program->handlers) {
    if (handler->kind == MT_HANDLER_TASK)
      mt_suggestion_offer(&suggestion, strchr(handler->event, ' ') + 1);
  }
  mt_vm_raise(L, "unknown task \"%.64s\"%s", name,
              suggestion.best ? mt_suggestion_phrase(&suggestion) : "; declare it with game.task");
}

static void note_payer(lua_State *L, int task) {
  const mt_room *room = mt_room_of(L);
  mt_payer payer = room->payer && room->payer->spending ? *room->payer : (mt_payer){0};
  if (!payer.player && room->task && mt_timer_push(L, room->task->id))
    payer = payer_of(L, lua_gettop(L));
  if (payer.player) {
    mt_task_set_integer(L, task, MT_TASK_PLAYER, payer.player);
    lua_pushstring(L, payer.message);
    lua_rawseti(L, task, MT_TASK_MESSAGE);
  }
  lua_settop(L, task);
}

void mt_task_start(lua_State *L, uint64_t id, int name, int owner, uint64_t parent) {
  int count = lua_gettop(L) - name, task = name + count + 1;
  if (count > MOST_VALUES)
    mt_vm_raise(L, "a task takes %d arguments at most", MOST_VALUES);
  for (int i = name + 1; i < task; i++) {
    if (lua_isfunction(L, i))
      mt_argument_refuse(L, i, "a task's argument", "data");
  }
  if (lua_isfunction(L, name))
    mt_vm_raise(L, "a task is run by its name, since a function can't outlive a reload: "
                   "room:run(\"name\", ...), with game.task(\"name\", function(...) end)");
  mt_argument_string(L, name, "a task's name");
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_createtable(L, MT_TASK_PARENT, 0);
  lua_pushvalue(L, name);
  if (!mt_tasks_find(mt_room_of(L)->program))
    refuse_unknown(L, lua_tostring(L, name));
  mt_tasks_push_outline(L, -1);
  lua_rawseti(L, task, MT_TASK_OUTLINE);
  if (count > 0) {
    push_packed(L, name + 1, count);
    lua_rawseti(L, task, MT_TASK_ARGUMENTS);
  }
  if (parent)
    mt_task_set_integer(L, task, MT_TASK_PARENT, (lua_Integer)parent);
  if (owner) {
    lua_pushvalue(L, owner);
    lua_rawseti(L, task, MT_TASK_OWNER);
    mt_task_index_add(L, task, id, MT_TASK_OWNER);
  }
  note_payer(L, task);
  mt_timer_keep(L, id);
  mt_task_resume(L, id, count);
}

/* Waking */

void mt_task_notify(lua_State *L, int name, int count, uint64_t waits_before) {
  const mt_room *room = mt_room_of(L);
  int first = lua_gettop(L) - count + 1;
  size_t left;
  const mt_waiter *waiter = mt_task_index_push_waiters(L, name, count ? first : 0, &left);
  luaL_checkstack(L, count + 2 * LUA_MINSTACK, NULL);
  for (; left > 0 && !room->overrun_blamed; left--, waiter++) {
    if (waiter->wait > waits_before || !mt_task_index_is_waiting(L, *waiter))
      continue;
    for (int i = 0; i < count; i++)
      lua_pushvalue(L, first + i);
    if (count == 0)
      lua_pushboolean(L, true); /* unlike a timeout */
    mt_task_resume(L, waiter->id, count ? count : 1);
  }
  lua_settop(L, first - 1);
}

static int wake(lua_State *L) {
  enum { TIMER = 1, TASK };
  uint64_t id = ((const mt_timer *)lua_touserdata(L, TIMER))->id;
  mt_timer_push(L, id);
  if (mt_task_has(L, TASK, MT_TASK_HELD)) {
    mt_report_log(mt_room_of(L), MT_WARN,
                  "a task that an edit set aside ten minutes ago is dropped for good");
    mt_task_end(L, id);
    return 0;
  }
  if (mt_task_has(L, TASK, MT_TASK_ANSWER))
    take_answer(L, TASK);
  else if (!mt_task_has(L, TASK, MT_TASK_PLACE))
    push_unpacked(L, TASK, MT_TASK_ARGUMENTS);
  else if (mt_task_has(L, TASK, MT_TASK_EVENT))
    lua_pushnil(L);
  id = run(L, TASK, id);
  mt_task_resume(L, id, lua_gettop(L) - TASK);
  return 0;
}

static void wake_if_current(mt_room *room, mt_timer *timer) {
  lua_State *L = room->vm->L;
  bool is_current = mt_timer_push_current(L, timer);
  mt_payer payer = is_current ? payer_of(L, lua_gettop(L)) : (mt_payer){0};
  lua_pop(L, 1);
  if (!is_current)
    return;
  mt_timer_count_from(room, mt_min(timer->due, room->time + MT_TIME_SLACK));
  if (!payer.player) {
    mt_dispatch_guard(room, wake, timer);
    return;
  }
  mt_seat *seat = mt_seat_find(room, payer.player);
  mt_spending of_one_who_left = {0};
  payer.spending = seat ? &seat->spending : &of_one_who_left;
  mt_dispatch_guard_for(room, payer, wake, timer);
}

void mt_task_wake_due(mt_room *room) {
  mt_timer_sort_by_id(room->due_tasks.items, room->due_tasks.count);
  if (room->due_tasks.count > 0 && lua_checkstack(room->vm->L, LUA_MINSTACK)) {
    MT_EACH (timer, &room->due_tasks)
      wake_if_current(room, timer);
  }
  room->due_tasks.count = 0;
  room->lateness = 0;
}

static int list_untimed(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_timer_tidy(L);
  MT_EACH (timer, &room->timers) {
    if (timer->is_task && timer->due == MT_TASK_NEVER && !mt_array_push(&room->due_tasks, *timer))
      mt_vm_raise_memory(L);
  }
  return 0;
}

static bool may_come_of_nil(const char *message) {
  return (strstr(message, "nil") && !strstr(message, "(global '")) ||
         strstr(message, "assertion failed") || strstr(message, "no value");
}

void mt_task_wake_all(mt_room *room) {
  mt_dispatch_guard(room, list_untimed, NULL);
  size_t known = room->faults.count;
  mt_budget budget;
  mt_budget_begin(&budget, room->vm, room->vm->limits.tick_cpu_ms);
  room->budget = &budget;
  /* The newest first, so that a child wakes before its parent gives up on it. */
  for (; room->due_tasks.count > 0; room->due_tasks.count--) {
    mt_budget_renew(&budget, room->vm->limits.tick_cpu_ms);
    wake_if_current(room, &room->due_tasks.items[room->due_tasks.count - 1]);
  }
  room->budget = NULL;
  mt_budget_end(&budget);
  for (size_t i = room->faults.count; i-- > known;) {
    if (may_come_of_nil(room->faults.items[i].message))
      mt_report_forget_fault(room, i);
  }
}
