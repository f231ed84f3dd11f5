#include "room/sketch.h"

#include "base/text.h"
#include "world/shape.h"

enum { MOST_SKETCHES = 2000, SHOT_SECONDS = 2, LONGEST_SHOT = 1000, NEAR_MISS_RADII = 3 };

void mt_sketches_sweep(mt_room *room) {
  mt_sketches *sketches = room->sketches;
  if (sketches->swept == room->time)
    return;
  size_t kept = 0;
  MT_EACH (sketch, &sketches->list) {
    if (room->time <= sketch->drawn + sketch->seconds + MT_TIME_SLACK)
      sketches->list.items[kept++] = *sketch;
  }
  sketches->list.count = kept;
  sketches->swept = room->time;
  sketches->dropped = 0;
}

void mt_sketches_add(mt_room *room, const mt_sketch *sketch) {
  mt_sketches *sketches = room->sketches;
  mt_sketches_sweep(room);
  if (sketches->list.count < MOST_SKETCHES && mt_array_push(&sketches->list, *sketch))
    sketches->list.items[sketches->list.count - 1].drawn = room->time;
  else
    sketches->dropped++;
}

void mt_sketches_free(mt_room *room) {
  if (room->sketches)
    mt_array_free(&room->sketches->list);
  free(room->sketches);
}

mt_sketch mt_sketch_of_entity(const mt_room *room, const mt_entity *entity, mt_vec at,
                              const char *color) {
  mt_collider collider = mt_collider_of(&room->schema->kinds.items[entity->kind], entity->radius);
  bool is_round = collider.core.x == 0 && collider.core.y == 0;
  mt_sketch sketch = {.form = is_round ? MT_SKETCH_CIRCLE : MT_SKETCH_BOX,
                      .at = at,
                      .extent = mt_vec_scale(collider.core, 2),
                      .radius = collider.radius};
  mt_text_copy(sketch.color, sizeof sketch.color, mt_bytes_of_text(color));
  return sketch;
}

static void add_to_shot(mt_room *room, mt_sketch sketch) {
  sketch.layer = MT_DRAW_HITS;
  sketch.seconds = SHOT_SECONDS;
  mt_sketches_add(room, &sketch);
}

/* Where it was seen, and a line to where it really was. */
static void add_target(mt_room *room, const mt_entity *entity, mt_vec seen, bool is_hit) {
  add_to_shot(room, mt_sketch_of_entity(room, entity, seen, is_hit ? "red" : "silver"));
  if (!mt_vec_equal(seen, entity->position))
    add_to_shot(room, (mt_sketch){.at = seen, .extent = entity->position, .color = "silver"});
}

void mt_sketches_add_shot(mt_room *room, const mt_raycast *cast, const mt_hit *hit) {
  mt_vec direction = mt_vec_unit(cast->direction);
  double range = hit ? hit->distance : mt_min(cast->range, LONGEST_SHOT);
  mt_sketch ray = {
      .at = cast->from, .extent = mt_vec_along(cast->from, direction, range), .color = "silver"};
  if (hit && hit->entity)
    mt_text_copy(ray.color, sizeof ray.color, mt_bytes_of_text("red"));
  add_to_shot(room, ray);

  size_t count;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  for (const mt_entity *entity = entities; entity < entities + count; entity++) {
    if (entity->gone || room->schema->kinds.items[entity->kind].body != MT_BODY_SOLID)
      continue;
    mt_vec seen = mt_world_seen_at(room->world, cast, entity);
    double along = mt_vec_dot(mt_vec_subtract(seen, cast->from), direction);
    double miss = mt_vec_distance(seen, mt_vec_along(cast->from, direction, mt_min(along, range)));
    bool is_hit = hit && hit->entity == entity->id;
    if (is_hit || (along > entity->radius && miss <= NEAR_MISS_RADII * entity->radius))
      add_target(room, entity, seen, is_hit);
  }
}
