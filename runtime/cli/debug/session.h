/* One editor's session, from `initialize` to `disconnect`.
 *
 *   session.c               the requests
 *   launch.c, target_*.c    what is debugged: a recording, or tests
 *   course.c                playing it, stopping, and going back
 *   variables.c, sources.c  what is shown at a stop
 *   breakpoints.c, evaluation.c, stack.c, connection.c */
#ifndef MT_CLI_DEBUG_SESSION_H
#define MT_CLI_DEBUG_SESSION_H

#include "base/error.h"

/* False if what came on standard input was not the protocol. */
bool mt_debug_session_run(mt_error *error);

#endif
