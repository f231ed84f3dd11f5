/* A client's life: setting up, updating, and asking for rooms. */
#include "client/client.h"

#include "base/text.h"
#include "wire/json.h"

#define ERROR_HALF_LIFE_SECONDS 0.06

mt_client_options mt_client_options_defaults(void) {
  return (mt_client_options){.host = "127.0.0.1", .port = 7777, .resume_seconds = 60};
}

bool mt_client_init(mt_client *client, const mt_client_options *options, mt_error *error) {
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
  return (client->name && client->token) || mt_fail_memory(error);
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

void mt_client_free(mt_client *client) {
  mt_client_flush_packets(client);
  mt_client_close(client);
  mt_client_forget_room(client);
  mt_client_free_inputs(client);
  mt_array_free(&client->prediction.steps);
  mt_buffer_free(&client->request);
  mt_buffer_free(&client->parts);
  mt_buffer_free(&client->out);
  mt_unpacker_free(&client->unpacker);
  free(client->name);
  free(client->token);
}

void mt_client_update(mt_client *client, double now) {
  double elapsed = mt_max(now - client->updated, 0);
  client->now = client->updated = now;
  if (client->state != MT_CLIENT_CLOSED)
    mt_client_keep_connected(client);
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
  if (client->link == MT_LINK_UP)
    mt_client_transmit(client, true, mt_buffer_bytes(&message));
  return true;
}

void mt_client_leave(mt_client *client) {
  mt_client_flush_packets(client);
  mt_buffer_clear(&client->request);
  mt_message_begin(mt_client_begin(client), "leave_room", 0);
  /* While the link is down, it waits as a request does. */
  if (client->link == MT_LINK_UP)
    mt_client_finish(client, true);
  else if (client->schema)
    mt_buffer_append(&client->request, client->out.data, client->out.size);
}
