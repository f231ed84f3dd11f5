/* Prints what the commands' tables say, for a terminal or as a man page. Lists end with NULL. */
#ifndef MT_CLI_HELP_H
#define MT_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

void mt_help_overview(FILE *out, const mt_command *const *commands);
void mt_help_command(FILE *out, const mt_command *command);
void mt_help_man_page(FILE *out, const mt_command *const *commands, const char *version);

#endif
