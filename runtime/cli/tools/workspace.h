/* What the designer's commands share: finding the scripts, and watching them. */
#ifndef MT_CLI_TOOLS_WORKSPACE_H
#define MT_CLI_TOOLS_WORKSPACE_H

#include "cli/command.h"
#include "modes/bundle.h"
#include "modes/mods.h"

/* Those folders with the bundled scripts behind them; with none, the bundled modes. */
mt_script_set *mt_workspace_scan(const char *const *folders, size_t count, mt_error *error);

/* Sets `*status` and prints why if the call's operands can't be scanned. */
mt_script_set *mt_workspace_open(const mt_call *call, int *status);

typedef MT_ARRAY(const char *) mt_names;

/* What a command line picks: the mode that `--mode` or the first operand names, or else the one
 * that the operands hold, with each `--mod`. That may be a name, or the path of a mod's folder. */
typedef struct mt_choice {
  mt_script_set *script_set;
  const char *mode;
  mt_names mods;
} mt_choice;

/* Returns an exit status, and prints why unless it is MT_EXIT_DONE. Close it either way. Without
 * `needs_mode`, the mode is NULL unless one is named. */
int mt_choice_open(mt_choice *choice, const mt_call *call, bool needs_mode);

/* The same without a command line: the choice starts with its `mode` or NULL, and its `mods`. */
bool mt_choice_resolve(mt_choice *choice, const char *const *operands, size_t count,
                       bool needs_mode, mt_error *error);
void mt_choice_close(mt_choice *choice);

static inline mt_combination mt_choice_combination(const mt_choice *choice) {
  return (mt_combination){choice->mode, choice->mods.items, choice->mods.count};
}

/* The bundle of the call's choice. Sets `*status`, and prints why if there is none. */
mt_bundle *mt_workspace_open_mode(const mt_call *call, int *status);

bool mt_workspace_mod_loads(const mt_script_set *script_set, const char *mode, const char *mod);

/* Appends each value that was given for the option. False when out of memory. */
bool mt_workspace_collect(const mt_call *call, const char *name, mt_names *values);

/* Changes whenever a file in the script set's directories does. */
uint64_t mt_workspace_fingerprint(const mt_script_set *script_set);

/* A bundle with which to try a folder: a mode's own, or a mod's on the first mode that takes it. */
mt_bundle *mt_workspace_bundle(const mt_script_set *script_set, const mt_folder *folder,
                               mt_error *error);

#endif
