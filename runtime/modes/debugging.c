#include "modes/debugging.h"

#include <ldebug.h>
#include <limits.h>

/* A test or a replay makes rooms in many places, and a debugger must miss none. */
static _Thread_local mt_vm_debugger *this_threads;

mt_vm_debugger *mt_debugging_use(mt_vm_debugger *debugger) {
  mt_vm_debugger *before = this_threads;
  this_threads = debugger;
  return before;
}

mt_vm_debugger *mt_debugging_current(void) {
  return this_threads;
}

/* Lua's API tells the lines only of a function that has been made, so this reads its insides. */
static int first_line_from(const Proto *function, int line) {
  int best = INT_MAX;
  for (int i = function->is_vararg ? 1 : 0; i < function->sizecode; i++) {
    int at = luaG_getfuncline(function, i);
    best = at >= line && at < best ? at : best;
  }
  for (int i = 0; i < function->sizep; i++) {
    const Proto *inner = function->p[i];
    int at = inner->lastlinedefined >= line ? first_line_from(inner, line) : INT_MAX;
    best = at < best ? at : best;
  }
  return best;
}

int mt_debugging_find_line(mt_bytes text, int line) {
  if (text.size > 0 && text.data[0] == '#') { /* a first line that Lua skips */
    const uint8_t *end = memchr(text.data, '\n', text.size);
    size_t size = end ? (size_t)(end - text.data) : text.size;
    text = mt_bytes_of(text.data + size, text.size - size);
  }
  lua_State *L = luaL_newstate();
  int found = INT_MAX;
  if (L && luaL_loadbufferx(L, (const char *)text.data, text.size, "", "t") == LUA_OK)
    found = first_line_from(((const LClosure *)lua_topointer(L, -1))->p, line);
  if (L)
    lua_close(L);
  return found == INT_MAX ? 0 : found;
}

/* See modes/compiler/compiler.h: the second parameter is the wait that it is on its way to. */
mt_task_frame mt_debugging_task_frame(lua_State *L, const lua_Debug *frame) {
  const char *name = lua_getlocal(L, frame, 2);
  if (!name)
    return MT_NOT_A_TASK;
  bool returning = lua_toboolean(L, -1);
  lua_pop(L, 1);
  if (strcmp(name, MT_TASK_LOCAL_PREFIX "at") != 0)
    return MT_NOT_A_TASK;
  return returning ? MT_TASK_RETURNING : MT_TASK_RUNNING;
}
