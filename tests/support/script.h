/* A VM with a program in it and stand-ins for players and entities, for the lower layers. */
#ifndef MT_TESTS_SUPPORT_SCRIPT_H
#define MT_TESTS_SUPPORT_SCRIPT_H

#include "modes/program.h"
#include "test.h"

/* Ids from 1 to this are alive; higher ones are gone. */
enum { MT_TEST_LAST_LIVE_ID = 100 };

typedef struct mt_test_script {
  mt_vm *vm;
  mt_program *program;
  mt_buffer log, answer;
  mt_error error;
} mt_test_script;

/* Loads a bundle, which it takes over. `room` is a plain table with `player(id)` and `entity(id)`.
 * `settings` is JSON or NULL, and `limits` may be NULL. */
void mt_test_script_open(mt_test_script *script, mt_bundle *bundle, const char *settings,
                         const mt_limits *limits);

/* The same for one init.lua, which gets a `game.mode {}` at its end. */
void mt_test_script_of(mt_test_script *script, const char *init);
void mt_test_script_close(mt_test_script *script);

/* Puts a function into `room`, with `context` as its upvalue. */
void mt_test_script_offer(mt_test_script *script, const char *name, lua_CFunction function,
                          void *context);

/* Runs a console line, and returns its answer, or else its error. */
const char *mt_test_script_eval(mt_test_script *script, const char *line);

/* Calls the `start` handlers under the tick's budget, up to the first that fails. */
mt_outcome mt_test_script_start(mt_test_script *script);

void mt_test_script_push_handle(lua_State *L, mt_handle header);

#endif
