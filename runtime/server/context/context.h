/* The lowest layer: what every part of a server works with. It all belongs to the I/O thread, the
 * one that runs `loop`. Other threads get tasks (system/pool.h), and may read only `options`,
 * `limits` and `log`. */
#ifndef MT_SERVER_CONTEXT_CONTEXT_H
#define MT_SERVER_CONTEXT_CONTEXT_H

#include "base/log.h"
#include "net/net.h"
#include "net/proxy.h"
#include "server/context/config.h"
#include "server/context/metrics.h"
#include "store/store.h"
#include "system/pool.h"
#include "wire/unpack.h"

#include <uv.h>

typedef struct mt_context {
  mt_config config;
  const mt_server_options *options; /* the config's */
  const mt_limits *limits;          /* likewise */
  mt_log log;
  mt_metrics metrics;

  uv_loop_t loop;
  mt_pool *workers; /* step rooms */
  mt_pool *jobs;    /* do what is slow: scan, compile, rehearse, write files */
  int worker_count, cores;
  mt_store *store;
  mt_net *net;
  struct mt_dtls *dtls; /* or NULL */
  mt_ports ports;
  mt_proxies proxies; /* the trusted ones */

  bool stopping; /* nothing new is taken on */
  bool ending;   /* the matches are gone, and the last tasks are coming back */
  bool lost;     /* the stop could not save everything */

  struct mt_retry *retries; /* see retry.h */
  uv_timer_t retry_timer;
  uint32_t last_epoch;
  mt_unpacker unpacker; /* holds the fields of the request that is being handled */
  mt_buffer scratch;
} mt_context;

/* A failure that a client or the API is told of. */
typedef struct mt_refusal {
  const char *code;
  mt_error error;
} mt_refusal;

#define mt_refuse(refusal, why, ...) \
  ((refusal)->code = (why), mt_fail(&(refusal)->error, __VA_ARGS__))

/* Copies and checks the options, and starts the log. Free the context even if this fails. */
bool mt_context_open(mt_context *context, const mt_server_options *options, mt_error *error);
void mt_context_free(mt_context *context);

/* `wake` runs on a pool's thread when there is something to collect. */
bool mt_context_start_threads(mt_context *context, void (*wake)(void *), void *argument,
                              mt_error *error);
bool mt_context_open_store(mt_context *context, mt_error *error);

/* An empty buffer to build a message in. Send the message before calling anything else. */
mt_buffer *mt_context_scratch(mt_context *context);

/* For sync: never 0, and not one that anybody had lately. */
uint32_t mt_context_next_epoch(mt_context *context);

/* Logs something that the stop could not save, which makes it a failure. */
void mt_context_lose(mt_context *context, const char *format, ...) MT_PRINTF(2);

/* Closes the second in the server's meter, and gives its length in seconds. */
double mt_context_sample(mt_context *context, int64_t now, size_t players);

/* In constant time. */
bool mt_context_is_admin_token(const mt_context *context, mt_bytes token);

#endif
