/* From the arguments of `launch` and `attach`, as docs/debugging.md lists them, to a target. */
#ifndef MT_CLI_DEBUG_LAUNCH_H
#define MT_CLI_DEBUG_LAUNCH_H

#include <jansson.h>

#include "cli/debug/target.h"

mt_target *mt_launch(json_t *arguments, mt_error *error);
mt_target *mt_attach(json_t *arguments, mt_error *error);

#endif
