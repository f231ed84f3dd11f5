#include "support/mirror_pack.h"

#include "wire/field.h"
#include "wire/snapshot.h"

/* Ends the map of `count` pairs that began at `start`, with the fields that aren't nil. */
static void finish_map(const mt_record *record, const mt_value *values, size_t start, size_t count,
                       mt_buffer *out) {
  for (size_t i = 0; record && values && i < record->count; i++)
    if (values[i].form != MT_VALUE_NONE)
      count += mt_field_pack_named(&record->items[i], &values[i], NULL, out);
  mt_pack_map_at(out, start, count);
}

static void pack_entity(const mt_mirror_entity *entity, mt_buffer *out) {
  const mt_snapshot_entity plain = {
      .id = entity->id,
      .kind = entity->kind,
      .owner = entity->owner,
      .parent = entity->parent,
      .teleports = entity->teleports,
      .position = entity->position,
      .velocity = entity->velocity,
      .yaw = entity->yaw,
      .pitch = entity->pitch,
      .roll = entity->roll,
      .speed = entity->speed,
      .radius = entity->radius,
  };
  size_t start = out->size, count = mt_snapshot_entity_pairs(&plain, out);
  finish_map(&entity->kind->fields, entity->fields, start, count, out);
}

void mt_mirror_pack(const mt_mirror *mirror, mt_buffer *out) {
  const mt_schema *schema = mirror->options.schema;
  const mt_snapshot_head head = {
      .epoch = mirror->options.epoch,
      .tick = mirror->tick,
      .time = mirror->time,
      .input = mirror->input,
      .input_age = mirror->input_age,
      .inputs_queued = mirror->inputs_queued,
      .camera_entity = mirror->camera_entity,
      .camera_point = mirror->has_camera_point ? mirror->camera_point : NULL,
  };
  mt_snapshot_begin(&head, out);

  mt_pack_text(out, "entities");
  mt_pack_array(out, mirror->entities.count);
  MT_EACH (entity, &mirror->entities)
    pack_entity(entity, out);

  mt_pack_text(out, "players");
  mt_pack_array(out, mirror->players.count);
  MT_EACH (player, &mirror->players) {
    const mt_snapshot_player plain = {player->id, player->avatar, player->name, player->connected,
                                      player->is_bot};
    size_t start = out->size, count = mt_snapshot_player_pairs(&plain, out);
    finish_map(&schema->player_fields, player->fields, start, count, out);
  }

  mt_pack_text(out, "room");
  finish_map(schema ? &schema->room_fields : NULL, mirror->fields, out->size, 0, out);
}
