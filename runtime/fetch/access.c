#include "fetch/access.h"

#include "base/comma_list.h"
#include "fetch/url.h"

#include <ctype.h>

/* The byte that the text begins by escaping, or -1. */
static int escaped_byte(const char *text) {
  if (text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
    return -1;
  return (int)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
}

/* As RFC 3986 has it: what needs no escape has none, and other escapes are in capitals. A lone %
 * is escaped, or it could make a new escape with what follows it. */
static void append_path(mt_buffer *out, const char *path) {
  for (; *path; path++) {
    int byte = escaped_byte(path);
    if (byte > 0 && byte < 0x80 && (isalnum(byte) || strchr("-._~", byte)))
      mt_buffer_u8(out, (uint8_t)byte);
    else if (*path == '%' || (unsigned char)*path >= 0x80)
      mt_buffer_printf(out, "%%%02X", byte >= 0 ? byte : (unsigned char)*path);
    else
      mt_buffer_u8(out, (uint8_t)*path);
    path += byte >= 0 ? 2 : 0;
  }
}

/* It stays as it is, which a signed one must, but for bytes that HTTP can't carry. */
static void append_query(mt_buffer *out, const char *query) {
  mt_buffer_u8(out, '?');
  for (; *query; query++)
    mt_buffer_printf(out, (unsigned char)*query >= 0x80 ? "%%%02X" : "%c", (unsigned char)*query);
}

static char *rewrite(const char *url, mt_error *error) {
  mt_url parts;
  mt_buffer out = {0};
  bool good = mt_url_parse(&parts, url) || mt_fail(error, "it is not an http or https URL");
  good = good && (!parts.user || mt_fail(error, "a URL can't hold a user's name or a password"));
  if (good) {
    for (char *letter = parts.host; *letter; letter++)
      *letter = (char)tolower((unsigned char)*letter);
    mt_buffer_printf(&out, "%s://%s:%s", parts.scheme, parts.host, parts.port);
    append_path(&out, parts.path);
    if (parts.query)
      append_query(&out, parts.query);
  }
  char *text = good && !out.failed ? mt_bytes_copy(mt_buffer_bytes(&out)) : NULL;
  if (good && !text)
    mt_fail_memory(error);
  mt_url_free(&parts);
  mt_buffer_free(&out);
  return text;
}

/* Some servers go up a folder at "..;", "..\" or "..%2F", though no standard does. */
static bool may_climb(const char *url) {
  const char *end = url + strcspn(url, "?");
  for (const char *dots = url; (dots = strstr(dots, "..")) && dots < end; dots++) {
    if (dots + 2 == end || strchr("/\\;%", dots[2]))
      return true;
  }
  return false;
}

/* Twice, since libcurl resolves only the dots that the first pass has unescaped. */
static char *normalize(const char *url, mt_error *error) {
  char *unescaped = rewrite(url, error), *normal = unescaped ? rewrite(unescaped, error) : NULL;
  free(unescaped);
  if (!normal || !may_climb(normal))
    return normal;
  free(normal);
  mt_error_set(error, "its path has a \"..\" that servers read in different ways");
  return NULL;
}

bool mt_fetch_is_under(const char *url, const char *prefix) {
  size_t size = strlen(prefix);
  return strncmp(url, prefix, size) == 0 && (prefix[size - 1] == '/' || strchr("/?", url[size]));
}

static bool is_allowed(const mt_fetch_access *access, const char *url) {
  MT_EACH (prefix, &access->prefixes) {
    if (mt_fetch_is_under(url, *prefix))
      return true;
  }
  return false;
}

char *mt_fetch_access_check(const mt_fetch_access *access, const char *url, mt_error *error) {
  char *normal = normalize(url, error);
  if (!normal || is_allowed(access, normal))
    return normal;
  mt_error_set(error, "no --allow-fetch of this server covers %.*s", (int)strcspn(normal, "?"),
               normal);
  free(normal);
  return NULL;
}

/* The configuration */

static char *read_prefix(mt_bytes text, const char *option, mt_error *error) {
  mt_error why = {"out of memory"};
  char *given = mt_bytes_copy(text), *prefix = given ? normalize(given, &why) : NULL;
  if (prefix && strpbrk(given, "?#*")) {
    mt_error_set(&why, "it can't have a ?, a # or a *");
    free(prefix);
    prefix = NULL;
  }
  if (!prefix)
    mt_error_set(error, "%s takes a prefix such as https://api.example.com/v1/, but %s", option,
                 why.text);
  free(given);
  return prefix;
}

static bool add_prefix(mt_fetch_access *access, mt_bytes text, mt_error *error) {
  char *prefix = read_prefix(text, "allow-fetch", error);
  if (!prefix || mt_array_push(&access->prefixes, prefix))
    return prefix != NULL;
  free(prefix);
  return mt_fail_memory(error);
}

static bool is_header(const char *text) {
  size_t name = strcspn(text, ": \t");
  return name > 0 && text[name] == ':' && text[name + 1 + strspn(text + name + 1, " ")] &&
         !strchr(text, '\r');
}

static bool overlaps_allowed(const mt_fetch_access *access, const char *prefix) {
  MT_EACH (allowed, &access->prefixes) {
    if (mt_fetch_is_under(*allowed, prefix))
      return true;
  }
  return is_allowed(access, prefix);
}

static bool add_secret(mt_fetch_access *access, const char *line, size_t size, mt_error *error) {
  size_t prefix_size = strcspn(line, " \n"), gap = strspn(line + prefix_size, " ");
  if (!mt_array_push(&access->secrets, (mt_fetch_secret){0}))
    return mt_fail_memory(error);
  mt_fetch_secret *secret = &access->secrets.items[access->secrets.count - 1];
  while (size > prefix_size + gap && line[size - 1] == ' ')
    size--;
  secret->header = mt_bytes_copy(mt_bytes_of(line + prefix_size + gap, size - prefix_size - gap));
  if (!secret->header)
    return mt_fail_memory(error);
  if (!is_header(secret->header))
    return mt_fail(error, "fetch-header takes a prefix and then a header, as in "
                          "\"https://api.example.com/ Authorization: Bearer SECRET\"");
  secret->prefix = read_prefix(mt_bytes_of(line, prefix_size), "fetch-header", error);
  return secret->prefix &&
         (overlaps_allowed(access, secret->prefix) ||
          mt_fail(error, "fetch-header names %s, which no allow-fetch covers", secret->prefix));
}

static int compare_secrets(const void *a, const void *b) {
  const mt_fetch_secret *first = a, *second = b;
  int order = strcmp(second->prefix, first->prefix);
  return order != 0 ? order : strcmp(first->header, second->header);
}

bool mt_fetch_access_parse(mt_fetch_access *access, const char *prefixes, const char *secrets,
                           mt_error *error) {
  for (mt_bytes prefix; mt_comma_list_next(&prefixes, &prefix);) {
    if (!add_prefix(access, prefix, error))
      return false;
  }
  for (size_t size; secrets && *(secrets += strspn(secrets, "\n ")); secrets += size) {
    size = strcspn(secrets, "\n");
    if (!add_secret(access, secrets, size, error))
      return false;
  }
  if (access->secrets.count > 1)
    qsort(access->secrets.items, access->secrets.count, sizeof *access->secrets.items,
          compare_secrets);
  return true;
}

void mt_fetch_access_free(mt_fetch_access *access) {
  MT_EACH (prefix, &access->prefixes)
    free(*prefix);
  MT_EACH (secret, &access->secrets) {
    free(secret->prefix);
    free(secret->header);
  }
  mt_array_free(&access->prefixes);
  mt_array_free(&access->secrets);
}

void mt_fetch_access_mask(const mt_fetch_access *access, mt_buffer *text) {
  enum { SHORTEST = 8 }; /* anything shorter is no secret, and would spoil other text */
  MT_EACH (secret, &access->secrets) {
    const char *value = strchr(secret->header, ':') + 1, *space = strrchr(value, ' ');
    const char *word = space ? space + 1 : value; /* without a scheme, such as Bearer */
    size_t size = strlen(word);
    for (size_t at = 0; size >= SHORTEST && at + size <= text->size; at++) {
      if (text->data[at] == (uint8_t)*word && memcmp(text->data + at, word, size) == 0)
        memset(text->data + at, '*', size);
    }
  }
}
