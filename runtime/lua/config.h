/* How Moontick's Lua differs from the usual, besides sandbox.patch. lua.h includes this while Lua
 * itself is compiled. The API is unchanged, so nothing else needs it. */
#ifndef MT_LUA_CONFIG_H
#define MT_LUA_CONFIG_H

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/maths.h"
#include "format.h"

/* luaconf.h takes Windows to lack C99, and would then compute otherwise. */
#undef LUA_USE_C89

/* `math` and `^` give the same bits everywhere. */
#define sin mt_sin
#define cos mt_cos
#define tan mt_tan
#define asin mt_asin
#define acos mt_acos
#define atan2 mt_atan2
#define exp mt_exp
#define log mt_ln
#define log2 mt_log2
#define log10 mt_log10
#define pow mt_pow
#define sinh mt_sinh
#define cosh mt_cosh
#define tanh mt_tanh

/* And numbers the same text. Lua's own reader of hexadecimal stands in for libc's, which differ. */
#undef lua_strx2number
#undef lua_number2strx
#define lua_number2strx(L, out, capacity, format, value) mt_lua_format(out, capacity, format, value)
#undef l_sprintf
#define l_sprintf(out, capacity, format, value) \
  _Generic((value), double : mt_lua_format, default : snprintf)(out, capacity, format, value)

/* There is no clock. Strings are hashed with a seed that players can't guess, which is the state's
 * address, and the sandbox has a math.random and a table.sort of its own. */
#define luai_makeseed(L) ((unsigned)((uintptr_t)(L) >> 4))
#define l_randomizePivot() 0u
#define time(out) 0

/* Nor a terminal. The sandbox's `print` and `warn` go to the log. */
#define lua_writestring(text, size) ((void)(text))
#define lua_writeline() ((void)0)
#define lua_writestringerror(format, value) ((void)0)

/* A place on the stack, as our own files reach it in each release. */
#if LUA_VERSION_RELEASE_NUM < 50405
#define MT_LUA_SLOT(place) (place)
#else
#define MT_LUA_SLOT(place) ((place).p)
#endif

/* What sandbox.patch calls in journal.c. Lua 5.4 leaves this bit of a table's flags unused. */
#define MT_LUA_JOURNAL_BIT 6
#define mt_lua_has_journal(table) __builtin_expect((table)->flags >> MT_LUA_JOURNAL_BIT & 1, 0)
struct Table;
struct TValue;
void mt_lua_note_key(lua_State *L, struct Table *table, const struct TValue *key);
void mt_lua_note_integer(lua_State *L, struct Table *table, lua_Integer key);
void mt_lua_note_slot(lua_State *L, struct Table *table, const struct TValue *slot);

/* WebAssembly has no signals, and no longjmp. LUAI_TRY is used once, to call `f(L, ud)`. */
#ifdef __wasm__
#include "unwind.h"
#define l_signalT int
#define luai_jmpbuf char
#define LUAI_TRY(L, jump, statement) mt_attempt(f, L, ud)
#define LUAI_THROW(L, jump) mt_unwind()
#endif

#endif
