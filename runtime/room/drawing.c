#include "room/drawing.h"

#include "room/sketch.h"
#include "wire/pack.h"
#include "world/navigation/navigation.h"
#include "world/shape.h"

/* A route is searched for anew at each look, between two ticks, so there can't be many. */
enum { WATCH_SECONDS = 3, MOST_SHAPES = 2000, MOST_ROUTES = 16 };

static const char *const layer_names[] = {"script", "shapes", "routes", "hits"}; /* by bit */

bool mt_drawing_parse_layers(const char *names, unsigned *layers, mt_error *error) {
  *layers = 0;
  while (*names) {
    mt_bytes name = mt_bytes_of(names, strcspn(names, ","));
    size_t bit = 0;
    while (bit < MT_COUNT(layer_names) && !mt_bytes_is(name, layer_names[bit]))
      bit++;
    if (bit == MT_COUNT(layer_names))
      return mt_fail(error, "a drawing has the layers script, shapes, routes and hits");
    *layers |= 1u << bit;
    names += name.size + (names[name.size] == ',');
  }
  return true;
}

void mt_room_watch_drawing(mt_room *room) {
  if (!room->sketches)
    room->sketches = calloc(1, sizeof *room->sketches);
  if (room->sketches)
    room->sketches->watched_until = room->time + WATCH_SECONDS;
}

typedef struct packing {
  mt_buffer *out;
  size_t count, dropped;
} packing;

static void pack_point(mt_buffer *out, const char *key, mt_vec point) {
  mt_pack_text(out, key);
  mt_pack_array(out, 3);
  for (int axis = 0; axis < 3; axis++)
    mt_pack_float(out, point.at[axis]);
}

static void pack_sketch(packing *shapes, const mt_sketch *sketch) {
  static const char *const forms[] = {"line", "circle", "box", "text"};
  mt_buffer *out = shapes->out;
  mt_pack_map(out, 4 + (sketch->form == MT_SKETCH_BOX));
  mt_pack_key_text(out, "form", forms[sketch->form]);
  mt_pack_key_text(out, "color", sketch->color);
  pack_point(out, "at", sketch->at);
  if (sketch->form == MT_SKETCH_LINE || sketch->form == MT_SKETCH_BOX)
    pack_point(out, sketch->form == MT_SKETCH_LINE ? "to" : "size", sketch->extent);
  if (sketch->form == MT_SKETCH_CIRCLE || sketch->form == MT_SKETCH_BOX)
    mt_pack_key_number(out, "radius", sketch->radius);
  if (sketch->form == MT_SKETCH_TEXT)
    mt_pack_key_text(out, "text", sketch->text);
  shapes->count++;
}

static void pack_shapes(packing *shapes, const mt_room *room) {
  size_t count;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  for (size_t i = 0; i < count && i < MOST_SHAPES; i++) {
    bool is_solid = room->schema->kinds.items[entities[i].kind].body == MT_BODY_SOLID;
    mt_sketch sketch =
        mt_sketch_of_entity(room, &entities[i], entities[i].position, is_solid ? "lime" : "teal");
    pack_sketch(shapes, &sketch);
  }
  shapes->dropped += count > MOST_SHAPES ? count - MOST_SHAPES : 0;
}

static void pack_route(packing *shapes, mt_room *room, const mt_entity *entity, mt_vec goal) {
  mt_vec half =
      mt_collider_half(mt_collider_of(&room->schema->kinds.items[entity->kind], entity->radius));
  mt_path_request request = {entity->position, goal, mt_max(half.x, half.y), .nearest = true};
  mt_path path;
  if (!mt_navigation_path(room->world, &request, &path))
    return;
  mt_sketch leg = {.extent = entity->position, .color = "cyan"};
  for (size_t i = 0; i < path.count; i++) {
    leg.at = leg.extent;
    leg.extent = path.points[i];
    pack_sketch(shapes, &leg);
  }
}

static void pack_routes(packing *shapes, mt_room *room) {
  size_t count, routes = 0;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  for (const mt_entity *entity = entities; entity < entities + count; entity++) {
    const mt_entity *target = mt_world_find(room->world, entity->target);
    if (!room->schema->kinds.items[entity->kind].navigate || !(target || entity->has_goal))
      continue;
    if (routes++ < MOST_ROUTES)
      pack_route(shapes, room, entity, target ? target->position : mt_vec_bounded(entity->goal));
    else
      shapes->dropped++;
  }
}

static void pack_kept(packing *shapes, mt_room *room, unsigned layers) {
  mt_sketches_sweep(room);
  MT_EACH (sketch, &room->sketches->list) {
    if (sketch->layer & layers)
      pack_sketch(shapes, sketch);
  }
  shapes->dropped += room->sketches->dropped;
}

void mt_room_pack_drawing(mt_room *room, unsigned layers, mt_buffer *out) {
  mt_room_watch_drawing(room);
  mt_pack_map(out, 2);
  mt_pack_text(out, "shapes");
  size_t start = out->size;
  packing shapes = {.out = out};
  if (layers & MT_DRAW_SHAPES)
    pack_shapes(&shapes, room);
  if (layers & MT_DRAW_ROUTES)
    pack_routes(&shapes, room);
  if (room->sketches)
    pack_kept(&shapes, room, layers);
  mt_pack_array_at(out, start, shapes.count);
  mt_pack_key_int(out, "dropped", (int64_t)shapes.dropped);
}
