/* A client's life: dialling, staying connected, and asking for rooms. */
#include "client/client.h"

#include "base/text.h"
#include "wire/json.h"

#define PING_SECONDS 1.0
#define SILENCE_SECONDS 5.0 /* with a ping each second, this much means that the line is dead */
#define ANSWER_SECONDS 15.0 /* a busy server may take longer to greet a crowd */
#define ERROR_HALF_LIFE_SECONDS 0.06
#define FIRST_REDIAL_SECONDS 0.25
#define LONGEST_REDIAL_SECONDS 2.0

mt_client_options mt_client_options_defaults(void) {
  return (mt_client_options){.host = "127.0.0.1", .port = 7777, .resume_seconds = 60};
}

static bool set_up(mt_client *client, const mt_client_options *options, mt_error *error) {
  mt_bytes host = mt_bytes_of_text(options->host);
  if (host.size == 0 || host.size >= sizeof client->node.host)
    return mt_fail(error, "host must be a name or an address, such as \"127.0.0.1\"");
  if (options->port < 1 || options->port > UINT16_MAX)
    return mt_fail(error, "port must be from 1 to 65535, not %d", options->port);
  client->options = *options;
  client->options.host = client->options.name = client->options.key = client->options.token = NULL;
  mt_text_copy(client->node.host, sizeof client->node.host, host);
  mt_text_copy(client->key, sizeof client->key, mt_bytes_of_text(options->key));
  client->node.port = options->port;
  client->known[client->known_count++] = client->node;
  client->dial_at = client->give_up_at = -INFINITY;
  client->name = mt_bytes_copy(mt_bytes_of_text(options->name));
  client->token = mt_bytes_copy(mt_bytes_of_text(options->token));
  if (!client->name || !client->token)
    return mt_fail_memory(error);
  return options->transport.dial || mt_client_open_sockets(client, error);
}

mt_client *mt_client_create(const mt_client_options *options, char *error, size_t error_size) {
  mt_client *client = calloc(1, sizeof *client);
  mt_error why;
  if (client ? set_up(client, options, &why) : mt_fail_memory(&why))
    return client;
  if (error && error_size > 0)
    mt_text_copy(error, error_size, mt_bytes_of_text(why.text));
  mt_client_destroy(client);
  return NULL;
}

void mt_client_forget_room(mt_client *client) {
  mt_mirror_free(&client->mirror);
  mt_tracks_free(&client->tracks);
  mt_schema_free(client->schema);
  mt_map_free(client->map);
  mt_client_restart_inputs(client);
  mt_buffer_free(&client->packets.waiting);
  client->packets = (mt_packets_out){0};
  client->mirror = (mt_mirror){0};
  client->timeline = (mt_timeline){0};
  client->schema = NULL;
  client->prediction.parameters.map = client->map = NULL;
  client->room[0] = '\0';
}

static void end_connection(mt_client *client) {
  if (client->line != MT_LINE_DOWN)
    client->options.transport.hang_up(client->options.transport.context);
  client->line = MT_LINE_DOWN;
}

void mt_client_close(mt_client *client) {
  end_connection(client);
  client->state = MT_CLIENT_CLOSED;
}

void mt_client_destroy(mt_client *client) {
  if (!client)
    return;
  mt_client_flush_packets(client);
  mt_client_close(client);
  mt_client_close_sockets(client);
  mt_client_forget_room(client);
  mt_client_free_inputs(client);
  mt_array_free(&client->prediction.steps);
  mt_buffer_free(&client->request);
  mt_buffer_free(&client->parts);
  mt_buffer_free(&client->out);
  mt_unpacker_free(&client->unpacker);
  free(client->name);
  free(client->token);
  free(client);
}

mt_buffer *mt_client_begin(mt_client *client) {
  mt_buffer_clear(&client->out);
  return &client->out;
}

void mt_client_transmit(mt_client *client, bool reliable, mt_bytes message) {
  if (client->line < MT_LINE_GREETING)
    return;
  const mt_client_transport *transport = &client->options.transport;
  client->bytes_out += message.size;
  transport->send(transport->context, reliable, message.data, message.size);
}

void mt_client_finish(mt_client *client, bool reliable) {
  if (client->out.failed)
    mt_client_hang_up(client, "out of memory");
  else
    mt_client_transmit(client, reliable, mt_buffer_bytes(&client->out));
}

void mt_client_ping(mt_client *client) {
  mt_message_begin(mt_client_begin(client), "mt.ping", 1);
  mt_pack_key_number(&client->out, "time", client->now);
  client->ping_at = client->now + PING_SECONDS;
  mt_client_finish(client, true);
}

void mt_client_opened(mt_client *client, double now) {
  if (client->line != MT_LINE_DIALLING)
    return;
  client->now = client->heard_at = now;
  client->line = MT_LINE_GREETING;
  mt_buffer_free(&client->parts);
  mt_buffer *out = mt_client_begin(client);
  mt_message_begin(out, "hello", 7);
  mt_pack_key_bool(out, "redial", client->state == MT_CLIENT_RESUMING);
  mt_pack_key_bool(out, "parts", true);
  mt_pack_key_int(out, "version", MT_PROTOCOL_VERSION);
  mt_pack_key_text(out, "snapshots", "delta");
  mt_pack_key_text(out, "name", *client->name ? client->name : NULL);
  mt_pack_key_text(out, "key", *client->key ? client->key : NULL);
  mt_pack_key_text(out, "token", *client->token ? client->token : NULL);
  mt_client_finish(client, true);
}

