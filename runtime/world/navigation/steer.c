/* One tick of `navigate`: each navigator picks the point to make for, and then they give way. */
#include "world/navigation/state.h"

/* The straight part of a route that lies just ahead. */
typedef struct leg {
  mt_spot aim;
  double beyond; /* about how far there is still to go from there */
} leg;

/* What is known of the navigator before, which the next one mostly shares. */
typedef struct steering {
  mt_world *world;
  mt_navigation *navigation;
  mt_traveller traveller;
  mt_atlas_page *page;
  size_t stalled;
} steering;

/* Leaves the leg straight for the goal if there is no way. False for want of effort. */
static bool find_leg(mt_atlas *atlas, mt_atlas_page *page, mt_spot at, leg *next) {
  mt_chart *chart = page->chart;
  mt_spot goal = next->aim;
  mt_cell cell, source;
  if (!chart || !mt_chart_locate(chart, &at, &cell) || !mt_chart_locate(chart, &goal, &source))
    return true;
  for (int level = 0; level < MT_ATLAS_LEVELS; level++) {
    const mt_atlas_flow *field = mt_atlas_use_flow(atlas, page, source, level);
    if (!field)
      return false;
    if (mt_flow_at(field->flow, cell)) {
      mt_cell aim = mt_flow_aim(field->flow, chart, at, cell);
      unsigned cost = mt_flow_at(field->flow, aim)->cost;
      mt_spot spot = mt_chart_spot(chart, aim);
      /* A level further out is always further to go. */
      double beyond = level * MT_WORLD_LIMIT + (cost + 1) * chart->size / MT_FLOW_STRAIGHT;
      bool sees_goal = cost == 0 && mt_chart_is_clear(chart, at, goal);
      *next = sees_goal ? (leg){goal, 0} : (leg){spot, beyond};
      return true;
    }
    if (field->flow->complete)
      break;
    source = field->next_source;
  }
  return true;
}

static mt_atlas_page *page_for(steering *pass, const mt_traveller *traveller) {
  const mt_traveller *last = &pass->traveller;
  if (traveller->kind != last->kind || traveller->z != last->z ||
      !mt_vec_equal(traveller->half, last->half)) {
    pass->traveller = *traveller;
    pass->page = mt_atlas_use_page(&pass->navigation->atlas, traveller);
  }
  return pass->page;
}

/* A blocker is reached from any side, though the route leads to one. */
static bool is_beside(const mt_world *world, const mt_walker *walker, const mt_entity *target) {
  if (!target || !mt_world_kind(world, target)->blocks)
    return false;
  mt_vec half = mt_collider_half(mt_world_collider(world, target));
  double margin = 1.25 * walker->radius + walker->longest_step;
  return fabs(walker->at.x - target->position.x) <= half.x + margin &&
         fabs(walker->at.y - target->position.y) <= half.y + margin;
}

/* In a gap with no play, a body that is a rounding away from the middle would never get in. */
static void line_up(mt_world *world, mt_entity *entity, mt_spot aim) {
  for (int axis = 0; axis < 2; axis++) {
    double wanted = axis ? aim.y : aim.x, *at = &entity->position.at[axis];
    if (*at != wanted && fabs(*at - wanted) < MT_OBSTACLE_SLACK) {
      *at = wanted;
      mt_world_refile(world, entity);
    }
  }
}

