/* Runs a Moontick server inside your own program. `moontick run` is a thin user of this header.
 *
 *     mt_server_options options = mt_server_options_defaults();
 *     mt_server *server = mt_server_create(&options, why, sizeof why);
 *     mt_server_start(server);
 *     ...
 *     mt_server_destroy(server);
 *
 * Servers share nothing, so one process may run any number of them. */
#ifndef MOONTICK_H
#define MOONTICK_H

#include "moontick_limits.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mt_server mt_server;

enum { MT_PORT_ANY = 0, MT_PORT_OFF = -1 };

typedef struct mt_texts {
  const char *const *items;
  size_t count;
} mt_texts;

/* Start from mt_server_options_defaults. docs/configuration.md explains each member. The server
 * copies all of it. */
typedef struct mt_server_options {
  mt_texts folders;    /* each a mode's folder or a folder of them; with none, the bundled modes */
  const char *scripts; /* the folder that holds lib/ and the bundled game/; NULL for neither */
  mt_texts settings;   /* each "mode.setting=value" */
  int bots;
  int threads; /* that step rooms; 0 goes by the number of cores */
  bool watch;
  int settle_ms; /* how long files must stay unchanged before the watcher reloads them */

  const char *host;
  int port, http_port, tcp_port, dtls_port;
  const char *tls_cert, *tls_key;
  int lag, jitter, loss; /* a bad network, for testing: ms of each round trip, and percent */
  int link_seed;         /* decides which messages it delays and loses */

  const char *data;        /* NULL keeps everything in memory */
  const char *record;      /* a folder that gets a recording of each room */
  const char *admin_token; /* NULL makes one up */

  const char *jwt_secret, *jwt_public_key, *jwt_issuer, *jwt_audience;
  bool guests;

  const char *redis, *node, *public_host;
  int public_port, public_http_port, public_tcp_port, public_dtls_port; /* 0 for the bound one */
  int lease_ms;

  const char *log_level; /* "debug", "info", "warn" or "error" */
  bool log_json;
  /* Gets each entry in place of standard error, on any thread. Levels run from 0, debug, to 3. */
  void (*log)(void *context, int level, const char *source, const char *text);
  void *log_context;

  mt_limits limits;
  bool limit_loopback; /* the limits by address hold for this machine too */

  bool in_memory; /* says that `data` and `redis` are left out on purpose */
  bool fresh;     /* deletes the saved rooms in place of restoring them */

  const char *jwt_keys;      /* a JWKS file or https URL */
  const char *trusted_proxy; /* addresses and networks, between commas */
  const char *allow_origin;  /* origins, likewise */
  const char *allow_fetch;   /* prefixes of URLs, likewise */
  const char *fetch_header;  /* lines, each a prefix, a space and a header */
} mt_server_options;

MT_PUBLIC mt_server_options mt_server_options_defaults(void);

/* Loads the modes, opens the store and binds the ports. On failure it returns NULL, and writes one
 * line that says why into `error`. */
MT_PUBLIC mt_server *mt_server_create(const mt_server_options *options, char *error,
                                      size_t error_size);

/* Serves on this thread until the server is stopped. Call either this or mt_server_start, once. */
MT_PUBLIC void mt_server_run(mt_server *server);

/* Serves on a thread of its own. False if the thread can't be made. */
MT_PUBLIC bool mt_server_start(mt_server *server);

/* Asks the server to save its rooms and stop. Safe on any thread, and in a signal handler. */
MT_PUBLIC void mt_server_stop(mt_server *server);

/* Stops a started server and waits for it, then frees it. NULL is fine. False if the stop could
 * not save everything; the log says what was lost. */
MT_PUBLIC bool mt_server_destroy(mt_server *server);

/* As bound; MT_PORT_OFF for one that is not. */
typedef struct mt_ports {
  int enet, http, tcp, dtls;
} mt_ports;

MT_PUBLIC mt_ports mt_server_ports(const mt_server *server);

/* Good until the server is destroyed. */
MT_PUBLIC const char *mt_server_admin_token(const mt_server *server);

#ifdef __cplusplus
}
#endif

#endif
