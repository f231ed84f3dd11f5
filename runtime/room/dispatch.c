#include "room/dispatch.h"

#include "base/clock.h"
#include "room/argument.h"
#include "room/report.h"
#include "room/subject.h"

enum { LIBRARY_RETRY_SECONDS = 5 };

uint32_t mt_dispatch_time_spent(const mt_room *room) {
  return room->budget ? mt_budget_spent(room->budget) : 0;
}

void mt_dispatch_discount(mt_room *room, uint32_t spent_before) {
  if (room->budget && mt_dispatch_time_spent(room) - spent_before > room->budget->allowed / 5)
    mt_budget_renew(room->budget, room->budget->allowed);
}

void mt_dispatch_recover(mt_room *room, mt_outcome outcome) {
  if (outcome != MT_OUTCOME_OVERRUN || room->depth > 0)
    return;
  room->overrun_blamed = false;
  mt_report_effect(room, MT_EFFECT_OVERRUN, 0, (mt_bytes){0});
  if (room->budget)
    mt_budget_renew(room->budget, room->budget->allowed);
}

bool mt_dispatch_guard(mt_room *room, lua_CFunction function, void *context) {
  mt_error error;
  mt_outcome outcome = mt_vm_enter(room->vm, function, context, &error);
  if (outcome == MT_OUTCOME_OK)
    return true;
  if (outcome != MT_OUTCOME_OVERRUN || room->depth == 0)
    mt_report_fault(room, room->handler, error.text);
  mt_dispatch_recover(room, outcome);
  return false;
}

/* A stretch of the tick that runs on a player's budget. */
typedef struct turn {
  mt_payer payer;
  mt_budget own, *rooms;
  uint32_t began;
} turn;

static void begin_turn(mt_room *room, turn *paid) {
  paid->rooms = room->budget;
  mt_budget_begin(&paid->own, room->vm, mt_cost_allowance(room, paid->payer.spending));
  paid->began = mt_budget_spent(paid->rooms);
  room->budget = &paid->own;
  room->payer = &paid->payer;
  room->payer_overran = false;
}

static void end_turn(mt_room *room, turn *paid) {
  room->payer = NULL;
  room->budget = paid->rooms;
  uint32_t spent = mt_budget_spent(paid->rooms) - paid->began;
  mt_budget_refund(paid->rooms, spent);
  mt_budget_end(&paid->own);
  if (!room->payer_overran)
    mt_cost_charge(room, &paid->payer, spent);
}

bool mt_dispatch_guard_for(mt_room *room, mt_payer payer, lua_CFunction function, void *context) {
  turn paid = {.payer = payer};
  begin_turn(room, &paid);
  bool ran = mt_dispatch_guard(room, function, context);
  end_turn(room, &paid);
  return ran;
}

/* What one call used. */
typedef struct usage {
  uint32_t milliseconds;
  uint64_t allocated;
} usage;

/* An overrun stops every handler on the stack. The one at fault is the innermost that itself ran
 * for much of the budget: neither a short one that a loop keeps calling, nor the loop's caller. */
static bool takes_blame(mt_room *room, usage used) {
  bool ran_long = room->budget && used.milliseconds * 2 >= room->budget->allowed;
  if (room->overrun_blamed || (room->depth > 0 && !ran_long))
    return false;
  room->overrun_blamed = true;
  return true;
}

static bool is_from_library(const mt_room *room, const mt_handler *handler) {
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(room->program->bundle, i)); i++) {
    if (strcmp(source->path, handler->file) == 0)
      return strncmp(source->name, "lib/", strlen("lib/")) == 0;
  }
  return false;
}

void mt_dispatch_retry_library(mt_room *room) {
  if (!mt_room_passed(room, LIBRARY_RETRY_SECONDS))
    return;
  MT_EACH (handler, &room->program->handlers) {
    mt_handler_record *record = mt_dispatch_record(room, handler);
    if (record->overruns >= MT_OVERRUNS_ALLOWED && is_from_library(room, handler))
      record->overruns = MT_OVERRUNS_ALLOWED - 1;
  }
}

static void report_failure(mt_room *room, const mt_handler *handler, mt_handler_record *record,
                           mt_outcome outcome, usage used, const mt_error *error) {
  if (outcome == MT_OUTCOME_OVERRUN && !takes_blame(room, used))
    return;
  record->errors++;
  mt_report_fault(room, handler, error->text);

  /* In a room that is simply full, any handler may be the one that runs out of memory. */
  bool hogged =
      outcome == MT_OUTCOME_NO_MEMORY && used.allocated > room->vm->limits.room_memory_bytes / 4;
  if (hogged)
    mt_report_effect(room, MT_EFFECT_OVERRUN, 0, (mt_bytes){0});
  if (!hogged && outcome != MT_OUTCOME_OVERRUN)
    return;
  if (room->payer)
    mt_cost_count_overrun(room);
  else if (++record->overruns == MT_OVERRUNS_ALLOWED)
    mt_report_log(
        room, MT_ERROR,
        "%s:%d: this \"%s\" handler went past its limits %d times, and is switched off %s",
        handler->file, handler->line, handler->event, MT_OVERRUNS_ALLOWED,
        is_from_library(room, handler) ? "for a few seconds" : "until the next reload");
}

