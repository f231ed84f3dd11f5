#include "server/persistence/persistence.h"

#include "base/clock.h"
#include "server/cluster/handover.h"
#include "server/persistence/keeper.h"
#include "server/server.h"

#include <stdarg.h>
#include <stdio.h>

enum { RETRY_MS = 20, STOP_SECONDS = 10 };

static void run_retries(uv_timer_t *timer) {
  mt_server *server = timer->data;
  mt_retry *next = server->persistence.retries;
  server->persistence.retries = NULL;
  int64_t now = mt_clock_now();
  while (next) {
    mt_retry *retry = next;
    next = retry->next;
    if (now >= retry->not_before || server->ending)
      retry->again(retry);
    else
      mt_persistence_retry(server, retry);
  }
}

void mt_persistence_open(mt_server *server) {
  uv_timer_init(&server->loop, &server->persistence.timer);
  server->persistence.timer.data = server;
}

void mt_persistence_retry(mt_server *server, mt_retry *retry) {
  mt_persistence *persistence = &server->persistence;
  retry->next = persistence->retries;
  persistence->retries = retry;
  if (!uv_is_active((uv_handle_t *)&persistence->timer))
    uv_timer_start(&persistence->timer, run_retries, RETRY_MS, 0);
}

void mt_persistence_hurry(mt_server *server) {
  if (server->persistence.retries)
    uv_timer_start(&server->persistence.timer, run_retries, 0, 0);
}

void mt_persistence_lose(mt_server *server, const char *format, ...) {
  mt_error what;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(what.text, sizeof what.text, format, arguments);
  va_end(arguments);
  mt_log_write(&server->log, MT_ERROR, "store", "%s", what.text);
  server->persistence.lost = true;
}

static void report_unsaved(mt_server *server, const mt_keeper *keeper) {
  const char *problem = mt_store_problem(server->store);
  if (!keeper->parked)
    mt_persistence_lose(server,
                        "room %s of %s could not be saved (%s). Lost: its play since its last "
                        "checkpoint, with the changes to its players' profiles and scores",
                        keeper->room, keeper->mode, problem ? problem : "it took too long");
  else if (keeper->failing)
    mt_persistence_lose(
        server,
        "room %s of %s could not be saved, for the reason logged earlier. Lost: its "
        "play since its last good checkpoint, or all of it if it is set aside",
        keeper->room, keeper->mode);
}

static void go_on_stopping(mt_retry *retry) {
  mt_server *server = (mt_server *)((char *)retry - offsetof(mt_server, persistence.stop));
  mt_persistence *persistence = &server->persistence;
  if (mt_handover_under_way(server)) {
    persistence->stop_by = mt_clock_now() + STOP_SECONDS * MT_SECOND;
    mt_persistence_retry(server, retry);
    return;
  }
  size_t unsaved = 0;
  MT_EACH (each, &persistence->keepers) {
    mt_keeper *keeper = *each;
    if (keeper->match && !keeper->match->opening)
      mt_keeper_park(keeper);
    unsaved += !keeper->parked;
  }
  if (unsaved + persistence->restorations.count + persistence->setting_aside > 0 &&
      mt_clock_now() < persistence->stop_by) {
    mt_persistence_retry(server, retry);
    return;
  }
  MT_EACH (keeper, &persistence->keepers)
    report_unsaved(server, *keeper);
  persistence->stopped(server);
}

void mt_persistence_stop(mt_server *server, void (*stopped)(mt_server *server)) {
  mt_persistence *persistence = &server->persistence;
  persistence->stopped = stopped;
  persistence->stop_by = mt_clock_now() + STOP_SECONDS * MT_SECOND;
  persistence->stop.again = go_on_stopping;
  if (server->node)
    mt_handover_drain(server, NULL);
  go_on_stopping(&persistence->stop);
}

void mt_persistence_close(mt_server *server) {
  mt_persistence *persistence = &server->persistence;
  if (!persistence->timer.data)
    return;
  run_retries(&persistence->timer);
  uv_close((uv_handle_t *)&persistence->timer, NULL);
  while (persistence->keepers.count > 0)
    mt_keeper_destroy(persistence->keepers.items[persistence->keepers.count - 1]);
  mt_array_free(&persistence->keepers);
  mt_array_free(&persistence->shifts);
  mt_array_free(&persistence->restorations);
  mt_table_free(&persistence->unsettled);
}
