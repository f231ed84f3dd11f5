/* The proxies whose word is taken for where a client is. */
#ifndef MT_NET_PROXY_H
#define MT_NET_PROXY_H

#include "base/array.h"
#include "net/socket.h"

typedef struct mt_network {
  struct in6_addr address; /* IPv4 ones are mapped */
  unsigned bits;
} mt_network;

typedef MT_ARRAY(mt_network) mt_proxies;

/* From addresses and networks between commas or spaces: "127.0.0.1, 10.0.0.0/8". NULL is none. */
bool mt_proxies_parse(mt_proxies *proxies, const char *list, mt_error *error);

bool mt_proxies_include(const mt_proxies *proxies, const mt_origin *origin);

/* The client, given a connection's peer and its X-Forwarded-For. Each proxy appends the address
 * that it saw, so that is the last one that isn't a trusted proxy's; the client may have made up
 * the rest. */
mt_origin mt_proxies_find_client(const mt_proxies *proxies, const mt_origin *peer,
                                 const char *forwarded_for);

#endif