static bool call(mt_room *room, const mt_handler *handler, mt_handler_record *record, int arguments,
                 int results) {
  const mt_handler *caller = room->handler;
  mt_handler_record siblings = room->nested;
  usage before = {mt_dispatch_time_spent(room), room->vm->allocated};
  int64_t began = room->profiling ? mt_clock_now() : 0;
  room->nested.nanoseconds = 0;
  room->nested.allocated = 0;

  mt_error error;
  room->handler = handler;
  room->depth++;
  mt_outcome outcome = mt_vm_call(room->vm, arguments, results, &error);
  room->depth--;
  room->handler = caller;

  usage used = {mt_dispatch_time_spent(room) - before.milliseconds,
                room->vm->allocated - before.allocated};
  record->calls++;
  if (room->profiling) {
    int64_t elapsed = mt_clock_now() - began;
    record->nanoseconds += elapsed - room->nested.nanoseconds;
    record->allocated += used.allocated - room->nested.allocated;
    room->nested.nanoseconds = siblings.nanoseconds + elapsed;
    room->nested.allocated = siblings.allocated + used.allocated;
  }
  if (outcome == MT_OUTCOME_OK)
    return true;
  report_failure(room, handler, record, outcome, used, &error);
  mt_dispatch_recover(room, outcome);
  return false;
}

static bool is_switched_off(const mt_room *room, const mt_handler *handler) {
  return mt_dispatch_record(room, handler)->overruns >= MT_OVERRUNS_ALLOWED;
}

bool mt_dispatch_call(lua_State *L, const mt_handler *handler, int arguments, int results) {
  mt_room *room = mt_room_of(L);
  if (is_switched_off(room, handler)) {
    lua_pop(L, arguments);
    return false;
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, handler->function);
  lua_insert(L, -arguments - 1);
  return call(room, handler, mt_dispatch_record(room, handler), arguments, results);
}

bool mt_dispatch_function(lua_State *L, const mt_handler *description, int arguments, int results) {
  return call(mt_room_of(L), description, &(mt_handler_record){0}, arguments, results);
}

static bool all_live(lua_State *L, int first, int count) {
  for (int i = 0; i < count; i++) {
    if (!mt_subject_is_live(mt_room_of(L), mt_handle_at(L, first + i)))
      return false;
  }
  return true;
}

void mt_dispatch(lua_State *L, mt_handlers handlers, int arguments, int needed) {
  mt_room *room = mt_room_of(L);
  int first = lua_gettop(L) - arguments + 1;
  uint64_t waits_before = room->waits_made;
  luaL_checkstack(L, arguments + 2, "too many arguments for an event");
  for (size_t i = 0; i < handlers.count && !room->overrun_blamed; i++) {
    if (i > 0 && !all_live(L, first, needed))
      break;
    for (int argument = 0; argument < arguments; argument++)
      lua_pushvalue(L, first + argument);
    room->waits_before_event = waits_before;
    mt_dispatch_call(L, &handlers.items[i], arguments, 0);
  }
  lua_pop(L, arguments);
}

/* This is every player's work in every tick. Nothing in it can raise outside a handler's own call,
 * so it goes without a guard, which would cost as much again. */
void mt_dispatch_input(mt_room *room, mt_seat *seat) {
  enum { SLOTS = 4 }; /* the handler, its two arguments, and one for mt_vm_call */
  lua_State *L = room->vm->L;
  turn paid = {.payer = {seat->player.id, "input", &seat->spending}};
  if (!mt_cost_allows(room, paid.payer.player, paid.payer.message, NULL) ||
      (!seat->input_arguments[1] && !mt_dispatch_guard(room, mt_subject_keep_input, seat)))
    return;
  if (!lua_checkstack(L, SLOTS)) {
    mt_report_fault(room, NULL, "out of memory");
    return;
  }
  begin_turn(room, &paid);
  uint64_t waits_before = room->waits_made;
  MT_EACH (handler, &room->program->on[MT_ON_INPUT]) {
    if (room->overrun_blamed || is_switched_off(room, handler))
      continue;
    lua_rawgeti(L, LUA_REGISTRYINDEX, handler->function);
    lua_rawgeti(L, LUA_REGISTRYINDEX, seat->input_arguments[0]);
    lua_rawgeti(L, LUA_REGISTRYINDEX, seat->input_arguments[1]);
    room->waits_before_event = waits_before;
    call(room, handler, mt_dispatch_record(room, handler), 2, 0);
  }
  end_turn(room, &paid);
}

static int fire_event(lua_State *L) {
  mt_core_event event = *(mt_core_event *)lua_touserdata(L, 1);
  mt_dispatch(L, mt_room_of(L)->program->on[event], 0, 0);
  return 0;
}

void mt_dispatch_event(mt_room *room, mt_core_event event) {
  mt_dispatch_guard(room, fire_event, &event);
}

mt_bytes mt_dispatch_check_event(lua_State *L, int index) {
  mt_bytes name = mt_argument_string(L, index, "an event's name");
  if (!memchr(name.data, '.', name.size))
    mt_vm_raise(L,
                "\"%.*s\" can't be raised by a script: a script's own events have a dot in their "
                "name, like \"my.%.*s\"",
                MT_BYTES_ARGS(name), MT_BYTES_ARGS(name));
  return name;
}

void mt_room_set_profiling(mt_room *room, bool on) {
  room->profiling = on;
}

bool mt_room_handler_profile(const mt_room *room, size_t index, mt_handler_profile *out) {
  if (index >= room->program->handlers.count)
    return false;
  const mt_handler *handler = &room->program->handlers.items[index];
  const mt_handler_record *record = &room->records[index];
  *out = (mt_handler_profile){.event = handler->event,
                              .id = handler->id,
                              .file = handler->file,
                              .line = handler->line,
                              .calls = record->calls,
                              .errors = record->errors,
                              .overruns = record->overruns,
                              .nanoseconds = record->nanoseconds,
                              .allocated = record->allocated,
                              .switched_off = is_switched_off(room, handler)};
  return true;
}
