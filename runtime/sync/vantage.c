#include "sync/vantage.h"

const mt_entity *mt_vantage_entity(const mt_vantage *vantage, uint32_t id) {
  const mt_sighting *seen = vantage->view->entities.items;
  size_t total, at, count = vantage->view->entities.count;
  const mt_entity *entities = mt_world_entities(mt_room_world(vantage->room), &total);
  MT_LOWER_BOUND(at, count, entities[seen[at].index].id < id);
  return at < count && entities[seen[at].index].id == id ? &entities[seen[at].index] : NULL;
}

static bool keep(void *context, mt_type type, uint32_t id) {
  const mt_vantage *vantage = context;
  return type == MT_TYPE_ENTITY ? mt_vantage_entity(vantage, id) != NULL
                                : mt_room_player(vantage->room, id) != NULL;
}

mt_reference_filter mt_vantage_filter(const mt_vantage *vantage) {
  return (mt_reference_filter){keep, (void *)vantage};
}

mt_snapshot_head mt_vantage_head(const mt_vantage *vantage, uint32_t epoch,
                                 const mt_room_status *status) {
  mt_snapshot_head head = {.epoch = epoch, .tick = status->tick, .time = status->time};
  const mt_player *player = vantage->player;
  if (!player)
    return head;
  head.input = player->input_seq;
  head.input_age = player->input_age;
  head.inputs_queued = player->inputs_queued;
  if (player->camera_entity && mt_vantage_entity(vantage, player->camera_entity))
    head.camera_entity = player->camera_entity;
  else if (player->has_camera_point)
    head.camera_point = player->camera_point;
  return head;
}
