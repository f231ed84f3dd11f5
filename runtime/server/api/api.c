#include "server/api/api.h"

#include "base/text.h"
#include "server/api/assets.h"
#include "server/api/call.h"
#include "server/api/served_files.h"
#include "server/checkpoints/restore.h"
#include "web/assets.h"

#include <strings.h>

static const mt_route *const route_tables[] = {
    mt_api_file_routes, mt_api_source_routes,  mt_api_replay_routes, mt_api_server_routes,
    mt_api_room_routes, mt_api_inspect_routes, mt_api_player_routes, mt_api_mode_routes,
    mt_api_data_routes, mt_api_storage_routes, mt_api_node_routes,   NULL,
};

static bool is_authorized(const mt_api *api, const char *authorization) {
  static const char scheme[] = "Bearer ";
  return strncasecmp(authorization, scheme, sizeof scheme - 1) == 0 &&
         mt_context_is_admin_token(api->context,
                                   mt_bytes_of_text(authorization + sizeof scheme - 1));
}

static bool path_matches(const char *pattern, const char *path, mt_bytes *argument) {
  const char *star = strchr(pattern, '*');
  *argument = (mt_bytes){0};
  if (!star)
    return strcmp(pattern, path) == 0;
  size_t before = (size_t)(star - pattern);
  if (strncmp(pattern, path, before) != 0)
    return false;
  *argument = mt_bytes_of(path + before, strcspn(path + before, "/"));
  return argument->size > 0 && strcmp(star + 1, path + before + argument->size) == 0;
}

static void call_route(mt_api *api, mt_http_request *request, const mt_route *route,
                       mt_bytes argument) {
  mt_api_call *call = malloc(sizeof *call);
  if (!call) {
    mt_api_respond_json(request, 503, NULL);
    return;
  }
  *call = (mt_api_call){.api = api, .request = request};
  mt_text_copy(call->argument, sizeof call->argument, argument);
  json_error_t error = {0};
  call->body = request->body.size == 0 ? json_object()
                                       : json_loadb((const char *)request->body.data,
                                                    request->body.size, JSON_DECODE_ANY, &error);
  if (json_is_object(call->body))
    route->handle(call);
  else
    mt_api_fail(call, "bad_request", "the body must be a JSON object%s%s", call->body ? "" : ": ",
                call->body ? "" : error.text);
}

static void serve_api(mt_api *api, mt_http_request *request) {
  if (!is_authorized(api, request->authorization)) {
    mt_api_respond_error(request, "unauthorized",
                         "send the admin token as Authorization: Bearer TOKEN");
    return;
  }
  if (api->context->stopping) {
    mt_api_respond_error(request, "unavailable", "the server is stopping");
    return;
  }
  bool path_known = false;
  for (size_t i = 0; route_tables[i]; i++) {
    for (const mt_route *route = route_tables[i]; route->method; route++) {
      mt_bytes argument;
      if (!path_matches(route->path, request->path, &argument))
        continue;
      if (strcmp(route->method, request->method) == 0) {
        call_route(api, request, route, argument);
        return;
      }
      path_known = true;
    }
  }
  if (path_known)
    mt_api_respond_error(request, "bad_method", "that path doesn't take this method");
  else
    mt_api_respond_error(request, "not_found", "the API has no such path");
}

static void serve_metrics(const mt_api *api, mt_http_request *request) {
  mt_buffer text = {0};
  mt_api_print_metrics(api, &text);
  if (text.failed)
    mt_api_respond_json(request, 503, NULL);
  else
    mt_api_respond(request, 200, "text/plain; version=0.0.4; charset=utf-8",
                   mt_buffer_bytes(&text));
  mt_buffer_free(&text);
}

static void serve_health(const mt_api *api, mt_http_request *request) {
  const char *problem = mt_api_problem(api);
  if (problem)
    mt_api_respond_json(request, 503,
                        json_pack("{sb so}", "ok", false, "problem", mt_json_text(problem)));
  else
    mt_api_respond_json(request, 200, json_pack("{sb}", "ok", true));
}

/* The page's links are relative, so that it works under a proxy's prefix, and a slash breaks them.
 */
static void redirect_to_console(mt_http_request *request) {
  static const char *const headers[] = {"Location", "../console", NULL};
  mt_http_respond(request, &(mt_http_response){.status = 302, .headers = headers});
}

/* A request waits while a starting server restores its rooms, unless it could tell why that
 * fails. */
typedef struct early_request {
  mt_retry retry;
  mt_api *api;
  mt_http_request *request;
} early_request;

static bool must_wait(const mt_api *api, const mt_http_request *request) {
  return api->checkpoints->starting && !api->context->ending &&
         !(mt_restore_is_stuck(api->checkpoints) && strcmp(request->path, "/healthz") == 0);
}

static void check_start(mt_retry *retry) {
  early_request *early = (early_request *)retry;
  if (must_wait(early->api, early->request)) {
    mt_retry_later(early->api->context, retry);
    return;
  }
  mt_api_handle(early->api, early->request);
  free(early);
}

static bool postpone(mt_api *api, mt_http_request *request) {
  early_request *early = malloc(sizeof *early);
  if (!early)
    return false;
  *early = (early_request){{.again = check_start}, api, request};
  mt_retry_later(api->context, &early->retry);
  return true;
}

size_t mt_api_upload_limit(void *context, const mt_http_request *request) {
  const mt_api *api = context;
  bool is_upload = api->editor && strcmp(request->path, "/api/file") == 0 &&
                   is_authorized(api, request->authorization);
  return is_upload ? 2 * (size_t)MT_SERVED_FILE_BYTES : 0; /* room for Base64 */
}

void mt_api_stop(mt_api *api) {
  mt_test_run_stop(&api->tests);
}

void mt_api_free(mt_api *api) {
  mt_buffer_free(&api->tests.output);
  mt_viewing_close(&api->viewing);
}

static void serve_page(const mt_api *api, mt_http_request *request, const mt_web_asset *asset) {
  bool follows_rooms = api->context->options->redis && strcmp(request->path, "/") == 0;
  const char *policy = follows_rooms ? MT_WEB_CLUSTER_CONTENT_POLICY : MT_WEB_CONTENT_POLICY;
  mt_api_respond_under(request, policy, 200, asset->content_type, asset->body);
}

void mt_api_handle(void *context, mt_http_request *request) {
  mt_api *api = context;
  if (must_wait(api, request) && postpone(api, request))
    return;
  mt_web_asset asset;
  if (strncmp(request->path, "/api/", 5) == 0)
    serve_api(api, request);
  else if (strcmp(request->method, "GET") != 0)
    mt_api_respond_error(request, "bad_method", "that path takes only GET");
  else if (strcmp(request->path, "/healthz") == 0)
    serve_health(api, request);
  else if (strcmp(request->path, "/metrics") == 0)
    serve_metrics(api, request);
  else if (strcmp(request->path, "/console/") == 0)
    redirect_to_console(request);
  else if (strncmp(request->path, "/assets/", strlen("/assets/")) == 0)
    mt_api_serve_asset(api, request, request->path + strlen("/assets/"));
  else if (mt_web_find(request->path, &asset))
    serve_page(api, request, &asset);
  else
    mt_api_respond_error(request, "not_found", "there is no such page");
}
