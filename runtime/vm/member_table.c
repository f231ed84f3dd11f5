#include "vm/member_table.h"

void mt_member_table_push(lua_State *L, const luaL_Reg *methods, const char *const *properties,
                          const mt_record *record) {
  int count = (int)record->count;
  for (const luaL_Reg *method = methods; method->name; method++)
    count++;
  for (const char *const *property = properties; *property; property++)
    count++;
  lua_createtable(L, 0, count);
  luaL_setfuncs(L, methods, 0);
  for (int i = 0; properties[i]; i++) {
    lua_pushinteger(L, -1 - i);
    lua_setfield(L, -2, properties[i]);
  }
  /* Last, so that a built-in added by a later release never takes a script's field away. */
  for (size_t i = 0; i < record->count; i++) {
    lua_pushinteger(L, (lua_Integer)i);
    lua_setfield(L, -2, record->items[i].name);
  }
}
