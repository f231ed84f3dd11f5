/* The Debug Adapter Protocol's messages, on standard input and output. */
#ifndef MT_CLI_DEBUG_CONNECTION_H
#define MT_CLI_DEBUG_CONNECTION_H

#include <jansson.h>

#include "base/error.h"

/* All zeroes is an open one. */
typedef struct mt_dap {
  mt_buffer input;
  json_int_t sent;
  bool closed;
  mt_error problem; /* why, unless the editor simply left */
} mt_dap;

/* The next request, for the caller to release. NULL once the connection has closed, and without
 * `wait` also if none has come. */
json_t *mt_dap_receive(mt_dap *dap, bool wait);

/* These two take the body's reference. It may be NULL. */
void mt_dap_respond(mt_dap *dap, const json_t *request, json_t *body);
void mt_dap_event(mt_dap *dap, const char *event, json_t *body);

void mt_dap_refuse(mt_dap *dap, const json_t *request, const char *why);

/* Lines for the editor's debug console. The category is "stdout", "stderr" or "console". */
void mt_dap_output(mt_dap *dap, const char *category, mt_bytes text);

/* A JSON string of any bytes: those that aren't UTF-8 become U+FFFD. */
json_t *mt_dap_text(mt_bytes text);

#endif
