/* Between the net and its transports; private to this module. Calls go down: net.c, the
 * transports, connection.c, timers.c.
 *
 * A transport moves bytes. Limits, counters, the bad link and a connection's life are the same for
 * all, and live in connection.c. A connection that ends is only marked, and is freed at the end of
 * the read, so no transport or handler ever finds one gone from under it. */
#ifndef MT_NET_TRANSPORT_H
#define MT_NET_TRANSPORT_H

#include <uv.h>

#include "base/clock.h"
#include "base/table.h"
#include "net/net.h"
#include "net/socket.h"

enum { MT_SWEEPS_PER_ROUND = 5 }; /* what needn't be checked in each sweep is, once a round */
enum { MT_PROBES_PER_IDLE = 4 };  /* a silent peer is asked for a sign of life this early */

/* A listener, or anything else that lives as long as the net. It starts a larger struct. */
typedef struct mt_part mt_part;
struct mt_part {
  /* Optional. Runs every sweep. True while it has something to watch: an idle net stops sweeping.
   */
  bool (*sweep)(mt_part *part, int64_t now);
  /* Runs after every connection has been released. */
  void (*destroy)(mt_part *part);
  void (*before_read)(mt_part *part); /* optional */
  mt_part *next;
};

typedef struct mt_transport_calls {
  mt_transport transport;
  void (*send)(mt_connection *connection, mt_delivery delivery, mt_bytes message);
  void (*prefetch)(const mt_connection *connection); /* what `send` and `flush` will read */
  /* Writes what is queued; then, if the connection is closing, says goodbye. */
  void (*flush)(mt_connection *connection);
  void (*sweep)(mt_connection *connection); /* optional; runs at least once a round */
  /* Optional. Runs in each sweep of a peer that has long been silent, to ask for a sign of life.
   * True if it owes none. */
  bool (*probe)(mt_connection *connection);
  uint32_t (*round_trip_ms)(const mt_connection *connection);
  void (*release)(mt_connection *connection); /* drops the peer and frees the connection */
} mt_transport_calls;

typedef enum mt_connection_state {
  MT_CONNECTION_DIALLING,
  MT_CONNECTION_OPEN,
  MT_CONNECTION_CLOSING,
  MT_CONNECTION_ENDED,
} mt_connection_state;

/* It starts a transport's larger struct, whose next MT_CACHE_LINE bytes are what a send reads. */
struct mt_connection {
  mt_net *net;
  const mt_transport_calls *calls;
  void *data;
  mt_connection_state state;
  mt_hangup hangup;
  bool owned;    /* the owner knows of it, and hasn't had `close` yet */
  bool admitted; /* counts against the limits on connections */
  bool unflushed, unhurried, unfinished;
  bool heard;        /* something has come from it since the last sweep */
  bool probed;       /* since it was last heard */
  bool acknowledges; /* see mt_net_expect_acknowledgements */
  unsigned owed;     /* snapshots that it has been sent to acknowledge since it was last heard */
  mt_connection *next_unflushed, *next_unhurried, *next_unfinished;
  /* Running totals of bytes, which the transport keeps: their difference is the backlog. */
  uint64_t queued, delivered;
  uint64_t timed;         /* what had been queued when `deadline` was set */
  uint64_t timed_from;    /* and delivered */
  size_t extra_bytes;     /* bytes that may wait on top of backlog_bytes; see mt_net_expect_large */
  int64_t deadline;       /* for the dial, the timed bytes or the goodbye, by state */
  int64_t swept, silence; /* when it last was, and for how long nothing had come by then */
  struct mt_bad_link *bad_link;
  size_t index; /* in net->connections */
  mt_origin origin;
};

struct mt_net {
  mt_net_options options;
  mt_limits limits;
  mt_net_counters counters;

  uv_loop_t loop; /* every socket is on this one, whose descriptor is on the owner's */
  uv_timer_t sweep, delays;
  uv_timer_cb on_sweep, on_delayed; /* net.c's, for timers.c to start */
  void (*on_readable)(mt_net *net);
  uv_poll_t outer_poll;
  uv_timer_t outer_timer;
  int outer_handles;
  size_t sweeps; /* so far */
  bool held, reading;
  bool must_run; /* the loop must run again before anyone sleeps on its descriptor */

  mt_part *parts;
  MT_ARRAY(mt_connection *) connections;
  mt_connection *unflushed;  /* have something queued */
  mt_connection *unhurried;  /* likewise; see mt_connection_flush_with_others */
  mt_connection *unfinished; /* owe a `close`, or wait to be freed */
  size_t admitted;
  mt_table addresses; /* origin key -> admitted connections */
  mt_random seeds;

  struct mt_datagrams *datagrams; /* shared by the ENet ports; made with the first */
  struct mt_poller *poller;       /* likewise, by the streams */
  mt_buffer frame;                /* the framers' scratch */
  uint8_t scratch[64 << 10];      /* for one read of a stream */
};

/* timers.c */

/* How long the net may sleep if no traffic comes; -1 for ever. */
int mt_net_sleep_ms(mt_net *net);
void mt_net_set_alarm(mt_net *net);

void mt_net_add_part(mt_net *net, mt_part *part);
void mt_net_start_sweeping(mt_net *net);

/* Call after changing anything on the loop: libuv tells the kernel only as the loop runs. */
void mt_net_wake(mt_net *net);

/* For a part's before_read. A held net is read at every tick anyway, and a descriptor that is
 * watched costs the kernel a look at its watchers for each packet. So it is then read unasked. */
void mt_net_poll_unless_held(mt_net *net, uv_poll_t *poll, uv_poll_cb on_readable);

/* Makes sure that the bad link is looked at no later than `due`. */
void mt_net_expect_delayed(mt_net *net, int64_t due);

/* Whether connections_per_address applies. */
static inline bool mt_net_limits_origin(const mt_net *net, const mt_origin *origin) {
  return !origin->loopback || net->options.limit_loopback;
}

/* connection.c, for transports */

/* Hands a zeroed connection to the net. After false (out of memory) it is still the caller's. */
bool mt_connection_add(mt_net *net, mt_connection *connection, const mt_transport_calls *calls,
                       const mt_origin *origin);
void mt_connection_accept(mt_connection *connection); /* opens it, or turns it away */
void mt_connection_answered(mt_connection *connection);
void mt_connection_receive(mt_connection *connection, mt_delivery delivery, mt_bytes message);
void mt_connection_refuse_oversized(mt_connection *connection);
bool mt_connection_has_room_for(const mt_connection *connection, mt_bytes message);
void mt_connection_flush_later(mt_connection *connection);
/* For what can wait. A held net is read just before a tick, so it keeps this until that tick's
 * messages are flushed, or else until its next read. */
void mt_connection_flush_with_others(mt_connection *connection);
void mt_connection_close(mt_connection *connection, mt_hangup hangup);
void mt_connection_end(mt_connection *connection, mt_hangup hangup);

/* connection.c, for the net */

void mt_connection_sweep(mt_connection *connection, int64_t now);
/* Returns when the next one is due. */
int64_t mt_connection_deliver_delayed(mt_connection *connection, int64_t now);
void mt_connection_finish(mt_connection *connection);

/* The transports, for the net */

mt_connection *mt_enet_dial(mt_net *net, const char *name, uint16_t number, struct mt_dtls *dtls,
                            mt_error *error);
mt_connection *mt_tcp_dial(mt_net *net, const char *host, uint16_t port, mt_error *error);

#endif
