/* Timers. One is an event's name and its arguments, never a function, so it is saved like any other
 * state and fires into whatever code is running by then. Its table is {event =, count =, ...}. */
#ifndef MT_ROOM_TIMER_H
#define MT_ROOM_TIMER_H

#include "room/timer_queue.h"

/* These are room:after and room:cancel. */
int mt_timer_after(lua_State *L);
int mt_timer_cancel(lua_State *L);

/* How many are pending for that event. */
size_t mt_timer_count(lua_State *L, mt_bytes event);

/* A timer that comes due while an edit has taken its event's handlers away is held, for as long as
 * the edit's removals are kept. This is for a timer that is being loaded, with its table on top: if
 * it is held and its handlers are back, it becomes due again, and the result is its event. */
mt_bytes mt_timer_resume(lua_State *L, mt_timer *timer);

/* The tasks that are due are left in `room->due_tasks`. */
int mt_timer_fire_due(lua_State *L);

#endif
