/* A program's tasks. `Task` and `Outline` are tables that lua/tasks.lua describes. */
#ifndef MT_MODES_TASKS_H
#define MT_MODES_TASKS_H

#include "modes/program.h"

/* Replaces the name or the outline on top of the stack with its `Task`, and returns its handler.
 * If there is none, that is nil and NULL. Never raises. */
const mt_handler *mt_tasks_find(const mt_program *program);

/* Pushes the outline of the `Task` at that index. */
void mt_tasks_push_outline(lua_State *L, int task);

/* Pushes a member of one of its `CompiledWait`s, and returns the type. May raise. */
int mt_tasks_push_about_wait(lua_State *L, int task, lua_Integer place, const char *member);

/* Pushes a table from each place of the saved outline to the same place in the program's, if it is
 * still there. May raise. */
void mt_tasks_push_places(const mt_program *program, int saved, int outline);

#endif
