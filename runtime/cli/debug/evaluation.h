/* Runs the user's Lua as if it stood at a frame's line, with that frame's locals. */
#ifndef MT_CLI_DEBUG_EVALUATION_H
#define MT_CLI_DEBUG_EVALUATION_H

#include "cli/debug/stack.h"

/* All of these may raise, and belong inside mt_vm_enter_aside on the frame's VM. */

/* Calls `visit` with each local's value on top of the stack, for it to pop. One that shadows
 * another comes after it. */
void mt_frame_each_local(lua_State *L, const mt_frame *frame,
                         void (*visit)(lua_State *L, const char *name, void *context),
                         void *context);

/* Pushes the frame's function. */
void mt_frame_push_function(lua_State *L, mt_frame *frame);

/* Runs an expression or statements, and returns how many results that pushed. */
int mt_frame_run(lua_State *L, mt_frame *frame, mt_bytes source);

/* The same, but only an expression will do, so `=` in place of `==` is an error. */
int mt_frame_evaluate(lua_State *L, mt_frame *frame, mt_bytes source);

#endif
