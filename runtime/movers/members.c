/* What `self` and `input` have in common. */
#include "movers/internal.h"

#include "base/text.h"
#include "vm/keys.h"
#include "vm/member_table.h"

void mt_mover_push_handle(lua_State *L, const mt_mover_class *class, const mt_record *record) {
  const luaL_Reg metamethods[] = {{"__index", class->index}, {"__newindex", class->newindex}, {0}};
  mt_handle_push_new(L, (mt_handle){.type = class->type}, sizeof(mt_handle), 0);
  lua_createtable(L, 0, 3);
  mt_member_table_push(L, class->methods, class->properties, record);
  luaL_setfuncs(L, metamethods, 1);
  lua_pushboolean(L, false);
  lua_setfield(L, -2, "__metatable");
  lua_setmetatable(L, -2);
}

const char *mt_mover_suggest(lua_State *L, int index, const char *word) {
  mt_suggestion suggestion = {.word = word};
  lua_pushvalue(L, index);
  for (int i = mt_keys_push(L, lua_gettop(L), 0); i > 0; i--)
    if (lua_type(L, -i) == LUA_TSTRING)
      mt_suggestion_offer(&suggestion, lua_tostring(L, -i));
  return lua_pushstring(L, mt_suggestion_phrase(&suggestion));
}

const char *mt_mover_key(lua_State *L) {
  return lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : mt_vm_push_text(L, 2, NULL);
}

void mt_mover_check_self(lua_State *L, mt_handle_type type, const char *method) {
  const mt_handle *handle = mt_handle_at(L, 1);
  if (!handle || handle->type != type)
    mt_vm_raise(L, "call this with a colon, as %s(...)", method);
}

double mt_mover_check_number(lua_State *L, int index, const char *owner, const char *name) {
  double number = lua_tonumber(L, index);
  if (lua_type(L, index) != LUA_TNUMBER)
    mt_vm_raise(L, "%s%s must be a number, not %s", owner, name, mt_handle_type_name(L, index));
  if (isnan(number))
    mt_vm_raise(L, "%s%s is not a number (NaN); was something divided by zero?", owner, name);
  if (fabs(number) > MT_WORLD_LIMIT)
    mt_vm_raise(L, "%s%s must be between -1e9 and 1e9, not %.14g", owner, name, number);
  return number;
}

mt_vec mt_mover_check_direction(lua_State *L, int index, const char *what) {
  static const char *const axes[] = {"x", "y", "z"};
  mt_vec direction = {0};
  bool any = false;
  for (int axis = 0; axis < 3 && lua_istable(L, index); axis++, lua_pop(L, 1)) {
    if (lua_getfield(L, index, axes[axis]) == LUA_TNIL)
      continue;
    direction.at[axis] = mt_mover_check_number(L, -1, what, axes[axis]);
    any = true;
  }
  if (!any)
    mt_vm_raise(L, "%sx, y or z is needed, as in { x = 1, y = 0 }", what);
  return direction;
}
