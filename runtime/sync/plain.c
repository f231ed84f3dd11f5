#include "sync/plain.h"

/* Ends the map of `count` pairs that began at `start`, with the fields that are shown. */
static void finish_map(const mt_view_filter *filter, const mt_record *record,
                       const mt_value *values, uint64_t shown, size_t start, size_t count,
                       mt_buffer *out) {
  const mt_reference_filter references = mt_view_filter_references(filter);
  for (size_t i = 0; i < record->count; i++)
    if ((record->items[i].visibility_bit & ~shown) == 0)
      count += mt_field_pack_named(&record->items[i], &values[i], &references, out);
  mt_pack_map_at(out, start, count);
}

static void pack_entity(const mt_view_filter *filter, const mt_entity *entity, uint64_t shown,
                        mt_buffer *out) {
  const mt_snapshot_entity plain = {
      .id = entity->id,
      .kind = &mt_room_schema(filter->room)->kinds.items[entity->kind],
      .owner = mt_room_player(filter->room, entity->owner) ? entity->owner : 0,
      .parent = mt_view_filter_entity(filter, entity->parent) ? entity->parent : 0,
      .teleports = entity->teleports,
      .position = entity->position.at,
      .velocity = entity->velocity.at,
      .yaw = entity->yaw,
      .pitch = entity->pitch,
      .roll = entity->roll,
      .speed = entity->speed,
      .radius = entity->radius,
  };
  size_t start = out->size, count = mt_snapshot_entity_pairs(&plain, out);
  finish_map(filter, &plain.kind->fields, entity->fields, shown, start, count, out);
}

static void pack_player(const mt_view_filter *filter, size_t index, mt_buffer *out) {
  const mt_player *player = mt_room_player_at(filter->room, index);
  const mt_snapshot_player plain = {
      .id = player->id,
      .avatar = mt_view_filter_entity(filter, player->avatar) ? player->avatar : 0,
      .name = player->name,
      .connected = player->connected,
      .is_bot = player->is_bot,
  };
  size_t start = out->size, count = mt_snapshot_player_pairs(&plain, out);
  finish_map(filter, &mt_room_schema(filter->room)->player_fields, player->fields,
             mt_view_filter_of_player(filter, index), start, count, out);
}

void mt_plain_body(const mt_view_filter *filter, mt_buffer *out) {
  size_t total;
  const mt_entity *entities = mt_world_entities(mt_room_world(filter->room), &total);
  mt_pack_text(out, "entities");
  mt_pack_array(out, filter->view->entities.count);
  MT_EACH (sighting, &filter->view->entities)
    pack_entity(filter, &entities[sighting->index], sighting->shown, out);

  mt_pack_text(out, "players");
  mt_pack_array(out, mt_room_player_count(filter->room));
  for (size_t i = 0; i < mt_room_player_count(filter->room); i++)
    pack_player(filter, i, out);

  mt_pack_text(out, "room");
  finish_map(filter, &mt_room_schema(filter->room)->room_fields, mt_room_fields(filter->room),
             filter->view->room, out->size, 0, out);
}
