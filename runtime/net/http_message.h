/* HTTP's text: a request copied out of libwebsockets, and a response written for it. */
#ifndef MT_NET_HTTP_MESSAGE_H
#define MT_NET_HTTP_MESSAGE_H

#include "net/http.h"

struct lws;

/* A request owns all that it points to, so it can outlive its socket. */
typedef struct mt_http_message {
  mt_http_request request;
  struct mt_http_exchange *exchange; /* NULL once the socket is gone */
  bool head;
  const char *origin, *host, *forwarded_for; /* headers; "" if absent */
  bool forwarded;                            /* it has any of the headers that proxies add */
  mt_buffer strings; /* the request's, then the query's "name=value"s, each ended by a zero byte */
  size_t query_at;
  mt_buffer body;
} mt_http_message;

/* From the headers that have just been read. NULL when out of memory. */
mt_http_message *mt_http_message_read(struct lws *wsi);
void mt_http_message_free(mt_http_message *message);

/* `head` leaves the body out. */
void mt_http_response_write(const mt_http_response *response, bool head, mt_buffer *out);

#endif
