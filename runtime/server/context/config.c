#include "server/context/config.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

typedef enum key_type { TEXT, PATH, LIST, LINES, INTEGER, SWITCH } key_type;

typedef struct key {
  const char *name;
  size_t offset;
  key_type type;
  int64_t min, max;
} key;

#define KEY(name, member, type, min, max, value, help) \
  {name, offsetof(mt_server_options, member), type, min, max},
static const key keys[] = {MT_CONFIG_KEYS(KEY)};

#define LIMIT(name, fallback, meaning) {#name, offsetof(mt_limits, name), INTEGER, 0, UINT32_MAX},
static const key limits[] = {MT_LIMITS(LIMIT)};

mt_server_options mt_server_options_defaults(void) {
  return (mt_server_options){
      .watch = true,
      .settle_ms = 30,
      .host = "127.0.0.1",
      .port = 7777,
      .http_port = 7780,
      .tcp_port = MT_PORT_OFF,
      .dtls_port = MT_PORT_OFF,
      .link_seed = 1,
      .guests = true,
      .lease_ms = 5000,
      .log_level = "info",
      .limits = mt_limits_defaults(),
  };
}

static void *member_at(const void *base, const key *member) {
  return (char *)base + member->offset;
}

static bool repeats(const key *member) {
  return member->type == LIST || member->type == LINES;
}

bool mt_config_same_name(const char *a, const char *b) {
  for (; *a && *b; a++, b++) {
    if (*a != *b && !(strchr("-_", *a) && strchr("-_", *b)))
      return false;
  }
  return *a == *b;
}

static const key *find(const key *table, size_t count, const char *name, mt_suggestion *nearest) {
  for (size_t i = 0; i < count; i++) {
    if (mt_config_same_name(table[i].name, name))
      return &table[i];
    if (nearest)
      mt_suggestion_offer(nearest, table[i].name);
  }
  return NULL;
}

static const char *keep(mt_config *config, const char *text, mt_error *error) {
  char *copy = strdup(text);
  if (copy && mt_array_push(&config->strings, copy))
    return copy;
  free(copy);
  mt_error_set(error, "out of memory");
  return NULL;
}

bool mt_config_add_folder(mt_config *config, const char *path, mt_error *error) {
  const char *copy = keep(config, path, error);
  if (!copy || !mt_array_push(&config->folders, copy))
    return mt_fail_memory(error);
  config->options.folders = (mt_texts){config->folders.items, config->folders.count};
  return true;
}

bool mt_config_add_setting(mt_config *config, const char *assignment, mt_error *error) {
  const char *equals = strchr(assignment, '='), *dot = strchr(assignment, '.');
  if (!equals || !dot || dot > equals)
    return mt_fail(error, "\"%.*s\" must read mode.setting=value, as in space.damage=2",
                   (int)strcspn(assignment, "\n"), assignment);
  const char *copy = keep(config, assignment, error);
  if (!copy || !mt_array_push(&config->settings, copy))
    return mt_fail_memory(error);
  config->options.settings = (mt_texts){config->settings.items, config->settings.count};
  return true;
}

bool mt_config_init(mt_config *config, const mt_server_options *options, mt_error *error) {
  *config = (mt_config){.options = *options};
  for (size_t i = 0; i < MT_COUNT(keys); i++) {
    if (keys[i].type == INTEGER || keys[i].type == SWITCH)
      continue;
    const char **text = member_at(&config->options, &keys[i]);
    if (*text) {
      *text = keep(config, *text, error);
      if (!*text)
        return false;
    }
  }
  for (size_t i = 0; i < options->folders.count; i++) {
    if (!mt_config_add_folder(config, options->folders.items[i], error))
      return false;
  }
  for (size_t i = 0; i < options->settings.count; i++) {
    if (!mt_config_add_setting(config, options->settings.items[i], error))
      return false;
  }
  return true;
}

void mt_config_free(mt_config *config) {
  MT_EACH (text, &config->strings)
    free(*text);
  mt_array_free(&config->strings);
  mt_array_free(&config->folders);
  mt_array_free(&config->settings);
}

/* The names of sizes end in "bytes", and only those take a unit. */
static int64_t unit_of(const key *member, const char *suffix) {
  static const char *const units[] = {"", "KiB", "MiB", "GiB"};
  suffix += strspn(suffix, " ");
  size_t count = strstr(member->name, "bytes") ? MT_COUNT(units) : 1;
  for (size_t i = 0; i < count; i++) {
    if (strcasecmp(suffix, units[i]) == 0)
      return INT64_C(1) << (10 * i);
  }
  return 0;
}

static bool parse_integer(const key *member, const char *text, int64_t *number, mt_error *error) {
  char *end;
  errno = 0;
  int64_t digits = strtoll(text, &end, 10), unit = unit_of(member, end);
  if (end == text || errno != 0 || unit == 0 || digits < member->min || digits > member->max / unit)
    return mt_fail(error, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                   member->name, member->min, member->max, text);
  *number = digits * unit;
  return true;
}

