/* A server's life: opening its parts, the loop that ties them together, and an orderly end. */
#include "server/server.h"

#include "base/clock.h"
#include "server/api/api.h"
#include "server/cluster/node.h"
#include "server/lobby/session.h"
#include "server/match/opening.h"
#include "server/persistence/restore.h"
#include "server/reload/startup.h"
#include "server/reload/watcher.h"
#include "system/file.h"
#include "wire/builtin.h"

#include <sched.h>
#include <sodium.h>
#include <stdio.h>

enum { CHORES_MS = 200, MOST_WORKERS = 16, TOKEN_BYTES = 16 };

mt_buffer *mt_server_scratch(mt_server *server) {
  mt_buffer_clear(&server->scratch);
  return &server->scratch;
}

uint32_t mt_server_next_epoch(mt_server *server) {
  server->last_epoch = server->last_epoch % INT32_MAX + 1;
  return server->last_epoch;
}

const char *mt_server_problem(const mt_server *server) {
  if (server->stopping)
    return "the server is stopping";
  return mt_restore_is_stuck(server) ? "the saved rooms can't be listed; the log says why"
                                     : mt_store_problem(server->store);
}

mt_ports mt_server_ports(const mt_server *server) {
  return server->ports;
}

const char *mt_server_admin_token(const mt_server *server) {
  return server->options->admin_token;
}

/* The loop */

static void do_chores(uv_timer_t *timer) {
  mt_server *server = timer->data;
  int64_t now = mt_clock_now();
  mt_sessions_expire(server, now);
  MT_EACH (match, &server->matches)
    mt_match_expire(*match, now);
  if (now - server->metrics.sampled < MT_SECOND - CHORES_MS * MT_MILLISECOND / 2)
    return;
  mt_metrics_sample(server, now);
  mt_opening_keep_residents(server);
  mt_rates_sweep(&server->rates.joins, now);
  mt_rates_sweep(&server->rates.rooms, now);
  mt_rates_sweep(&server->rates.address_rooms, now);
  mt_rates_sweep(&server->rates.guesses, now);
  mt_rates_sweep(&server->rates.guests, now);
  mt_rates_sweep(&server->rates.kicks, now);
}

static void end_matches(mt_server *server) {
  server->ending = true;
  while (server->matches.count > 0)
    mt_match_discard(server->matches.items[server->matches.count - 1], (mt_bytes){0});
}

static void begin_stop(mt_server *server) {
  server->stopping = true;
  uv_timer_stop(&server->chores);
  mt_watcher_close(server->watcher);
  server->watcher = NULL;
  mt_hasher_stop(&server->hasher);
  mt_persistence_stop(server, end_matches);
}

static void wake(void *context) {
  mt_server *server = context;
  uv_async_send(&server->wake);
}

static void on_wake(uv_async_t *handle) {
  mt_server *server = handle->data;
  if (server->ended)
    return;
  mt_pool_collect(server->workers);
  mt_pool_collect(server->jobs);
  if (atomic_load(&server->stop_asked) && !server->stopping)
    begin_stop(server);
}

/* Callbacks only queue. All that they queued goes out from here, in one batch for each thread. */
static void before_sleep(uv_prepare_t *handle) {
  mt_server *server = handle->data;
  mt_sessions_catch_up(server);
  do {
    mt_reloads_advance(server);
    mt_upgrades_advance(server);
  } while (!server->reloads.running && server->reloads.waiting.count > 0);
  mt_net_flush(server->net);
  mt_scheduler_arm(server);
  mt_pool_release(server->workers);
  mt_pool_release(server->jobs);
  if (server->ending && !server->reloads.running &&
      mt_pool_pending(server->workers) + mt_pool_pending(server->jobs) == 0)
    uv_stop(&server->loop);
}

static void close_handle(uv_handle_t *handle, void *context) {
  const mt_server *server = context;
  if (!uv_is_closing(handle) && handle != (const uv_handle_t *)&server->wake)
    uv_close(handle, NULL);
}

/* Leaves only `wake`, which mt_server_stop may use until the server is destroyed. */
static void close_services(mt_server *server) {
  server->stopping = server->ending = server->ended = true;
  uv_prepare_stop(&server->before_sleep);
  uv_timer_stop(&server->chores);
  mt_error error;
  if (server->store && !mt_store_close(server->store, &error))
    mt_persistence_lose(server, "%s", error.text);
  mt_node_leave(server);
  mt_persistence_close(server);
  mt_net_destroy(server->net);
  mt_watcher_close(server->watcher);
  uv_unref((uv_handle_t *)&server->wake);
  uv_walk(&server->loop, close_handle, server);
  uv_run(&server->loop, UV_RUN_DEFAULT);
}

