/* Frames: a whole world in one block of doubles, so that a host crosses over once for it. Fields
 * change seldom, and are fetched apart. */
#include "core/core.h"

#include "core/fields.h"

static void begin(mt_core *core, double tick, double time, size_t entities, size_t players) {
  const mt_mirror *mirror = &core->mirror;
  mt_core_frame head = {.tick = tick,
                        .time = time,
                        .entities = (double)entities,
                        .players = (double)players,
                        .room_revision = (double)mirror->room_revision,
                        .camera_entity = mirror->camera_entity,
                        .has_camera_point = mirror->has_camera_point,
                        .input = mirror->input,
                        .input_age = mirror->input_age,
                        .inputs_queued = mirror->inputs_queued,
                        .partial = mirror->partial,
                        .delay = mt_timeline_delay(&core->timeline),
                        .corrections = (double)core->prediction.corrections};
  memcpy(head.camera_point, mirror->camera_point, sizeof head.camera_point);
  mt_buffer_clear(&core->frame);
  mt_buffer_append(&core->frame, &head, sizeof head);
}

static const mt_core_frame *finish(const mt_core *core) {
  return core->frame.failed ? NULL : (const mt_core_frame *)core->frame.data;
}

const mt_core_frame *mt_core_latest(mt_core *core) {
  const mt_mirror *mirror = &core->mirror;
  if (!mirror->ack.any)
    return NULL;
  begin(core, (double)mirror->tick, mirror->time, mirror->entities.count, mirror->players.count);
  MT_EACH (entity, &mirror->entities) {
    mt_core_entity sent = mt_core_as_sent(core, entity);
    mt_buffer_append(&core->frame, &sent, sizeof sent);
  }
  MT_EACH (player, &mirror->players) {
    mt_core_player sent = {player->id, player->avatar, player->connected, player->is_bot,
                           (double)player->revision};
    mt_buffer_append(&core->frame, &sent, sizeof sent);
  }
  return finish(core);
}

const mt_core_frame *mt_core_view(mt_core *core) {
  if (!core->mirror.ack.any)
    return NULL;
  size_t count = core->smooth ? core->tracks.in_view.count : core->mirror.entities.count;
  begin(core, mt_core_view_tick(core), mt_core_view_time(core), count, 0);
  mt_core_entity entity;
  for (size_t i = 0; mt_core_entity_at(core, i, &entity); i++)
    mt_buffer_append(&core->frame, &entity, sizeof entity);
  return finish(core);
}

static bool give_fields(mt_core *core, const mt_record *record, const mt_value *values) {
  mt_buffer_clear(&core->result);
  mt_fields_pack(record, values, &core->result);
  return !core->result.failed || mt_fail_memory(&core->error);
}

int mt_core_entity_fields(mt_core *core, uint32_t id, double revision) {
  const mt_mover_subject *own = mt_prediction_scripted(&core->prediction);
  if (own && own->id == id && (double)core->own_revision == revision)
    return give_fields(core, &own->kind->fields, own->fields);
  const mt_mirror_entity *latest = mt_mirror_entity_of(&core->mirror, id);
  if (latest && (double)latest->revision == revision)
    return give_fields(core, &latest->kind->fields, latest->fields);
  const mt_track *track = mt_tracks_find(&core->tracks, id);
  for (size_t i = 0; track && i < track->fields.count; i++) {
    const mt_past_fields *past = &track->fields.items[i];
    if ((double)past->revision != revision)
      continue;
    mt_buffer_clear(&core->result);
    mt_buffer_append(&core->result, past->packed.data, past->packed.size);
    return !core->result.failed || mt_fail_memory(&core->error);
  }
  return mt_fail(&core->error, "the last frame has no entity %u of that revision", id);
}

int mt_core_player_fields(mt_core *core, uint32_t id) {
  const mt_mirror_player *player = mt_mirror_player_of(&core->mirror, id);
  return player ? give_fields(core, &core->schema->player_fields, player->fields)
                : mt_fail(&core->error, "the room has no player %u", id);
}

int mt_core_room_fields(mt_core *core) {
  return core->schema ? give_fields(core, &core->schema->room_fields, core->mirror.fields)
                      : mt_fail(&core->error, "the core is in no room");
}

const char *mt_core_player_name(const mt_core *core, uint32_t id) {
  const mt_mirror_player *player = mt_mirror_player_of(&core->mirror, id);
  return player ? player->name : "";
}
