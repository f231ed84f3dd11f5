/* Connections that carry messages, over ENet, WebSocket or length-framed TCP. It knows nothing of
 * what the messages say, and serves both ends: a server listens, a client dials.
 *
 * A net and all that comes from it belong to one thread. What a server spends on the network is
 * mostly wake-ups and system calls, so both directions are batched:
 *
 *   - mt_net_send queues, and mt_net_flush sends. Each mt_net_read ends with a flush.
 *   - Every socket hides behind one descriptor. While the net is held, traffic wakes nobody and
 *     waits in the kernel for the next mt_net_read.
 *
 * Handlers run only inside mt_net_read, mt_net_wait and mt_net_destroy, or from the owner's loop.
 * They may call anything here but those three. */
#ifndef MT_NET_NET_H
#define MT_NET_NET_H

#include "base/error.h"
#include "moontick_limits.h"
#include "net/link.h"

typedef struct mt_net mt_net;
typedef struct mt_connection mt_connection;
struct mt_dtls;
struct uv_loop_s;

typedef enum mt_transport {
  MT_TRANSPORT_ENET,
  MT_TRANSPORT_WEBSOCKET,
  MT_TRANSPORT_TCP
} mt_transport;

/* Why a connection ended. */
typedef enum mt_hangup {
  MT_HANGUP_LOCAL,       /* this end closed it */
  MT_HANGUP_REMOTE,      /* the other end closed it */
  MT_HANGUP_IDLE,        /* it gave no sign of life for idle_ms */
  MT_HANGUP_UNTRUSTED,   /* a dial met a certificate that it can't accept */
  MT_HANGUP_UNREACHABLE, /* a dial that nobody answered */
  MT_HANGUP_BACKLOG,     /* it read too slowly: backlog_bytes or backlog_ms */
  MT_HANGUP_PROTOCOL,    /* what it sent can't be carried on from */
  MT_HANGUP_MEMORY,
} mt_hangup;

/* Why a connection was turned away: the limit that it would have passed. */
typedef enum mt_connection_limit { MT_SERVER_FULL, MT_ADDRESS_FULL } mt_connection_limit;

typedef struct mt_net_handlers {
  /* A client arrived, or a dial was answered. */
  void (*open)(void *context, mt_connection *connection);
  /* The bytes are good until it returns. */
  void (*message)(void *context, mt_connection *connection, mt_bytes message);
  /* Optional. A message over message_bytes was thrown away. */
  void (*oversized)(void *context, mt_connection *connection);
  /* Optional. Runs in place of `open`, to send a refusal. The connection then closes by itself,
   * and no other handler hears of it. */
  void (*refused)(void *context, mt_connection *connection, mt_connection_limit limit);
  /* Runs once for each connection that was opened or dialled, which is then freed. */
  void (*close)(void *context, mt_connection *connection, mt_hangup hangup);
} mt_net_handlers;

typedef struct mt_net_options {
  /* With a loop, the net reads by itself as the loop runs. With NULL, call mt_net_wait. */
  struct uv_loop_s *loop;
  /* Copied. message_bytes bounds what comes in, so a client raises it. */
  const mt_limits *limits;
  mt_net_handlers handlers;
  void *context;
  /* Imposed on each direction of every connection. All zeroes is a perfect link. */
  mt_link_options link;
  bool limit_loopback; /* holds loopback to the limits by address too */
} mt_net_options;

mt_net *mt_net_create(const mt_net_options *options, mt_error *error);

/* Sends what it can without waiting and closes every connection. The owner's loop must run once
 * more afterwards, to let go of two handles. Takes NULL. */
void mt_net_destroy(mt_net *net);

/* `host` is a name or an address; "::" is every address, IPv4 too. A `*port` of 0 picks a free one
 * and is set to it. WebSocket connections arrive through net/http.h. */
bool mt_net_listen_enet(mt_net *net, const char *host, uint16_t *port, mt_error *error);
bool mt_net_listen_tcp(mt_net *net, const char *host, uint16_t *port, mt_error *error);

