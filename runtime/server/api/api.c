#include "server/api/api.h"

#include "base/text.h"
#include "server/persistence/gate.h"
#include "server/server.h"
#include "web/assets.h"
#include "wire/json.h"

#include <sodium.h>
#include <stdio.h>
#include <strings.h>

static const mt_route *const route_tables[] = {
    mt_api_server_routes, mt_api_room_routes, mt_api_inspect_routes, mt_api_player_routes,
    mt_api_mode_routes,   mt_api_data_routes, mt_api_node_routes,    NULL,
};

/* Answers */

static void respond(mt_http_request *request, int status, const char *type, mt_bytes body) {
  const char *const headers[] = {"Cache-Control",
                                 "no-store",
                                 "X-Content-Type-Options",
                                 "nosniff",
                                 "Content-Security-Policy",
                                 (MT_WEB_CONTENT_POLICY),
                                 status == 401 ? "WWW-Authenticate" : NULL,
                                 "Bearer",
                                 NULL};
  mt_http_respond(request, &(mt_http_response){status, type, headers, body});
}

static void respond_json(mt_http_request *request, int status, json_t *reply) {
  static const char no_memory[] =
      "{\"error\":{\"code\":\"overloaded\",\"message\":\"the server is out of memory\"}}";
  char *text = reply ? json_dumps(reply, JSON_COMPACT | mt_json_precision(reply)) : NULL;
  respond(request, text ? status : 503, "application/json",
          mt_bytes_of_text(text ? text : no_memory));
  free(text);
  json_decref(reply);
}

static int status_of(const char *code) {
  static const struct {
    const char *prefix;
    int status;
  } statuses[] = {{"bad_method", 405}, {"bad_", 400},    {"unauthorized", 401}, {"not_found", 404},
                  {"no_such_", 404},   {"refused", 409}, {"rate_limited", 429}};
  for (size_t i = 0; i < MT_COUNT(statuses); i++) {
    if (strncmp(code, statuses[i].prefix, strlen(statuses[i].prefix)) == 0)
      return statuses[i].status;
  }
  return 503;
}

static void respond_error(mt_http_request *request, const char *code, const char *message) {
  respond_json(request, status_of(code),
               json_pack("{s{ss so}}", "error", "code", code, "message", mt_json_text(message)));
}

static void free_call(mt_api_call *call) {
  json_decref(call->body);
  free(call);
}

void mt_api_reply_with(mt_api_call *call, int status, json_t *reply) {
  respond_json(call->request, status, reply);
  free_call(call);
}

void mt_api_reply(mt_api_call *call, json_t *reply) {
  mt_api_reply_with(call, 200, reply);
}

void mt_api_fail(mt_api_call *call, const char *code, const char *format, ...) {
  mt_error error;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.text, sizeof error.text, format, arguments);
  va_end(arguments);
  respond_error(call->request, code, error.text);
  free_call(call);
}

void mt_api_asked_store(mt_api_call *call, bool asked) {
  if (!asked)
    mt_api_fail(call, "overloaded", "the store has too much to do; try again shortly");
}

bool mt_api_store_failed(mt_api_call *call, const mt_store_result *result) {
  if (result->status != MT_STORE_OK)
    mt_api_fail(call, "unavailable", "%s", result->error);
  return result->status != MT_STORE_OK;
}

/* Requests */

bool mt_api_read(mt_api_call *call, const char *format, ...) {
  json_error_t error;
  va_list arguments;
  va_start(arguments, format);
  int status = json_vunpack_ex(call->body, &error, JSON_STRICT, format, arguments);
  va_end(arguments);
  if (status != 0)
    mt_api_fail(call, "bad_request", "the body is not as this request needs: %s", error.text);
  return status == 0;
}

mt_match *mt_api_match(mt_api_call *call) {
  mt_match *match = mt_match_find(call->server, mt_bytes_of_text(call->argument));
  if (!match)
    mt_api_fail(call, "no_such_room", "there is no room \"%s\"", call->argument);
  return match;
}

/* Hashing both first makes the time independent of the lengths too. */
static bool is_authorized(const mt_server *server, const char *authorization) {
  static const char scheme[] = "Bearer ";
  if (strncasecmp(authorization, scheme, sizeof scheme - 1) != 0)
    return false;
  const char *texts[] = {authorization + sizeof scheme - 1, server->options->admin_token};
  uint8_t hashes[2][crypto_generichash_BYTES];
  for (size_t i = 0; i < 2; i++)
    crypto_generichash(hashes[i], sizeof hashes[i], (const uint8_t *)texts[i], strlen(texts[i]),
                       NULL, 0);
  return sodium_memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0;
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

static void call_route(mt_server *server, mt_http_request *request, const mt_route *route,
                       mt_bytes argument) {
  mt_api_call *call = malloc(sizeof *call);
  if (!call) {
    respond_json(request, 503, NULL);
    return;
  }
  *call = (mt_api_call){.server = server, .request = request};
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

static void serve_api(mt_server *server, mt_http_request *request) {
  if (!is_authorized(server, request->authorization)) {
    respond_error(request, "unauthorized", "send the admin token as Authorization: Bearer TOKEN");
    return;
  }
  if (server->stopping) {
    respond_error(request, "unavailable", "the server is stopping");
    return;
  }
  bool path_known = false;
  for (size_t i = 0; route_tables[i]; i++) {
    for (const mt_route *route = route_tables[i]; route->method; route++) {
      mt_bytes argument;
      if (!path_matches(route->path, request->path, &argument))
        continue;
      if (strcmp(route->method, request->method) == 0) {
        call_route(server, request, route, argument);
        return;
      }
      path_known = true;
    }
  }
  if (path_known)
    respond_error(request, "bad_method", "that path doesn't take this method");
  else
    respond_error(request, "not_found", "the API has no such path");
}

static void serve_metrics(const mt_server *server, mt_http_request *request) {
  mt_buffer text = {0};
  mt_metrics_print(server, &text);
  if (text.failed)
    respond_json(request, 503, NULL);
  else
    respond(request, 200, "text/plain; version=0.0.4; charset=utf-8", mt_buffer_bytes(&text));
  mt_buffer_free(&text);
}

static void serve_health(const mt_server *server, mt_http_request *request) {
  const char *problem = mt_server_problem(server);
  if (problem)
    respond_json(request, 503, json_pack("{sb so}", "ok", false, "problem", mt_json_text(problem)));
  else
    respond_json(request, 200, json_pack("{sb}", "ok", true));
}

void mt_api_handle(void *context, mt_http_request *request) {
  mt_server *server = context;
  if (mt_gate_holds_http(server, request))
    return;
  mt_web_asset asset;
  if (strncmp(request->path, "/api/", 5) == 0)
    serve_api(server, request);
  else if (strcmp(request->method, "GET") != 0)
    respond_error(request, "bad_method", "that path takes only GET");
  else if (strcmp(request->path, "/healthz") == 0)
    serve_health(server, request);
  else if (strcmp(request->path, "/metrics") == 0)
    serve_metrics(server, request);
  else if (mt_web_find(request->path, &asset))
    respond(request, 200, asset.content_type, asset.body);
  else
    respond_error(request, "not_found", "there is no such page");
}
