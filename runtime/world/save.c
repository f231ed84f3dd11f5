/* The saved form of a world:
 *
 *   version, time, last id, count, ENTITY..., count, (a, b)...
 *   ENTITY = id, kind, flags, owner, target, parent, teleports, a mask of numbers, those numbers,
 *            and with the flag IGNORES, the ids of those that it ignores
 *
 * Integers are varints. A number is left out when its bits are all zero, as most are. */
#include "world/internal.h"

enum { WORLD_VERSION = 1 };

#define AT(member) offsetof(mt_entity, member)
#define VEC_AT(member) AT(member), AT(member) + sizeof(double), AT(member) + 2 * sizeof(double)

/* A member's place in its list is its bit in the format: add new ones at the end. */
static const size_t FLAGS[] = {AT(is_avatar),       AT(has_goal), AT(speed_assigned),
                               AT(radius_assigned), AT(jumped),   AT(gravity_assigned)};
static const size_t NUMBERS[] = {VEC_AT(position),   VEC_AT(settled),  VEC_AT(anchor.position),
                                 AT(anchor.time),    AT(born),         AT(speed),
                                 AT(radius),         AT(yaw),          AT(pitch),
                                 AT(roll),           VEC_AT(velocity), VEC_AT(anchor.velocity),
                                 AT(anchor.gravity), AT(debt),         VEC_AT(goal),
                                 VEC_AT(offset),     VEC_AT(pushed),   AT(gravity)};

enum { IGNORES = 1 << 13 };

void mt_world_save_entity(const mt_entity *entity, mt_buffer *out) {
  const char *members = (const char *)entity;
  uint64_t flags = entity->ignored[0] ? IGNORES : 0, mask = 0, bits[MT_COUNT(NUMBERS)];
  for (size_t i = 0; i < MT_COUNT(FLAGS); i++)
    flags |= (uint64_t)(*(const bool *)(members + FLAGS[i])) << i;
  for (size_t i = 0; i < MT_COUNT(NUMBERS); i++) {
    memcpy(&bits[i], members + NUMBERS[i], sizeof *bits);
    if (NUMBERS[i] == AT(gravity) && !entity->gravity_assigned)
      bits[i] = 0;
    mask |= (uint64_t)(bits[i] != 0) << i;
  }
  const uint64_t head[] = {entity->id,     entity->kind,      flags, entity->owner, entity->target,
                           entity->parent, entity->teleports, mask};
  for (size_t i = 0; i < MT_COUNT(head); i++)
    mt_buffer_varint(out, head[i]);
  for (size_t i = 0; i < MT_COUNT(NUMBERS); i++)
    if (bits[i])
      mt_buffer_u64(out, bits[i]);
  for (size_t i = 0; flags & IGNORES && i < MT_MOST_IGNORED; i++)
    mt_buffer_varint(out, entity->ignored[i]);
}

void mt_world_save(const mt_world *world, mt_buffer *out) {
  mt_buffer_varint(out, WORLD_VERSION);
  mt_buffer_f64(out, world->time);
  mt_buffer_varint(out, world->last_id);
  mt_buffer_varint(out, world->population);
  MT_EACH (entity, &world->entities)
    if (!entity->gone)
      mt_world_save_entity(entity, out);
  mt_buffer_varint(out, world->contacts.count);
  MT_EACH (pair, &world->contacts) {
    mt_buffer_varint(out, pair->a);
    mt_buffer_varint(out, pair->b);
  }
}

static uint32_t read_small(mt_reader *reader) {
  uint64_t value = mt_read_varint(reader);
  reader->failed |= value > UINT32_MAX;
  return (uint32_t)value;
}

