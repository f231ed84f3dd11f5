/* The C client: it connects, keeps a copy of the room, predicts your avatar, draws the others
 * smoothly, and gets its seat back after a drop.
 *
 *     mt_client_options options = mt_client_options_defaults();
 *     mt_client *client = mt_client_create(&options, why, sizeof why);
 *     mt_client_join(client, &(mt_client_request){.mode = "space"});
 *     for (;;) {
 *       mt_client_poll(client, 0);
 *       for (size_t i = 0; mt_client_entity_at(client, i, &entity); i++)
 *         draw(&entity);
 *       mt_client_steer(client, &controls);
 *     }
 *
 * A client belongs to one thread. Pointers that it gives out are good until it is next polled,
 * updated or given a message. Times are seconds. docs/clients.md is the guide. */
#ifndef MOONTICK_CLIENT_H
#define MOONTICK_CLIENT_H

#include "moontick_limits.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mt_client mt_client;

/* Data from the server: a packet's fields, a declared field, the schema. All zeroes is nil. Asking
 * for what isn't there gives nil or the fallback, so calls chain. */
typedef struct mt_data {
  const uint8_t *packed; /* MessagePack, unless `is_number` */
  size_t size;
  bool is_number;
  double number;
} mt_data;

MT_PUBLIC mt_data mt_data_get(mt_data map, const char *key);
MT_PUBLIC mt_data mt_data_at(mt_data list, size_t index);
MT_PUBLIC size_t mt_data_count(mt_data list);
MT_PUBLIC double mt_data_number(mt_data data, double fallback); /* a boolean is 0 or 1 */

/* Copies as much of a string as fits, or "" for anything else, and returns `out`. */
MT_PUBLIC const char *mt_data_text(mt_data data, char *out, size_t capacity);

/* For the caller to free; NULL when out of memory. */
MT_PUBLIC char *mt_data_json(mt_data data);

/* Connecting */

/* Sockets that many clients share. One client alone needs none: it makes its own. */
typedef struct mt_client_network mt_client_network;

/* Your own way to carry messages, in place of sockets. Report what happens with mt_client_opened,
 * mt_client_received and mt_client_dropped, but never from inside these three. */
typedef struct mt_client_transport {
  bool (*dial)(void *context, const char *host, int port); /* false if it failed at once */
  void (*send)(void *context, bool reliable, const void *message, size_t size);
  void (*hang_up)(void *context); /* report nothing more of that connection */
  void *context;
} mt_client_transport;

typedef enum mt_client_detail {
  MT_CLIENT_SMOOTH, /* others are interpolated, for drawing */
  MT_CLIENT_LATEST, /* others stand where the last snapshot put them: cheaper, for bots */
  MT_CLIENT_BLIND,  /* snapshots are acknowledged but not read, for load tests */
} mt_client_detail;

/* Start from mt_client_options_defaults. The client copies all of it. */
typedef struct mt_client_options {
  const char *host;
  int port;
  bool tcp; /* in place of ENet */
  const char *name;
  const char *key;       /* from an earlier mt_client_status, to be the same player */
  const char *token;     /* a JWT from your own backend */
  double resume_seconds; /* how long to keep dialling after a drop; 0 for not at all */
  mt_client_detail detail;

  /* Gets every message but snapshots and pongs, once the client has acted on it: the mode's
   * packets, and "joined", "left", "error" and the like. It may call anything here except to poll,
   * update, feed or destroy a client. */
  void (*on_message)(void *context, const char *name, mt_data fields);
  void *context;

  mt_client_network *network;
  mt_client_transport transport; /* used if `dial` is set */

  /* Encrypts ENet; `port` is then the server's --dtls-port. The certificate must be for `host`. */
  bool dtls;
  const char *ca_file; /* PEM certificates to trust in place of the system's */

  /* Asked before each hello, with `context`, since a token may expire during a match. Its result is
   * copied, and takes the place of `token`; NULL keeps the last one. */
  const char *(*fresh_token)(void *context);
  bool link; /* a token's first login takes over the player of `key`, with their progress */
  const char *admin_token; /* to be sent scripts' errors by a server on another machine */
} mt_client_options;

/* 127.0.0.1:7777 over ENet, resuming for 60 seconds. */
MT_PUBLIC mt_client_options mt_client_options_defaults(void);

/* It dials at its first poll or update. On failure it returns NULL, and says why in `error`. */
MT_PUBLIC mt_client *mt_client_create(const mt_client_options *options, char *error,
                                      size_t error_size);

/* The server holds its seat for a while, unless it has left the room. NULL is fine. */
MT_PUBLIC void mt_client_destroy(mt_client *client);

/* Call once a frame. Waits up to `timeout` for messages, handles them, and updates the client. */
MT_PUBLIC void mt_client_poll(mt_client *client, double timeout);

/* With a shared network, wait on that and update each client. With your own transport, only update.
 * An update sends the inputs that are due, and moves what is drawn on to `now`. */
MT_PUBLIC void mt_client_update(mt_client *client, double now);

/* The clock that sockets go by. With your own transport any clock will do, if it never goes back.
 */
MT_PUBLIC double mt_client_now(void);

MT_PUBLIC mt_client_network *mt_client_network_create(char *error, size_t error_size);
MT_PUBLIC void mt_client_network_wait(mt_client_network *network, double timeout);
MT_PUBLIC void mt_client_network_destroy(mt_client_network *network); /* after its clients */