static bool check_log_level(const char *name, mt_error *error) {
  mt_level level;
  return mt_log_level_named(name, &level) ||
         mt_fail(error, "log-level must be debug, info, warn or error, not \"%s\"",
                 name ? name : "");
}

bool mt_config_set(mt_config *config, const char *name, const char *value, mt_error *error) {
  mt_suggestion nearest = {.word = name};
  const key *member = find(keys, MT_COUNT(keys), name, &nearest);
  if (!member && find(limits, MT_COUNT(limits), name, NULL))
    return mt_fail(error, "%s is a limit; put it under [limits]", name);
  if (!member)
    return mt_fail(error, "unknown option \"%s\"%s", name, mt_suggestion_phrase(&nearest));

  void *target = member_at(&config->options, member);
  if (member->type == INTEGER) {
    int64_t number;
    if (!parse_integer(member, value, &number, error))
      return false;
    *(int *)target = (int)number;
    return true;
  }
  if (member->type == SWITCH) {
    *(bool *)target = strcasecmp(value, "true") == 0;
    return *(bool *)target || strcasecmp(value, "false") == 0 ||
           mt_fail(error, "%s must be true or false, not \"%s\"", name, value);
  }
  if (!*value)
    return mt_fail(error, "%s is empty; give it a value, or leave it out", name);
  if (target == &config->options.log_level && !check_log_level(value, error))
    return false;
  const char **text = target;
  mt_buffer joined = {0};
  if (repeats(member) && *text)
    mt_buffer_printf(&joined, "%s%s", *text, member->type == LINES ? "\n" : ", ");
  mt_buffer_printf(&joined, "%s", value);
  *text = joined.failed ? NULL : keep(config, mt_buffer_text(&joined), error);
  mt_buffer_free(&joined);
  return *text || mt_fail_memory(error);
}

bool mt_config_set_limit(mt_config *config, const char *name, const char *value, mt_error *error) {
  mt_suggestion nearest = {.word = name};
  const key *limit = find(limits, MT_COUNT(limits), name, &nearest);
  if (!limit && find(keys, MT_COUNT(keys), name, NULL))
    return mt_fail(error, "%s is no limit; in a config file it goes above the first [section]",
                   name);
  if (!limit)
    return mt_fail(error, "unknown limit \"%s\"%s", name, mt_suggestion_phrase(&nearest));
  int64_t number;
  if (!parse_integer(limit, value, &number, error))
    return false;
  *(uint32_t *)member_at(&config->options.limits, limit) = (uint32_t)number;
  return true;
}

bool mt_config_is_everywhere(const char *host) {
  return strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
}

bool mt_config_repeats(const char *name) {
  const key *member = find(keys, MT_COUNT(keys), name, NULL);
  return member && repeats(member);
}

bool mt_config_is_path(const char *name) {
  const key *member = find(keys, MT_COUNT(keys), name, NULL);
  return member && member->type == PATH;
}

bool mt_config_check(const mt_config *config, mt_error *error) {
  const mt_server_options *options = &config->options;
  for (size_t i = 0; i < MT_COUNT(keys); i++) {
    const int *number = keys[i].type == INTEGER ? member_at(options, &keys[i]) : NULL;
    if (number && (*number < keys[i].min || *number > keys[i].max))
      return mt_fail(error, "%s must be from %" PRId64 " to %" PRId64 ", not %d", keys[i].name,
                     keys[i].min, keys[i].max, *number);
  }
  if (!options->host)
    return mt_fail(error, "host is missing");
  if (options->admin_token && !*options->admin_token)
    return mt_fail(error, "admin-token is empty; give it a value, or leave it out");
  if (options->in_memory && (options->data || options->redis))
    return mt_fail(error, "give in-memory or %s, not both", options->data ? "data" : "redis");
  if (options->fresh && options->redis)
    return mt_fail(error, "fresh can't go with redis, whose rooms other nodes may be running; "
                          "close the rooms with `moontick ctl` instead");
  if (!options->tls_cert != !options->tls_key)
    return mt_fail(error, "tls-cert and tls-key go together; give both");
  if (options->dtls_port != MT_PORT_OFF && !options->tls_cert)
    return mt_fail(error, "dtls-port needs a certificate; give tls-cert and tls-key");
  int sources = !!options->jwt_secret + !!options->jwt_public_key + !!options->jwt_keys;
  if (sources > 1)
    return mt_fail(error, "give jwt-secret, jwt-public-key or jwt-keys, but only one of them");
  if (!options->guests && sources == 0)
    return mt_fail(error, "with guests off nobody could join; give jwt-secret, jwt-public-key or "
                          "jwt-keys");
  return check_log_level(options->log_level, error);
}
