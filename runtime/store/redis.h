/* A blocking connection to Redis or Valkey that mends itself, and calls one Lua script there. All
 * our commands are inside scripts, which makes each call atomic and one round trip. */
#ifndef MT_STORE_REDIS_H
#define MT_STORE_REDIS_H

#include <hiredis/hiredis.h>

#include "base/error.h"

typedef struct mt_redis_address {
  char host[256];
  int port; /* 0 when `host` is the path of a Unix socket */
  int database;
  char user[256], password[1024];
} mt_redis_address;

/* redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], valkey:// likewise, HOST[:PORT], or
 * unix://[[USER]:PASSWORD@]/PATH[?db=DATABASE]. An error never repeats the URL. */
bool mt_redis_parse_url(const char *url, mt_redis_address *address, mt_error *error);

typedef struct mt_redis mt_redis;

/* Connects, and fails if it can't. `script` must outlive the connection. */
mt_redis *mt_redis_open(const char *url, const char *script, mt_error *error);
void mt_redis_close(mt_redis *redis);

/* A call's arguments, which it owns, each as mt_buffer_sized writes it. */
typedef mt_buffer mt_redis_arguments;

void mt_redis_add_text(mt_redis_arguments *arguments, const char *text);
void mt_redis_add_number(mt_redis_arguments *arguments, double number);

/* Both give a reply for the caller to free with freeReplyObject, or NULL. For a short while after
 * the connection fails they fail at once, so that a queue of calls doesn't wait out a timeout each.
 */
redisReply *mt_redis_run_script(mt_redis *redis, const mt_redis_arguments *arguments,
                                mt_error *error);
redisReply *mt_redis_run_command(mt_redis *redis, const mt_redis_arguments *arguments,
                                 mt_error *error);

#endif
