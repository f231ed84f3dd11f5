/* The api layer is the HTTP side of a server: the pages, health, metrics, and the JSON API of
 * docs/api.md. It owns the calls that are under way (call.h), the editor's run of tests, and the
 * recording that is being watched. */
#ifndef MT_SERVER_API_API_H
#define MT_SERVER_API_API_H

#include "net/http.h"
#include "server/api/test_run.h"
#include "server/api/viewing.h"
#include "server/cluster/node.h"

typedef struct mt_api {
  mt_context *context;
  mt_catalog *catalog;
  mt_matches *matches;
  mt_checkpoints *checkpoints;
  mt_reloader *reloader;
  mt_lobby *lobby;
  mt_node *node;

  const char *editor, *recording; /* see server/tools.h */
  mt_test_run tests;
  mt_viewing viewing;
} mt_api;

/* For the HTTP server; the context is the mt_api. */
void mt_api_handle(void *context, mt_http_request *request);
size_t mt_api_upload_limit(void *context, const mt_http_request *request);

/* Before the loop's handles are closed, and after. */
void mt_api_stop(mt_api *api);
void mt_api_free(mt_api *api);

#endif
