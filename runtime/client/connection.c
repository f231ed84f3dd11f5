/* Dialling, staying connected, and sending. */
#include "client/client.h"

#define PING_SECONDS 1.0
#define SILENCE_SECONDS 5.0 /* with a ping each second, this much means that the link is dead */
#define ANSWER_SECONDS 15.0 /* a busy server may take longer to greet a crowd */
#define FIRST_REDIAL_SECONDS 0.25
#define LONGEST_REDIAL_SECONDS 2.0

static void end_connection(mt_client *client) {
  if (client->link != MT_LINK_DOWN)
    client->options.transport.hang_up(client->options.transport.context);
  client->link = MT_LINK_DOWN;
}

void mt_client_close(mt_client *client) {
  end_connection(client);
  client->state = MT_CLIENT_CLOSED;
}

mt_buffer *mt_client_begin(mt_client *client) {
  mt_buffer_clear(&client->out);
  return &client->out;
}

void mt_client_transmit(mt_client *client, bool reliable, mt_bytes message) {
  if (client->link < MT_LINK_GREETING)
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
  if (client->link != MT_LINK_DIALLING)
    return;
  client->now = client->heard_at = now;
  client->link = MT_LINK_GREETING;
  mt_buffer_free(&client->parts);
  const mt_client_options *options = &client->options;
  const char *fresh = options->fresh_token ? options->fresh_token(options->context) : NULL;
  char *token = fresh ? mt_bytes_copy(mt_bytes_of_text(fresh)) : NULL;
  if (token) {
    free(client->token);
    client->token = token;
  }
  mt_buffer *out = mt_client_begin(client);
  mt_message_begin(out, "hello", 10);
  mt_pack_key_bool(out, "link", options->link);
  mt_pack_key_text(out, "admin_token", *client->admin_token ? client->admin_token : NULL);
  mt_pack_key_bool(out, "redial", client->state == MT_CLIENT_RESUMING);
  mt_pack_key_bool(out, "parts", true);
  mt_pack_key_bool(out, "resume", true);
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
  client->link = MT_LINK_DOWN;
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

/* The listener may call into the core, which would write over its result. */
static void tell_emit(mt_client *client, mt_bytes emit) {
  uint8_t *copy = client->options.on_message ? (uint8_t *)mt_bytes_copy(emit) : NULL;
  if (!copy)
    return;
  char name[256];
  mt_data pair = {.packed = copy, .size = emit.size};
  client->options.on_message(client->options.context,
                             mt_data_text(mt_data_at(pair, 0), name, sizeof name),
                             mt_data_at(pair, 1));
  free(copy);
}

void mt_client_drain(mt_client *client, bool succeeded) {
  mt_core *core = client->core;
  for (mt_core_output kind; (kind = mt_core_next(core));) {
    mt_bytes bytes = mt_bytes_of(mt_core_bytes(core), mt_core_size(core));
    if (kind == MT_CORE_EMIT)
      tell_emit(client, bytes);
    else
      mt_client_transmit(client, kind == MT_CORE_RELIABLE, bytes);
  }
  if (!succeeded)
    mt_client_hang_up(client, mt_core_error(core));
}

static void dial(mt_client *client) {
  /* A node that fails again may be gone for good, and any other knows where its rooms went. */
  if (client->redials > 1)
    client->node = client->known[(client->redials - 2) % client->known_count];
  const mt_client_transport *transport = &client->options.transport;
  client->link = MT_LINK_DIALLING;
  client->heard_at = client->now;
  if (!transport->dial(transport->context, client->node.host, client->node.port) &&
      client->link == MT_LINK_DIALLING)
    mt_client_dropped(client, client->now, "it can't be dialled");
}

void mt_client_keep_connected(mt_client *client) {
  bool greeting = client->link == MT_LINK_GREETING || client->link == MT_LINK_PROBING;
  bool waits = greeting || client->request.size > 0;
  double patience = waits && client->link != MT_LINK_DIALLING ? ANSWER_SECONDS : SILENCE_SECONDS;
  if (client->link == MT_LINK_DOWN) {
    if (client->now >= client->dial_at)
      dial(client);
  } else if (client->now - client->heard_at > patience) {
    mt_client_hang_up(client, "no answer; is the server running, and on that port?");
  } else if (client->link == MT_LINK_UP && client->now >= client->ping_at) {
    mt_client_ping(client);
  }
}