/* Starts connecting over ENet or TCP, on a socket of its own; `open` or `close` tells how it went.
 * Sending may begin after `open`. Blocks only to look up a name. */
mt_connection *mt_net_dial(mt_net *net, mt_transport transport, const char *host, uint16_t port,
                           mt_error *error);

/* ENet inside DTLS. The ends come from net/dtls.h, and must outlive the net. */
bool mt_net_listen_dtls(mt_net *net, const char *host, uint16_t *port, struct mt_dtls *server,
                        mt_error *error);
mt_connection *mt_net_dial_dtls(mt_net *net, const char *host, uint16_t port,
                                struct mt_dtls *client, mt_error *error);

/* Stops or resumes reading as traffic arrives. While the net is held, its owner calls mt_net_read
 * at least every 50 ms or so: HTTP, resends and time limits wait for that too. */
void mt_net_hold(mt_net *net, bool held);

/* Handles all that has arrived or fallen due, then flushes. Never blocks. */
void mt_net_read(mt_net *net);

/* For a net with no loop: flushes, sleeps until there is work or the time is up, then reads. */
void mt_net_wait(mt_net *net, int timeout_ms);

/* Hands what is queued to the kernel. It costs nothing when nothing is. */
void mt_net_flush(mt_net *net);

/* Copies and queues a message. It can't fail: a connection that can't take it ends, and `close`
 * says why. Sending to one that is ending does nothing. */
void mt_net_send(mt_connection *connection, mt_delivery delivery, mt_bytes message);

/* Before sending to each of them; see base/prefetch.h. */
void mt_net_prefetch(mt_connection *const *connections, size_t count);

/* Before sending a message that may be large, such as a map, whole or in parts. Its size alone then
 * never counts as a slow reader's backlog: a few of that size may wait on top of backlog_bytes, and
 * they get more time than backlog_ms, in proportion. */
void mt_net_expect_large(mt_connection *connection, size_t size);

/* It answers the MT_LATEST messages that it is sent, so idle_ms applies when it stops. That matters
 * only on TCP, where there is no ping. */
void mt_net_expect_acknowledgements(mt_connection *connection);

/* Ends it once what is queued has been delivered, or after a few seconds. No more messages come
 * from it; `close` follows in the next read. */
void mt_net_close(mt_connection *connection);

/* Ends it at once, and queued messages are lost; `close` follows in the next read. */
void mt_net_abort(mt_connection *connection);

/* The owner's own pointer, NULL at first. */
void mt_connection_set_data(mt_connection *connection, void *data);
void *mt_connection_data(const mt_connection *connection);

mt_transport mt_connection_transport(const mt_connection *connection);
const struct mt_origin *mt_connection_origin(const mt_connection *connection);
const char *mt_connection_address(const mt_connection *connection);  /* "192.0.2.7", no port */
uint64_t mt_connection_address_key(const mt_connection *connection); /* for mt_table; IPv6 by /64 */
bool mt_connection_is_exempt(const mt_connection *connection); /* from the limits by address */
size_t mt_connection_backlog(const mt_connection *connection); /* bytes queued or unacknowledged */
uint32_t mt_connection_round_trip_ms(const mt_connection *connection); /* may be a system call */

const char *mt_transport_name(mt_transport transport); /* "enet", "websocket", "tcp" */
const char *mt_hangup_text(mt_hangup hangup);          /* "it read too slowly (backlog_bytes...)" */

/* Totals since the net was made, but for `connections`. Bytes are those of messages. */
typedef struct mt_net_counters {
  uint64_t connections[3]; /* open now, by mt_transport */
  uint64_t messages_in, messages_out, bytes_in, bytes_out;
  uint64_t messages_shed; /* unreliable ones not sent to a slow reader */
  uint64_t refused, backlog_drops, half_open_drops, bad_datagrams;
  uint64_t http_requests;
  size_t udp_buffer_bytes; /* what the kernel granted of the 4 MiB that ENet's sockets ask for */
} mt_net_counters;

mt_net_counters mt_net_counters_of(const mt_net *net);

#endif
