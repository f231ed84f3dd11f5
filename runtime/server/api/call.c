#include "server/api/call.h"

#include "web/assets.h"
#include "wire/json.h"

#include <stdio.h>

void mt_api_respond_under(mt_http_request *request, const char *policy, int status,
                          const char *type, mt_bytes body) {
  const char *const headers[] = {"Cache-Control",
                                 "no-store",
                                 "X-Content-Type-Options",
                                 "nosniff",
                                 "Content-Security-Policy",
                                 policy,
                                 status == 401 ? "WWW-Authenticate" : NULL,
                                 "Bearer",
                                 NULL};
  mt_http_respond(request, &(mt_http_response){status, type, headers, body});
}

void mt_api_respond(mt_http_request *request, int status, const char *type, mt_bytes body) {
  mt_api_respond_under(request, MT_WEB_CONTENT_POLICY, status, type, body);
}

void mt_api_respond_json(mt_http_request *request, int status, json_t *reply) {
  static const char no_memory[] =
      "{\"error\":{\"code\":\"overloaded\",\"message\":\"the server is out of memory\"}}";
  char *text = reply ? json_dumps(reply, JSON_COMPACT | mt_json_precision(reply)) : NULL;
  mt_api_respond(request, text ? status : 503, "application/json",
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

void mt_api_respond_error(mt_http_request *request, const char *code, const char *message) {
  mt_api_respond_json(
      request, status_of(code),
      json_pack("{s{ss so}}", "error", "code", code, "message", mt_json_text(message)));
}

static void free_call(mt_api_call *call) {
  json_decref(call->body);
  free(call);
}

void mt_api_reply_with(mt_api_call *call, int status, json_t *reply) {
  mt_api_respond_json(call->request, status, reply);
  free_call(call);
}

void mt_api_reply(mt_api_call *call, json_t *reply) {
  mt_api_reply_with(call, 200, reply);
}

void mt_api_reply_text(mt_api_call *call, mt_bytes json) {
  mt_api_respond(call->request, 200, "application/json", json);
  free_call(call);
}

void mt_api_fail(mt_api_call *call, const char *code, const char *format, ...) {
  mt_error error;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.text, sizeof error.text, format, arguments);
  va_end(arguments);
  mt_api_respond_error(call->request, code, error.text);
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
  mt_match *match = mt_match_find(call->api->matches, mt_bytes_of_text(call->argument));
  if (!match)
    mt_api_fail(call, "no_such_room", "there is no room \"%s\"", call->argument);
  return match;
}
