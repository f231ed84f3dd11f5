/* A server: its layers, the handlers that tie each to those above it, and its life from opening to
 * an orderly end. No other file sees the whole. */
#include "base/clock.h"
#include "modes/budget.h"
#include "net/dtls.h"
#include "server/api/api.h"
#include "server/checkpoints/checkpointer.h"
#include "server/checkpoints/restore.h"
#include "server/cluster/drain.h"
#include "server/cluster/membership.h"
#include "server/cluster/ownership.h"
#include "server/cluster/release.h"
#include "server/lobby/delivery.h"
#include "server/lobby/dispatch.h"
#include "server/lobby/journey.h"
#include "server/lobby/reservations.h"
#include "server/lobby/seat.h"
#include "server/lobby/trip.h"
#include "server/matches/opening.h"
#include "server/matches/scheduler.h"
#include "server/reload/startup.h"
#include "system/platform.h"
#include "tools.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { HOUSEKEEPING_MS = 200 };

struct mt_server {
  /* Lowest first. Each calls only those before it. */
  mt_context context;
  mt_catalog catalog;
  mt_history history;
  mt_matches matches;
  mt_checkpoints checkpoints;
  mt_reloader reloader;
  mt_lobby lobby;
  mt_node node;
  mt_api api;

  /* Not a uv_async_t: before libuv 1.45, that spins while a waker on the same core is descheduled.
   */
  int woken;
  uv_poll_t wake;
  uv_prepare_t before_sleep;
  uv_timer_t housekeeping;
  uv_thread_t thread;
  bool has_thread;
  atomic_bool stop_asked;
  mt_retry stop;
  bool ended;
};

mt_ports mt_server_ports(const mt_server *server) {
  return server->context.ports;
}

const char *mt_server_admin_token(const mt_server *server) {
  return server->context.options->admin_token;
}

static void keep_bot_rooms(void *context) {
  mt_server *server = context;
  if (!server->checkpoints.starting && mt_node_is_accepting(&server->node))
    mt_opening_keep_bot_rooms(&server->matches);
}

/* What the matches tell */

static bool on_created(void *context, mt_match *match) {
  mt_server *server = context;
  if (mt_seating_open(&server->lobby, match) && mt_ownership_open(&server->node, match) &&
      mt_checkpointer_create(&server->checkpoints, match))
    return true;
  mt_seating_close(&server->lobby, match, (mt_bytes){0});
  mt_ownership_close(&server->node, match);
  return false;
}

static bool on_starting(void *context, mt_match *match, const mt_room *room) {
  mt_server *server = context;
  mt_journey_expect_all(&server->lobby, match, room);
  return mt_seating_restore(&server->lobby, match, room);
}

static void on_opened(void *context, mt_match *match) {
  mt_server *server = context;
  mt_reload_match(&server->reloader, match); /* a reload may have gone live while it was built */
}

static void on_failed(void *context, mt_match *match, const char *code, const char *message,
                      const char *script_error) {
  mt_server *server = context;
  mt_seating_turn_away(&server->lobby, match, code, message, script_error);
}

static void on_output(void *context, mt_match *match, mt_bytes outbox) {
  mt_server *server = context;
  mt_delivery_run(&server->lobby, match, outbox);
}

static void on_notice(void *context, mt_match *match, const mt_buffer *message) {
  mt_server *server = context;
  mt_delivery_notify(&server->lobby, match, message);
}

static void on_closed(void *context, mt_match *match, mt_bytes last_message) {
  mt_server *server = context;
  mt_seating_close(&server->lobby, match, last_message);
  mt_checkpointer_let_go(mt_checkpointer_of(&server->checkpoints, match));
  mt_ownership_close(&server->node, match);
}

/* What the checkpoints tell */

static void on_player_saved(void *context, uint32_t player, const char *room) {
  mt_server *server = context;
  mt_node_unseat(&server->node, player, room);
}

static void on_suspended(void *context) {
  mt_server *server = context;
  if (server->node.cluster)
    mt_drain_review(&server->node); /* at once, since its players are waiting */
}

static void on_ended(void *context, const char *room) {
  mt_server *server = context;
  mt_node_unlist(&server->node, room);
}

static void on_released(void *context, const mt_checkpointer *from,
                        const mt_open_request *request) {
  mt_server *server = context;
  if (request->kind == MT_REQUEST_TRAVEL && from->match)
    mt_trip_start(&server->lobby, from->match, request->id, mt_buffer_bytes(&request->body));
}

static void on_reserved(void *context, uint64_t tag) {
  mt_server *server = context;
  mt_reservations_settle(&server->lobby, tag, (mt_bytes){0});
}

