/* The functions of lua/native.lua that lua/build.lua rests on. */
#ifndef MT_MODES_NATIVE_BUILD_H
#define MT_MODES_NATIVE_BUILD_H

#include <lua.h>

/* Adds them to the table on top. */
void mt_native_open_build(lua_State *L);

#endif
