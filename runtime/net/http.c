/* We accept the sockets, to hold them to the net's limits, and libwebsockets parses what they send.
 * A socket carries one request, or is handed over as a WebSocket. */
#include "net/http.h"

#include <ctype.h>
#include <errno.h>
#include <libwebsockets.h>
#include <unistd.h>

#include "base/text.h"
#include "net/certificate.h"
#include "net/handover.h"
#include "net/http_message.h"
#include "net/listener.h"

enum {
  HEADER_BYTES = 16 << 10, /* on localhost, a browser sends every other project's cookies too */
  MOST_EXCHANGES = 4096,   /* sockets that aren't WebSockets */
  ANSWER_MS = 60000,       /* for the owner to answer, and then for the client to read it */
  UPLOAD_MS = 60000,       /* to send a body that the owner has allowed to be large */
  LINGER_MS = 1000,
  PIECE_BYTES = 64 << 10, /* of a lent body */
};

typedef enum exchange_stage { READING, HANDLING, WRITING, LINGERING, LEAVING } exchange_stage;

typedef struct http_server {
  mt_part part;
  mt_net *net;
  mt_http_options options;
  struct lws_context *context;
  struct lws_vhost *vhost;
  struct lws_protocols protocols[3];
  char alias[60]; /* see take_offers */
  mt_certificate certificate;
  SSL_CTX *tls; /* the library's, or NULL */
  MT_ARRAY(struct mt_http_exchange *) exchanges;
  mt_handovers handovers;
  bool stopping;
} http_server;

typedef struct mt_http_exchange {
  http_server *server;
  struct lws *wsi;
  mt_origin origin;
  exchange_stage stage;
  bool unread; /* it was answered before all of its request was read */
  size_t body_left;
  mt_bytes unsent; /* of a lent body */
  mt_http_loan loan;
  int completions;
  int64_t deadline;
  mt_http_message *message; /* ours while READING, and then the owner's until it answers */
} exchange;

static void enter(exchange *self, exchange_stage stage, int64_t within_ms) {
  /* Between a request and its answer the library leaves input unread, and spins if there is any.
   * Switching input off stops that, but it stops the library's writing too. */
  if (stage != READING)
    lws_rx_flow_control(self->wsi, stage != HANDLING && stage != LINGERING);
  self->stage = stage;
  self->deadline = mt_clock_now() + within_ms * MT_MILLISECOND;
}

static void let_go_of_message(exchange *self) {
  if (self->message && self->stage == READING)
    mt_http_message_free(self->message);
  else if (self->message)
    self->message->exchange = NULL;
  self->message = NULL;
}

