#include "fetch/url.h"

#include "base/array.h"
#include "fetch/libcurl.h"

#include <string.h>

/* False only when out of memory: a part that the URL lacks stays NULL. */
static bool get(CURLU *parsed, CURLUPart part, char **text) {
  return mt_curl->url_get(parsed, part, text, CURLU_DEFAULT_PORT) != CURLUE_OUT_OF_MEMORY;
}

bool mt_url_parse(mt_url *url, const char *text) {
  *url = (mt_url){0};
  if (!mt_libcurl_load(NULL))
    return false;
  CURLU *parsed = mt_curl->url();
  bool is_url =
      parsed && mt_curl->url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK &&
      get(parsed, CURLUPART_SCHEME, &url->scheme) && get(parsed, CURLUPART_USER, &url->user) &&
      get(parsed, CURLUPART_HOST, &url->host) && get(parsed, CURLUPART_PORT, &url->port) &&
      get(parsed, CURLUPART_PATH, &url->path) && get(parsed, CURLUPART_QUERY, &url->query);
  mt_curl->url_cleanup(parsed);
  return is_url && url->scheme && url->host && url->port && url->path &&
         (strcmp(url->scheme, "http") == 0 || strcmp(url->scheme, "https") == 0);
}

void mt_url_free(mt_url *url) {
  char *parts[] = {url->scheme, url->user, url->host, url->port, url->path, url->query};
  for (size_t i = 0; i < MT_COUNT(parts); i++) {
    if (parts[i]) /* else libcurl may not have loaded */
      mt_curl->free(parts[i]);
  }
}
