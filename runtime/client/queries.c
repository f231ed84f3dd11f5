/* What the caller may ask about the client and its room. */
#include "client/client.h"

uint32_t mt_client_avatar(const mt_client *client) {
  const mt_mirror_player *me = mt_mirror_player_of(&client->mirror, client->player);
  return me ? me->avatar : 0;
}

mt_client_status mt_client_status_of(const mt_client *client) {
  const mt_schema *schema = client->schema;
  bool trails = client->options.detail == MT_CLIENT_SMOOTH && client->timeline.samples > 0;
  double view_tick = trails ? client->timeline.view_tick : client->tick_seen;
  return (mt_client_status){
      .state = client->state,
      .error = client->error.text,
      .player = client->player,
      .avatar = mt_client_avatar(client),
      .key = client->key,
      .room = client->room,
      .mode = schema ? schema->mode : "",
      .tick = schema ? (uint64_t)client->tick_seen : 0,
      .view_tick = schema ? view_tick : 0,
      .time = schema ? client->time_seen + (view_tick - client->tick_seen) / schema->tick_rate : 0,
      .round_trip = client->round_trip,
      .input_delay = client->timeline.input_delay,
      .inputs_queued = client->mirror.inputs_queued,
      .snapshots = client->snapshots,
      .bytes_in = client->bytes_in,
      .bytes_out = client->bytes_out,
      .resumes = client->resumes,
      .corrections = client->prediction.corrections};
}

static void set_pose(mt_client_entity *entity, mt_vec position, mt_vec angles) {
  memcpy(entity->position, position.at, sizeof entity->position);
  entity->yaw = angles.x;
  entity->pitch = angles.y;
  entity->roll = angles.z;
}

static mt_waypoint in_view(const mt_client *client, const mt_track *track) {
  return mt_track_at(track, client->timeline.view_tick, client->schema->tick_rate);
}

static mt_vec predicted(const mt_client *client) {
  return mt_prediction_drawn(&client->prediction, client->inputs.phase);
}

/* Your avatar is ahead of the server, and points where you aim now. */
static void show_own(const mt_client *client, mt_client_entity *entity) {
  const mt_input *controls = &client->inputs.controls;
  if (entity->id != client->prediction.avatar)
    return;
  set_pose(entity, predicted(client),
           controls->given ? mt_vec_of(controls->yaw, controls->pitch, controls->roll)
                           : mt_vec_of(entity->yaw, entity->pitch, entity->roll));
}

static bool show_track(const mt_client *client, const mt_track *track, mt_client_entity *entity) {
  if (!track)
    return false;
  *entity = (mt_client_entity){track->id, track->owner, track->parent, track->kind->name,
                               .radius = track->radius};
  mt_waypoint now = in_view(client, track);
  /* What your avatar carries would trail behind it otherwise. */
  const mt_track *parent = track->parent && track->parent == client->prediction.avatar
                               ? mt_tracks_find(&client->tracks, track->parent)
                               : NULL;
  if (parent)
    now.position = mt_vec_add(predicted(client),
                              mt_vec_subtract(now.position, in_view(client, parent).position));
  set_pose(entity, parent ? now.position : mt_vec_add(now.position, track->error), now.angles);
  show_own(client, entity);
  return true;
}

static bool show_latest(const mt_client *client, const mt_mirror_entity *latest,
                        mt_client_entity *entity) {
  if (!latest)
    return false;
  *entity = (mt_client_entity){latest->id, latest->owner, latest->parent, latest->kind->name,
                               .radius = latest->radius};
  set_pose(entity, mt_vec_from(latest->position),
           mt_vec_of(latest->yaw, latest->pitch, latest->roll));
  show_own(client, entity);
  return true;
}

bool mt_client_entity_at(const mt_client *client, size_t index, mt_client_entity *entity) {
  const mt_tracks *tracks = &client->tracks;
  if (client->options.detail == MT_CLIENT_SMOOTH)
    return index < tracks->in_view.count &&
           show_track(client, &tracks->all.items[tracks->in_view.items[index]], entity);
  return index < client->mirror.entities.count &&
         show_latest(client, &client->mirror.entities.items[index], entity);
}

bool mt_client_entity_of(const mt_client *client, uint32_t id, mt_client_entity *entity) {
  if (client->options.detail == MT_CLIENT_SMOOTH)
    return show_track(client, mt_tracks_find(&client->tracks, id), entity);
  return show_latest(client, mt_mirror_entity_of(&client->mirror, id), entity);
}

bool mt_client_player_at(const mt_client *client, size_t index, mt_client_player *player) {
  if (index >= client->mirror.players.count)
    return false;
  const mt_mirror_player *p = &client->mirror.players.items[index];
  *player = (mt_client_player){p->id, p->avatar, p->name, p->connected, p->is_bot};
  return true;
}

bool mt_client_camera(const mt_client *client, double position[3]) {
  const mt_mirror *mirror = &client->mirror;
  mt_client_entity entity;
  const double *point = mirror->camera_point;
  if (mt_client_entity_of(client, mirror->camera_entity, &entity) ||
      (!mirror->has_camera_point && mt_client_entity_of(client, mt_client_avatar(client), &entity)))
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
  const mt_mirror_entity *entity = mt_mirror_entity_of(&client->mirror, id);
  return entity ? field_of(&entity->kind->fields, entity->fields, field) : (mt_data){0};
}

mt_data mt_client_player_field(const mt_client *client, uint32_t id, const char *field) {
  const mt_mirror_player *player = mt_mirror_player_of(&client->mirror, id);
  return player ? field_of(&client->schema->player_fields, player->fields, field) : (mt_data){0};
}

mt_data mt_client_room_field(const mt_client *client, const char *field) {
  const mt_schema *schema = client->schema;
  return schema ? field_of(&schema->room_fields, client->mirror.fields, field) : (mt_data){0};
}

mt_data mt_client_schema(const mt_client *client) {
  return client->schema ? data_of(client->schema->description) : (mt_data){0};
}

mt_data mt_client_map(const mt_client *client) {
  return client->map ? data_of(client->map->description) : (mt_data){0};
}
