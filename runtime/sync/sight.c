#include "sync/sight.h"

const mt_entity *mt_sight_entity(const mt_sight *sight, uint32_t id) {
  size_t total, low = 0, high = sight->view->entities.count;
  const mt_entity *entities = mt_world_entities(mt_room_world(sight->room), &total);
  while (id != 0 && low < high) {
    size_t middle = low + (high - low) / 2;
    const mt_entity *found = &entities[sight->view->entities.items[middle].index];
    if (found->id == id)
      return found;
    if (found->id < id)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

static bool keep(void *context, mt_type type, uint32_t id) {
  const mt_sight *sight = context;
  return type == MT_TYPE_ENTITY ? mt_sight_entity(sight, id) != NULL
                                : mt_room_player(sight->room, id) != NULL;
}

mt_reference_filter mt_sight_filter(const mt_sight *sight) {
  return (mt_reference_filter){keep, (void *)sight};
}

mt_snapshot_head mt_sight_head(const mt_sight *sight, uint32_t epoch,
                               const mt_room_status *status) {
  mt_snapshot_head head = {.epoch = epoch, .tick = status->tick, .time = status->time};
  const mt_player *player = sight->player;
  if (!player)
    return head;
  head.input = player->input_seq;
  head.input_age = player->input_age;
  head.inputs_queued = player->inputs_queued;
  if (player->camera_entity && mt_sight_entity(sight, player->camera_entity))
    head.camera_entity = player->camera_entity;
  else if (player->has_camera_point)
    head.camera_point = player->camera_point;
  return head;
}
