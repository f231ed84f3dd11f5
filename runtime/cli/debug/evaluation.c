#include "cli/debug/evaluation.h"

#include "modes/debugging.h"

void mt_frame_each_local(lua_State *L, const mt_frame *frame,
                         void (*visit)(lua_State *L, const char *name, void *context),
                         void *context) {
  const char *name;
  for (int i = 1; (name = lua_getlocal(frame->L, &frame->record, i)); i++) {
    lua_xmove(frame->L, L, 1);
    if (name[0] == '(' || strncmp(name, MT_TASK_LOCAL_PREFIX, strlen(MT_TASK_LOCAL_PREFIX)) == 0)
      lua_pop(L, 1);
    else
      visit(L, name, context);
  }
}

void mt_frame_push_function(lua_State *L, mt_frame *frame) {
  lua_getinfo(frame->L, "f", &frame->record);
  lua_xmove(frame->L, L, 1);
}

/* The names are in a table at that index. Each value is in a list of its own, since a local that is
 * nil hides a global too. */
static void add_name(lua_State *L, const char *name, void *names) {
  lua_createtable(L, 1, 0);
  lua_insert(L, -2);
  lua_rawseti(L, -2, 1);
  lua_setfield(L, *(int *)names, name);
}

/* Pops the function. */
static void add_upvalues(lua_State *L, int names) {
  const char *name;
  for (int i = 1; (name = lua_getupvalue(L, -1, i)); i++)
    add_name(L, name, &names);
  lua_pop(L, 1);
}

/* A function holds only the file's locals that it uses. The file's handlers hold more of them. */
static void add_file_level(lua_State *L, const mt_frame *frame, int names) {
  if (!mt_room_of_vm(frame->vm) || !frame->vm->code)
    return;
  MT_EACH (handler, &mt_program_of(frame->vm)->handlers) {
    lua_Debug function;
    lua_rawgeti(L, LUA_REGISTRYINDEX, handler->function);
    lua_getinfo(L, ">Sf", &function);
    if (strcmp(function.source, frame->record.source) == 0)
      add_upvalues(L, names);
    else
      lua_pop(L, 1);
  }
}

static int look_up(lua_State *L) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) {
    lua_rawgeti(L, -1, 1);
    return 1;
  }
  lua_getfield(L, lua_upvalueindex(1), "_ENV");
  lua_rawgeti(L, -1, 1);
  lua_pushvalue(L, 2);
  lua_gettable(L, -2);
  return 1;
}

/* The frame's variables are copies here, so to set one would only seem to work. */
static int assign(lua_State *L) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL)
    return luaL_error(L, "the debugger can set a table's fields, but not the variable \"%s\"",
                      lua_tostring(L, 2));
  lua_settop(L, 3);
  lua_rawset(L, 1);
  return 0;
}

static void push_environment(lua_State *L, mt_frame *frame) {
  lua_newtable(L);
  lua_createtable(L, 0, 2);
  lua_newtable(L);
  int names = lua_gettop(L);
  if (mt_room_of_vm(frame->vm))
    mt_room_push_globals(L);
  else
    lua_pushglobaltable(L);
  add_name(L, "_ENV", &names);
  add_file_level(L, frame, names);
  mt_frame_push_function(L, frame);
  add_upvalues(L, names);
  mt_frame_each_local(L, frame, add_name, &names);
  lua_pushvalue(L, names);
  lua_pushcclosure(L, assign, 1);
  lua_setfield(L, -3, "__newindex");
  lua_pushcclosure(L, look_up, 1);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

static bool load(lua_State *L, const char *prefix, mt_bytes source) {
  lua_pushstring(L, prefix);
  lua_pushlstring(L, source.size > 0 ? (const char *)source.data : "", source.size);
  lua_concat(L, 2);
  int status = luaL_loadbufferx(L, lua_tostring(L, -1), lua_rawlen(L, -1), "=[console]", "t");
  lua_remove(L, -2);
  return status == LUA_OK;
}

/* Calls the function on top of the stack. */
static int call_at(lua_State *L, mt_frame *frame) {
  int top = lua_gettop(L) - 1;
  push_environment(L, frame);
  lua_setupvalue(L, -2, 1);
  lua_call(L, 0, LUA_MULTRET);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  return lua_gettop(L) - top;
}

int mt_frame_run(lua_State *L, mt_frame *frame, mt_bytes source) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (!load(L, "return ", source)) {
    lua_pop(L, 1);
    if (!load(L, "", source))
      lua_error(L);
  }
  return call_at(L, frame);
}

int mt_frame_evaluate(lua_State *L, mt_frame *frame, mt_bytes source) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (load(L, "return ", source))
    return call_at(L, frame);
  if (load(L, "", source))
    return luaL_error(L, "this is a statement, and gives no value; to compare, write ==");
  lua_pop(L, 1);
  return lua_error(L);
}
