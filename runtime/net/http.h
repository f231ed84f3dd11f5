/* An HTTP/1.1 server on a net's thread. Its owner routes and answers; this module reads whole
 * requests within http_request_bytes and http_request_ms, and refuses the rest by itself.
 * A WebSocket opened at /ws becomes one of the net's connections. */
#ifndef MT_NET_HTTP_H
#define MT_NET_HTTP_H

#include "base/log.h"
#include "net/net.h"
#include "net/pages.h"
#include "net/proxy.h"

/* It and its strings are good until it is answered. A header that is absent is "". */
typedef struct mt_http_request {
  const char *method; /* "GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"; HEAD comes as GET */
  const char *path;   /* decoded, without the query */
  const char *authorization;
  mt_bytes body;
} mt_http_request;

/* All of it is copied. */
typedef struct mt_http_response {
  int status;
  const char *content_type;   /* may be NULL when there is no body */
  const char *const *headers; /* NULL, or name, value, name, value..., NULL */
  mt_bytes body;
} mt_http_response;

/* What it points to must outlive the net. */
typedef struct mt_http_options {
  const char *host;
  const char *certificate, *key; /* paths of PEM files: with both, it serves https and wss */
  void (*handle)(void *context, mt_http_request *request);
  /* Optional. Sees a request before its body, and may allow that more than http_request_bytes. */
  size_t (*upload_limit)(void *context, const mt_http_request *request);
  void *context;
  mt_page_policy pages;
  const mt_proxies *proxies; /* may be NULL */
  const mt_log *log;         /* likewise */
} mt_http_options;

/* Once for a net, and it stops with the net. `host` and `*port` are as for mt_net_listen_tcp. */
bool mt_http_listen(mt_net *net, const mt_http_options *options, uint16_t *port, mt_error *error);

/* The decoded value of `name` in the query, or NULL. */
const char *mt_http_query(const mt_http_request *request, const char *name);

/* Answers and frees the request: exactly once for each, in the handler or later, on the net's
 * thread. That holds even if the client has gone or the net has been destroyed. */
void mt_http_respond(mt_http_request *request, const mt_http_response *response);

/* What keeps a body alive. `release` is called once, when the body is no longer needed. */
typedef struct mt_http_loan {
  void (*release)(const void *owner);
  const void *owner;
} mt_http_loan;

/* The same for a large body, which isn't copied: a client that reads slowly holds only a piece. */
void mt_http_respond_lent(mt_http_request *request, const mt_http_response *response,
                          mt_http_loan loan);

#endif
