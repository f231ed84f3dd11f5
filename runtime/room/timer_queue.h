/* The one queue of timers and tasks. Each has an id, a table, and a place in a heap by when it is
 * due. They share their ids and their limit. */
#ifndef MT_ROOM_TIMER_QUEUE_H
#define MT_ROOM_TIMER_QUEUE_H

#include "room/internal.h"

/* When something is due that is set now for so many seconds. Set by a timer or a task, it counts
 * from when that one was due, so a chain of them doesn't drift. */
double mt_timer_due_in(const mt_room *room, double seconds);

/* Call it before running what was due then. */
void mt_timer_count_from(mt_room *room, double due);

/* A new id, or an error if the room has as many as it may. */
uint64_t mt_timer_new_id(lua_State *L);

/* Makes the table on top, which it pops, that id's. */
void mt_timer_keep(lua_State *L, uint64_t id);

/* Gives it a place in the heap. A task's earlier place lapses once its MT_TASK_DUE differs. */
void mt_timer_schedule(lua_State *L, mt_timer timer);

/* Both of those. */
void mt_timer_add(lua_State *L, mt_timer timer);

/* Pushes the id's table, or nil and returns false for one that has ended or was cancelled. */
bool mt_timer_push(lua_State *L, uint64_t id);

/* Of the table on top. */
bool mt_timer_is_task(lua_State *L);

/* As mt_timer_push, and false too if that place in the heap has lapsed. */
bool mt_timer_push_current(lua_State *L, const mt_timer *timer);

/* As mt_timer_push, and it is pending no more. Never raises. */
bool mt_timer_take(lua_State *L, uint64_t id);

/* Takes the heap's first, if it is due. */
bool mt_timer_pop_due(mt_room *room, mt_timer *timer);

/* Leaves only what is pending in `room->timers`, in the order in which it is due. */
void mt_timer_tidy(lua_State *L);

/* Into the order in which they were made. */
void mt_timer_sort_by_id(mt_timer *timers, size_t count);

#endif