static mt_entity read_entity(mt_reader *reader) {
  mt_entity entity = {.id = read_small(reader)};
  entity.kind = read_small(reader);
  uint64_t flags = mt_read_varint(reader);
  entity.owner = read_small(reader);
  entity.target = read_small(reader);
  entity.parent = read_small(reader);
  entity.teleports = read_small(reader);
  uint64_t mask = mt_read_varint(reader);
  reader->failed |= (flags & ~(uint64_t)IGNORES) >> MT_COUNT(FLAGS) || mask >> MT_COUNT(NUMBERS);

  char *members = (char *)&entity;
  for (size_t i = 0; i < MT_COUNT(FLAGS); i++)
    *(bool *)(members + FLAGS[i]) = flags >> i & 1;
  for (size_t i = 0; i < MT_COUNT(NUMBERS); i++) {
    double number = mask >> i & 1 ? mt_read_f64(reader) : 0;
    reader->failed |= !isfinite(number);
    memcpy(members + NUMBERS[i], &number, sizeof number);
  }
  for (size_t i = 0; flags & IGNORES && i < MT_MOST_IGNORED; i++)
    entity.ignored[i] = read_small(reader);
  const mt_vec bounded[] = {entity.position, entity.settled,         entity.velocity,
                            entity.pushed,   entity.anchor.position, entity.anchor.velocity};
  for (size_t i = 0; i < MT_COUNT(bounded); i++)
    reader->failed |= !mt_vec_equal(bounded[i], mt_vec_bounded(bounded[i]));
  return entity;
}

bool mt_world_read_entity(mt_bytes saved, mt_entity *entity) {
  mt_reader reader = mt_reader_of(saved);
  *entity = read_entity(&reader);
  return !reader.failed && entity->id != 0 && entity->parent == 0;
}

/* These return false when out of memory, and fail the reader when the bytes make no sense. */

static bool load_entities(mt_world *world, mt_reader *reader, const int32_t *kinds,
                          size_t kind_count) {
  uint32_t last = 0;
  for (size_t left = mt_read_count(reader); left > 0; left--) {
    mt_entity entity = read_entity(reader);
    reader->failed |= entity.id <= last || entity.id > world->last_id ||
                      entity.kind >= kind_count || entity.anchor.time < 0 ||
                      entity.anchor.time > world->time;
    if (reader->failed)
      break;
    last = entity.id;
    if (kinds[entity.kind] == MT_KIND_REMOVED)
      continue;
    entity.kind = (uint32_t)kinds[entity.kind];
    if (!mt_world_append(world, &entity))
      return false;
  }
  return true;
}

static bool load_contacts(mt_world *world, mt_reader *reader) {
  mt_pair last = {0};
  for (size_t left = mt_read_count(reader); left > 0 && !reader->failed; left--) {
    mt_pair pair = {.a = read_small(reader)};
    pair.b = read_small(reader);
    reader->failed |= pair.a >= pair.b || pair.a < last.a || (pair.a == last.a && pair.b <= last.b);
    if (!mt_array_push(&world->contacts, pair))
      return false;
    last = pair;
  }
  return true;
}

/* Marks each chain of parents with the number of the entity that it was entered from. Coming back
 * to the same mark is a cycle; coming to an older one joins a chain that is known to be sound. */
static bool has_cycle(mt_world *world) {
  mt_entity *entities = world->entities.items;
  uint32_t *marks = world->ancestors.items;
  for (size_t index = 0; index < world->entities.count; index++)
    marks[index] = 0;
  for (uint32_t start = 1; start <= world->entities.count; start++) {
    const mt_entity *entity = &entities[start - 1];
    for (; entity && !marks[entity - entities]; entity = mt_world_find(world, entity->parent))
      marks[entity - entities] = start;
    if (entity && marks[entity - entities] == start)
      return true;
  }
  return false;
}

bool mt_world_load(mt_world *world, mt_bytes saved, const int32_t *kinds, size_t kind_count,
                   mt_error *error) {
  mt_reader reader = mt_reader_of(saved);
  reader.failed |= mt_read_varint(&reader) != WORLD_VERSION;
  world->time = mt_read_f64(&reader);
  world->last_id = read_small(&reader);
  reader.failed |= !(world->time >= 0 && world->time <= 1e12);
  if (!load_entities(world, &reader, kinds, kind_count) || !load_contacts(world, &reader))
    return mt_fail_memory(error);
  if (reader.failed || reader.rest.size > 0 || has_cycle(world))
    return mt_fail(error, "the saved entities are damaged, or from a newer version");
  return true;
}

bool mt_world_list_removed(mt_bytes saved, const int32_t *kinds, mt_entity_list *list) {
  mt_reader reader = mt_reader_of(saved);
  mt_read_varint(&reader); /* the version, the time and the last id */
  mt_read_f64(&reader);
  mt_read_varint(&reader);
  for (size_t left = mt_read_count(&reader); left > 0; left--) {
    mt_entity entity = read_entity(&reader);
    if (kinds[entity.kind] == MT_KIND_REMOVED && !mt_array_push(list, entity))
      return false;
  }
  return true;
}
