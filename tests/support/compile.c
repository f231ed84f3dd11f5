#include "support/compile.h"

#include <lauxlib.h>
#include <stdlib.h>

#include "modes/compiler/compiler.h"

/* The compiler's own refusals give advice after a semicolon. It also adds locals and blocks, which
 * may take a body past one of Lua's limits. */
static bool is_refusal(int status, const char *message) {
  return (status == LUA_ERRSYNTAX && (strstr(message, "; ") || strstr(message, "too many"))) ||
         strstr(message, "overflow");
}

mt_compile_verdict mt_compile_try(mt_bytes text, mt_error *error) {
  lua_State *L = luaL_newstate();
  if (!L)
    abort();
  mt_compile_verdict verdict = MT_COMPILE_NOT_LUA;
  int status = luaL_loadbufferx(L, (const char *)text.data, text.size, "@it.lua", "t");
  if (status == LUA_OK) {
    status = mt_compiler_load(L, text, "@it.lua");
    verdict = status == LUA_OK                          ? MT_COMPILE_ACCEPTED
              : is_refusal(status, lua_tostring(L, -1)) ? MT_COMPILE_REFUSED
                                                        : MT_COMPILE_BROKEN;
  }
  mt_error_set(error, "%s", status == LUA_OK ? "" : lua_tostring(L, -1));
  lua_close(L);
  return verdict;
}

mt_compile_verdict mt_compile_try_body(mt_bytes body, mt_error *error) {
  mt_buffer text = {0};
  mt_buffer_printf(&text, "game.task('it', function(...) ");
  mt_buffer_append(&text, body.data, body.size);
  mt_buffer_printf(&text, "\nend)");
  mt_compile_verdict verdict = mt_compile_try(mt_buffer_bytes(&text), error);
  mt_buffer_free(&text);
  return verdict;
}
