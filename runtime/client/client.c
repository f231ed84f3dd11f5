/* A client's life: setting up, updating, asking for rooms, and passing the controls on. */
#include "client/client.h"

#include "base/text.h"
#include "wire/json.h"

mt_client_options mt_client_options_defaults(void) {
  return (mt_client_options){.host = "127.0.0.1", .port = 7777, .resume_seconds = 60};
}

bool mt_client_init(mt_client *client, const mt_client_options *options, mt_error *error) {
  mt_bytes host = mt_bytes_of_text(options->host);
  if (host.size == 0 || host.size >= sizeof client->node.host)
    return mt_fail(error, "host must be a name or an address, such as \"127.0.0.1\"");
  if (options->port < 1 || options->port > UINT16_MAX)
    return mt_fail(error, "port must be from 1 to 65535, not %d", options->port);
  if (options->dtls && options->tcp)
    return mt_fail(error, "choose dtls or tcp, not both");
  if (options->ca_file && !options->dtls)
    return mt_fail(error, "ca_file is for dtls; set that too, or nothing would be encrypted");
  client->options = *options;
  client->options.ca_file = NULL;
  client->options.host = client->options.name = client->options.key = client->options.token = NULL;
  mt_text_copy(client->node.host, sizeof client->node.host, host);
  mt_text_copy(client->key, sizeof client->key, mt_bytes_of_text(options->key));
  client->node.port = options->port;
  client->known[client->known_count++] = client->node;
  client->dial_at = client->give_up_at = -INFINITY;
  client->name = mt_bytes_copy(mt_bytes_of_text(options->name));
  client->token = mt_bytes_copy(mt_bytes_of_text(options->token));
  client->core = mt_core_create((options->tcp ? MT_CORE_ORDERED : 0) |
                                (options->detail == MT_CLIENT_LATEST ? MT_CORE_LATEST : 0) |
                                (options->detail == MT_CLIENT_BLIND ? MT_CORE_BLIND : 0));
  client->admin_token = mt_bytes_copy(mt_bytes_of_text(options->admin_token));
  return (client->name && client->token && client->admin_token && client->core) ||
         mt_fail_memory(error);
}

void mt_client_forget_room(mt_client *client) {
  mt_core_start(client->core, client->player);
  client->room[0] = '\0';
}

static void flush_packets(mt_client *client) {
  if (client->link == MT_LINK_UP)
    mt_client_drain(client, mt_core_flush(client->core));
}

void mt_client_free(mt_client *client) {
  client->options.on_message = NULL;
  flush_packets(client);
  mt_client_close(client);
  mt_core_destroy(client->core);
  mt_buffer_free(&client->request);
  mt_buffer_free(&client->parts);
  mt_buffer_free(&client->out);
  mt_unpacker_free(&client->unpacker);
  free(client->name);
  free(client->token);
  free(client->admin_token);
}

void mt_client_update(mt_client *client, double now) {
  client->now = now;
  if (client->state != MT_CLIENT_CLOSED)
    mt_client_keep_connected(client);
  if (client->state == MT_CLIENT_PLAYING)
    mt_client_drain(client, mt_core_update(client->core, now, client->round_trip));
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
  mt_message_begin(&message, request->create ? "create_room" : "join_room", 8);
  mt_pack_key_text(&message, "room", request->room);
  mt_pack_key_text(&message, "mode", request->mode);
  mt_pack_key_text(&message, "name", request->name);
  mt_pack_key_text(&message, "password", request->password);
  if (!pack_json(client, &message, "data", request->data) ||
      !pack_json(client, &message, "settings", request->settings) ||
      !pack_json(client, &message, "mods", request->mods) ||
      !pack_json(client, &message, "tags", request->tags) ||
      (message.failed && !mt_fail_memory(&client->error))) {
    mt_buffer_free(&message);
    return false;
  }
  mt_buffer_free(&client->request);
  client->request = message;
  client->redirects = 0;
  flush_packets(client);
  if (client->link == MT_LINK_UP)
    mt_client_transmit(client, true, mt_buffer_bytes(&message));
  return true;
}

void mt_client_leave(mt_client *client) {
  flush_packets(client);
  mt_buffer_clear(&client->request);
  mt_message_begin(mt_client_begin(client), "leave_room", 0);
  /* While the link is down, it waits as a request does. */
  if (client->link == MT_LINK_UP)
    mt_client_finish(client, true);
  else if (mt_client_in_room(client))
    mt_buffer_append(&client->request, client->out.data, client->out.size);
}

/* Passes on whether a call to the core succeeded, and if not, why. */
static bool checked(mt_client *client, bool succeeded) {
  return succeeded || mt_fail(&client->error, "%s", mt_core_error(client->core));
}

bool mt_client_send_packed(mt_client *client, const char *name, const void *fields, size_t size) {
  bool waits = client->state == MT_CLIENT_RESUMING && mt_resume_keeps(client->core, name);
  if (client->link != MT_LINK_UP && !waits)
    return client->state != MT_CLIENT_CLOSED &&
           mt_fail(&client->error, "\"%s\" was not sent: the client is not connected yet", name);
  mt_buffer *out = mt_client_begin(client);
  mt_message_pack(out, mt_bytes_of_text(name), mt_bytes_of(fields, size));
  if (out->failed)
    return mt_fail_memory(&client->error);
  bool sent = checked(client, mt_core_send(client->core, out->data, out->size));
  mt_client_drain(client, true);
  return sent;
}

bool mt_client_send(mt_client *client, const char *name, const char *json) {
  mt_buffer fields = {0};
  bool sent = (!json || mt_json_parse(mt_bytes_of_text(json), &fields, &client->error)) &&
              mt_client_send_packed(client, name, fields.data, fields.size);
  mt_buffer_free(&fields);
  return sent;
}

void mt_client_steer(mt_client *client, const mt_client_controls *controls) {
  mt_core_steer(client->core, controls->move[0], controls->move[1], controls->move[2],
                mt_bounded(controls->yaw), mt_bounded(controls->pitch), mt_bounded(controls->roll));
}

void mt_client_place(mt_client *client, const double position[3]) {
  mt_core_place(client->core, position[0], position[1], position[2]);
}

/* To what is packed in `client->out`. */
static bool set_input(mt_client *client, const char *field) {
  const mt_buffer *out = &client->out;
  return out->failed
             ? mt_fail_memory(&client->error)
             : checked(client, mt_core_set_input(client->core, field, out->data, out->size));
}

bool mt_client_set_input(mt_client *client, const char *field, double number) {
  mt_pack_number(mt_client_begin(client), number);
  return set_input(client, field);
}

bool mt_client_set_input_json(mt_client *client, const char *field, const char *json) {
  return mt_json_parse(mt_bytes_of_text(json ? json : "{}"), mt_client_begin(client),
                       &client->error) &&
         set_input(client, field);
}
