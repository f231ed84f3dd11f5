#include "modes/tasks.h"

#include "modes/loaded.h"

enum { HANDLER = 1, OUTLINE }; /* in a `Task` */

const mt_handler *mt_tasks_find(const mt_program *program) {
  lua_State *L = program->vm->L;
  const mt_handler *handler = NULL;
  lua_rawgeti(L, LUA_REGISTRYINDEX, program->tasks);
  lua_pushvalue(L, -2);
  if (lua_rawget(L, -2) == LUA_TTABLE) {
    lua_rawgeti(L, -1, HANDLER);
    handler = &program->handlers.items[lua_tointeger(L, -1) - 1];
    lua_pop(L, 1);
  }
  lua_copy(L, -1, -3);
  lua_pop(L, 2);
  return handler;
}

void mt_tasks_push_outline(lua_State *L, int task) {
  lua_rawgeti(L, task, OUTLINE);
}

int mt_tasks_push_about_wait(lua_State *L, int task, lua_Integer place, const char *member) {
  int result = lua_gettop(L) + 1;
  lua_getfield(L, task, "waits");
  int type = lua_rawgeti(L, -1, place) == LUA_TTABLE ? lua_getfield(L, -1, member) : LUA_TNIL;
  lua_copy(L, -1, result);
  lua_settop(L, result);
  return type;
}

void mt_tasks_push_places(const mt_program *program, int saved, int outline) {
  lua_State *L = program->vm->L;
  mt_loaded_push_call(program, "lua.tasks", "find_places");
  lua_pushvalue(L, saved);
  lua_pushvalue(L, outline);
  lua_call(L, 3, 1);
}
