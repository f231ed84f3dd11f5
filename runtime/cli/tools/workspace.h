/* What the designer's commands share: finding the scripts, and watching them. */
#ifndef MT_CLI_TOOLS_WORKSPACE_H
#define MT_CLI_TOOLS_WORKSPACE_H

#include "cli/command.h"
#include "modes/bundle.h"

/* Those folders with the bundled scripts behind them; with none, the bundled modes. */
mt_script_set *mt_workspace_scan(const char *const *folders, size_t count, mt_error *error);

/* Sets `*status` and prints why if the call's operands can't be scanned. */
mt_script_set *mt_workspace_open(const mt_call *call, int *status);

/* The one mode that the operands hold, or that `--mode` picks, with each `--mod`. A first operand
 * that isn't a path may name a bundled mode. Sets `*status` and prints why if there is none. */
mt_bundle *mt_workspace_open_mode(const mt_call *call, int *status);

typedef MT_ARRAY(const char *) mt_names;

/* Appends each value that was given for the option. False when out of memory. */
bool mt_workspace_collect(const mt_call *call, const char *name, mt_names *values);

/* Changes whenever a file in the library's directories does. */
uint64_t mt_workspace_fingerprint(const mt_script_set *library);

/* A bundle with which to try a folder: a mode's own, or a mod's on the first mode that takes it. */
mt_bundle *mt_workspace_bundle(const mt_script_set *library, const mt_folder *folder,
                               mt_error *error);

#endif
