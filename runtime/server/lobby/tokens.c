#include "server/lobby/tokens.h"

#include "base/clock.h"
#include "fetch/fetch.h"
#include "fetch/libcurl.h"
#include "system/file.h"

enum {
  MOST_BYTES = 256 << 10,
  FETCH_MS = 5000,
  SHORTEST_GAP_SECONDS =
      2, /* anyone can send an unknown key, and the provider must not be flooded */
  FILE_GAP_SECONDS = 5,
  URL_GAP_SECONDS = 300,
};

static bool is_url(const char *source) {
  return strstr(source, "://") != NULL;
}

static bool read_source(const char *source, mt_buffer *text, mt_error *error) {
  if (!is_url(source))
    return mt_file_read(source, MOST_BYTES, text, error);
  mt_fetch_request request = {.url = source,
                              .timeout_ms = FETCH_MS,
                              .most_bytes = MOST_BYTES,
                              .direct = strncmp(source, "https", 5) != 0};
  int status;
  return mt_fetch_send(&request, &status, text, error) &&
         (status == 200 || mt_fail(error, "the answer has the status %d", status));
}

static bool read_set(const char *source, mt_token_keys *keys, mt_error *error) {
  mt_buffer text = {0};
  bool read = read_source(source, &text, error) &&
              mt_token_keys_add_set(keys, mt_buffer_bytes(&text), error);
  mt_buffer_free(&text);
  return read || mt_fail(error, "can't read the key set %s: %s", source, error->text);
}

static void load(mt_work_item *item, bool ends_batch) {
  (void)ends_batch;
  mt_tokens *tokens = (mt_tokens *)item;
  read_set(tokens->context->options->jwt_keys, &tokens->loaded, &tokens->error);
}

/* After a failure the keys that it has stay good. */
static void on_loaded(mt_work_item *item) {
  mt_tokens *tokens = (mt_tokens *)item;
  bool failed = tokens->loaded.count == 0;
  if (failed != tokens->failing)
    mt_log_write(&tokens->context->log, failed ? MT_WARN : MT_INFO, "tokens", "%s",
                 failed ? tokens->error.text : "the key set can be read again");
  tokens->failing = failed;
  tokens->loads_finished++;
  mt_token_keys_free(failed ? &tokens->loaded : &tokens->keys);
  if (!failed)
    tokens->keys = tokens->loaded;
  tokens->loaded = (mt_token_keys){0};
}

void mt_tokens_advance(mt_tokens *tokens, int64_t now) {
  if (!tokens->queue || tokens->loads_started > tokens->loads_finished)
    return;
  bool is_remote = is_url(tokens->context->options->jwt_keys);
  int64_t gap = is_remote && !tokens->failing ? URL_GAP_SECONDS : FILE_GAP_SECONDS;
  if (tokens->wanted)
    gap = is_remote ? SHORTEST_GAP_SECONDS : 0;
  if (tokens->loads_started > 0 && now - tokens->started_at < gap * MT_SECOND)
    return;
  tokens->load = (mt_work_item){.run = load, .finish = on_loaded};
  if (!mt_work_queue_add(tokens->queue, &tokens->load))
    return;
  tokens->loads_started++;
  tokens->started_at = now;
  tokens->wanted = false;
}

uint64_t mt_tokens_ask_for_keys(mt_tokens *tokens) {
  if (tokens->loads_started == 1 && tokens->loads_finished == 0)
    return 1; /* the server has only just started */
  tokens->wanted = true;
  return tokens->loads_started + 1;
}

mt_jwt_result mt_tokens_check(const mt_tokens *tokens, mt_bytes token, mt_jwt_claims *claims,
                              mt_error *error) {
  const mt_server_options *options = tokens->context->options;
  if (tokens->keys.count == 0 && !tokens->queue) {
    mt_error_set(error, "this server takes no tokens");
    return MT_JWT_INVALID;
  }
  mt_jwt_rules rules = {&tokens->keys, options->jwt_issuer, options->jwt_audience};
  mt_jwt_result result = mt_jwt_check(&rules, token, mt_clock_wall() / MT_SECOND, claims, error);
  return result == MT_JWT_UNKNOWN_KEY && !tokens->queue ? MT_JWT_INVALID : result;
}

static bool add_public_key(mt_tokens *tokens, const char *key_or_path, mt_error *error) {
  mt_buffer *file = mt_context_scratch(tokens->context);
  bool is_path = mt_file_read(key_or_path, MOST_BYTES, file, NULL);
  return mt_token_keys_add_public(&tokens->keys, is_path ? mt_buffer_text(file) : key_or_path,
                                  error);
}

/* A provider that is away must not keep saved matches from coming back, so only a file is waited
 * for. */
static bool open_set(mt_tokens *tokens, const char *source, mt_error *error) {
  if (is_url(source) && !mt_libcurl_load(error))
    return false;
  if (is_url(source) && !mt_fetch_is_secure(source))
    return mt_fail(error, "jwt-keys must be an https URL or a file, or anyone on the way could "
                          "put in a key of their own");
  if (!is_url(source) && !read_set(source, &tokens->keys, error))
    return false;
  tokens->queue = mt_work_queue_start(&tokens->context->loop, error);
  mt_tokens_advance(tokens, mt_clock_now());
  return tokens->queue != NULL;
}

bool mt_tokens_open(mt_tokens *tokens, mt_context *context, mt_error *error) {
  const mt_server_options *options = context->options;
  tokens->context = context;
  if (options->jwt_secret)
    return mt_token_keys_add_secret(&tokens->keys, options->jwt_secret, error);
  if (options->jwt_public_key)
    return add_public_key(tokens, options->jwt_public_key, error);
  return !options->jwt_keys || open_set(tokens, options->jwt_keys, error);
}

void mt_tokens_close(mt_tokens *tokens) {
  mt_work_queue_stop(tokens->queue);
  tokens->queue = NULL;
  mt_token_keys_free(&tokens->keys);
}
