/* What the caller may ask about the client and its room. */
#include "client/client.h"

mt_client_status mt_client_status_of(const mt_client *client) {
  const mt_core *core = client->core;
  const mt_schema *schema = core->schema;
  return (mt_client_status){.state = client->state,
                            .error = client->error.text,
                            .player = client->player,
                            .avatar = mt_core_avatar(core),
                            .key = client->key,
                            .room = client->room,
                            .mode = schema ? schema->mode : "",
                            .tick = schema ? (uint64_t)core->tick_seen : 0,
                            .view_tick = schema ? mt_core_view_tick(core) : 0,
                            .time = schema ? mt_core_view_time(core) : 0,
                            .round_trip = client->round_trip,
                            .input_delay = core->timeline.input_delay,
                            .inputs_queued = core->mirror.inputs_queued,
                            .snapshots = client->snapshots,
                            .bytes_in = client->bytes_in,
                            .bytes_out = client->bytes_out,
                            .resumes = client->resumes,
                            .corrections = core->prediction.corrections};
}

static bool show(const mt_client *client, const mt_core_entity *seen, mt_client_entity *entity) {
  *entity = (mt_client_entity){.id = (uint32_t)seen->id,
                               .owner = (uint32_t)seen->owner,
                               .parent = (uint32_t)seen->parent,
                               .kind = client->core->schema->kinds.items[(size_t)seen->kind].name,
                               .yaw = seen->yaw,
                               .pitch = seen->pitch,
                               .roll = seen->roll,
                               .radius = seen->radius};
  memcpy(entity->position, seen->position, sizeof entity->position);
  return true;
}

bool mt_client_entity_at(const mt_client *client, size_t index, mt_client_entity *entity) {
  mt_core_entity seen;
  return mt_core_entity_at(client->core, index, &seen) && show(client, &seen, entity);
}

bool mt_client_entity_of(const mt_client *client, uint32_t id, mt_client_entity *entity) {
  mt_core_entity seen;
  return mt_core_entity_of(client->core, id, &seen) && show(client, &seen, entity);
}

bool mt_client_player_at(const mt_client *client, size_t index, mt_client_player *player) {
  if (index >= client->core->mirror.players.count)
    return false;
  const mt_mirror_player *p = &client->core->mirror.players.items[index];
  *player = (mt_client_player){p->id, p->avatar, p->name, p->connected, p->is_bot};
  return true;
}

bool mt_client_camera(const mt_client *client, double position[3]) {
  const mt_mirror *mirror = &client->core->mirror;
  mt_client_entity entity;
  const double *point = mirror->camera_point;
  if (mt_client_entity_of(client, mirror->camera_entity, &entity) ||
      (!mirror->has_camera_point &&
       mt_client_entity_of(client, mt_core_avatar(client->core), &entity)))
    point = entity.position;
  else if (!mirror->has_camera_point)
    return false;
  memcpy(position, point, sizeof entity.position);
  return true;
}

static mt_data data_of(mt_bytes packed) {
  return (mt_data){.packed = packed.data, .size = packed.size};
}

static mt_data field_of(const mt_record *record, const mt_value *values, const char *name) {
  const mt_field *field = mt_record_find(record, mt_bytes_of_text(name));
  if (!field || !values)
    return (mt_data){0};
  const mt_value *value = &values[field - record->items];
  if (value->form == MT_VALUE_NUMBER)
    return (mt_data){.is_number = true, .number = value->number};
  return data_of(mt_value_bytes(value));
}

mt_data mt_client_entity_field(const mt_client *client, uint32_t id, const char *field) {
  const mt_mover_subject *own = mt_prediction_scripted(&client->core->prediction);
  if (own && own->id == id)
    return field_of(&own->kind->fields, own->fields, field);
  const mt_mirror_entity *entity = mt_mirror_entity_of(&client->core->mirror, id);
  return entity ? field_of(&entity->kind->fields, entity->fields, field) : (mt_data){0};
}

mt_data mt_client_player_field(const mt_client *client, uint32_t id, const char *field) {
  const mt_mirror_player *player = mt_mirror_player_of(&client->core->mirror, id);
  return player ? field_of(&client->core->schema->player_fields, player->fields, field)
                : (mt_data){0};
}

mt_data mt_client_room_field(const mt_client *client, const char *field) {
  const mt_schema *schema = client->core->schema;
  return schema ? field_of(&schema->room_fields, client->core->mirror.fields, field) : (mt_data){0};
}

mt_data mt_client_screens(const mt_client *client) {
  return data_of(mt_buffer_bytes(&client->core->screens));
}

mt_data mt_client_schema(const mt_client *client) {
  return client->core->schema ? data_of(client->core->schema->description) : (mt_data){0};
}

mt_data mt_client_map(const mt_client *client) {
  return client->core->map ? data_of(client->core->map->description) : (mt_data){0};
}
