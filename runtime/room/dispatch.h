/* Calling scripts. Whatever goes wrong in a handler ends that call, is reported, and goes no
 * further. One that runs out of time three times is switched off until the next reload,
 * unless a player's message made it run: see room/cost.h. */
#ifndef MT_ROOM_DISPATCH_H
#define MT_ROOM_DISPATCH_H

#include "room/cost.h"

static inline mt_handler_record *mt_dispatch_record(const mt_room *room,
                                                    const mt_handler *handler) {
  return &room->records[handler - room->program->handlers.items];
}

/* Runs C code that touches Lua, as mt_vm_enter does, and reports a failure. */
bool mt_dispatch_guard(mt_room *room, lua_CFunction function, void *context);

/* The same, on the payer's budget. Never from inside a handler. */
bool mt_dispatch_guard_for(mt_room *room, mt_payer payer, lua_CFunction function, void *context);

/* Calls one handler with the arguments on top of the stack, which it pops. Only if it returns true
 * are there results. */
bool mt_dispatch_call(lua_State *L, const mt_handler *handler, int arguments, int results);

/* The same for a function that lies under its arguments and isn't among the program's handlers.
 * The description names it in reports, and must outlive the tick. */
bool mt_dispatch_function(lua_State *L, const mt_handler *description, int arguments, int results);

/* Calls each handler with those arguments, then pops them. It stops early once one of the first
 * `needed` arguments, which are handles, is gone: later handlers could do nothing with it. */
void mt_dispatch(lua_State *L, mt_handlers handlers, int arguments, int needed);

/* Fires `input`, on that player's budget. Never from inside a handler. */
void mt_dispatch_input(mt_room *room, mt_seat *seat);

/* Fires a core event that has no arguments. */
void mt_dispatch_event(mt_room *room, mt_core_event event);

/* Call it after each tick. A handler of scripts/lib runs out of time in the rules that it asks,
 * which may work again later, so one that is switched off gets another try every few seconds. */
void mt_dispatch_retry_library(mt_room *room);

/* Deals with a call's outcome: after an overrun, the rest of the tick gets a new budget. */
void mt_dispatch_recover(mt_room *room, mt_outcome outcome);

/* Milliseconds of the tick's budget. */
uint32_t mt_dispatch_time_spent(const mt_room *room);

/* After work in C that has a bound of its own: if it took long, the budget starts again, so that
 * the next handler isn't stopped and blamed for it. */
void mt_dispatch_discount(mt_room *room, uint32_t spent_before);

/* The name of a script's own event, from that argument. */
mt_bytes mt_dispatch_check_event(lua_State *L, int index);

#endif
