#include "cli/ctl/request.h"

#include <libwebsockets.h>

enum { PATIENCE_SECONDS = 120, CHUNK = 4096 };

typedef struct exchange {
  const mt_ctl_request *request;
  mt_buffer *reply;
  mt_error *error;
  int status;
  bool complete, over;
} exchange;

static bool add_header(struct lws *wsi, const char *name, mt_buffer *value, unsigned char **at,
                       unsigned char *end) {
  bool added =
      !value->failed && lws_add_http_header_by_name(wsi, (const unsigned char *)name, value->data,
                                                    (int)value->size, at, end) == 0;
  mt_buffer_free(value);
  return added;
}

static bool add_headers(struct lws *wsi, const mt_ctl_request *request, unsigned char **at,
                        size_t space) {
  unsigned char *end = *at + space;
  mt_buffer value = {0};
  mt_buffer_printf(&value, "Bearer %s", request->token);
  if (!add_header(wsi, "Authorization:", &value, at, end))
    return false;
  if (request->body.size == 0)
    return true;
  lws_client_http_body_pending(wsi, 1);
  lws_callback_on_writable(wsi);
  mt_buffer_printf(&value, "%zu", request->body.size);
  return add_header(wsi, "Content-Length:", &value, at, end);
}

static bool write_body(struct lws *wsi, mt_bytes body) {
  uint8_t *padded = malloc(LWS_PRE + body.size);
  if (!padded)
    return false;
  memcpy(padded + LWS_PRE, body.data, body.size);
  lws_client_http_body_pending(wsi, 0);
  int written = lws_write(wsi, padded + LWS_PRE, body.size, LWS_WRITE_HTTP_FINAL);
  free(padded);
  return written >= 0;
}

static bool read_more(struct lws *wsi) {
  char space[LWS_PRE + CHUNK], *start = space + LWS_PRE;
  int size = CHUNK;
  return lws_http_client_read(wsi, &start, &size) >= 0;
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size) {
  exchange *it = user;
  switch (reason) {
  case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
    return add_headers(wsi, it->request, in, size) ? 0 : -1;
  case LWS_CALLBACK_CLIENT_HTTP_WRITEABLE:
    return write_body(wsi, it->request->body) ? 0 : -1;
  case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP:
    it->status = (int)lws_http_client_http_response(wsi);
    return 0;
  case LWS_CALLBACK_RECEIVE_CLIENT_HTTP:
    return read_more(wsi) ? 0 : -1;
  case LWS_CALLBACK_RECEIVE_CLIENT_HTTP_READ:
    mt_buffer_append(it->reply, in, size);
    return 0;
  case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
    mt_error_set(it->error, "%s", in ? (const char *)in : "no connection");
    break;
  case LWS_CALLBACK_COMPLETED_CLIENT_HTTP:
    it->complete = true;
    break;
  case LWS_CALLBACK_CLOSED_CLIENT_HTTP:
    break;
  default:
    return 0;
  }
  it->over = true;
  lws_cancel_service(lws_get_context(wsi));
  return 0;
}

bool mt_ctl_send(const mt_ctl_request *request, int *status, mt_buffer *reply, mt_error *error) {
  static const struct lws_protocols protocols[] = {{.name = "http", .callback = on_event}, {0}};
  lws_set_log_level(0, NULL);
  struct lws_context_creation_info setup = {
      .port = CONTEXT_PORT_NO_LISTEN,
      .protocols = protocols,
      .options = request->tls ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
      .client_ssl_ca_filepath = request->authority,
      .http_proxy_address = "", /* the token goes to the server, not to $http_proxy */
      .timeout_secs = PATIENCE_SECONDS,
      .fd_limit_per_thread = 16,
  };
  struct lws_context *context = lws_create_context(&setup);
  if (!context)
    return mt_fail(error, "libwebsockets failed to start");

  exchange it = {.request = request, .reply = reply, .error = error};
  mt_error_set(error, "the connection closed early");
  struct lws_client_connect_info target = {
      .context = context,
      .address = request->host,
      .host = request->host,
      .port = request->port,
      .ssl_connection = (request->tls ? LCCSCF_USE_SSL : 0) | LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
      .alpn = "http/1.1",
      .method = request->method,
      .path = request->path,
      .protocol = protocols[0].name,
      .userdata = &it,
  };
  bool going = lws_client_connect_via_info(&target) != NULL;
  while (going && !it.over)
    going = lws_service(context, 0) >= 0;
  lws_context_destroy(context);
  *status = it.status;
  return it.complete && (!reply->failed || mt_fail_memory(error));
}