void mt_server_run(mt_server *server) {
  server->metrics.sampled = mt_clock_now();
  server->metrics.io_cpu = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  uv_update_time(&server->loop);
  uv_timer_start(&server->chores, do_chores, CHORES_MS, CHORES_MS);
  uv_prepare_start(&server->before_sleep, before_sleep);
  mt_opening_keep_residents(server);
  uv_run(&server->loop, UV_RUN_DEFAULT);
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

static bool make_up_token(mt_config *config, mt_error *error) {
  uint8_t secret[TOKEN_BYTES];
  char text[2 * TOKEN_BYTES + 1];
  randombytes_buf(secret, sizeof secret);
  sodium_bin2hex(text, sizeof text, secret, sizeof secret);
  return mt_config_set(config, "admin-token", text, error);
}

static bool open_recordings(const char *folder, mt_error *error) {
  mt_file_restrict_folder(folder); /* an older release may have made it */
  return mt_file_make_private_folder(folder, error);
}

static bool take_options(mt_server *server, const mt_server_options *options, mt_error *error) {
  server->options = &server->config.options;
  server->limits = &server->config.options.limits;
  server->log =
      (mt_log){.json = options->log_json, .sink = options->log, .context = options->log_context};
  mt_log_level_named(options->log_level, &server->log.level);
  if (!mt_log_open(&server->log))
    return mt_fail(error, "can't start the log's thread");
  if (sodium_init() < 0)
    return mt_fail(error, "libsodium can't start: the system has no source of random numbers");
  server->last_epoch = randombytes_uniform(INT32_MAX);
  server->metrics.started = mt_clock_now();
  return mt_config_init(&server->config, options, error) &&
         mt_config_check(&server->config, error) &&
         (options->admin_token || make_up_token(&server->config, error)) &&
         (!options->record || open_recordings(options->record, error));
}

static bool open_loop(mt_server *server, mt_error *error) {
  int status = uv_loop_init(&server->loop);
  if (status == 0) {
    status = uv_async_init(&server->loop, &server->wake, on_wake);
    if (status != 0)
      uv_loop_close(&server->loop);
  }
  if (status != 0)
    return mt_fail(error, "can't make an event loop: %s", uv_strerror(status));
  uv_prepare_init(&server->loop, &server->before_sleep);
  uv_timer_init(&server->loop, &server->chores);
  mt_persistence_open(server);
  server->wake.data = server->before_sleep.data = server->chores.data = server;
  return true;
}

static bool start_threads(mt_server *server, mt_error *error) {
  cpu_set_t cores;
  server->cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  /* Even one core gets two, so that a slow room doesn't hold up the others. */
  int workers = server->cores < 2 ? 2 : server->cores > MOST_WORKERS ? MOST_WORKERS : server->cores;
  server->worker_count = server->options->threads > 0 ? server->options->threads : workers;
  server->workers = mt_pool_create(&(mt_pool_options){server->worker_count, false, wake, server});
  server->jobs =
      mt_pool_create(&(mt_pool_options){workers < 4 ? 2 : workers / 2, true, wake, server});
  server->hasher.pool = server->jobs;
  return (server->workers && server->jobs) || mt_fail(error, "can't start the server's threads");
}

static bool open_tokens(mt_server *server, mt_error *error) {
  enum { LONGEST_KEY = 16 << 10 };
  const mt_server_options *options = server->options;
  mt_jwt_options tokens = {options->jwt_secret, options->jwt_public_key, options->jwt_issuer,
                           options->jwt_audience};
  if (!tokens.secret && !tokens.public_key)
    return true;
  mt_buffer *file = mt_server_scratch(server);
  if (tokens.public_key && mt_file_read(tokens.public_key, LONGEST_KEY, file, NULL))
    tokens.public_key = mt_buffer_text(file);
  server->tokens = mt_jwt_checker_create(&tokens, error);
  return server->tokens != NULL;
}

static bool open_store(mt_server *server, mt_error *error) {
  mt_store_options options = {
      .folder = server->options->data, .redis = server->options->redis, .log = &server->log};
  server->store = mt_store_open(&server->loop, &options, error);
  return server->store != NULL;
}

static bool open_modes(mt_server *server, mt_error *error) {
  bool lasts = server->options->data || server->options->redis;
  mt_history_open(&server->history, &server->loop, &server->catalog, lasts ? server->store : NULL);
  return mt_startup_load_modes(&server->history, server->options, &server->log, error);
}

static bool open_net(mt_server *server, mt_error *error) {
  const mt_server_options *options = server->options;
  mt_net_options net = {.loop = &server->loop,
                        .limits = server->limits,
                        .handlers = mt_session_handlers(),
                        .context = server,
                        .limit_loopback = options->limit_loopback,
                        .link = {.delay = options->lag * MT_MILLISECOND / 2,
                                 .jitter = options->jitter * MT_MILLISECOND / 2,
                                 .loss = options->loss / 100.0,
                                 .seed = (uint64_t)options->link_seed}};
  mt_http_options http = {options->host, options->tls_cert, options->tls_key, mt_api_handle,
                          server};
  uint16_t enet_port = (uint16_t)options->port, http_port = (uint16_t)options->http_port,
           tcp_port = (uint16_t)options->tcp_port;
  server->net = mt_net_create(&net, error);
  if (!server->net ||
      (options->port >= 0 && !mt_net_listen_enet(server->net, options->host, &enet_port, error)) ||
      (options->http_port >= 0 && !mt_http_listen(server->net, &http, &http_port, error)) ||
      (options->tcp_port >= 0 && !mt_net_listen_tcp(server->net, options->host, &tcp_port, error)))
    return false;
  server->ports = (mt_ports){.enet = options->port >= 0 ? enet_port : MT_PORT_OFF,
                             .http = options->http_port >= 0 ? http_port : MT_PORT_OFF,
                             .tcp = options->tcp_port >= 0 ? tcp_port : MT_PORT_OFF};
  return true;
}

static bool open_server(mt_server *server, const mt_server_options *options, mt_error *error) {
  if (!take_options(server, options, error) || !open_loop(server, error))
    return false;
  server->builtins = mt_builtin_schema(error);
  if (!server->builtins || !mt_catalog_open(server, error) || !open_tokens(server, error) ||
      !start_threads(server, error) || !mt_scheduler_open(server, error) ||
      !open_store(server, error) || !open_modes(server, error) || !open_net(server, error))
    return false;
  if (options->watch)
    server->watcher = mt_watcher_create(server, server->catalog.library);
  if (options->watch && !server->watcher)
    return mt_fail_memory(error);
  return options->redis ? mt_node_join(server, error) : mt_restore_all(server, error);
}

mt_server *mt_server_create(const mt_server_options *options, char *error, size_t error_size) {
  mt_error why = {"out of memory"};
  mt_server *server = calloc(1, sizeof *server);
  if (server && open_server(server, options, &why))
    return server;
  mt_server_destroy(server);
  if (error_size > 0)
    snprintf(error, error_size, "%s", why.text);
  return NULL;
}

bool mt_server_destroy(mt_server *server) {
  if (!server)
    return true;
  if (server->has_thread) {
    mt_server_stop(server);
    uv_thread_join(&server->thread);
  }
  /* A pool's thread may still be inside `wake`, so the pools go before it. */
  mt_pool_destroy(server->workers);
  mt_pool_destroy(server->jobs);
  if (server->wake.data) {
    if (!server->ended)
      close_services(server);
    uv_close((uv_handle_t *)&server->wake, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
  }
  mt_scheduler_close(&server->scheduler);
  mt_jwt_checker_destroy(server->tokens);
  mt_history_free(&server->history);
  mt_catalog_close(&server->catalog);
  mt_faults_free(&server->faults);
  mt_array_free(&server->reloads.waiting);
  free(server->reloads.scan_error);
  mt_array_free(&server->upgrades.waiting);
  mt_array_free(&server->matches);
  mt_array_free(&server->woken);
  mt_table_free(&server->sessions);
  mt_table_free(&server->players);
  mt_table_free(&server->seats);
  mt_table_free(&server->rates.joins);
  mt_table_free(&server->rates.rooms);
  mt_table_free(&server->rates.address_rooms);
  mt_table_free(&server->rates.guesses);
  mt_table_free(&server->rates.guests);
  mt_table_free(&server->rates.kicks);
  mt_schema_free(server->builtins);
  mt_unpacker_free(&server->unpacker);
  mt_buffer_free(&server->scratch);
  mt_config_free(&server->config);
  mt_log_close(&server->log);
  bool saved = !server->persistence.lost;
  free(server);
  return saved;
}
