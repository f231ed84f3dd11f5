/* Everything that one server has. It all belongs to the I/O thread, the one that runs `loop`.
 * Other threads get tasks (pool.h), and may read only `options` and `log`. */
#ifndef MT_SERVER_SERVER_H
#define MT_SERVER_SERVER_H

#include "net/net.h"
#include "server/config/config.h"
#include "server/match/faults.h"
#include "server/match/hasher.h"
#include "server/match/scheduler.h"
#include "server/persistence/persistence.h"
#include "server/reload/catalog.h"
#include "server/reload/history.h"
#include "server/reload/reload.h"
#include "server/reload/upgrade.h"
#include "store/jwt.h"
#include "store/store.h"

#include <stdatomic.h>

struct mt_server {
  mt_config config;
  const mt_server_options *options; /* the config's */
  const mt_limits *limits;          /* likewise */
  mt_log log;
  mt_ports ports;

  uv_loop_t loop;
  uv_async_t wake;
  uv_prepare_t before_sleep;
  uv_timer_t chores;
  uv_thread_t thread;
  bool has_thread;
  atomic_bool stop_asked;
  bool stopping; /* nothing new is taken on */
  bool ending;   /* the matches are gone, and the last tasks are coming back */
  bool ended;

  mt_pool *workers; /* step rooms */
  mt_pool *jobs;    /* do what is slow: scan, compile, rehearse, write files */
  int worker_count, cores;
  mt_hasher hasher;
  mt_scheduler scheduler;
  mt_net *net;
  mt_store *store;
  mt_jwt_checker *tokens; /* or NULL */
  mt_persistence persistence;
  struct mt_node *node; /* NULL unless it is part of a cluster */

  mt_catalog catalog;
  mt_history history;
  struct mt_watcher *watcher; /* or NULL */
  mt_reloads reloads;
  mt_upgrades upgrades;
  mt_faults faults;
  mt_metrics metrics;

  MT_ARRAY(mt_match *) matches; /* oldest first */
  mt_table sessions;            /* by id */
  mt_table players, seats;      /* a player's session, and seat */
  MT_ARRAY(uint64_t) woken;     /* sessions whose wait has ended */
  uint64_t last_session;
  uint32_t last_epoch;
  struct {
    mt_table joins, rooms, address_rooms, guesses, guests, kicks;
  } rates;

  mt_schema *builtins;
  mt_unpacker unpacker; /* holds the fields of the request that is being handled */
  mt_buffer scratch;
};

/* An empty buffer to build a message in. Send the message before calling anything else. */
mt_buffer *mt_server_scratch(mt_server *server);

/* For sync: never 0, and not one that anybody had lately. */
uint32_t mt_server_next_epoch(mt_server *server);

/* What is wrong with the server's health, or NULL. */
const char *mt_server_problem(const mt_server *server);

#endif
