/* Calls to a running server's API. */
#ifndef MT_CLI_CTL_REMOTE_H
#define MT_CLI_CTL_REMOTE_H

#include <jansson.h>

#include "fetch/fetch.h"
#include "server/context/config.h"

/* Start from all zeroes, and set any of the texts. Each overrides the one before, and the
 * environment stands in for the rest. */
typedef struct mt_remote {
  const char *config_path;
  const char *url; /* the console's link will do, and brings its token along */
  const char *host, *http_port, *admin_token;
  const char *authority; /* a PEM file to trust */

  mt_config config;
  mt_fetch_request request;
  mt_buffer base;
} mt_remote;

/* Works out where the server is, without calling it. Close it either way. */
bool mt_remote_open(mt_remote *remote, mt_error *error);
void mt_remote_close(mt_remote *remote);

/* The API's reply, which may be a refusal; or NULL if there was none. `body` may be NULL. */
json_t *mt_remote_call(const mt_remote *remote, const char *method, const char *path,
                       const json_t *body, mt_error *error);

/* Appends text as one segment of a path. */
void mt_remote_append_escaped(mt_buffer *path, const char *text);

#endif