MT_PUBLIC void mt_client_opened(mt_client *client, double now);
MT_PUBLIC void mt_client_received(mt_client *client, double now, const void *message, size_t size);
MT_PUBLIC void mt_client_dropped(mt_client *client, double now, const char *why);

typedef enum mt_client_state {
  MT_CLIENT_CONNECTING, /* for the first time, or to another node */
  MT_CLIENT_LOBBY,
  MT_CLIENT_PLAYING,
  MT_CLIENT_RESUMING, /* dropped and dialling again; the room stays as it was last seen */
  MT_CLIENT_CLOSED,   /* for good; `error` says why */
} mt_client_state;

typedef struct mt_client_status {
  mt_client_state state;
  const char *error; /* the last refusal, or reason for a drop; else "" */
  uint32_t player, avatar;
  const char *key;         /* a secret; "" until the server has given one */
  const char *room, *mode; /* "" outside a room */
  uint64_t tick;           /* of the last snapshot */
  double view_tick, time;  /* what is being drawn, as a tick and as room time */
  double round_trip;       /* 0 until measured */
  double input_delay;      /* from making an input to the snapshot that shows it, lately */
  uint32_t inputs_queued;
  uint64_t snapshots, bytes_in, bytes_out, resumes;
  uint64_t corrections; /* snapshots that moved the prediction by more than rounding does */
} mt_client_status;

MT_PUBLIC mt_client_status mt_client_status_of(const mt_client *client);

/* Talking. Wherever a string is JSON, NULL means {}. After false, the status's `error` says why. */

typedef struct mt_client_request {
  const char *room; /* an id; or else */
  const char *mode; /* any room of this mode, or with `create` a new one */
  const char *password;
  const char *data; /* JSON: the mode's join fields */
  bool create;
  const char *name, *settings, *mods; /* of a new room; the last two are JSON */
  const char *tags;                   /* JSON: what the room's `room.tags` must include */
} mt_client_request;

/* May be called at once: the request waits for the connection, and follows redirects. It is dropped
 * if the key turns out to hold a seat already. The answer is "joined" or "error". When a script
 * sends the player on, "left" has `travel`, and "joined" follows with no request. */
MT_PUBLIC bool mt_client_join(mt_client *client, const mt_client_request *request);
MT_PUBLIC void mt_client_leave(mt_client *client);

/* A mode's packet goes out right behind the next input, which carries the controls and the view of
 * this frame, so a shot is judged by what the player saw. Any other message goes at once. */
MT_PUBLIC bool mt_client_send(mt_client *client, const char *name, const char *json);
MT_PUBLIC bool mt_client_send_packed(mt_client *client, const char *name, const void *fields,
                                     size_t size);

typedef struct mt_client_controls {
  double move[3]; /* each from -1 to 1 */
  double yaw, pitch, roll;
} mt_client_controls;

/* These hold until changed; the client makes the inputs. A `bool` input field that was set is true
 * in at least one input, however soon it is cleared. */
MT_PUBLIC void mt_client_steer(mt_client *client, const mt_client_controls *controls);
MT_PUBLIC bool mt_client_set_input(mt_client *client, const char *field, double number);
MT_PUBLIC bool mt_client_set_input_json(mt_client *client, const char *field, const char *json);

/* For an avatar with a `client` mover and physics of your own: where it is now. If the server
 * refuses, the avatar goes back and `corrections` rises. */
MT_PUBLIC void mt_client_place(mt_client *client, const double position[3]);

/* Looking */

typedef struct mt_client_entity {
  uint32_t id, owner, parent;
  const char *kind;
  double position[3], yaw, pitch, roll, radius;
} mt_client_entity;

/* As they should be drawn now: your avatar predicted, the others at the view tick. In id order;
 * false past the last, or for an id that isn't in view. */
MT_PUBLIC bool mt_client_entity_at(const mt_client *client, size_t index, mt_client_entity *entity);
MT_PUBLIC bool mt_client_entity_of(const mt_client *client, uint32_t id, mt_client_entity *entity);

typedef struct mt_client_player {
  uint32_t id, avatar;
  const char *name;
  bool connected, is_bot;
} mt_client_player;

MT_PUBLIC bool mt_client_player_at(const mt_client *client, size_t index, mt_client_player *player);

/* Where to watch from: the script's camera, or else your avatar. False when there is neither. */
MT_PUBLIC bool mt_client_camera(const mt_client *client, double position[3]);

/* Declared fields, as of the last snapshot. What is hidden from you is nil. */
MT_PUBLIC mt_data mt_client_entity_field(const mt_client *client, uint32_t id, const char *field);
MT_PUBLIC mt_data mt_client_player_field(const mt_client *client, uint32_t id, const char *field);
MT_PUBLIC mt_data mt_client_room_field(const mt_client *client, const char *field);

/* The screens that are showing, lowest first: a list of `{name, tree}`, as in docs/screens.md. Read
 * it again after "mt.screens", "joined" and "reloaded". */
MT_PUBLIC mt_data mt_client_screens(const mt_client *client);

/* The descriptions that docs/protocol.md explains, or nil. */
MT_PUBLIC mt_data mt_client_schema(const mt_client *client);
MT_PUBLIC mt_data mt_client_map(const mt_client *client);

#ifdef __cplusplus
}
#endif

#endif
