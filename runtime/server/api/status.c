/* The API's view of the server as a whole. */
#include "base/clock.h"
#include "server/api/call.h"
#include "server/checkpoints/restore.h"

const char *mt_api_problem(const mt_api *api) {
  if (api->context->stopping)
    return "the server is stopping";
  return mt_restore_is_stuck(api->checkpoints) ? "the saved rooms can't be listed; the log says why"
                                               : mt_store_problem(api->context->store);
}

const char *mt_api_refusal(const mt_api *api, const mt_mode *mode, const mt_mods *mods) {
  const mt_variant *variant = mt_mode_variant(mode, mods);
  if (api->reloader->scan_error)
    return api->reloader->scan_error;
  return mode->error || !variant ? mode->error : variant->error;
}

json_t *mt_api_series(const mt_meter *meter, bool with_load) {
  static const char *const names[] = {"time",      "tick_ms", "tick_max_ms", "bytes_in",
                                      "bytes_out", "players", "load"};
  size_t count = meter->sample_count < MT_SERIES_SECONDS ? meter->sample_count : MT_SERIES_SECONDS;
  int64_t now = mt_clock_wall() / MT_SECOND;
  json_t *series = json_object();
  for (size_t column = 0; column < MT_COUNT(names) - !with_load; column++) {
    json_t *list = json_array();
    for (size_t age = count; age-- > 0;) {
      mt_sample sample = mt_meter_sample(meter, age);
      double values[] = {(double)(now - (int64_t)age),
                         sample.tick_ms,
                         sample.tick_max_ms,
                         sample.bytes_in,
                         sample.bytes_out,
                         sample.players,
                         sample.load};
      json_array_append_new(list, mt_json_number(values[column]));
    }
    json_object_set_new(series, names[column], list);
  }
  return series;
}

static json_t *describe_limits(const mt_limits *limits) {
  json_t *all = json_object();
#define ADD_LIMIT(name, fallback, meaning) \
  json_object_set_new(all, #name, json_integer(limits->name));
  MT_LIMITS(ADD_LIMIT)
#undef ADD_LIMIT
  return all;
}

static json_t *port_or_null(int port) {
  return port == MT_PORT_OFF ? json_null() : json_integer(port);
}

static void get_server(mt_api_call *call) {
  const mt_api *api = call->api;
  size_t memory = 0;
  uv_resident_set_memory(&memory);
  mt_api_reply(
      call,
      json_pack(
          "{ss so so sb sb so si s{so so so so} sI sI sI so sI so so}", "version", MT_VERSION,
          "node", mt_json_text(api->context->options->node), "uptime",
          mt_json_number((double)(mt_clock_now() - api->context->metrics.started) / MT_SECOND),
          "watch", api->context->options->watch, "edit", api->editor != NULL, "recording",
          mt_json_text(api->recording), "threads", api->context->worker_count, "ports", "enet",
          port_or_null(api->context->ports.enet), "http", port_or_null(api->context->ports.http),
          "tcp", port_or_null(api->context->ports.tcp), "dtls",
          port_or_null(api->context->ports.dtls), "rooms", (json_int_t)api->matches->list.count,
          "players", (json_int_t)api->lobby->players.count, "connections",
          (json_int_t)api->lobby->sessions.count, "load",
          mt_json_number(mt_meter_sample(&api->context->metrics.meter, 0).load), "memory",
          (json_int_t)memory, "problem", mt_json_text(mt_api_problem(api)), "limits",
          describe_limits(api->context->limits)));
}

static void get_series(mt_api_call *call) {
  mt_api_reply(call, mt_api_series(&call->api->context->metrics.meter, true));
}

static void get_errors(mt_api_call *call) {
  json_t *latest = call->api->matches->faults.latest;
  mt_api_reply(call, json_pack("{so}", "errors", latest ? json_incref(latest) : json_array()));
}

const mt_route mt_api_server_routes[] = {
    {"GET", "/api/server", get_server},
    {"GET", "/api/series", get_series},
    {"GET", "/api/errors", get_errors},
    {0},
};
