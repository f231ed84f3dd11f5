/* The client's insides. Calls go down this list: sockets.c is the usual transport, receive.c acts
 * on messages, client.c updates and asks for rooms, queries.c answers questions about the room,
 * inputs.c makes inputs, packets.c sends them with the mode's packets, and connection.c keeps the
 * connection. Only the first reads a clock or a socket. */
#ifndef MT_CLIENT_CLIENT_H
#define MT_CLIENT_CLIENT_H

#include "client/prediction.h"
#include "client/timeline.h"
#include "client/tracks.h"
#include "moontick_client.h"
#include "wire/convoy.h"
#include "wire/message.h"

enum { MT_KNOWN_NODES = 5, MT_REPEATED_PACKET_BYTES = 128 };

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

/* One of the mode's input fields, as the player holds it. Kept by name, which outlasts a reload. */
typedef struct mt_held_field {
  char *name;
  double number;
  mt_buffer packed; /* in place of the number, if it has any bytes */
  bool pressed;     /* was other than 0 since the last input */
} mt_held_field;

typedef struct mt_unconfirmed {
  mt_input input;
  mt_buffer fields;
} mt_unconfirmed;

typedef struct mt_inputs_out {
  mt_input controls;   /* as they are now */
  mt_input aimed;      /* as they were in the frame of a press or a packet, if `has_aim` */
  bool acted, has_aim; /* since the last input */
  MT_ARRAY(mt_held_field) held;

  double phase; /* how much of the next step is due, from 0 to 1 */
  double depth; /* how far ahead of the server the steps run, on average */
  mt_step last;
  mt_buffer last_fields;
  MT_ARRAY(mt_unconfirmed) unconfirmed; /* sent, and not known to have arrived */
  unsigned unacknowledged;              /* how overdue an ack is */
  mt_buffer message;                    /* the compact input being sent */
} mt_inputs_out;

typedef struct mt_recent_packet {
  uint32_t number, after; /* as in a convoy */
  size_t size;
  uint8_t message[MT_REPEATED_PACKET_BYTES];
} mt_recent_packet;

typedef struct mt_packets_out {
  mt_buffer waiting; /* a batch of the mode's packets, for the next input to take along */
  mt_recent_packet recent[MT_CONVOY_PACKETS_MOST]; /* whose inputs are unconfirmed, oldest first */
  size_t recent_count;
  uint32_t next_number;
  uint16_t joined;
} mt_packets_out;

struct mt_client {
  mt_client_options options; /* without its strings */
  char *name, *token;
  char key[257];
  uint32_t player;
  mt_client_state state;
  mt_error error;
  double now, updated;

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
  mt_schema *schema; /* NULL outside a room */
  mt_map *map;
  mt_mirror mirror;
  double tick_seen, time_seen; /* the latest pair of the two, to convert by */
  mt_timeline timeline;
  mt_tracks tracks;
  mt_prediction prediction;
  mt_inputs_out inputs;
  mt_packets_out packets;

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

/* inputs.c */

void mt_client_make_inputs(mt_client *client, double elapsed);

/* Sends the packets that wait for the next input now, with an input made early. */
void mt_client_flush_packets(mt_client *client);

/* After each snapshot. `shown` is the newest step that it showed for the first time, or NULL. */
void mt_client_confirm_inputs(mt_client *client, const mt_step *shown, size_t snapshot_size);

/* Input numbers start again; what the player holds stays held. */
void mt_client_restart_inputs(mt_client *client);
void mt_client_free_inputs(mt_client *client);

/* packets.c */

/* Sends a compact input, with the packets that wait for it or else with copies of recent ones. */
void mt_client_send_packets(mt_client *client, mt_bytes input);

/* Stops repeating the packets that follow inputs up to this one. */
void mt_client_confirm_packets(mt_client *client, uint64_t arrived);

/* queries.c */

uint32_t mt_client_avatar(const mt_client *client);

#endif
