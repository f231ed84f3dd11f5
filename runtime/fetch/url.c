#include "fetch/url.h"

#include <curl/curl.h>
#include <string.h>

/* False only when out of memory: a part that the URL lacks stays NULL. */
static bool get(CURLU *parsed, CURLUPart part, char **text) {
  return curl_url_get(parsed, part, text, CURLU_DEFAULT_PORT) != CURLUE_OUT_OF_MEMORY;
}

bool mt_url_parse(mt_url *url, const char *text) {
  *url = (mt_url){0};
  CURLU *parsed = curl_url();
  bool is_url =
      parsed && curl_url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK &&
      get(parsed, CURLUPART_SCHEME, &url->scheme) && get(parsed, CURLUPART_USER, &url->user) &&
      get(parsed, CURLUPART_HOST, &url->host) && get(parsed, CURLUPART_PORT, &url->port) &&
      get(parsed, CURLUPART_PATH, &url->path) && get(parsed, CURLUPART_QUERY, &url->query);
  curl_url_cleanup(parsed);
  return is_url && url->scheme && url->host && url->port && url->path &&
         (strcmp(url->scheme, "http") == 0 || strcmp(url->scheme, "https") == 0);
}

void mt_url_free(mt_url *url) {
  curl_free(url->scheme);
  curl_free(url->user);
  curl_free(url->host);
  curl_free(url->port);
  curl_free(url->path);
  curl_free(url->query);
}
