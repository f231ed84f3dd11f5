#include "server/context/context.h"

#include "base/clock.h"
#include "system/file.h"
#include "system/platform.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>

enum { MOST_WORKERS = 16, TOKEN_BYTES = 16 };

mt_buffer *mt_context_scratch(mt_context *context) {
  mt_buffer_clear(&context->scratch);
  return &context->scratch;
}

uint32_t mt_context_next_epoch(mt_context *context) {
  context->last_epoch = context->last_epoch % INT32_MAX + 1;
  return context->last_epoch;
}

void mt_context_lose(mt_context *context, const char *format, ...) {
  mt_error what;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(what.text, sizeof what.text, format, arguments);
  va_end(arguments);
  mt_log_write(&context->log, MT_ERROR, "store", "%s", what.text);
  context->lost = true;
}

/* Whichever runs out first: the workers, the I/O thread, or the cores that they share. */
static double measure_load(mt_context *context, int64_t elapsed) {
  mt_metrics *metrics = &context->metrics;
  int64_t io_cpu = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  double io = (double)(io_cpu - metrics->io_cpu) / (double)elapsed;
  double workers = (double)metrics->meter.second.busy / (double)elapsed;
  metrics->io_cpu = io_cpu;
  return fmin(1, fmax(fmax(workers / context->worker_count, io), (workers + io) / context->cores));
}

double mt_context_sample(mt_context *context, int64_t now, size_t players) {
  mt_metrics *metrics = &context->metrics;
  int64_t elapsed = now - metrics->sampled;
  double seconds = (double)elapsed / MT_SECOND;
  mt_net_counters net = mt_net_counters_of(context->net);
  metrics->meter.second.bytes_in = net.bytes_in - metrics->bytes_in;
  metrics->meter.second.bytes_out = net.bytes_out - metrics->bytes_out;
  metrics->bytes_in = net.bytes_in;
  metrics->bytes_out = net.bytes_out;
  metrics->sampled = now;
  mt_meter_close_second(&metrics->meter, seconds, players, measure_load(context, elapsed));
  return seconds;
}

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

bool mt_context_open(mt_context *context, const mt_server_options *options, mt_error *error) {
  context->options = &context->config.options;
  context->limits = &context->config.options.limits;
  context->log =
      (mt_log){.json = options->log_json, .sink = options->log, .context = options->log_context};
  mt_log_level_named(options->log_level, &context->log.level);
  if (!mt_log_open(&context->log))
    return mt_fail(error, "can't start the log's thread");
  if (sodium_init() < 0)
    return mt_fail(error, "libsodium can't start: the system has no source of random numbers");
  context->last_epoch = randombytes_uniform(INT32_MAX);
  context->metrics.started = mt_clock_now();
  return mt_config_init(&context->config, options, error) &&
         mt_config_check(&context->config, error) &&
         mt_proxies_parse(&context->proxies, options->trusted_proxy, error) &&
         (options->admin_token || make_up_token(&context->config, error)) &&
         (!options->record || open_recordings(options->record, error));
}

bool mt_context_start_threads(mt_context *context, void (*wake)(void *), void *argument,
                              mt_error *error) {
  context->cores = mt_platform_cores();
  /* Even one core gets two, so that a slow room doesn't hold up the others. */
  int workers = context->cores < 2              ? 2
                : context->cores > MOST_WORKERS ? MOST_WORKERS
                                                : context->cores;
  context->worker_count = context->options->threads > 0 ? context->options->threads : workers;
  context->workers =
      mt_pool_create(&(mt_pool_options){context->worker_count, false, wake, argument});
  context->jobs =
      mt_pool_create(&(mt_pool_options){workers < 4 ? 2 : workers / 2, true, wake, argument});
  return (context->workers && context->jobs) || mt_fail(error, "can't start the server's threads");
}

bool mt_context_open_store(mt_context *context, mt_error *error) {
  mt_store_options options = {
      .folder = context->options->data, .redis = context->options->redis, .log = &context->log};
  context->store = mt_store_open(&context->loop, &options, error);
  return context->store != NULL;
}

/* Hashing both first makes the time independent of the lengths too. */
bool mt_context_is_admin_token(const mt_context *context, mt_bytes token) {
  const mt_bytes texts[] = {token, mt_bytes_of_text(context->options->admin_token)};
  uint8_t hashes[2][crypto_generichash_BYTES];
  for (size_t i = 0; i < 2; i++)
    crypto_generichash(hashes[i], sizeof hashes[i], texts[i].data, texts[i].size, NULL, 0);
  return sodium_memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0;
}

void mt_context_free(mt_context *context) {
  mt_array_free(&context->proxies);
  mt_unpacker_free(&context->unpacker);
  mt_buffer_free(&context->scratch);
  mt_config_free(&context->config);
  mt_log_close(&context->log);
}
