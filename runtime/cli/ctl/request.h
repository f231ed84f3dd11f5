/* One blocking HTTP request, for `moontick ctl`. */
#ifndef MT_CLI_CTL_REQUEST_H
#define MT_CLI_CTL_REQUEST_H

#include "base/error.h"

typedef struct mt_ctl_request {
  const char *host;
  int port;
  bool tls;
  const char *authority; /* a PEM file to trust in place of the system's, or NULL */
  const char *token;
  const char *method, *path;
  mt_bytes body;
} mt_ctl_request;

/* True once a whole reply has come, whatever its status. */
bool mt_ctl_send(const mt_ctl_request *request, int *status, mt_buffer *reply, mt_error *error);

#endif
