/* A Lua value as text for a person, with tables spelt out: `{ 1, 2, name = "Ada" }`. */
#ifndef MT_VM_SHOW_H
#define MT_VM_SHOW_H

#include <lua.h>
#include <stdbool.h>

/* Pushes that text, which is cut short where a table is deep or long, or a string long. Strings are
 * quoted, as UTF-8 whatever they hold. It heeds `__tostring` and `__pairs`, so it may raise. */
const char *mt_show_push(lua_State *L, int index, size_t *size);

/* A `pairs` loop in C. The first pushes the loop's three values. With those on top, the second
 * pushes the next key and value for the caller to pop, or pops the three and returns false. */
void mt_show_begin_pairs(lua_State *L, int table);
bool mt_show_next_pair(lua_State *L);

#endif
