/* Tasks: functions that wait. modes/compiler makes each one return at a wait, so that between ticks
 * a task is only a record (task_record.h). This part starts, wakes and ends them.
 *
 *   bind_task.c     `run` and the three waits, as scripts call them
 *   task_locals.c   what a wait may keep
 *   task_index.c    who waits for which event
 *   task_load.c     moves saved tasks onto the code that is running now
 *
 * A task that `wait_task` starts is a child, with a record of its own. An error or a cancel
 * anywhere in such a chain ends all of it. */
#ifndef MT_ROOM_TASK_H
#define MT_ROOM_TASK_H

#include "room/task_record.h"

/* The tasks that are running form a list up the C stack. */
typedef struct mt_running_task {
  uint64_t id;
  const mt_handler *handler;
  const struct mt_running_task *outer;
} mt_running_task;

/* Runs a new task to its first wait. Its name is at `name`, and its arguments follow up to the top.
 * `owner` is an index too, or 0 for the room. `parent` may be 0. */
void mt_task_start(lua_State *L, uint64_t id, int name, int owner, uint64_t parent);

/* Ends a task's wait, with the `count` values on top as its results, and pops them. */
void mt_task_resume(lua_State *L, uint64_t id, int count);

/* Wakes the tasks that wait for an event, with the `count` values on top, and pops those.
 * `waits_before` is `room->waits_made` from when it was raised: a later wait is for the next one.
 */
void mt_task_notify(lua_State *L, int name, int count, uint64_t waits_before);

/* Wakes `room->due_tasks`, in the order in which they began. */
void mt_task_wake_due(mt_room *room);

/* None of these three raises. The first two need LUA_MINSTACK free slots. */
void mt_task_end(lua_State *L, uint64_t id);
void mt_task_stop_waiting(lua_State *L, int task, uint64_t id); /* this ends its children */
void mt_task_end_owned(mt_room *room, mt_handle owner);

/* For a rehearsal: wakes those that no passing of time would, as if what they wait for had
 * happened. It has no results to give them, so errors that come of a nil are not kept. */
void mt_task_wake_all(mt_room *room);

#endif
