/* The task compiler: from Lua source to Lua source.
 *
 * A paused Lua stack can't be saved, and would keep its old code if it could. So the body of each
 * `game.task` becomes an ordinary function that returns at a wait, leaving behind the wait's number
 * and a table of its locals by name. Called again with those two, it walks down to that wait: it
 * skips the statements on the way, enters the branches and loops around it, and fills each local
 * from the table where it is declared. In outline:
 *
 *   function(boss)          function(frame, at, ...) local boss = at and frame.boss or ...
 *     boss:roar()             if not at then boss:roar() end
 *     wait(2)                 if not at then return wait(1, { boss = boss }, 2) end at = nil
 *     boss:charge()           boss:charge()
 *   end                     end
 *
 * Blocks stay blocks, locals stay locals and statements stay on their lines, so scopes, `goto`,
 * closures, error messages and debuggers need nothing more. What holds no wait is copied as it is.
 *
 *   lexer.lua, parser.lua   text to tokens to a tree, with names resolved
 *   writer.lua              the output, and what a wait must keep at each point of it
 *   expressions.lua         takes the waits out of an expression, in Lua's order of evaluation
 *   statements.lua          makes blocks and loops that can be entered in the middle
 *   liveness.lua            which locals are still needed after each wait
 *   tasks.lua               finds the tasks of a file, and puts these together
 *
 * modes/lua/tasks.lua declares the result, and room/task.h runs it. */
#ifndef MT_MODES_COMPILER_H
#define MT_MODES_COMPILER_H

#include <lua.h>

#include "base/buffer.h"

/* A quick look, which spares other files the compiler. */
bool mt_compiler_is_needed(mt_bytes text);

/* As luaL_loadbufferx, for text that Lua itself accepts. What a task can't do is LUA_ERRSYNTAX,
 * with `file:line: text`. `L` must be a state that no script uses: it gets Lua's own libraries. */
int mt_compiler_load(lua_State *L, mt_bytes text, const char *chunk);

#endif
