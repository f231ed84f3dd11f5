/* The API's replies, for a terminal. Players' text can't steer it. */
#ifndef MT_CLI_CTL_SHOW_H
#define MT_CLI_CTL_SHOW_H

#include <jansson.h>
#include <stdio.h>

/* Prints a list of objects as a table. `columns` names their members, with spaces between. */
void mt_ctl_show_table(const json_t *rows, const char *columns);

/* Prints a string as it is, line breaks included, and anything else as indented JSON. */
void mt_ctl_show(FILE *stream, const json_t *value);

#endif
