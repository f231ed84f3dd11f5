#include "world/internal.h"

static bool belongs(const mt_world *world, const mt_entity *entity, int name) {
  const mt_kind *kind = mt_world_kind(world, entity);
  return kind->blocks || (name == MT_BODIES && kind->mass > 0);
}

static mt_box box_of(const mt_world *world, const mt_entity *entity) {
  return mt_box_around(entity->position, mt_collider_half(mt_world_collider(world, entity)));
}

void mt_body_grids_free(mt_world *world) {
  for (int name = 0; name < MT_BODY_GRIDS; name++) {
    mt_array_free(&world->bodies[name].entities);
    mt_grid_free(&world->bodies[name].grid);
  }
}

size_t mt_body_grids_memory(const mt_world *world) {
  size_t bytes = 0;
  for (const mt_body_grid *it = world->bodies; it < world->bodies + MT_BODY_GRIDS; it++)
    bytes += it->entities.capacity * sizeof(uint32_t) + mt_grid_memory(&it->grid);
  return bytes;
}

bool mt_body_grids_add(mt_world *world, mt_entity *entity) {
  for (int name = 0; name < MT_BODY_GRIDS; name++) {
    mt_body_grid *it = &world->bodies[name];
    if (!belongs(world, entity, name))
      continue;
    entity->filed_as[name] = (uint32_t)it->entities.count;
    if (!mt_array_push(&it->entities, (uint32_t)world->entities.count) ||
        !mt_grid_add(&it->grid, box_of(world, entity)))
      return false;
  }
  return true;
}

void mt_body_grids_move(mt_world *world, const mt_entity *entity) {
  for (int name = 0; name < MT_BODY_GRIDS; name++) {
    if (belongs(world, entity, name))
      mt_grid_move(&world->bodies[name].grid, entity->filed_as[name], box_of(world, entity));
  }
}

void mt_body_grids_renumber(mt_world *world) {
  for (int name = 0; name < MT_BODY_GRIDS; name++) {
    mt_body_grid *it = &world->bodies[name];
    uint32_t count = 0;
    if (it->entities.count == 0)
      continue;
    MT_EACH (entity, &world->entities) {
      if (!belongs(world, entity, name))
        continue;
      it->entities.items[count] = (uint32_t)(entity - world->entities.items);
      it->grid.boxes.items[count].box = box_of(world, entity);
      entity->filed_as[name] = count++;
    }
    it->entities.count = it->grid.boxes.count = count;
    mt_grid_refile(&it->grid);
  }
}

typedef struct search {
  const uint32_t *entities;
  mt_grid_visitor *visit;
  void *context;
} search;

static void visit_entity(void *context, uint32_t number) {
  const search *s = context;
  s->visit(s->context, s->entities[number]);
}

void mt_body_grids_search(const mt_world *world, mt_body_grid_name name, mt_box region,
                          mt_grid_visitor *visit, void *context) {
  const mt_body_grid *it = &world->bodies[name];
  mt_grid_search(&it->grid, region, visit_entity, &(search){it->entities.items, visit, context});
}
