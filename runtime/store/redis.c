#include "store/redis.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"

enum { TIMEOUT_SECONDS = 2, REST_MS = 250, BYTES_PER_EXTRA_SECOND = 1 << 20 };

struct mt_redis {
  mt_redis_address address;
  const char *script;
  char script_hash[41];
  redisContext *context; /* NULL while disconnected */
  mt_error failure;      /* why it is disconnected */
  int64_t retry_at;
  time_t extra_seconds; /* in the connection's timeout */
};

void mt_redis_add_text(mt_redis_arguments *arguments, const char *text) {
  mt_buffer_sized(arguments, mt_bytes_of_text(text));
}

void mt_redis_add_number(mt_redis_arguments *arguments, double number) {
  char text[32];
  snprintf(text, sizeof text, "%.17g", number);
  mt_redis_add_text(arguments, text);
}

static void disconnect(mt_redis *redis, const char *doing, const char *cause) {
  mt_error_set(&redis->failure, "can't %s Redis: %s", doing, cause);
  redis->retry_at = mt_clock_now() + REST_MS * MT_MILLISECOND;
  redisFree(redis->context);
  redis->context = NULL;
}

static void lose_connection(mt_redis *redis) {
  const redisContext *context = redis->context;
  if (!context)
    disconnect(redis, "reach", "out of memory");
  else if (context->err == REDIS_ERR_IO && errno == EAGAIN)
    disconnect(redis, "reach", "it doesn't answer");
  else
    disconnect(redis, "reach", context->errstr);
}

/* Takes the reply to a step of connecting, and keeps its text if asked. */
static bool expect(mt_redis *redis, const char *doing, redisReply *reply, char *text, size_t size) {
  if (!reply)
    lose_connection(redis);
  else if (reply->type == REDIS_REPLY_ERROR && strstr(reply->str, "NOAUTH"))
    disconnect(redis, "sign in to", "it wants a password, as in redis://:PASSWORD@HOST");
  else if (reply->type == REDIS_REPLY_ERROR)
    disconnect(redis, doing, reply->str);
  else if (text && reply->str)
    snprintf(text, size, "%s", reply->str);
  freeReplyObject(reply);
  return redis->context != NULL;
}

static bool sign_in(mt_redis *redis) {
  const mt_redis_address *to = &redis->address;
  if (!to->password[0])
    return true;
  return expect(redis, "sign in to",
                to->user[0] ? redisCommand(redis->context, "AUTH %s %s", to->user, to->password)
                            : redisCommand(redis->context, "AUTH %s", to->password),
                NULL, 0);
}

static bool load_script(mt_redis *redis) {
  return expect(redis, "use", redisCommand(redis->context, "SCRIPT LOAD %s", redis->script),
                redis->script_hash, sizeof redis->script_hash);
}

static bool connect_now(mt_redis *redis) {
  const mt_redis_address *to = &redis->address;
  const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
  redis->context = to->port ? redisConnectWithTimeout(to->host, to->port, timeout)
                            : redisConnectUnixWithTimeout(to->host, timeout);
  redis->extra_seconds = 0;
  if (!redis->context || redis->context->err ||
      redisSetTimeout(redis->context, timeout) != REDIS_OK) {
    lose_connection(redis);
    return false;
  }
  fcntl(redis->context->fd, F_SETFD, FD_CLOEXEC);
  return sign_in(redis) && expect(redis, "use", redisCommand(redis->context, "PING"), NULL, 0) &&
         (to->database == 0 ||
          expect(redis, "use", redisCommand(redis->context, "SELECT %d", to->database), NULL, 0)) &&
         load_script(redis);
}

mt_redis *mt_redis_open(const char *url, const char *script, mt_error *error) {
  mt_redis *redis = calloc(1, sizeof *redis);
  if (!redis) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  redis->script = script;
  if (mt_redis_parse_url(url, &redis->address, error)) {
    if (connect_now(redis))
      return redis;
    /* Only here is the address told: later failures are shown to anyone, at /healthz. */
    mt_error_set(error, redis->address.port ? "%s (at %s:%d)" : "%s (at %s)", redis->failure.text,
                 redis->address.host, redis->address.port);
  }
  free(redis);
  return NULL;
}

