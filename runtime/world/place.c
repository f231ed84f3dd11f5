/* A script's moves of an entity. */
#include "world/slide.h"

void mt_world_teleport(mt_world *world, mt_entity *entity, mt_vec position) {
  entity->teleports += !entity->jumped;
  entity->jumped = true;
  mt_world_place(world, entity, position);
}

static bool is_jump(const mt_world *world, const mt_entity *entity, mt_vec position) {
  double pace = mt_max(entity->speed, mt_vec_length(entity->velocity));
  return mt_vec_distance(position, entity->settled) >
         8 * entity->radius + 2 * pace / world->schema->tick_rate;
}

void mt_world_place(mt_world *world, mt_entity *entity, mt_vec position) {
  position = mt_vec_bounded(position);
  if (!entity->jumped && is_jump(world, entity, position)) {
    entity->teleports++;
    entity->jumped = true;
  }
  if (entity->jumped) {
    entity->settled = entity->position = position;
    entity->last_bend = 0;
    mt_world_forget_trail(world, entity);
    mt_world_refile(world, entity);
  } else {
    mt_body_move_to(world, entity, position);
  }
  const mt_entity *parent = mt_world_find(world, entity->parent);
  if (parent)
    entity->offset = mt_vec_subtract(entity->position, parent->position);
}

bool mt_world_is_walled_off(mt_world *world, mt_entity *entity, mt_vec position) {
  if (entity->jumped || is_jump(world, entity, position))
    return false;
  mt_move_parameters parameters = mt_world_move_parameters(world, entity, 0);
  parameters.world = NULL;
  mt_stop stop =
      mt_stop_find(&parameters, entity->position, mt_vec_subtract(position, entity->position));
  return stop.rank != MT_STOP_NONE && stop.normal.at[mt_up_axis(parameters.up)] < MT_FLOOR;
}
