/* Lua's values as the protocol's variables. One that can be opened gets a number, which is good
 * until the script goes on. */
#ifndef MT_CLI_DEBUG_VARIABLES_H
#define MT_CLI_DEBUG_VARIABLES_H

#include <jansson.h>

#include "cli/debug/stack.h"

typedef struct mt_variables {
  MT_ARRAY(struct mt_container) containers;
  bool may_have_changed; /* the match, through what the user has run or opened */
} mt_variables;

/* Each returns the body of that response, or NULL with an error. */
json_t *mt_variables_scopes(mt_variables *variables, const mt_frame *frame, mt_error *error);
json_t *mt_variables_list(mt_variables *variables, json_int_t reference, mt_error *error);
json_t *mt_variables_evaluate(mt_variables *variables, mt_frame *frame, const char *source,
                              mt_error *error);

/* Call it before the script goes on. */
void mt_variables_forget(mt_variables *variables);

#endif
