/* What the client does about each message from the server. */
#include "client/client.h"

#include "base/text.h"

enum {
  MOST_REDIRECTS = 24, /* joining by mode may take one for each room that refuses */
  MOST_PARTS_BYTES = 256 << 20,
};

#define ROUND_TRIP_SMOOTHING 0.25

typedef struct arrival {
  mt_bytes body;
  const msgpack_object *fields;
} arrival;

static void tell(mt_client *client, const char *name, mt_bytes body) {
  if (client->options.on_message)
    client->options.on_message(client->options.context, name,
                               (mt_data){.packed = body.data, .size = body.size});
}

/* Connected, with no seat. A client that had one is still resuming, until its request is answered.
 */
static void carry_on(mt_client *client) {
  client->link = MT_LINK_UP;
  if (!mt_client_in_room(client))
    client->state = MT_CLIENT_LOBBY;
  if (client->request.size > 0)
    mt_client_transmit(client, true, mt_buffer_bytes(&client->request));
}

/* False if the node has no port for this client's transport. */
static bool read_address(const mt_client *client, const msgpack_object *node,
                         mt_node_address *address) {
  const char *key = client->options.tcp ? "tcp_port" : client->options.dtls ? "dtls_port" : "port";
  int64_t port = mt_map_int(node, key, 0);
  mt_text_copy(address->host, sizeof address->host, mt_map_bytes(node, "host"));
  address->port = (int)port;
  return port >= 1 && port <= UINT16_MAX;
}

static void on_peers(mt_client *client, const arrival *message) {
  const msgpack_object *peers = mt_map_get(message->fields, "peers");
  client->known_count = 1;
  for (size_t i = 0; i < mt_list_count(peers) && client->known_count < MT_KNOWN_NODES; i++)
    client->known_count +=
        read_address(client, mt_list_at(peers, i), &client->known[client->known_count]);
}

static void on_welcome(mt_client *client, const arrival *message) {
  on_peers(client, message);
  bool may_hold_a_seat = client->key[0] || client->token[0];
  client->player = (uint32_t)mt_map_int(message->fields, "player", 0);
  mt_bytes key = mt_map_bytes(message->fields, "key");
  if (key.size > 0) /* a token's player has none */
    mt_text_copy(client->key, sizeof client->key, key);
  client->link = MT_LINK_PROBING;
  if (may_hold_a_seat) {
    /* With no time in it, since the answer may wait for a room. */
    mt_message_begin(mt_client_begin(client), "mt.ping", 0);
    mt_client_finish(client, true);
    return;
  }
  mt_client_ping(client);
  if (client->link == MT_LINK_PROBING)
    carry_on(client);
}

/* The seat ran out, or its room closed, while the client was away. The server has nobody to tell,
 * so the client says it for the server. */
static void lose_seat(mt_client *client) {
  static const char reason[] = "\x81\xa6reason\xa7"
                               "expired";
  mt_client_forget_room(client);
  client->state = MT_CLIENT_LOBBY;
  tell(client, "left", mt_bytes_of(reason, sizeof reason - 1));
}

static void on_pong(mt_client *client, const arrival *message) {
  double sample = client->now - mt_map_number(message->fields, "time", INFINITY);
  if (sample >= 0)
    client->round_trip +=
        (sample - client->round_trip) * (client->round_trip ? ROUND_TRIP_SMOOTHING : 1);
  if (client->link != MT_LINK_PROBING)
    return;
  carry_on(client);
  if (mt_client_in_room(client) && client->request.size == 0)
    lose_seat(client);
}

static void on_joined(mt_client *client, const arrival *message) {
  /* A request made while away is still wanted. Any other has its answer here. */
  client->resumes += client->state == MT_CLIENT_RESUMING;
  if (client->link == MT_LINK_PROBING && client->room[0] && client->request.size > 0)
    mt_client_transmit(client, true, mt_buffer_bytes(&client->request));
  mt_buffer_clear(&client->request);
  mt_text_copy(client->room, sizeof client->room, mt_map_bytes(message->fields, "room"));
  client->link = MT_LINK_UP;
  client->state = MT_CLIENT_PLAYING;
  client->redirects = 0;
}

static void on_left(mt_client *client, const arrival *message) {
  (void)message;
  mt_client_forget_room(client);
  if (client->link == MT_LINK_UP)
    client->state = MT_CLIENT_LOBBY;
}

/* Asks for the named room, with the password, join data and tags of the request that led here. */
static bool redirect_request(mt_client *client, mt_bytes room) {
  static const char *const CARRIED[] = {"password", "data", "tags"};
  mt_unpacker unpacker = {0};
  const msgpack_object *old =
      mt_list_at(mt_unpack(&unpacker, mt_buffer_bytes(&client->request), NULL), 1);
  bool lost = client->request.size > 0 && !old;
  mt_buffer request = {0};
  mt_message_begin(&request, "join_room", 1 + MT_COUNT(CARRIED));
  mt_pack_text(&request, "room");
  mt_pack_string(&request, room);
  for (size_t i = 0; i < MT_COUNT(CARRIED); i++) {
    const msgpack_object *value = mt_map_get(old, CARRIED[i]);
    mt_pack_text(&request, CARRIED[i]);
    mt_pack_object(&request, value ? value : &(msgpack_object){MSGPACK_OBJECT_NIL, {0}});
  }
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&client->request);
  client->request = request;
  return !lost && !request.failed;
}

