#include "support/scene.h"

#include "wire/json.h"
#include "world/internal.h"

void mt_scene_near(double value, double expected, double tolerance, const char *what,
                   const char *file, int line) {
  if (fabs(value - expected) <= tolerance)
    return;
  print_error("%s is %.12g, not within %g of %.12g\n", what, value, tolerance, expected);
  _fail(file, line);
}

void mt_scene_pack(const char *json, mt_buffer *out) {
  mt_buffer text = {0};
  for (const char *c = json; *c; c++)
    mt_buffer_u8(&text, *c == '\'' ? '"' : (uint8_t)*c);
  mt_error error;
  assert_ok(mt_json_parse(mt_buffer_bytes(&text), out, &error), error);
  mt_buffer_free(&text);
}

mt_scene mt_scene_open(const char *kinds, const mt_limits *limits) {
  mt_buffer json = {0}, packed = {0};
  mt_buffer_printf(&json, "{'mode': 'scene', 'tick_rate': 10, 'kinds': [%s]}", kinds);
  mt_scene_pack(mt_buffer_text(&json), &packed);
  mt_error error;
  mt_limits defaults = mt_limits_defaults();
  mt_scene scene = {.schema = mt_schema_parse(mt_buffer_bytes(&packed), &error), .dt = 0.1};
  assert_ok(scene.schema, error);
  scene.world = mt_world_create(scene.schema, limits ? limits : &defaults);
  assert_non_null(scene.world);
  mt_buffer_free(&json);
  mt_buffer_free(&packed);
  return scene;
}

void mt_scene_close(mt_scene *scene) {
  mt_world_destroy(scene->world);
  mt_schema_free(scene->schema);
}

mt_map *mt_scene_map(const char *json) {
  mt_buffer packed = {0};
  mt_scene_pack(json, &packed);
  mt_error error;
  mt_map *map = mt_map_parse(mt_buffer_bytes(&packed), &error);
  assert_ok(map, error);
  mt_buffer_free(&packed);
  return map;
}

mt_vec mt_scene_random_point(mt_random *random, double extent) {
  mt_vec point;
  for (int axis = 0; axis < 3; axis++)
    point.at[axis] = mt_random_between(random, -extent, extent);
  return point;
}

mt_map *mt_scene_random_map(mt_random *random, double extent, bool hills) {
  mt_buffer json = {0};
  mt_buffer_printf(&json, "{'bounds': {'min': [%g, %g], 'max': [%g, %g]}, 'walls': [", -2 * extent,
                   -2 * extent, 2 * extent, 2 * extent);
  /* Whole numbers, so that walls meet flush and share edges, as hand-made ones do. */
  for (uint64_t left = 1 + mt_random_below(random, 100); left > 0; left--) {
    mt_vec at = mt_scene_random_point(random, extent), size = mt_scene_random_point(random, 8);
    int x = (int)at.x, y = (int)at.y, z = (int)at.z;
    int width = abs((int)size.x), depth = abs((int)size.y), height = abs((int)size.z);
    if (left % 2)
      mt_buffer_printf(&json, "{'min': [%d, %d], 'max': [%d, %d]}", x, y, x + width, y + depth);
    else
      mt_buffer_printf(&json, "{'min': [%d, %d, %d], 'max': [%d, %d, %d]}", x, y, z, x + width,
                       y + depth, z + height);
    mt_buffer_printf(&json, left > 1 ? "," : "]");
  }
  if (hills) {
    mt_buffer_printf(&json, ", 'heights': {'origin': [%g, %g], 'cell': %g, ", -extent, -extent / 2,
                     extent / 4);
    mt_buffer_printf(&json, "'columns': 8, 'rows': 5, 'values': [");
    for (int left = 40; left > 0; left--)
      mt_buffer_printf(&json, "%g%s", mt_random_between(random, -extent / 2, 0),
                       left > 1 ? "," : "]}");
  }
  mt_buffer_printf(&json, "}");
  mt_map *map = mt_scene_map(mt_buffer_text(&json));
  mt_buffer_free(&json);
  return map;
}

uint32_t mt_scene_spawn(mt_scene *scene, const char *kind, mt_vec position) {
  const mt_kind *found = mt_schema_kind(scene->schema, mt_bytes_of_text(kind));
  assert_non_null(found);
  mt_error error;
  const mt_entity *entity = mt_world_spawn(
      scene->world, (uint32_t)(found - scene->schema->kinds.items), position, &error);
  assert_ok(entity, error);
  return entity ? entity->id : 0;
}

mt_entity *mt_scene_get(const mt_scene *scene, uint32_t id) {
  mt_entity *entity = mt_world_find(scene->world, id);
  assert_non_null(entity);
  return entity;
}

const mt_moves *mt_scene_step(mt_scene *scene) {
  const mt_moves *moves = mt_world_move(scene->world, mt_scene_time(scene) + scene->dt, scene->dt);
  MT_EACH (hit, &moves->hits)
    mt_world_remove(scene->world, mt_scene_get(scene, hit->projectile));
  MT_EACH (id, &moves->expired)
    mt_world_remove(scene->world, mt_scene_get(scene, *id));
  mt_world_end_tick(scene->world, ++scene->tick);
  return moves;
}

mt_vec mt_scene_position_at(const mt_world *world, const mt_entity *entity, double view_tick) {
  return mt_history_position(world, entity, mt_history_time(world, view_tick));
}

double mt_scene_time(const mt_scene *scene) {
  return scene->world->time;
}
