#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "store/redis.h"

enum { DEFAULT_PORT = 6379, LAST_PORT = 65535, LAST_DATABASE = 1000000 };

/* Copies the text from `start` up to `end`, decoding %XX. False if it doesn't fit. */
static bool decode(char *out, size_t capacity, const char *start, const char *end) {
  size_t size = 0;
  for (const char *c = start; c < end; c++) {
    if (size + 1 == capacity)
      return false;
    if (*c == '%' && end - c > 2 && isxdigit((unsigned char)c[1]) &&
        isxdigit((unsigned char)c[2])) {
      out[size++] = (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16);
      c += 2;
    } else {
      out[size++] = *c;
    }
  }
  out[size] = '\0';
  return true;
}

static bool skip(const char **text, const char *prefix) {
  if (strncasecmp(*text, prefix, strlen(prefix)) != 0)
    return false;
  *text += strlen(prefix);
  return true;
}

static bool read_number(const char **text, long most, int *number) {
  if (!isdigit((unsigned char)**text))
    return false;
  char *end;
  long value = strtol(*text, &end, 10);
  *text = end;
  *number = (int)value;
  return value <= most;
}

/* Goes by the last @, since people paste passwords without encoding them. */
static bool read_credentials(const char **text, mt_redis_address *address) {
  const char *start = *text, *at = strrchr(start, '@');
  if (!at)
    return true;
  const char *colon = memchr(start, ':', (size_t)(at - start));
  *text = at + 1;
  return decode(address->user, sizeof address->user, start, colon ? colon : start) &&
         decode(address->password, sizeof address->password, colon ? colon + 1 : start, at);
}

static bool read_host(const char **text, mt_redis_address *address) {
  bool bracketed = skip(text, "[");
  const char *start = *text;
  *text += strcspn(start, bracketed ? "]" : ":/?");
  if (!decode(address->host, sizeof address->host, start, *text) || (bracketed && !skip(text, "]")))
    return false;
  address->port = DEFAULT_PORT;
  if (skip(text, ":") && (!read_number(text, LAST_PORT, &address->port) || address->port == 0))
    return false;
  return !skip(text, "/") || !isdigit((unsigned char)**text) ||
         read_number(text, LAST_DATABASE, &address->database);
}

static bool read_path(const char **text, mt_redis_address *address) {
  const char *start = *text;
  *text += strcspn(start, "?");
  return decode(address->host, sizeof address->host, start, *text);
}

bool mt_redis_parse_url(const char *url, mt_redis_address *address, mt_error *error) {
  *address = (mt_redis_address){0};
  if (skip(&url, "rediss://") || skip(&url, "valkeys://"))
    return mt_fail(error, "Moontick doesn't speak TLS to Redis itself; run a TLS proxy such as "
                          "stunnel beside it, and give that proxy's address as redis://...");
  bool local = skip(&url, "unix://") || skip(&url, "redis+unix://");
  bool known = local || skip(&url, "redis://") || skip(&url, "valkey://") || !strstr(url, "://");
  if (known && (url[0] == '/' || read_credentials(&url, address)) &&
      (local ? read_path(&url, address) : read_host(&url, address)) &&
      (!skip(&url, "?db=") || read_number(&url, LAST_DATABASE, &address->database)) &&
      url[0] == '\0' && address->host[0])
    return true;
  return mt_fail(error, "the Redis URL should look like redis://[[USER]:PASSWORD@]HOST[:PORT]"
                        "[/DATABASE] or unix:///PATH");
}
