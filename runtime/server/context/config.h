/* A server's options as text: one table that gives the flags of `moontick run` and the keys of a
 * config file, and a copy of the options that owns its strings. */
#ifndef MT_SERVER_CONTEXT_CONFIG_H
#define MT_SERVER_CONTEXT_CONFIG_H

#include "base/array.h"
#include "base/error.h"
#include "moontick.h"

/* X(name, member, type, min, max, what help calls its value, help).
 * A PATH in a config file is relative to that file. Each value of a LIST adds to the earlier ones
 * after a comma, and each of LINES on a line of its own.
 */
#define MT_CONFIG_KEYS(X)                                                                          \
  X("host", host, TEXT, 0, 0, "ADDRESS",                                                           \
    "where to listen; 0.0.0.0 or :: lets other machines in (127.0.0.1)")                           \
  X("port", port, INTEGER, -1, 65535, "PORT",                                                      \
    "ENet's UDP port; 0 picks a free one, -1 is off (7777)")                                       \
  X("http-port", http_port, INTEGER, -1, 65535, "PORT",                                            \
    "for the pages, the API and WebSocket (7780)")                                                 \
  X("tcp-port", tcp_port, INTEGER, -1, 65535, "PORT", "for length-framed TCP (off)")               \
  X("dtls-port", dtls_port, INTEGER, -1, 65535, "PORT",                                            \
    "for ENet inside DTLS, with --tls-cert (off)")                                                 \
  X("tls-cert", tls_cert, PATH, 0, 0, "FILE", "a PEM certificate chain, to serve https and wss")   \
  X("tls-key", tls_key, PATH, 0, 0, "FILE", "its PEM private key")                                 \
  X("trusted-proxy", trusted_proxy, LIST, 0, 0, "ADDRESS",                                         \
    "believe this proxy's X-Forwarded-For; an address or a network")                               \
  X("allow-origin", allow_origin, LIST, 0, 0, "ORIGIN",                                            \
    "let in only our own pages and those of this origin, or * for any")                            \
  X("allow-fetch", allow_fetch, LIST, 0, 0, "PREFIX", "let scripts fetch the URLs under this one") \
  X("fetch-header", fetch_header, LINES, 0, 0, "TEXT",                                             \
    "\"PREFIX Name: value\", a secret to add to those fetches")                                    \
  X("data", data, PATH, 0, 0, "DIR",                                                               \
    "keep players, profiles and matches here (a folder under ~/.local/state/moontick)")            \
  X("in-memory", in_memory, SWITCH, 0, 0, NULL, "keep nothing once the server stops")              \
  X("fresh", fresh, SWITCH, 0, 0, NULL,                                                            \
    "drop the saved rooms, but keep players, profiles and boards")                                 \
  X("admin-token", admin_token, TEXT, 0, 0, "TOKEN",                                               \
    "guards the API and the console (made up and printed)")                                        \
  X("bots", bots, INTEGER, 0, 100000, "N", "keep a room of each mode open with this many bots")    \
  X("threads", threads, INTEGER, 0, 256, "N",                                                      \
    "threads that step rooms (one for each core, from 2 to 16)")                                   \
  X("watch", watch, SWITCH, 0, 0, NULL, "reload scripts when they are saved (the default)")        \
  X("settle-ms", settle_ms, INTEGER, 1, 60000, "MS",                                               \
    "how long files must stay unchanged before a reload (30)")                                     \
  X("scripts", scripts, PATH, 0, 0, "DIR",                                                         \
    "the folder with lib/ and game/, in place of the bundled one")                                 \
  X("record", record, PATH, 0, 0, "DIR", "write a recording of every room here")                   \
  X("lag", lag, INTEGER, 0, 10000, "MS", "add this much to every round trip")                      \
  X("jitter", jitter, INTEGER, 0, 10000, "MS", "vary each round trip by up to this much")          \
  X("loss", loss, INTEGER, 0, 90, "PERCENT", "lose this share of messages, each way")              \
  X("link-seed", link_seed, INTEGER, 0, INT32_MAX, "N", "decides which messages those hit (1)")    \
  X("limit-loopback", limit_loopback, SWITCH, 0, 0, NULL,                                          \
    "hold this machine to the limits by address too")                                              \
  X("jwt-secret", jwt_secret, TEXT, 0, 0, "SECRET", "accept HS256 tokens signed with this")        \
  X("jwt-public-key", jwt_public_key, TEXT, 0, 0, "KEY",                                           \
    "accept EdDSA, RS256 or ES256 tokens; the key, or its file")                                   \
  X("jwt-keys", jwt_keys, PATH, 0, 0, "FILE|URL", "accept tokens signed with a key of this JWKS")  \
  X("jwt-issuer", jwt_issuer, TEXT, 0, 0, "TEXT", "the iss that a token must have")                \
  X("jwt-audience", jwt_audience, TEXT, 0, 0, "TEXT", "the aud that a token must have")            \
  X("guests", guests, SWITCH, 0, 0, NULL, "let in players who have no token (the default)")        \
  X("redis", redis, TEXT, 0, 0, "URL",                                                             \
    "share players and rooms with other nodes through this Redis")                                 \
  X("node", node, TEXT, 0, 0, "NAME", "this node's name among the others")                         \
  X("public-host", public_host, TEXT, 0, 0, "HOST",                                                \
    "where players reach this node, if not at --host")                                             \
  X("public-port", public_port, INTEGER, 0, 65535, "PORT", "likewise for --port")                  \
  X("public-http-port", public_http_port, INTEGER, 0, 65535, "PORT", "likewise for --http-port")   \
  X("public-tcp-port", public_tcp_port, INTEGER, 0, 65535, "PORT", "likewise for --tcp-port")      \
  X("public-dtls-port", public_dtls_port, INTEGER, 0, 65535, "PORT", "likewise for --dtls-port")   \
  X("lease-ms", lease_ms, INTEGER, 200, 600000, "MS",                                              \
    "how long a silent node keeps its rooms (5000)")                                               \
  X("log-level", log_level, TEXT, 0, 0, "LEVEL", "debug, info, warn or error (info)")              \
  X("log-json", log_json, SWITCH, 0, 0, NULL, "log JSON lines")