void mt_redis_close(mt_redis *redis) {
  if (redis)
    redisFree(redis->context);
  free(redis);
}

/* Writes the protocol directly: hiredis would want two arrays to do the same. */
static bool format_command(mt_buffer *out, const char *script_hash,
                           const mt_redis_arguments *arguments) {
  size_t count = script_hash ? 3 : 0;
  mt_reader reader = mt_reader_of(mt_buffer_bytes(arguments));
  for (; mt_reader_more(&reader); count++)
    mt_read_sized(&reader);
  mt_buffer_printf(out, "*%zu\r\n", count);
  if (script_hash)
    mt_buffer_printf(out, "$7\r\nEVALSHA\r\n$40\r\n%s\r\n$1\r\n0\r\n", script_hash);
  for (reader = mt_reader_of(mt_buffer_bytes(arguments)); mt_reader_more(&reader);) {
    mt_bytes argument = mt_read_sized(&reader);
    mt_buffer_printf(out, "$%zu\r\n", argument.size);
    mt_buffer_append(out, argument.data, argument.size);
    mt_buffer_append(out, "\r\n", 2);
  }
  return !out->failed && !arguments->failed;
}

/* A large command takes Redis long, and to give it up would only have it sent again. */
static bool allow_time_for(mt_redis *redis, size_t bytes) {
  time_t extra = (time_t)(bytes / BYTES_PER_EXTRA_SECOND);
  if (extra == redis->extra_seconds)
    return true;
  redis->extra_seconds = extra;
  return redisSetTimeout(redis->context, (struct timeval){.tv_sec = TIMEOUT_SECONDS + extra}) ==
         REDIS_OK;
}

static redisReply *exchange(mt_redis *redis, bool script, const mt_redis_arguments *arguments) {
  mt_buffer command = {0};
  void *reply = NULL;
  if (!format_command(&command, script ? redis->script_hash : NULL, arguments))
    mt_error_set(&redis->failure, "out of memory");
  else if (!allow_time_for(redis, command.size) ||
           redisAppendFormattedCommand(redis->context, (char *)command.data, command.size) !=
               REDIS_OK ||
           redisGetReply(redis->context, &reply) != REDIS_OK)
    lose_connection(redis);
  mt_buffer_free(&command);
  return reply;
}

static bool is_error(const redisReply *reply, const char *code) {
  return reply && reply->type == REDIS_REPLY_ERROR && strstr(reply->str, code);
}

static redisReply *call(mt_redis *redis, bool script, const mt_redis_arguments *arguments,
                        mt_error *error) {
  redisReply *reply = NULL;
  if (redis->context || (mt_clock_now() >= redis->retry_at && connect_now(redis)))
    reply = exchange(redis, script, arguments);
  if (is_error(reply, "NOSCRIPT")) {
    freeReplyObject(reply);
    reply = load_script(redis) ? exchange(redis, script, arguments) : NULL;
  }
  if (reply && reply->type != REDIS_REPLY_ERROR)
    return reply;
  /* After a failover, connecting again is what finds the new primary. */
  if (is_error(reply, "READONLY"))
    disconnect(redis, "write to", reply->str);
  else if (reply)
    mt_error_set(&redis->failure, "Redis says: %s",
                 reply->str + (strncmp(reply->str, "ERR ", 4) == 0 ? 4 : 0));
  freeReplyObject(reply);
  mt_error_set(error, "%s", redis->failure.text);
  return NULL;
}

redisReply *mt_redis_run_script(mt_redis *redis, const mt_redis_arguments *arguments,
                                mt_error *error) {
  return call(redis, true, arguments, error);
}

redisReply *mt_redis_run_command(mt_redis *redis, const mt_redis_arguments *arguments,
                                 mt_error *error) {
  return call(redis, false, arguments, error);
}
