/* Moves the tasks of a saved state onto the room's code. One whose declaration or owner an edit has
 * removed is held: it keeps its old outline, and can be moved when they are back. */
#ifndef MT_ROOM_TASK_LOAD_H
#define MT_ROOM_TASK_LOAD_H

#include <lua.h>

/* For mt_vm_enter, with the mt_loader, once the queue is read. It raises if a task's place is gone.
 */
int mt_load_tasks(lua_State *L);

/* As mt_aside_renew, for the tasks that are held. */
int mt_task_renew_held(lua_State *L);

#endif
