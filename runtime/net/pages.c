#include "net/pages.h"

#include "base/comma_list.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <strings.h>

static bool next_origin(const char **list, mt_bytes *entry) {
  if (!mt_comma_list_next(list, entry))
    return false;
  if (entry->size > 1 && entry->data[entry->size - 1] == '/' && entry->data[entry->size - 2] != '/')
    entry->size--; /* as copied from an address bar */
  return true;
}

bool mt_page_policy_check(const mt_page_policy *policy, mt_error *error) {
  const char *list = policy->allowed;
  for (mt_bytes entry; next_origin(&list, &entry);) {
    char text[300];
    mt_text_copy(text, sizeof text, entry);
    const char *slashes = strstr(text, "://");
    if (strcmp(text, "*") != 0 && strcmp(text, "null") != 0 &&
        (!slashes || strpbrk(slashes + 3, "/*")))
      return mt_fail(error,
                     "allow-origin: \"%s\" should be a scheme and a host with no path, such as "
                     "https://game.example.com, or * for any",
                     text);
  }
  return true;
}

static bool is_listed(const char *list, const char *origin) {
  for (mt_bytes entry; next_origin(&list, &entry);) {
    if (mt_bytes_is(entry, "*") || (entry.size == strlen(origin) &&
                                    strncasecmp((const char *)entry.data, origin, entry.size) == 0))
      return true;
  }
  return false;
}

/* `authority` is a host and perhaps a port. No stranger's site can have these names. */
static bool is_this_machine(const char *authority) {
  static const char suffix[] = ".localhost";
  char host[300];
  struct in_addr address;
  mt_text_copy(host, sizeof host, mt_bytes_of(authority, strcspn(authority, ":")));
  size_t size = strlen(host);
  return strcasecmp(host, suffix + 1) == 0 || strncmp(authority, "[::1]", 5) == 0 ||
         (size > strlen(suffix) && strcasecmp(host + size - strlen(suffix), suffix) == 0) ||
         (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

mt_page mt_page_classify(const mt_page_policy *policy, const char *origin, const char *host) {
  if (!origin[0])
    return MT_PAGE_LOCAL;
  const char *slashes = strstr(origin, "://"), *authority = slashes ? slashes + 3 : "";
  bool local = strcmp(origin, "file://") == 0 || is_this_machine(authority);
  /* A stranger can point a name of their own at 127.0.0.1, but has no certificate of ours for it.
   */
  bool own = authority[0] && strcasecmp(authority, host) == 0 &&
             (local || policy->is_public || policy->has_tls);
  if (!own && !(policy->allowed ? is_listed(policy->allowed, origin) : policy->is_public || local))
    return MT_PAGE_REFUSED;
  if (local || (own && policy->has_tls))
    return MT_PAGE_LOCAL;
  return own ? MT_PAGE_OWN : MT_PAGE_FOREIGN;
}
