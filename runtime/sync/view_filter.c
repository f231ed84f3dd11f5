#include "sync/view_filter.h"

const mt_entity *mt_view_filter_entity(const mt_view_filter *filter, uint32_t id) {
  const mt_world *world = mt_room_world(filter->room);
  const mt_entity *entity = mt_world_find(world, id);
  size_t total, at, count = filter->view->entities.count;
  const mt_entity *entities = mt_world_entities(world, &total);
  if (!entity || count == total)
    return entity;
  const mt_sighting *seen = filter->view->entities.items;
  size_t index = (size_t)(entity - entities);
  MT_LOWER_BOUND(at, count, seen[at].index < index);
  return at < count && seen[at].index == index ? entity : NULL;
}

static bool keep(void *context, mt_type type, uint32_t id) {
  const mt_view_filter *filter = context;
  return type == MT_TYPE_ENTITY ? mt_view_filter_entity(filter, id) != NULL
                                : mt_room_player(filter->room, id) != NULL;
}

mt_reference_filter mt_view_filter_references(const mt_view_filter *filter) {
  return (mt_reference_filter){keep, (void *)filter};
}

mt_snapshot_head mt_view_filter_head(const mt_view_filter *filter, uint32_t epoch,
                                     const mt_room_status *status) {
  mt_snapshot_head head = {.epoch = epoch, .tick = status->tick, .time = status->time};
  const mt_player *player = filter->player;
  if (!player)
    return head;
  head.input = player->input_seq;
  head.input_age = player->input_age;
  head.inputs_queued = player->inputs_queued;
  if (player->camera_entity && mt_view_filter_entity(filter, player->camera_entity))
    head.camera_entity = player->camera_entity;
  else if (player->has_camera_point)
    head.camera_point = player->camera_point;
  return head;
}
