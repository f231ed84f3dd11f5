#include "net/proxy.h"

#include "base/comma_list.h"
#include "base/text.h"

#include <arpa/inet.h>

enum { MAPPED_BITS = 96, ALL_BITS = 128, ENTRY_SIZE = 64 };

static bool parse_address(const char *text, struct in6_addr *address) {
  *address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
  return inet_pton(AF_INET, text, address->s6_addr + 12) == 1 ||
         inet_pton(AF_INET6, text, address) == 1;
}

static bool parse_network(char *text, mt_network *network) {
  char *slash = strchr(text, '/'), *end = NULL;
  unsigned long bits = slash ? strtoul(slash + 1, &end, 10) : 0, skipped = 0;
  if (slash)
    *slash = '\0';
  if (!strchr(text, ':'))
    skipped = MAPPED_BITS;
  network->bits = slash ? (unsigned)(bits + skipped) : ALL_BITS;
  return parse_address(text, &network->address) &&
         (!slash || (end > slash + 1 && !*end && bits <= ALL_BITS - skipped));
}

bool mt_proxies_parse(mt_proxies *proxies, const char *list, mt_error *error) {
  for (mt_bytes entry; mt_comma_list_next(&list, &entry);) {
    char text[ENTRY_SIZE];
    mt_network network;
    mt_text_copy(text, sizeof text, entry);
    if (!parse_network(text, &network))
      return mt_fail(error,
                     "trusted-proxy: \"%.*s\" should be an address or a network, such as 127.0.0.1 "
                     "or 10.0.0.0/8",
                     MT_BYTES_ARGS(entry));
    if (!mt_array_push(proxies, network))
      return mt_fail_memory(error);
  }
  return true;
}

static bool contains(const mt_network *network, const struct in6_addr *address) {
  unsigned whole = network->bits / 8, rest = network->bits % 8;
  const uint8_t *a = network->address.s6_addr, *b = address->s6_addr;
  return memcmp(a, b, whole) == 0 && (rest == 0 || (a[whole] ^ b[whole]) >> (8 - rest) == 0);
}

bool mt_proxies_include(const mt_proxies *proxies, const mt_origin *origin) {
  struct in6_addr address;
  if (proxies->count == 0 || !parse_address(origin->text, &address))
    return false;
  MT_EACH (network, proxies) {
    if (contains(network, &address))
      return true;
  }
  return false;
}

/* Some proxies add the port, as in 192.0.2.1:4711 and [2001:db8::1]:4711. */
static bool parse_hop(mt_bytes entry, mt_origin *origin) {
  char copy[ENTRY_SIZE], *text = copy;
  mt_text_copy(copy, sizeof copy, entry);
  text += strspn(text, " \t[");
  bool one_colon = strchr(text, ':') == strrchr(text, ':');
  text[strcspn(text, one_colon ? ": \t" : "] \t")] = '\0';
  mt_address address = {.v6.sin6_family = AF_INET6};
  if (!parse_address(text, &address.v6.sin6_addr))
    return false;
  *origin = mt_address_origin(&address);
  return true;
}

mt_origin mt_proxies_find_client(const mt_proxies *proxies, const mt_origin *peer,
                                 const char *forwarded_for) {
  mt_origin client = *peer;
  for (size_t end = strlen(forwarded_for); end > 0 && mt_proxies_include(proxies, &client);) {
    size_t start = end;
    while (start > 0 && forwarded_for[start - 1] != ',')
      start--;
    if (!parse_hop(mt_bytes_of(forwarded_for + start, end - start), &client))
      break;
    end = start - (start > 0);
  }
  return client;
}
