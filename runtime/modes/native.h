/* What the two files behind lua/native.lua share. */
#ifndef MT_MODES_NATIVE_H
#define MT_MODES_NATIVE_H

#include <lauxlib.h>

#include "base/buffer.h"

static inline mt_bytes mt_native_check_bytes(lua_State *L, int index) {
  mt_bytes bytes;
  bytes.data = (const uint8_t *)luaL_checklstring(L, index, &bytes.size);
  return bytes;
}

/* Adds the functions that lua/build.lua rests on to the table on top. */
void mt_native_open_build(lua_State *L);

#endif