static void on_fenced(void *context, mt_match *match) {
  mt_server *server = context;
  mt_ownership_lost(&server->node, match);
}

static void on_restored(void *context, mt_match *match, const char *from) {
  mt_server *server = context;
  if (server->node.cluster)
    mt_ownership_arrived(&server->node, match, from);
  mt_reload_match(&server->reloader, match);
}

static void on_not_restored(void *context, const char *room, const char *from) {
  mt_server *server = context;
  mt_ownership_return(&server->node, room, from);
}

static void on_restores_done(void *context, bool last_loaded) {
  mt_server *server = context;
  if (!server->node.cluster)
    keep_bot_rooms(server);
  else if (last_loaded)
    mt_cluster_heartbeat(server->node.cluster); /* a dead node may have more */
}

static void on_stopped(void *context) {
  mt_server *server = context;
  server->context.ending = true;
  while (server->matches.list.count > 0)
    mt_match_discard(server->matches.list.items[server->matches.list.count - 1], (mt_bytes){0});
}

static void on_edited(void *context) {
  mt_server *server = context;
  mt_release_share_edit(&server->node);
}

static void tie_layers(mt_server *server) {
  mt_context *context = &server->context;
  mt_catalog *catalog = &server->catalog;
  mt_matches *matches = &server->matches;
  mt_checkpoints *checkpoints = &server->checkpoints;
  *matches = (mt_matches){context, catalog,
                          .handlers = {.context = server,
                                       .created = on_created,
                                       .starting = on_starting,
                                       .opened = on_opened,
                                       .failed = on_failed,
                                       .output = on_output,
                                       .notice = on_notice,
                                       .closed = on_closed}};
  *checkpoints = (mt_checkpoints){context, catalog, matches,
                                  .handlers = {.context = server,
                                               .player_saved = on_player_saved,
                                               .suspended = on_suspended,
                                               .ended = on_ended,
                                               .released = on_released,
                                               .reserved = on_reserved,
                                               .fenced = on_fenced,
                                               .restored = on_restored,
                                               .not_restored = on_not_restored,
                                               .restores_done = on_restores_done,
                                               .stopped = on_stopped}};
  server->reloader = (mt_reloader){context,
                                   catalog,
                                   &server->history,
                                   matches,
                                   .finished = keep_bot_rooms,
                                   .edited = on_edited,
                                   .listener = server};
  server->lobby = (mt_lobby){context, catalog, matches, .checkpoints = checkpoints};
  server->node =
      (mt_node){context, catalog, matches, checkpoints, &server->reloader, .lobby = &server->lobby};
  server->api =
      (mt_api){context,           catalog,        matches,       checkpoints,
               &server->reloader, &server->lobby, &server->node, .viewing = MT_NO_VIEWING};
}

/* The loop */

static void keep_house(uv_timer_t *timer) {
  mt_server *server = timer->data;
  int64_t now = mt_clock_now();
  mt_lobby_expire(&server->lobby, now);
  if (now - server->context.metrics.sampled < MT_SECOND - HOUSEKEEPING_MS * MT_MILLISECOND / 2)
    return;
  double seconds = mt_context_sample(&server->context, now, server->lobby.players.count);
  MT_EACH (match, &server->matches.list)
    mt_meter_close_second(&(*match)->meter, seconds, (*match)->status.connected, 0);
  keep_bot_rooms(server);
  mt_lobby_sweep_rates(&server->lobby, now);
}

/* Other nodes take what matches they can, and the rest are saved. */
static void save_once_drained(mt_retry *retry) {
  mt_server *server = (mt_server *)((char *)retry - offsetof(mt_server, stop));
  if (mt_drain_is_under_way(&server->node))
    mt_retry_later(&server->context, retry);
  else
    mt_checkpoints_stop(&server->checkpoints);
}

static void begin_stop(mt_server *server) {
  server->context.stopping = true;
  uv_timer_stop(&server->housekeeping);
  mt_reloader_stop(&server->reloader);
  mt_hasher_stop(&server->matches.hasher);
  if (server->node.cluster)
    mt_drain_start(&server->node, NULL, NULL);
  server->stop.again = save_once_drained;
  save_once_drained(&server->stop);
}

static void wake(void *context) {
  const mt_server *server = context;
  mt_platform_flag_set(server->woken);
}

static void on_wake(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_server *server = poll->data;
  mt_platform_flag_clear(server->woken);
  if (server->ended)
    return;
  mt_pool_collect(server->context.workers);
  mt_pool_collect(server->context.jobs);
  if (atomic_load(&server->stop_asked) && !server->context.stopping)
    begin_stop(server);
}