typedef struct mt_config {
  mt_server_options options;
  MT_ARRAY(char *) strings;
  MT_ARRAY(const char *) folders, settings;
} mt_config;

/* Copies the options. Free the config whether or not this succeeds. */
bool mt_config_init(mt_config *config, const mt_server_options *options, mt_error *error);
void mt_config_free(mt_config *config);

/* `name` is one of the table's, with dashes or underscores. */
bool mt_config_set(mt_config *config, const char *name, const char *value, mt_error *error);
bool mt_config_set_limit(mt_config *config, const char *name, const char *value, mt_error *error);
bool mt_config_add_folder(mt_config *config, const char *path, mt_error *error);

/* "mode.setting=value". It is checked only once the modes have loaded, so a second line may say
 * where it came from, for the message. */
bool mt_config_add_setting(mt_config *config, const char *assignment, mt_error *error);

/* Whether the host stands for every address of the machine, and so can't be dialled. */
bool mt_config_is_everywhere(const char *host);

/* Dashes and underscores count as the same. */
bool mt_config_same_name(const char *a, const char *b);

/* Whether each value of that key adds to the earlier ones, as a line of a config file too. */
bool mt_config_repeats(const char *name);

/* Whether that key's value names a file or a folder. */
bool mt_config_is_path(const char *name);

/* As mt_config_init, for a program: the defaults, then `file` unless it is NULL, then
 * MOONTICK_ADMIN_TOKEN from the environment. The file's errors read `file:line: text`. */
bool mt_config_load(mt_config *config, const char *file, mt_error *error);

/* Checks ranges, and options that must go together. */
bool mt_config_check(const mt_config *config, mt_error *error);

#endif
