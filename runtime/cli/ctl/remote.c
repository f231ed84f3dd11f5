#include "cli/ctl/remote.h"

#include <ctype.h>

#include "base/text.h"
#include "fetch/libcurl.h"
#include "fetch/url.h"
#include "net/certificate.h"

void mt_remote_append_escaped(mt_buffer *path, const char *text) {
  for (; *text; text++)
    mt_buffer_printf(path, isalnum((unsigned char)*text) ? "%c" : "%%%02X", (unsigned char)*text);
}

static bool apply_address(mt_config *config, mt_url *url, bool *tls, mt_error *error) {
  char *host = url->host + (url->host[0] == '[');
  host[strcspn(host, "]")] = '\0';
  *tls = strcmp(url->scheme, "https") == 0;
  return mt_config_set(config, "host", host, error) &&
         mt_config_set(config, "http-port", url->port, error);
}

static bool apply_url(mt_config *config, const char *text, bool *tls, mt_error *error) {
  if (strncmp(text, "http://", 7) != 0 && strncmp(text, "https://", 8) != 0)
    return mt_fail(error, "--url must start with http:// or https://");
  if (!mt_libcurl_load(error))
    return false;
  /* A token may hold what a URL can't, such as a space. */
  const char *token = strstr(text, "#token=");
  char address[1024];
  mt_text_copy(address, sizeof address, mt_bytes_of(text, strcspn(text, "#")));
  mt_url url;
  bool good = mt_url_parse(&url, address) ? apply_address(config, &url, tls, error)
                                          : mt_fail(error, "--url is not a URL");
  mt_url_free(&url);
  return good && (!token || mt_config_set(config, "admin-token", strchr(token, '=') + 1, error));
}

static bool configure(mt_remote *remote, bool *tls, mt_error *error) {
  mt_config *config = &remote->config;
  if (!mt_config_load(config, remote->config_path, error))
    return false;
  *tls = config->options.tls_cert != NULL;
  return (!remote->url || apply_url(config, remote->url, tls, error)) &&
         (!remote->host || mt_config_set(config, "host", remote->host, error)) &&
         (!remote->http_port || mt_config_set(config, "http-port", remote->http_port, error)) &&
         (!remote->admin_token || mt_config_set(config, "admin-token", remote->admin_token, error));
}

bool mt_remote_open(mt_remote *remote, mt_error *error) {
  bool tls;
  if (!configure(remote, &tls, error))
    return false;
  const mt_server_options *options = &remote->config.options;
  const char *host = mt_config_is_everywhere(options->host) ? "127.0.0.1" : options->host;
  mt_fetch_request *request = &remote->request;
  *request = (mt_fetch_request){.bearer = options->admin_token,
                                .timeout_ms = 120000,
                                .most_bytes = SIZE_MAX,
                                .authority = remote->authority,
                                .dial = host,
                                .direct = true}; /* the token is not for $http_proxy */
  /* The configuration has the address to dial, and the very certificate that must answer there. */
  char name[256];
  if (tls && !remote->url) {
    if (!mt_certificate_name(options->tls_cert, name, sizeof name, error))
      return mt_fail(error, "%s; give the server's address with --url", error->text);
    host = name;
    request->authority = request->authority ? request->authority : options->tls_cert;
  }
  mt_buffer_printf(&remote->base, strchr(host, ':') ? "%s://[%s]:%d" : "%s://%s:%d",
                   tls ? "https" : "http", host, options->http_port);
  return request->bearer ||
         mt_fail(error, "give the server's token with --admin-token or MOONTICK_ADMIN_TOKEN, or "
                        "its console link with --url");
}

void mt_remote_close(mt_remote *remote) {
  mt_buffer_free(&remote->base);
  mt_config_free(&remote->config);
}

json_t *mt_remote_call(const mt_remote *remote, const char *method, const char *path,
                       const json_t *body, mt_error *error) {
  char *text = json_object_size(body) > 0 ? json_dumps(body, JSON_COMPACT) : NULL;
  mt_buffer url = {0}, bytes = {0};
  mt_buffer_printf(&url, "%.*s%s", MT_BYTES_ARGS(mt_buffer_bytes(&remote->base)), path);
  mt_fetch_request request = remote->request;
  request.method = method;
  request.url = mt_buffer_text(&url);
  request.json = mt_bytes_of_text(text);
  int status, port = remote->config.options.http_port;
  bool answered = mt_fetch_send(&request, &status, &bytes, error);
  json_t *reply = answered ? json_loads(mt_buffer_text(&bytes), JSON_ALLOW_NUL, NULL) : NULL;
  if (!answered) {
    mt_error_set(error, "no answer from %s port %d (%s); %s", request.dial, port, error->text,
                 strstr(error->text, "SSL") ? "if its certificate is your own, give it with --ca"
                                            : "is the server running there?");
  } else if (!json_is_object(reply)) {
    mt_error_set(error, "%s port %d answered %d, but not as the API does", request.dial, port,
                 status);
    json_decref(reply);
    reply = NULL;
  }
  mt_buffer_free(&url);
  mt_buffer_free(&bytes);
  free(text);
  return reply;
}
