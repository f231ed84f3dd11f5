/* Finds the tasks that an event wakes, or that end with a player or an entity, without looking at
 * the others. It follows from the records, so it isn't saved. */
#ifndef MT_ROOM_TASK_INDEX_H
#define MT_ROOM_TASK_INDEX_H

#include "room/task_record.h"

/* `slot` is MT_TASK_OWNER or MT_TASK_EVENT. Neither does anything if it is nil. Removing never
 * raises, and needs LUA_MINSTACK free slots. */
void mt_task_index_add(lua_State *L, int task, uint64_t id, mt_task_slot slot);
void mt_task_index_remove(lua_State *L, int task, uint64_t id, mt_task_slot slot);

/* Whether any task waits for the event whose name is at that index. */
bool mt_task_index_has(lua_State *L, int name);

typedef void mt_task_visitor(lua_State *L, uint64_t id, void *context);

/* Visits that owner's tasks, in no fixed order, once any task has been added. `visit` may end them.
 * Never raises. */
void mt_task_index_visit_owned(lua_State *L, int owner, mt_task_visitor *visit, void *context);

/* A task, and which of all the room's waits for an event it is at. */
typedef struct mt_waiter {
  uint64_t id, wait;
} mt_waiter;

/* Lists by id those that the event matches, given the index of its first argument, or 0. The list
 * lives in a value that it pushes. */
const mt_waiter *mt_task_index_push_waiters(lua_State *L, int name, int argument, size_t *count);

/* Whether the task is still at the same wait. */
bool mt_task_index_is_waiting(lua_State *L, mt_waiter waiter);

#endif
