/* The members of what scripts hold: built-in properties and methods, and declared fields. */
#ifndef MT_ROOM_CLASS_H
#define MT_ROOM_CLASS_H

#include "room/subject.h"

/* The built-in members of one type. For `get` and `set` the handle is at index 1; the value to set
 * is on top, and false means that the property is read-only. */
typedef struct mt_class {
  const char *const *properties; /* NULL-terminated; `property` is an index into it */
  void (*get)(lua_State *L, const mt_subject *subject, int property);
  bool (*set)(lua_State *L, const mt_subject *subject, int property);
  const luaL_Reg *methods;
} mt_class;

extern const mt_class mt_room_class, mt_player_class, mt_input_class, mt_entity_class;

/* Pushes what its table of members (vm/member_table.h) has for the key, and returns its type. */
static inline int mt_class_push_member(lua_State *L, const mt_subject *subject, int key) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, subject->members);
  lua_pushvalue(L, key);
  return lua_rawget(L, -2);
}

/* `subject[key] = value`, for the handle at index 1 and the key and value on top, which stay. */
void mt_class_assign(lua_State *L, const mt_class *class);

/* metatable.c */

/* Makes the metatable and the table of handles, once for a VM; and the members, for a schema. */
int mt_metatable_open(lua_State *L);
int mt_metatable_declare_members(lua_State *L);

#endif
