/* Values for the JSON that a server gives out: replies, reports of reloads, and script errors. */
#ifndef MT_SERVER_CONTEXT_JSON_H
#define MT_SERVER_CONTEXT_JSON_H

#include <jansson.h>

/* Any bytes as a JSON string, made valid UTF-8; NULL text gives null. */
json_t *mt_json_text(const char *text);

/* An integer if it is whole, and otherwise rounded to six decimals. */
json_t *mt_json_number(double number);

/* Names joined by ", ", as a list. */
json_t *mt_json_files(const char *files);

#endif