/* Callbacks only queue. All that they queued goes out from here, in one batch for each thread. */
static void before_sleep(uv_prepare_t *handle) {
  mt_server *server = handle->data;
  mt_dispatch_catch_up(&server->lobby);
  mt_reloader_advance(&server->reloader);
  mt_net_flush(server->context.net);
  mt_scheduler_arm(&server->matches, server->lobby.sessions.count);
  mt_pool_release(server->context.workers);
  mt_pool_release(server->context.jobs);
  if (server->context.ending && !server->reloader.running &&
      mt_pool_pending(server->context.workers) + mt_pool_pending(server->context.jobs) == 0)
    uv_stop(&server->context.loop);
}

static void close_handle(uv_handle_t *handle, void *context) {
  (void)context;
  if (!uv_is_closing(handle))
    uv_close(handle, NULL);
}

/* Leaves only `woken`, which mt_server_stop may use until the server is destroyed. */
static void close_services(mt_server *server) {
  server->context.stopping = server->context.ending = server->ended = true;
  uv_prepare_stop(&server->before_sleep);
  uv_timer_stop(&server->housekeeping);
  mt_error error;
  if (server->context.store && !mt_store_close(server->context.store, &error))
    mt_context_lose(&server->context, "%s", error.text);
  mt_api_stop(&server->api);
  mt_tokens_close(&server->lobby.tokens);
  mt_node_leave(&server->node);
  mt_retries_close(&server->context);
  mt_checkpoints_close(&server->checkpoints);
  mt_net_destroy(server->context.net);
  mt_dtls_destroy(server->context.dtls);
  mt_reloader_stop(&server->reloader);
  uv_walk(&server->context.loop, close_handle, NULL);
  uv_run(&server->context.loop, UV_RUN_DEFAULT);
}

void mt_server_run(mt_server *server) {
  server->context.metrics.sampled = mt_clock_now();
  server->context.metrics.io_cpu = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  uv_update_time(&server->context.loop);
  uv_timer_start(&server->housekeeping, keep_house, HOUSEKEEPING_MS, HOUSEKEEPING_MS);
  uv_prepare_start(&server->before_sleep, before_sleep);
  keep_bot_rooms(server);
  uv_run(&server->context.loop, UV_RUN_DEFAULT);
  close_services(server);
}

static void run_on_thread(void *server) {
  mt_server_run(server);
}

bool mt_server_start(mt_server *server) {
  server->has_thread = uv_thread_create(&server->thread, run_on_thread, server) == 0;
  return server->has_thread;
}

void mt_server_stop(mt_server *server) {
  atomic_store(&server->stop_asked, true);
  wake(server);
}

/* Opening */

static bool open_loop(mt_server *server, mt_error *error) {
  server->woken = mt_platform_flag_open();
  int status =
      server->woken < 0 ? uv_translate_sys_error(errno) : uv_loop_init(&server->context.loop);
  if (status == 0) {
    status = uv_poll_init(&server->context.loop, &server->wake, server->woken);
    if (status != 0)
      uv_loop_close(&server->context.loop);
  }
  if (status != 0)
    return mt_fail(error, "can't make an event loop: %s", uv_strerror(status));
  uv_poll_start(&server->wake, UV_READABLE, on_wake);
  uv_prepare_init(&server->context.loop, &server->before_sleep);
  uv_timer_init(&server->context.loop, &server->housekeeping);
  mt_retries_open(&server->context);
  server->wake.data = server->before_sleep.data = server->housekeeping.data = server;
  return true;
}

static bool open_modes(mt_server *server, mt_error *error) {
  mt_context *context = &server->context;
  bool lasts = context->options->data || context->options->redis;
  mt_history_open(&server->history, &context->loop, &server->catalog,
                  lasts ? context->store : NULL);
  return server->api.recording ||
         mt_startup_load_modes(&server->history, context->options, &context->log, error);
}

static bool open_dtls(mt_context *context, mt_error *error) {
  const mt_server_options *options = context->options;
  context->ports.dtls = MT_PORT_OFF;
  if (options->dtls_port == MT_PORT_OFF)
    return true;
  mt_certificate certificate = {
      .chain_path = options->tls_cert, .key_path = options->tls_key, .log = &context->log};
  uint16_t port = (uint16_t)options->dtls_port;
  context->dtls = mt_dtls_server(&certificate, error);
  if (!context->dtls ||
      !mt_net_listen_dtls(context->net, options->host, &port, context->dtls, error))
    return false;
  context->ports.dtls = port;
  return true;
}

