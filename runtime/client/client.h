/* The client's insides: a connection around a core, which does all that happens in a room. Calls go
 * down this list: sockets.c is the usual transport, receive.c acts on messages, client.c updates
 * and passes requests on, queries.c answers questions, and connection.c keeps the connection. Only
 * the first reads a clock or a socket. */
#ifndef MT_CLIENT_CLIENT_H
#define MT_CLIENT_CLIENT_H

#include "core/core.h"
#include "moontick_client.h"

enum { MT_KNOWN_NODES = 5 };

typedef struct mt_node_address {
  char host[256];
  int port;
} mt_node_address;

/* How far the present connection has got. */
typedef enum mt_client_link {
  MT_LINK_DOWN,
  MT_LINK_DIALLING,
  MT_LINK_GREETING, /* `hello` is sent */
  MT_LINK_PROBING,  /* welcomed; a held seat's `joined` would come before the first pong */
  MT_LINK_UP,
} mt_client_link;

struct mt_client {
  mt_client_options options; /* without its strings */
  char *name, *token, *admin_token;
  char key[257];
  uint32_t player;
  mt_client_state state;
  mt_error error;
  double now;

  mt_client_link link;
  mt_node_address node; /* where it is connected, or dialling */
  /* The address that it was given, then a cluster's other nodes: whom to try after a drop. */
  mt_node_address known[MT_KNOWN_NODES];
  size_t known_count;
  unsigned redials, redirects;
  double dial_at, give_up_at, heard_at, ping_at;
  struct mt_sockets *sockets; /* NULL with a transport of the caller's */
  mt_buffer request;          /* a `join_room` or `create_room` that has had no answer */
  mt_buffer parts;            /* of a large message, so far */

  char room[64];
  mt_core *core;

  double round_trip;
  uint64_t snapshots, bytes_in, bytes_out, resumes;
  mt_buffer out; /* the message being written */
  mt_unpacker unpacker;
};

/* client.c */

/* The client is zeroed. Free it even after a failure. Neither touches `sockets`. */
bool mt_client_init(mt_client *client, const mt_client_options *options, mt_error *error);
void mt_client_free(mt_client *client);
void mt_client_forget_room(mt_client *client);

static inline bool mt_client_in_room(const mt_client *client) {
  return client->core->schema != NULL;
}

/* connection.c */

/* Dials, pings or hangs up, when it is time to. */
void mt_client_keep_connected(mt_client *client);

/* Empties `client->out` and returns it. */
mt_buffer *mt_client_begin(mt_client *client);
void mt_client_transmit(mt_client *client, bool reliable, mt_bytes message);

/* Sends `client->out`. */
void mt_client_finish(mt_client *client, bool reliable);

void mt_client_ping(mt_client *client);

/* Ends the connection, and dials again if it may. */
void mt_client_hang_up(mt_client *client, const char *why);
void mt_client_close(mt_client *client);

/* Sends all that the core has put out. If the core's last call has not `succeeded`, hangs up. */
void mt_client_drain(mt_client *client, bool succeeded);

#endif
