/* One blocking HTTP request, by libcurl. It follows no redirect. */
#ifndef MT_FETCH_FETCH_H
#define MT_FETCH_FETCH_H

#include "base/error.h"

typedef struct mt_fetch_request {
  const char *url;
  const char *method; /* NULL for GET */
  const char *bearer; /* a token for the Authorization header, or NULL */
  mt_bytes json;      /* the body, if it has any bytes */
  long timeout_ms;
  size_t most_bytes;     /* of the reply */
  const char *authority; /* a PEM file to trust in place of the system's, or NULL */
  const char *dial;      /* an address to connect to, in place of the URL's host, or NULL */
  bool direct;           /* goes through no proxy, whatever the environment says */
} mt_fetch_request;

/* True once a whole reply has come, whatever its status. */
bool mt_fetch_send(const mt_fetch_request *request, int *status, mt_buffer *reply, mt_error *error);

/* Whether nobody on the way could change a reply: the URL is https, or leads to this machine. */
bool mt_fetch_is_secure(const char *url);

#endif
