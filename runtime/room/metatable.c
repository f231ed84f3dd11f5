/* The handles' one metatable, which leads each to its class. */
#include "room/class.h"
#include "room/field.h"
#include "room/screen_testing.h"
#include "vm/member_table.h"

static const mt_class *class_of(mt_handle_type type) {
  static const mt_class *const classes[] = {[MT_HANDLE_PLAYER] = &mt_player_class,
                                            [MT_HANDLE_ENTITY] = &mt_entity_class,
                                            [MT_HANDLE_INPUT] = &mt_input_class,
                                            [MT_HANDLE_ROOM] = &mt_room_class};
  return classes[type];
}

static void check_running(lua_State *L) {
  if (mt_vm_of(L)->phase == MT_PHASE_LOADING)
    mt_vm_raise(L, "there is no `room` while files load; use it inside a handler, such as "
                   "game.on(\"start\", function() ... end)");
}

static int push_test_method(lua_State *L, const mt_handle *handle) {
  int methods = mt_room_of(L)->tables.test_methods;
  if (methods == LUA_NOREF || handle->type != MT_HANDLE_PLAYER)
    return 0;
  lua_rawgeti(L, LUA_REGISTRYINDEX, methods);
  lua_pushvalue(L, 2);
  return lua_rawget(L, -2) != LUA_TNIL || mt_screen_push_test_method(L, 2);
}

static int index_gone(lua_State *L, const mt_handle *handle) {
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "?";
  if (strcmp(key, "id") == 0)
    lua_pushinteger(L, handle->id);
  else if (strcmp(key, "valid") == 0)
    lua_pushboolean(L, false);
  else if (strcmp(key, handle->type == MT_HANDLE_ENTITY ? "kind" : "name") == 0)
    mt_subject_push_label(L, 1);
  else if (!push_test_method(L, handle))
    mt_subject_refuse_gone(L, 1, lua_pushfstring(L, "can't use \"%s\"", key));
  return 1;
}

static int index_handle(lua_State *L) {
  check_running(L);
  mt_subject_visit(L);
  const mt_handle *handle = lua_touserdata(L, 1);
  mt_subject subject;
  if (!mt_subject_find(mt_room_of(L), handle, &subject))
    return index_gone(L, handle);
  int type = mt_class_push_member(L, &subject, 2);
  if (type == LUA_TNIL)
    return push_test_method(L, handle);
  if (type == LUA_TFUNCTION)
    return 1;
  int member = (int)lua_tointeger(L, -1);
  if (member >= 0)
    mt_field_push(L, &subject, (uint32_t)member);
  else
    class_of(handle->type)->get(L, &subject, -1 - member);
  return 1;
}

static int newindex_handle(lua_State *L) {
  check_running(L);
  mt_subject_visit(L);
  const mt_handle *handle = lua_touserdata(L, 1);
  mt_class_assign(L, class_of(handle->type));
  return 0;
}

static int describe_handle(lua_State *L) {
  mt_subject_describe(L, 1);
  return 1;
}

int mt_metatable_open(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__index", index_handle},
                                         {"__newindex", newindex_handle},
                                         {"__tostring", describe_handle},
                                         {0}};
  luaL_newmetatable(L, MT_SUBJECT_METATABLE);
  luaL_setfuncs(L, metamethods, 0);
  lua_pushliteral(L, "handle");
  lua_setfield(L, -2, "__name");
  lua_pushboolean(L, false);
  lua_setfield(L, -2, "__metatable");
  lua_newtable(L);
  mt_room_of(L)->tables.handles = luaL_ref(L, LUA_REGISTRYINDEX);
  return 0;
}

static int declare_members(lua_State *L, const mt_class *class, const mt_record *record) {
  mt_member_table_push(L, class->methods, class->properties, record);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

int mt_metatable_declare_members(lua_State *L) {
  mt_room *room = mt_room_of(L);
  const mt_schema *schema = room->schema;
  room->tables.room = declare_members(L, &mt_room_class, &schema->room_fields);
  room->tables.player = declare_members(L, &mt_player_class, &schema->player_fields);
  room->tables.input = declare_members(L, &mt_input_class, &schema->input_fields);
  for (size_t i = 0; i < schema->kinds.count; i++)
    room->tables.kinds[i] = declare_members(L, &mt_entity_class, &schema->kinds.items[i].fields);
  lua_newtable(L);
  room->tables.open_fields = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_newtable(L);
  room->tables.timers = luaL_ref(L, LUA_REGISTRYINDEX);
  return 0;
}
