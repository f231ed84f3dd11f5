/* Which web pages may open a WebSocket. A browser lets any page dial any server, also one on the
 * visitor's own machine, and only says in `Origin` whose page it is (RFC 6455, 10.2). */
#ifndef MT_NET_PAGES_H
#define MT_NET_PAGES_H

#include "base/error.h"

typedef struct mt_page_policy {
  const char *allowed; /* origins between commas or spaces, or "*"; NULL to go by `is_public` */
  bool is_public;      /* other machines can reach the server, by itself or through a proxy */
  bool has_tls;
} mt_page_policy;

typedef enum mt_page {
  MT_PAGE_REFUSED,
  MT_PAGE_FOREIGN, /* let in, though it is from elsewhere */
  MT_PAGE_OWN,     /* served by this server under a name, which proves nothing on plain http */
  MT_PAGE_LOCAL,   /* from this machine, or no page at all */
} mt_page;

bool mt_page_policy_check(const mt_page_policy *policy, mt_error *error);

/* From a request's Origin and Host headers, each "" if it is absent. */
mt_page mt_page_classify(const mt_page_policy *policy, const char *origin, const char *host);

#endif
