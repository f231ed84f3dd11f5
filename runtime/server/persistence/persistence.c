#include "server/persistence/persistence.h"

#include "base/clock.h"
#include "server/cluster/handover.h"
#include "server/persistence/keeper.h"
#include "server/server.h"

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
  if (unsaved + persistence->restorations.count > 0 && mt_clock_now() < persistence->stop_by) {
    mt_persistence_retry(server, retry);
    return;
  }
  if (unsaved > 0)
    mt_log_write(&server->log, MT_ERROR, "store",
                 "gave up saving %zu rooms; they will start again from their last checkpoints",
                 unsaved);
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
