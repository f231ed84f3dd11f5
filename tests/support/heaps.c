#include "support/heaps.h"

static mt_map *map_of(const mt_heap *heap) {
  mt_buffer json = {0};
  mt_buffer_printf(&json, "{'walls': [");
  for (int i = 0; i < heap->walls; i++)
    mt_buffer_printf(&json, "%s{'min': [1000, -9], 'max': [1001, 9]}", i ? "," : "");
  mt_buffer_printf(&json, "]");
  if (heap->ground) {
    mt_buffer_printf(&json, ", 'heights': {'cell': 1, 'rows': 1, 'columns': %d, 'values': [",
                     heap->ground);
    for (int i = 0; i < heap->ground; i++)
      mt_buffer_printf(&json, "%s-0.5", i ? "," : "");
    mt_buffer_printf(&json, "]}");
  }
  mt_buffer_printf(&json, "}");
  mt_map *map = mt_scene_map(mt_buffer_text(&json));
  mt_buffer_free(&json);
  return map;
}

mt_scene mt_heap_open(const mt_heap *heap, int count) {
  mt_scene scene = mt_scene_open(heap->kinds, NULL);
  mt_world_set_map(scene.world, map_of(heap));
  mt_random random = {1};
  for (int i = 0; i < count; i++) {
    mt_vec at = mt_scene_random_point(&random, heap->extent);
    uint32_t id = mt_scene_spawn(&scene, "it", mt_vec_of(at.x, heap->diagonal ? at.x : at.y, 0));
    mt_entity *entity = mt_scene_get(&scene, id);
    entity->has_goal = true;
    entity->goal = mt_vec_of(1e6, 0, 0);
    if (heap->radius > 0)
      mt_world_set_radius(scene.world, entity, &heap->radius);
    if (heap->chained && i > 0)
      assert_true(mt_world_set_parent(scene.world, mt_scene_get(&scene, id - 1), entity));
  }
  return scene;
}