static void on_redirect(mt_client *client, const arrival *message) {
  bool reachable = read_address(client, message->fields, &client->node);
  if (!reachable || ++client->redirects > MOST_REDIRECTS) {
    mt_error_set(&client->error, reachable ? "the nodes keep redirecting to each other"
                                           : "the room's node has no port for this transport");
    mt_client_close(client);
    return;
  }
  if (!redirect_request(client, mt_map_bytes(message->fields, "room"))) {
    mt_error_set(&client->error, "a redirect can't be followed: out of memory");
    mt_client_close(client);
    return;
  }
  mt_client_close(client);
  client->state = mt_client_in_room(client) ? MT_CLIENT_RESUMING : MT_CLIENT_CONNECTING;
  client->redials = 0;
  client->dial_at = client->now;
  client->give_up_at = client->now + client->options.resume_seconds;
}

static bool is_among(mt_bytes word, const char *const *words) {
  while (*words && !mt_bytes_is(word, *words))
    words++;
  return *words;
}

static void on_error(mt_client *client, const arrival *message) {
  static const char *const FINAL[] = {"replaced",    "kicked",    "banned",
                                      "bad_version", "bad_token", NULL};
  static const char *const REQUESTS[] = {"join_room", "create_room", "leave_room", NULL};
  mt_bytes code = mt_map_bytes(message->fields, "code");
  mt_bytes packet = mt_map_bytes(message->fields, "packet");
  mt_bytes text = mt_map_bytes(message->fields, "message");
  mt_error_set(&client->error, "%.*s: %.*s", MT_BYTES_ARGS(code), MT_BYTES_ARGS(text));
  if (is_among(code, FINAL) ||
      (client->link == MT_LINK_GREETING && mt_bytes_is(code, "bad_packet")))
    mt_client_close(client);
  else if (client->link == MT_LINK_GREETING)
    mt_client_hang_up(client, client->error.text);
  else if (is_among(packet, REQUESTS) || (packet.size == 0 && client->state != MT_CLIENT_PLAYING))
    mt_buffer_clear(&client->request);
  if (client->state == MT_CLIENT_RESUMING && client->link == MT_LINK_UP &&
      mt_client_in_room(client) && client->request.size == 0)
    lose_seat(client);
}

static const struct {
  const char *name;
  void (*act)(mt_client *, const arrival *);
} BUILT_IN[] = {
    {"welcome", on_welcome},   {"mt.pong", on_pong}, {"joined", on_joined},  {"left", on_left},
    {"redirect", on_redirect}, {"error", on_error},  {"mt.peers", on_peers},
};

/* False if the message is done with. */
static bool give_to_core(mt_client *client, mt_bytes bytes, mt_message message) {
  if (message.compact != MT_COMPACT_NONE && client->state != MT_CLIENT_PLAYING)
    return false;
  if (mt_bytes_is(message.name, "joined"))
    mt_core_start(client->core, client->player);
  mt_core_news news = mt_core_receive(client->core, client->now, bytes.data, bytes.size);
  client->snapshots += news == MT_CORE_SNAPSHOT;
  mt_client_drain(client, news != MT_CORE_DAMAGED);
  /* It plays on without a map that it can't read, since the server's word on walls still holds. */
  if (news == MT_CORE_UNPLAYABLE || (mt_bytes_is(message.name, "mt.map") && !client->core->map))
    mt_error_set(&client->error, "%s", mt_core_error(client->core));
  if (news == MT_CORE_UNPLAYABLE)
    mt_client_close(client);
  return news == MT_CORE_MESSAGE;
}

static void take_message(mt_client *client, mt_bytes bytes, mt_message message) {
  if (!give_to_core(client, bytes, message))
    return;

  char name[256];
  mt_text_copy(name, sizeof name, message.name);
  for (size_t i = 0; i < MT_COUNT(BUILT_IN); i++) {
    if (strcmp(name, BUILT_IN[i].name) != 0)
      continue;
    arrival parsed = {message.body, mt_unpack(&client->unpacker, message.body, NULL)};
    if (parsed.fields)
      BUILT_IN[i].act(client, &parsed);
    else
      mt_client_hang_up(client, "out of memory");
  }
  if (strcmp(name, "mt.pong") != 0)
    tell(client, name, message.body);
}

static void take_part(mt_client *client, mt_bytes body) {
  const msgpack_object *fields = mt_unpack(&client->unpacker, body, NULL);
  mt_bytes data = mt_map_bytes(fields, "data");
  mt_buffer_append(&client->parts, data.data, data.size);
  if (!fields || client->parts.failed || client->parts.size > MOST_PARTS_BYTES) {
    mt_client_hang_up(client, "out of memory");
    return;
  }
  if (!mt_map_bool(fields, "last", false))
    return;
  mt_buffer whole = client->parts;
  client->parts = (mt_buffer){0};
  mt_message message;
  if (mt_message_open(mt_buffer_bytes(&whole), MT_UNPACK_MAX_DEPTH, &message, NULL))
    take_message(client, mt_buffer_bytes(&whole), message);
  mt_buffer_free(&whole);
}

void mt_client_received(mt_client *client, double now, const void *bytes, size_t size) {
  if (client->link < MT_LINK_GREETING)
    return;
  client->now = client->heard_at = now;
  client->bytes_in += size;
  mt_message message;
  if (!mt_message_open(mt_bytes_of(bytes, size), MT_UNPACK_MAX_DEPTH, &message, NULL))
    return;
  if (mt_bytes_is(message.name, "mt.part"))
    take_part(client, message.body);
  else
    take_message(client, mt_bytes_of(bytes, size), message);
}