/* The library closes it on finding it dead, whatever state it is in. */
static void hang_up(exchange *self) {
  let_go_of_message(self);
  enter(self, LEAVING, LINGER_MS);
  lws_set_timeout(self->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
  shutdown(lws_get_socket_fd(self->wsi), SHUT_RDWR);
  mt_net_wake(self->server->net);
}

static void answer(exchange *self, const mt_http_response *response) {
  mt_buffer out = {0};
  mt_http_response_write(response, self->loan.release || (self->message && self->message->head),
                         &out);
  let_go_of_message(self);
  enter(self, WRITING, ANSWER_MS);
  if (out.failed || lws_write(self->wsi, out.data, out.size, LWS_WRITE_HTTP) < 0)
    hang_up(self);
  else
    lws_callback_on_writable(self->wsi);
  mt_buffer_free(&out);
  mt_net_wake(self->server->net);
}

/* In the form of the API's errors. Neither text needs escaping. */
static void refuse(exchange *self, int status, const char *code, const char *why) {
  char body[256];
  snprintf(body, sizeof body, "{\"error\":{\"code\":\"%s\",\"message\":\"%s\"}}", code, why);
  self->unread = true;
  answer(self, &(mt_http_response){status, "application/json", NULL, mt_bytes_of_text(body)});
}

void mt_http_respond(mt_http_request *request, const mt_http_response *response) {
  mt_http_message *message = (mt_http_message *)request;
  if (message->exchange)
    answer(message->exchange, response);
  mt_http_message_free(message);
}

void mt_http_respond_lent(mt_http_request *request, const mt_http_response *response,
                          mt_http_loan loan) {
  const mt_http_message *message = (mt_http_message *)request;
  if (message->exchange && !message->head) {
    message->exchange->unsent = response->body;
    message->exchange->loan = loan;
    mt_http_respond(request, response);
  } else {
    mt_http_respond(request, response);
    loan.release(loan.owner);
  }
}

static bool write_piece(exchange *self) {
  size_t size = self->unsent.size < PIECE_BYTES ? self->unsent.size : PIECE_BYTES;
  /* Over HTTP/1 the library only reads what it is given. */
  if (lws_write(self->wsi, (unsigned char *)self->unsent.data, size, LWS_WRITE_HTTP) < 0)
    return false;
  self->unsent = mt_bytes_of(self->unsent.data + size, self->unsent.size - size);
  enter(self, WRITING, ANSWER_MS);
  lws_callback_on_writable(self->wsi);
  return true;
}

static void hand_over(exchange *self) {
  mt_http_message *message = self->message;
  mt_buffer_text(&message->body);
  if (message->body.failed) {
    refuse(self, 503, "overloaded", "the server is out of memory");
    return;
  }
  message->request.body = mt_buffer_bytes(&message->body);
  enter(self, HANDLING, ANSWER_MS);
  self->server->net->counters.http_requests++;
  self->server->options.handle(self->server->options.context, &message->request);
}

static bool allow_upload(exchange *self, size_t size) {
  const mt_http_options *options = &self->server->options;
  if (!options->upload_limit ||
      size > options->upload_limit(options->context, &self->message->request))
    return false;
  enter(self, READING, UPLOAD_MS);
  return true;
}

static void on_headers(exchange *self) {
  char length_text[32] = "", *end;
  bool legible = lws_hdr_copy(self->wsi, length_text, sizeof length_text - 1,
                              WSI_TOKEN_HTTP_CONTENT_LENGTH) >= 0;
  long long length = strtoll(length_text, &end, 10);
  self->message = mt_http_message_read(self->wsi);
  if (!self->message) {
    refuse(self, 503, "overloaded", "the server is out of memory");
    return;
  }
  self->message->exchange = self;
  if (!legible || *end || length < 0)
    refuse(self, 400, "bad_request", "Content-Length isn't a number");
  else if (lws_hdr_total_length(self->wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0)
    refuse(self, 411, "bad_request", "send the body whole, with a Content-Length");
  else if (length > self->server->net->limits.http_request_bytes &&
           !allow_upload(self, (size_t)length))
    refuse(self, 413, "too_large", "the body is larger than the http_request_bytes limit");
  else if (length == 0)
    hand_over(self);
  else
    self->body_left = (size_t)length;
}

/* We count for ourselves. The library waits for a body after a POST that names no length, and some
 * versions miss the end of one that has more bytes behind it. */
static void on_body(exchange *self, mt_bytes part) {
  if (self->stage != READING || !self->message)
    return;
  size_t size = part.size < self->body_left ? part.size : self->body_left;
  mt_buffer_append(&self->message->body, part.data, size);
  self->body_left -= size;
  if (self->body_left == 0)
    hand_over(self);
}

static const char *const SUBPROTOCOL = "moontick";

/* The library hangs up unless it knows one of the subprotocols on offer, where RFC 6455 would have
 * it answer with none. So for the moment, our second protocol goes by the name of the first offer.
 */
static bool take_offers(exchange *self) {
  char offers[120] = "", *alias = self->server->alias, *rest;
  if (lws_hdr_copy(self->wsi, offers, sizeof offers, WSI_TOKEN_PROTOCOL) < 0)
    return false;
  const char *first = strtok_r(offers, ", ", &rest);
  for (const char *offer = first; offer; offer = strtok_r(NULL, ", ", &rest)) {
    if (!isalpha((unsigned char)offer[0]) || strlen(offer) >= sizeof self->server->alias)
      return false;
    if (strcmp(offer, SUBPROTOCOL) == 0)
      return true;
  }
  mt_text_copy(alias, sizeof self->server->alias, mt_bytes_of_text(first));
  return true;
}

/* Finds out who is at the other end, from behind any proxy and from which page. */
static bool admit_page(exchange *self, const mt_http_message *message) {
  const mt_http_options *options = &self->server->options;
  mt_page page = mt_page_classify(&options->pages, message->origin, message->host);
  if (page == MT_PAGE_REFUSED)
    return false;
  bool proxied = message->forwarded || mt_proxies_include(options->proxies, &self->origin);
  self->origin = mt_proxies_find_client(options->proxies, &self->origin, message->forwarded_for);
  self->origin.indirect = proxied || page != MT_PAGE_LOCAL;
  self->origin.foreign_page = page == MT_PAGE_FOREIGN;
  return true;
}

static bool confirm_upgrade(exchange *self, char *protocol) {
  if (strcasecmp(protocol, "websocket") != 0) {
    /* An offer of HTTP/2. The library looks at the word again, and serves the request as it is. */
    protocol[0] = '-';
    return true;
  }
  mt_http_message *message = mt_http_message_read(self->wsi);
  if (!message)
    refuse(self, 503, "overloaded", "the server is out of memory");
  else if (strcmp(message->request.path, "/ws") != 0)
    refuse(self, 404, "not_found", "the WebSocket is at /ws");
  else if (!admit_page(self, message))
    refuse(self, 403, "forbidden", "pages of this origin may not connect; see --allow-origin");
  else if (!take_offers(self))
    refuse(self, 400, "bad_request", "offer the subprotocol moontick, or none");
  if (message)
    mt_http_message_free(message);
  return self->stage == READING;
}

/* False to close. Closing with input unread sends a reset, which can destroy the answer. */
static bool on_written(exchange *self) {
  if (self->stage != WRITING)
    return true;
  if (self->unsent.size > 0)
    return write_piece(self);
  if (!self->unread)
    return false;
  shutdown(lws_get_socket_fd(self->wsi), SHUT_WR);
  enter(self, LINGERING, LINGER_MS);
  return true;
}

static void unlist(exchange *self) {
  http_server *server = self->server;
  for (size_t i = server->exchanges.count; i-- > 0;) {
    if (server->exchanges.items[i] == self) {
      server->exchanges.items[i] = server->exchanges.items[--server->exchanges.count];
      return;
    }
  }
}

static void on_gone(exchange *self) {
  let_go_of_message(self);
  unlist(self);
  lws_set_opaque_user_data(self->wsi, NULL);
  if (self->loan.release)
    self->loan.release(self->loan.owner);
  free(self);
}

static bool on_upgraded(exchange *self) {
  bool begun = mt_handover_begin(&self->server->handovers, self->wsi, &self->origin);
  on_gone(self);
  return begun;
}

/* False closes the socket. */
static bool on_exchange_event(exchange *self, enum lws_callback_reasons reason, void *in,
                              size_t size) {
  switch (reason) {
  case LWS_CALLBACK_HTTP:
    if (self->stage != READING || self->message)
      return false;
    on_headers(self);
    return true;
  case LWS_CALLBACK_HTTP_BODY:
    on_body(self, mt_bytes_of(in, size));
    return true;
  case LWS_CALLBACK_HTTP_BODY_COMPLETION:
    /* With bytes after the body, the library says this again and again, until we close. */
    return ++self->completions == 1;
  case LWS_CALLBACK_HTTP_WRITEABLE:
    return on_written(self);
  case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
    return confirm_upgrade(self, in);
  case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION:
    self->server->alias[0] = '\0'; /* a protocol with no name is left out of the answer */
    return true;
  case LWS_CALLBACK_ESTABLISHED:
    return on_upgraded(self);
  case LWS_CALLBACK_CLOSED_HTTP:
  case LWS_CALLBACK_WSI_DESTROY:
    on_gone(self);
    return true;
  default:
    return true;
  }
}

static http_server *server_of(const struct lws *wsi) {
  return lws_context_user(lws_get_context(wsi));
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size) {
  if (reason == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS)
    server_of(wsi)->tls = user;
  else if (reason == LWS_CALLBACK_RECEIVE)
    mt_handover_receive(&server_of(wsi)->handovers, wsi, mt_bytes_of(in, size));
  else if (reason == LWS_CALLBACK_CLOSED)
    mt_handover_cancel(&server_of(wsi)->handovers, wsi);
  /* For events of the whole server, `wsi` is a stand-in with nothing of ours in it. */
  bool of_server = reason == LWS_CALLBACK_PROTOCOL_INIT ||
                   reason == LWS_CALLBACK_PROTOCOL_DESTROY ||
                   reason == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS;
  exchange *self = wsi && !of_server ? lws_get_opaque_user_data(wsi) : NULL;
  return !self || on_exchange_event(self, reason, in, size) ? 0 : -1;
}

static bool is_full(const http_server *server, const mt_origin *origin) {
  if (server->stopping || server->exchanges.count >= MOST_EXCHANGES)
    return true;
  if (!mt_net_limits_origin(server->net, origin) ||
      mt_proxies_include(server->options.proxies, origin))
    return false;
  size_t neighbours = 0;
  MT_EACH (other, &server->exchanges)
    neighbours += (*other)->origin.key == origin->key;
  return neighbours >= server->net->limits.connections_per_address;
}

static void on_arrival(void *context, int fd, const mt_origin *origin) {
  http_server *server = context;
  bool full = is_full(server, origin);
  server->net->counters.refused += full;
  exchange *self = full ? NULL : malloc(sizeof *self);
  if (!self || !mt_array_reserve(&server->exchanges, server->exchanges.count + 1)) {
    free(self);
    close(fd);
    return;
  }
  *self = (exchange){.server = server, .origin = *origin};
  if (server->tls)
    mt_certificate_refresh(&server->certificate, server->tls, NULL);
  self->wsi = lws_adopt_socket_vhost(server->vhost, fd); /* closes it on failure */
  if (!self->wsi) {
    free(self);
    return;
  }
  lws_set_opaque_user_data(self->wsi, self);
  enter(self, READING, server->net->limits.http_request_ms);
  server->exchanges.items[server->exchanges.count++] = self;
  mt_net_start_sweeping(server->net);
}

/* Throws away input that nobody wants. False if the client has left, or keeps talking while it
 * doesn't take its answer. */
static bool discard_input(const exchange *self) {
  mt_net *net = self->server->net;
  ssize_t size = recv(lws_get_socket_fd(self->wsi), net->scratch, sizeof net->scratch, 0);
  return size < 0 ? errno == EAGAIN : size > 0 && self->stage == LINGERING;
}

static bool sweep(mt_part *part, int64_t now) {
  http_server *server = (http_server *)part;
  MT_EACH (each, &server->exchanges) {
    exchange *self = *each;
    bool answered =
        self->stage == LINGERING || (self->stage == WRITING && lws_partial_buffered(self->wsi));
    if (now <= self->deadline && (!answered || discard_input(self)))
      continue;
    if (self->stage == READING && self->message)
      refuse(self, 408, "timeout", "the request took longer than the http_request_ms limit");
    else
      hang_up(self);
  }
  return server->exchanges.count > 0;
}

static void destroy(mt_part *part) {
  http_server *server = (http_server *)part;
  server->stopping = true;
  mt_handovers_close(&server->handovers);
  /* On another's loop, the first call only starts closing handles, and a second one finishes. The
   * library clears our pointer when it is done. */
  if (server->context)
    lws_context_destroy(server->context);
  for (int pass = 0; pass < 4; pass++)
    uv_run(&server->net->loop, UV_RUN_NOWAIT);
  if (server->context)
    lws_context_destroy(server->context);
  mt_array_free(&server->exchanges);
  free(server);
}

static bool start_library(http_server *server, mt_error *error) {
  server->protocols[0] = server->protocols[1] =
      (struct lws_protocols){.name = SUBPROTOCOL,
                             .callback = on_event,
                             .per_session_data_size = MT_HANDOVER_SESSION_BYTES,
                             .rx_buffer_size = 256,
                             .tx_packet_size = 1 << 24};
  server->protocols[1].name = server->alias;
  const mt_http_options *options = &server->options;
  static const lws_retry_bo_t no_pings; /* on WebSockets, whose pongs it would never see */
  /* Its own time limits are set past ours, which can give a reason. */
  unsigned patience = (server->net->limits.http_request_ms + 2 * ANSWER_MS) / 1000;
  struct lws_context_creation_info info = {
      .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                 (options->key ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
      .user = server,
      .foreign_loops = (void *[]){&server->net->loop},
      .pcontext = &server->context,
      .port = CONTEXT_PORT_NO_LISTEN_SERVER,
      .protocols = server->protocols,
      .ssl_cert_filepath = options->certificate,
      .ssl_private_key_filepath = options->key,
      .alpn = "http/1.1",
      .max_http_header_data = HEADER_BYTES,
      .retry_and_idle_policy = &no_pings,
      .timeout_secs = patience,
      .timeout_secs_ah_idle = patience,
      .uid = -1,
      .gid = -1,
  };
  lws_set_log_level(0, NULL);
  server->context = lws_create_context(&info);
  if (!server->context)
    return mt_fail(error, "libwebsockets didn't start; is its libuv plugin installed? "
                          "(the package libwebsockets-evlib-uv on Debian and Ubuntu)");
  server->vhost = lws_create_vhost(server->context, &info);
  return server->vhost || mt_fail_memory(error);
}

bool mt_http_listen(mt_net *net, const mt_http_options *options, uint16_t *port, mt_error *error) {
  static const mt_proxies no_proxies;
  if (!options->certificate != !options->key)
    return mt_fail(error, "TLS needs both a certificate and its key");
  if (!mt_page_policy_check(&options->pages, error))
    return false;
  http_server *server = malloc(sizeof *server);
  if (!server)
    return mt_fail_memory(error);
  *server =
      (http_server){.part = {.sweep = sweep, .destroy = destroy}, .net = net, .options = *options};
  server->options.proxies = options->proxies ? options->proxies : &no_proxies;
  mt_handovers_open(&server->handovers, net);
  mt_net_add_part(net, &server->part);
  server->certificate = (mt_certificate){
      .chain_path = options->certificate, .key_path = options->key, .log = options->log};
  return (!options->key || mt_certificate_refresh(&server->certificate, NULL, error)) &&
         start_library(server, error) &&
         mt_listen(net, options->host, port, on_arrival, server, error);
}