void mt_client_dropped(mt_client *client, double now, const char *why) {
  if (client->state == MT_CLIENT_CLOSED)
    return;
  mt_error_set(&client->error, "%s:%d: %s", client->node.host, client->node.port, why);
  client->now = now;
  client->line = MT_LINE_DOWN;
  if (client->state == MT_CLIENT_LOBBY || client->state == MT_CLIENT_PLAYING) {
    client->state = MT_CLIENT_RESUMING;
    client->give_up_at = now + client->options.resume_seconds;
    client->redials = 0;
  }
  if (now >= client->give_up_at) {
    client->state = MT_CLIENT_CLOSED;
    return;
  }
  /* Spread by player, so that a restarted server isn't dialled by everyone in the same instant. */
  double wait = mt_min(FIRST_REDIAL_SECONDS * exp2(client->redials), LONGEST_REDIAL_SECONDS);
  client->dial_at = now + wait * (1 - client->player % 64 / 128.0);
  client->redials++;
}

void mt_client_hang_up(mt_client *client, const char *why) {
  end_connection(client);
  mt_client_dropped(client, client->now, why);
}

static void dial(mt_client *client) {
  /* A node that fails again may be gone for good, and any other knows where its rooms went. */
  if (client->redials > 1)
    client->node = client->known[(client->redials - 2) % client->known_count];
  const mt_client_transport *transport = &client->options.transport;
  client->line = MT_LINE_DIALLING;
  client->heard_at = client->now;
  if (!transport->dial(transport->context, client->node.host, client->node.port) &&
      client->line == MT_LINE_DIALLING)
    mt_client_dropped(client, client->now, "it can't be dialled");
}

static void tend_connection(mt_client *client) {
  bool greeting = client->line == MT_LINE_GREETING || client->line == MT_LINE_PROBING;
  bool waits = greeting || client->request.size > 0;
  double patience = waits && client->line != MT_LINE_DIALLING ? ANSWER_SECONDS : SILENCE_SECONDS;
  if (client->line == MT_LINE_DOWN) {
    if (client->now >= client->dial_at)
      dial(client);
  } else if (client->now - client->heard_at > patience) {
    mt_client_hang_up(client, "no answer; is the server running, and on that port?");
  } else if (client->line == MT_LINE_UP && client->now >= client->ping_at) {
    mt_client_ping(client);
  }
}

void mt_client_update(mt_client *client, double now) {
  double elapsed = mt_max(now - client->updated, 0);
  client->now = client->updated = now;
  if (client->state != MT_CLIENT_CLOSED)
    tend_connection(client);
  if (client->state != MT_CLIENT_PLAYING)
    return;
  /* Inputs go first: they answer the frame that was drawn last, so they carry its view tick. */
  mt_client_make_inputs(client, elapsed);
  mt_timeline_advance(&client->timeline, now, elapsed);
  double share = exp2(-elapsed / ERROR_HALF_LIFE_SECONDS);
  mt_prediction_fade(&client->prediction, share);
  mt_tracks_fade(&client->tracks, share);
  mt_tracks_show(&client->tracks, client->timeline.view_tick, mt_client_avatar(client));
}

static bool pack_json(mt_client *client, mt_buffer *out, const char *key, const char *json) {
  mt_pack_text(out, key);
  if (!json)
    mt_pack_nil(out);
  return !json || mt_json_parse(mt_bytes_of_text(json), out, &client->error) ||
         mt_fail(&client->error, "%s: %s", key, client->error.text);
}

bool mt_client_join(mt_client *client, const mt_client_request *request) {
  if (client->state == MT_CLIENT_CLOSED)
    return false;
  if (!request->mode && (request->create || !request->room))
    return mt_fail(&client->error, "name a mode, or a room to join");
  mt_buffer message = {0};
  mt_message_begin(&message, request->create ? "create_room" : "join_room", 7);
  mt_pack_key_text(&message, "room", request->room);
  mt_pack_key_text(&message, "mode", request->mode);
  mt_pack_key_text(&message, "name", request->name);
  mt_pack_key_text(&message, "password", request->password);
  if (!pack_json(client, &message, "data", request->data) ||
      !pack_json(client, &message, "settings", request->settings) ||
      !pack_json(client, &message, "mods", request->mods) ||
      (message.failed && !mt_fail_memory(&client->error))) {
    mt_buffer_free(&message);
    return false;
  }
  mt_buffer_free(&client->request);
  client->request = message;
  client->redirects = 0;
  mt_client_flush_packets(client);
  if (client->line == MT_LINE_UP)
    mt_client_transmit(client, true, mt_buffer_bytes(&message));
  return true;
}

void mt_client_leave(mt_client *client) {
  mt_client_flush_packets(client);
  mt_buffer_clear(&client->request);
  mt_message_begin(mt_client_begin(client), "leave_room", 0);
  /* While the line is down, it waits as a request does. */
  if (client->line == MT_LINE_UP)
    mt_client_finish(client, true);
  else if (client->schema)
    mt_buffer_append(&client->request, client->out.data, client->out.size);
}
