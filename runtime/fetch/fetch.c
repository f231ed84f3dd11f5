#include "fetch/fetch.h"

#include "fetch/libcurl.h"
#include "fetch/url.h"

#include <stdio.h>

typedef struct download {
  mt_buffer *reply;
  size_t bytes_left;
} download;

static size_t on_data(char *data, size_t one, size_t size, void *context) {
  (void)one;
  download *into = context;
  if (size > into->bytes_left)
    return 0;
  into->bytes_left -= size;
  mt_buffer_append(into->reply, data, size);
  return into->reply->failed ? 0 : size;
}

static void set_options(CURL *curl, const mt_fetch_request *request) {
  mt_curl->easy_setopt(curl, CURLOPT_URL, request->url);
  mt_curl->easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
  mt_curl->easy_setopt(curl, CURLOPT_TIMEOUT_MS, request->timeout_ms);
  mt_curl->easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  if (request->direct)
    mt_curl->easy_setopt(curl, CURLOPT_PROXY, "");
  if (request->authority)
    mt_curl->easy_setopt(curl, CURLOPT_CAINFO, request->authority);
  if (request->bearer) {
    mt_curl->easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    mt_curl->easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->bearer);
  }
  if (request->json.size > 0) {
    mt_curl->easy_setopt(curl, CURLOPT_POSTFIELDS, request->json.data);
    mt_curl->easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->json.size);
  }
}

bool mt_fetch_send(const mt_fetch_request *request, int *status, mt_buffer *reply,
                   mt_error *error) {
  *status = 0;
  if (!mt_libcurl_load(error))
    return false;
  char why[CURL_ERROR_SIZE] = "", route[300] = "::";
  if (request->dial)
    snprintf(route, sizeof route, strchr(request->dial, ':') ? "::[%s]:" : "::%s:", request->dial);
  CURL *curl = mt_curl->easy_init();
  struct curl_slist *headers = mt_curl->slist_append(NULL, "Content-Type: application/json");
  struct curl_slist *routes = mt_curl->slist_append(NULL, route);
  download into = {reply, request->most_bytes};
  CURLcode result = CURLE_OUT_OF_MEMORY;
  long code = 0;
  if (curl && headers && routes) {
    set_options(curl, request);
    mt_curl->easy_setopt(curl, CURLOPT_HTTPHEADER, request->json.size > 0 ? headers : NULL);
    mt_curl->easy_setopt(curl, CURLOPT_CONNECT_TO, request->dial ? routes : NULL);
    mt_curl->easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    mt_curl->easy_setopt(curl, CURLOPT_WRITEDATA, &into);
    mt_curl->easy_setopt(curl, CURLOPT_ERRORBUFFER, why);
    result = mt_curl->easy_perform(curl);
    mt_curl->easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  }
  mt_curl->easy_cleanup(curl);
  mt_curl->slist_free_all(headers);
  mt_curl->slist_free_all(routes);
  *status = (int)code;
  if (result == CURLE_WRITE_ERROR && !reply->failed)
    return mt_fail(error, "the reply is over %zu bytes", request->most_bytes);
  return result == CURLE_OK || mt_fail(error, "%s", why[0] ? why : mt_curl->easy_strerror(result));
}

static bool is_loopback(const char *host) {
  return strcmp(host, "localhost") == 0 || strcmp(host, "127.0.0.1") == 0 ||
         strcmp(host, "[::1]") == 0;
}

bool mt_fetch_is_secure(const char *url) {
  mt_url parts;
  bool secure =
      mt_url_parse(&parts, url) && (strcmp(parts.scheme, "https") == 0 || is_loopback(parts.host));
  mt_url_free(&parts);
  return secure;
}
