/* A journal lists the keys that a table may have gained or lost. It is a userdata, with the keys as
 * its user values from the second on. The first, and the bytes after this header, are its owner's.
 *
 * A journal doesn't keep its table alive. One that fills up is dropped, so a store into a table
 * never allocates for it, and never fails. */
#ifndef MT_LUA_JOURNAL_H
#define MT_LUA_JOURNAL_H

#include <lua.h>

typedef struct mt_lua_journal {
  int count; /* of keys, which may repeat; the owner sets it back */
} mt_lua_journal;

enum { MT_LUA_JOURNAL_FIRST_KEY = 2 };

/* Pushes an empty one of `size` bytes, header included, which replaces any that the table had. It
 * has room for `capacity` keys, or as many as Lua allows. May raise. */
void *mt_lua_push_new_journal(lua_State *L, int table, size_t size, lua_Integer capacity);

/* Pushes the table's journal. NULL, with nothing pushed, if it has none. */
void *mt_lua_push_journal(lua_State *L, int table);

/* It needs no stack and no memory, so the allocator may call it. */
void mt_lua_drop_journals(lua_State *L);

#endif
