/* What a program declares about screens. Each is a handler, which takes a player, the data that it
 * was opened with, a limit in bytes and whether `check` or `test` is running it, and gives its tree
 * as MessagePack, or nil. */
#ifndef MT_MODES_SCREENS_H
#define MT_MODES_SCREENS_H

#include "modes/program.h"

static inline const char *mt_screen_name(const mt_handler *screen) {
  return screen->event + strlen("screen ");
}

const mt_handler *mt_screens_find(const mt_program *program, mt_bytes name); /* or NULL */

/* These may raise. */

/* Pushes the names of the screens of which a client's packet needs one open. False for nil. */
bool mt_screens_push_needed(const mt_program *program, const mt_packet *packet);

/* Pushes a function of lua/screen_testing.lua, and then its first argument. */
void mt_screens_push_test_call(const mt_program *program, const char *function);

#endif