static mt_walker plan_step(steering *pass, mt_entity *entity, double dt) {
  mt_world *world = pass->world;
  const mt_entity *target = mt_world_find(world, entity->target);
  mt_vec goal = entity->has_goal ? mt_vec_bounded(entity->goal) : entity->position;
  goal = target ? target->position : goal;
  mt_vec half = mt_collider_half(mt_world_collider(world, entity));
  mt_walker walker = {.at = mt_spot_of(entity->position),
                      .radius = mt_max(half.x, half.y),
                      .z = entity->position.z,
                      .half_height = half.z,
                      .id = entity->id,
                      .kind = entity->kind,
                      .goal = mt_spot_of(goal),
                      .longest_step = entity->speed * dt};
  leg next = {walker.goal, 0};
  if ((target || entity->has_goal) && !is_beside(world, &walker, target)) {
    mt_atlas_page *page =
        page_for(pass, &(mt_traveller){half, walker.z, mt_world_kind(world, entity)});
    walker.chart = page ? page->chart : NULL;
    pass->stalled += !page || !find_leg(&pass->navigation->atlas, page, walker.at, &next);
  }
  line_up(world, entity, next.aim);
  walker.at = mt_spot_of(entity->position);

  double distance = mt_spot_distance(walker.at, next.aim);
  double share = distance > walker.longest_step ? walker.longest_step / distance : 1;
  walker.step = mt_spot_along((mt_spot){0, 0}, mt_spot_from_to(walker.at, next.aim), share);
  walker.remaining = target || entity->has_goal ? distance + next.beyond : INFINITY;
  /* A flyer keeps its height, which the route was made for, until the goal is in sight. */
  entity->steering.move =
      mt_vec_of(walker.step.x, walker.step.y, next.beyond == 0 ? (goal.z - walker.z) * share : 0);
  return walker;
}

/* A chart tells only of steps that keep their height, and that no other body may turn aside. */
static bool steps_in_the_open(const mt_world *world, const mt_entity *entity,
                              const mt_walker *walker) {
  const mt_map *map = world->map;
  return walker->chart && map && !mt_map_has_ground(map) && map->up == MT_UP_Z &&
         !world->schema->has_bodies && entity->gravity == 0 && entity->steering.move.z == 0 &&
         walker->z - walker->half_height > map->bounds.min.z &&
         walker->z + walker->half_height < map->bounds.max.z &&
         mt_chart_is_open(walker->chart, walker->at, mt_spot_along(walker->at, walker->step, 1));
}

static void hand_out_steps(mt_world *world, mt_navigation *navigation) {
  bool notes = mt_array_reserve(&navigation->open_at, world->entities.count);
  navigation->open_at.count = notes ? world->entities.count : 0;
  MT_EACH (at, &navigation->open_at)
    at->x = NAN;
  MT_EACH (walker, &navigation->crowd.walkers) {
    mt_entity *entity = mt_world_find(world, walker->id);
    entity->steering.move.x = walker->step.x;
    entity->steering.move.y = walker->step.y;
    if (notes && steps_in_the_open(world, entity, walker))
      navigation->open_at.items[entity - world->entities.items] = entity->position;
  }
}

bool mt_navigation_is_in_the_open(const mt_world *world, const mt_entity *entity) {
  size_t index = (size_t)(entity - world->entities.items);
  return world->navigation && index < world->navigation->open_at.count &&
         mt_vec_equal(world->navigation->open_at.items[index], entity->position);
}

static bool any_kind_navigates(const mt_schema *schema) {
  MT_EACH (kind, &schema->kinds) {
    if (kind->navigate)
      return true;
  }
  return false;
}

size_t mt_navigation_steer(mt_world *world, double dt) {
  steering pass = {.world = world};
  if (!any_kind_navigates(world->schema) || !(pass.navigation = mt_navigation_of(world)))
    return 0;
  mt_atlas_begin_pass(&pass.navigation->atlas);
  mt_crowd *crowd = &pass.navigation->crowd;
  crowd->walkers.count = 0;
  MT_EACH (entity, &world->entities) {
    if (!mt_world_kind(world, entity)->navigate || entity->gone || entity->control != MT_BY_MOVER ||
        mt_world_find(world, entity->parent))
      continue;
    mt_walker walker = plan_step(&pass, entity, dt);
    (void)mt_array_push(&crowd->walkers, walker); /* or else it keeps clear of nobody */
  }
  mt_crowd_give_way(crowd, world->schema->kinds.count);
  hand_out_steps(world, pass.navigation);
  return pass.stalled;
}