static bool open_net(mt_server *server, mt_error *error) {
  mt_context *context = &server->context;
  const mt_server_options *options = context->options;
  mt_net_options net = {.loop = &context->loop,
                        .limits = context->limits,
                        .handlers = mt_dispatch_handlers(),
                        .context = &server->lobby,
                        .limit_loopback = options->limit_loopback,
                        .link = {.delay = options->lag * MT_MILLISECOND / 2,
                                 .jitter = options->jitter * MT_MILLISECOND / 2,
                                 .loss = options->loss / 100.0,
                                 .seed = (uint64_t)options->link_seed}};
  mt_address bound = {0};
  if (!mt_address_resolve(options->host, 0, &bound, error))
    return false;
  bool is_public = !mt_address_origin(&bound).loopback || options->trusted_proxy;
  mt_http_options http = {.host = options->host,
                          .certificate = options->tls_cert,
                          .key = options->tls_key,
                          .handle = mt_api_handle,
                          .upload_limit = mt_api_upload_limit,
                          .context = &server->api,
                          .pages = {options->allow_origin, is_public, options->tls_cert != NULL},
                          .proxies = &server->context.proxies,
                          .log = &server->context.log};
  uint16_t enet_port = (uint16_t)options->port, http_port = (uint16_t)options->http_port,
           tcp_port = (uint16_t)options->tcp_port;
  context->net = mt_net_create(&net, error);
  if (!context->net ||
      (options->port >= 0 && !mt_net_listen_enet(context->net, options->host, &enet_port, error)) ||
      (options->http_port >= 0 && !mt_http_listen(context->net, &http, &http_port, error)) ||
      (options->tcp_port >= 0 && !mt_net_listen_tcp(context->net, options->host, &tcp_port, error)))
    return false;
  context->ports = (mt_ports){.enet = options->port >= 0 ? enet_port : MT_PORT_OFF,
                              .http = options->http_port >= 0 ? http_port : MT_PORT_OFF,
                              .tcp = options->tcp_port >= 0 ? tcp_port : MT_PORT_OFF};
  return open_dtls(context, error);
}

static bool open_tools(mt_api *api, const mt_server_tools *tools, mt_error *error) {
  api->editor = tools->editor;
  api->recording = tools->recording;
  return !tools->recording ||
         mt_viewing_open(&api->viewing, tools->recording, tools->edited, error);
}

static bool open_server(mt_server *server, const mt_server_options *options,
                        const mt_server_tools *tools, mt_error *error) {
  mt_context *context = &server->context;
  tie_layers(server);
  return mt_context_open(context, options, error) && open_tools(&server->api, tools, error) &&
         open_loop(server, error) && mt_catalog_open(&server->catalog, context->options, error) &&
         mt_lobby_open(&server->lobby, error) &&
         mt_context_start_threads(context, wake, server, error) &&
         mt_matches_open(&server->matches, error) &&
         mt_checkpoints_open(&server->checkpoints, error) &&
         mt_context_open_store(context, error) && open_modes(server, error) &&
         open_net(server, error) &&
         (!options->watch || mt_reloader_watch(&server->reloader, error)) &&
         (options->redis ? mt_node_join(&server->node, error)
                         : mt_restore_all(&server->checkpoints, error));
}

mt_server *mt_server_create_with(const mt_server_options *options, const mt_server_tools *tools,
                                 mt_error *error) {
  *error = (mt_error){"out of memory"};
  mt_server *server = calloc(1, sizeof *server);
  if (server)
    server->woken = -1;
  bool opened = server && open_server(server, options, tools, error);
  mt_budget_stop_timer(); /* scripts have loaded on the caller's thread */
  if (opened)
    return server;
  mt_server_destroy(server);
  return NULL;
}

mt_server *mt_server_create(const mt_server_options *options, char *error, size_t error_size) {
  mt_error why;
  mt_server *server = mt_server_create_with(options, &(mt_server_tools){0}, &why);
  if (!server && error_size > 0)
    snprintf(error, error_size, "%s", why.text);
  return server;
}

bool mt_server_destroy(mt_server *server) {
  if (!server)
    return true;
  if (server->has_thread) {
    mt_server_stop(server);
    uv_thread_join(&server->thread);
  }
  /* A pool's thread may still be inside `wake`, so the pools go before it. */
  mt_pool_destroy(server->context.workers);
  mt_pool_destroy(server->context.jobs);
  if (server->wake.data) {
    if (!server->ended)
      close_services(server);
    uv_loop_close(&server->context.loop);
  }
  if (server->woken >= 0)
    close(server->woken);
  mt_api_free(&server->api);
  mt_lobby_free(&server->lobby);
  mt_reloader_free(&server->reloader);
  mt_matches_free(&server->matches);
  mt_history_free(&server->history);
  mt_catalog_close(&server->catalog);
  mt_context_free(&server->context);
  bool saved = !server->context.lost;
  free(server);
  return saved;
}
