/* Every userdata that a script can hold is a handle: this header, then whatever its owner likes.
 * The owner gives it a metatable (with `__metatable`, `__name` and `__tostring`), and sees to it
 * that one thing has one handle. As table keys, handles sort by type, id and serial. */
#ifndef MT_VM_HANDLE_H
#define MT_VM_HANDLE_H

#include <lua.h>
#include <stdint.h>
#include <string.h>

/* These numbers are in saved states. */
typedef enum mt_handle_type {
  MT_HANDLE_PLAYER = 1,
  MT_HANDLE_ENTITY = 2,
  MT_HANDLE_INPUT = 3,
  MT_HANDLE_ROOM = 4,
} mt_handle_type;

typedef struct mt_handle {
  mt_handle_type type;
  uint32_t id;
  uint32_t serial; /* tells apart a player who left from the same one, come back */
} mt_handle;

/* Pushes a new one of `size` bytes, header included, zeroed past the header. May raise. */
static inline void *mt_handle_push_new(lua_State *L, mt_handle header, size_t size,
                                       int user_values) {
  mt_handle *handle = lua_newuserdatauv(L, size, user_values);
  memset(handle, 0, size);
  *handle = header;
  return handle;
}

/* NULL for any other value. */
static inline mt_handle *mt_handle_at(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TUSERDATA ? lua_touserdata(L, index) : NULL;
}

const char *mt_handle_name(mt_handle_type type); /* "player", "entity", "input" or "room" */

/* That for a handle, and else Lua's name for the type. */
const char *mt_handle_type_name(lua_State *L, int index);

#endif
