/* The api layer is the HTTP side of a server: the pages, health, metrics, and the JSON API of
 * docs/api.md. It owns only the calls that are under way (call.h). */
#ifndef MT_SERVER_API_API_H
#define MT_SERVER_API_API_H

#include "net/http.h"
#include "server/cluster/node.h"

typedef struct mt_api {
  mt_context *context;
  mt_catalog *catalog;
  mt_matches *matches;
  mt_checkpoints *checkpoints;
  mt_reloader *reloader;
  mt_lobby *lobby;
  mt_node *node;
} mt_api;

/* For the HTTP server; the context is the mt_api. */
void mt_api_handle(void *context, mt_http_request *request);

#endif
