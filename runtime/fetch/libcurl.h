/* libcurl, loaded when it is first needed. With the twenty libraries that it brings, it holds
 * 3.5 MiB from the moment that it loads, and most servers never fetch. */
#ifndef MT_FETCH_LIBCURL_H
#define MT_FETCH_LIBCURL_H

#include <curl/curl.h>

#include "base/error.h"

/* X(name), each without its `curl_` */
#define MT_LIBCURL_FUNCTIONS(X) \
  X(easy_cleanup)               \
  X(easy_getinfo)               \
  X(easy_init)                  \
  X(easy_nextheader)            \
  X(easy_perform)               \
  X(easy_reset)                 \
  X(easy_setopt)                \
  X(easy_strerror)              \
  X(free)                       \
  X(multi_add_handle)           \
  X(multi_cleanup)              \
  X(multi_info_read)            \
  X(multi_init)                 \
  X(multi_perform)              \
  X(multi_poll)                 \
  X(multi_remove_handle)        \
  X(multi_setopt)               \
  X(multi_wakeup)               \
  X(slist_append)               \
  X(slist_free_all)             \
  X(url)                        \
  X(url_cleanup)                \
  X(url_get)                    \
  X(url_set)

typedef struct mt_libcurl {
#define MT_LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
  MT_LIBCURL_FUNCTIONS(MT_LIBCURL_MEMBER)
#undef MT_LIBCURL_MEMBER
} mt_libcurl;

/* Good once mt_libcurl_load has succeeded. */
extern const mt_libcurl *const mt_curl;

/* Any thread may call it, any number of times. The library stays for the life of the process. */
bool mt_libcurl_load(mt_error *error);

#endif
