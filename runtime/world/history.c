/* The recent past, for lag compensation. Only a solid that has moved within the rewind limit has a
 * trail; any other entity has been at `settled` all along, and costs one comparison a tick. */
#include "world/internal.h"

enum { HISTORY_VERSION = 1 };

static bool grow(mt_world *world, mt_entity *entity) {
  uint32_t count = entity->trail ? entity->trail->count : 0, capacity = count + count / 4 + 4;
  mt_trail *trail = malloc(mt_trail_size(capacity));
  if (!trail)
    return false;
  *trail = (mt_trail){.count = count, .capacity = capacity};
  for (size_t i = 0; i < count; i++)
    trail->samples[i] = *mt_trail_at(entity->trail, i);
  mt_world_forget_trail(world, entity);
  world->trail_memory += mt_trail_size(capacity);
  entity->trail = trail;
  return true;
}

static bool extend(mt_world *world, mt_entity *entity, mt_trail_sample sample) {
  bool is_full = !entity->trail || entity->trail->count == entity->trail->capacity;
  if (is_full && !grow(world, entity))
    return false;
  *mt_trail_at(entity->trail, entity->trail->count++) = sample;
  return true;
}

static const mt_trail_sample *newest(mt_trail *trail) {
  return mt_trail_at(trail, trail->count - 1);
}

/* Drops the samples that no rewind can reach, and a trail that no longer goes anywhere. */
static void trim(mt_world *world, mt_entity *entity, double horizon) {
  mt_trail *trail = entity->trail;
  for (; trail->count > 1 && mt_trail_at(trail, 1)->time <= horizon; trail->count--)
    trail->first = (uint32_t)(mt_trail_at(trail, 1) - trail->samples);
  if (trail->count < 2)
    mt_world_forget_trail(world, entity);
}

static bool is_rewound(const mt_world *world, const mt_entity *entity) {
  const mt_kind *kind = mt_world_kind(world, entity);
  /* Clients show a `predict` kind in the present. */
  return kind->body == MT_BODY_SOLID && kind->mover != MT_MOVER_BALLISTIC && !kind->predict;
}

static double last_time(const mt_world *world) {
  return world->moments.count ? world->moments.items[world->moments.count - 1].time : world->time;
}

static double horizon_at(const mt_world *world, double time) {
  return time - world->limits.rewind_ms / 1000.0;
}

static void record_move(mt_world *world, mt_entity *entity, double previous_time) {
  bool was_still = !entity->trail || newest(entity->trail)->time < previous_time;
  if ((was_still && !extend(world, entity, (mt_trail_sample){previous_time, entity->settled})) ||
      !extend(world, entity, (mt_trail_sample){world->time, entity->position}))
    mt_world_forget_trail(world, entity);
}

void mt_history_record(mt_world *world, uint64_t tick) {
  double previous_time = last_time(world), horizon = horizon_at(world, world->time);
  MT_EACH (entity, &world->entities) {
    mt_world_look_ahead(world, entity);
    bool moved = !mt_vec_equal(entity->position, entity->settled);
    if (moved && !entity->jumped && is_rewound(world, entity))
      record_move(world, entity, previous_time);
    entity->jumped = false;
    if (!moved && !entity->trail)
      continue;
    entity->settled = entity->position;
    if (entity->trail)
      trim(world, entity, horizon);
    mt_world_refile(world, entity);
  }
  while (world->moments.count > 1 && world->moments.items[1].time <= horizon)
    mt_array_remove(&world->moments, 0);
  if (!mt_array_push(&world->moments, (mt_moment){tick, world->time}))
    world->moments.count = 0;
}

double mt_history_time(const mt_world *world, double view_tick) {
  const mt_moment *moments = world->moments.items;
  double time = last_time(world), horizon = horizon_at(world, time);
  for (size_t i = world->moments.count; i > 1 && view_tick < (double)moments[i - 1].tick; i--) {
    const mt_moment *before = &moments[i - 2], *after = &moments[i - 1];
    double fraction = (view_tick - (double)before->tick) / (double)(after->tick - before->tick);
    time = fraction > 0 ? before->time + (after->time - before->time) * fraction : before->time;
  }
  return mt_max(time, horizon);
}

mt_vec mt_history_position(const mt_world *world, const mt_entity *entity, double time) {
  mt_trail *trail = entity->trail;
  if (!is_rewound(world, entity))
    return entity->position;
  if (!trail || time >= newest(trail)->time)
    return entity->settled;
  size_t next = 0;
  while (mt_trail_at(trail, next)->time <= time)
    next++;
  const mt_trail_sample *after = mt_trail_at(trail, next);
  if (next == 0)
    return after->position;
  const mt_trail_sample *before = mt_trail_at(trail, next - 1);
  return mt_vec_between(before->position, after->position,
                        (time - before->time) / (after->time - before->time));
}

void mt_world_save_history(const mt_world *world, mt_buffer *out) {
  mt_buffer_varint(out, HISTORY_VERSION);
  mt_buffer_varint(out, world->moments.count);
  MT_EACH (moment, &world->moments) {
    mt_buffer_varint(out, moment->tick);
    mt_buffer_f64(out, moment->time);
  }
  MT_EACH (entity, &world->entities) {
    if (!entity->trail || entity->gone)
      continue;
    mt_buffer_varint(out, entity->id);
    mt_buffer_varint(out, entity->trail->count);
    for (size_t i = 0; i < entity->trail->count; i++) {
      const mt_trail_sample *sample = mt_trail_at(entity->trail, i);
      mt_buffer_f64(out, sample->time);
      for (int axis = 0; axis < 3; axis++)
        mt_buffer_f64(out, sample->position.at[axis]);
    }
  }
  mt_buffer_varint(out, 0);
}

/* These return false when out of memory, and fail the reader when the bytes make no sense. */

static bool load_moments(mt_world *world, mt_reader *reader) {
  world->moments.count = 0;
  for (size_t left = mt_read_count(reader); left > 0 && !reader->failed; left--) {
    mt_moment moment = {.tick = mt_read_varint(reader)};
    moment.time = mt_read_f64(reader);
    size_t count = world->moments.count;
    reader->failed |= !(moment.time >= 0 && moment.time <= world->time) ||
                      (count > 0 && moment.tick <= world->moments.items[count - 1].tick);
    if (!reader->failed && !mt_array_push(&world->moments, moment))
      return false;
  }
  return true;
}

/* `entity` is NULL for one whose kind was removed. */
static bool load_trail(mt_world *world, mt_entity *entity, mt_reader *reader) {
  double earliest = 0;
  for (size_t left = mt_read_count(reader); left > 0 && !reader->failed; left--) {
    mt_trail_sample sample = {.time = mt_read_f64(reader)};
    for (int axis = 0; axis < 3; axis++)
      sample.position.at[axis] = mt_bounded(mt_read_f64(reader));
    reader->failed |= !(sample.time >= earliest && sample.time <= world->time);
    earliest = sample.time;
    if (entity && !reader->failed && !extend(world, entity, sample))
      return false;
  }
  if (entity && entity->trail) {
    trim(world, entity, -INFINITY);
    mt_world_refile(world, entity);
  }
  return true;
}

bool mt_world_load_history(mt_world *world, mt_bytes saved, mt_error *error) {
  mt_reader reader = mt_reader_of(saved);
  reader.failed |= mt_read_varint(&reader) != HISTORY_VERSION;
  if (!load_moments(world, &reader))
    return mt_fail_memory(error);
  for (uint64_t id, last = 0; (id = mt_read_varint(&reader)) != 0; last = id) {
    reader.failed |= id <= last || id > world->last_id;
    if (!load_trail(world, mt_world_find(world, (uint32_t)id), &reader))
      return mt_fail_memory(error);
  }
  return (!reader.failed && reader.rest.size == 0) ||
         mt_fail(error, "the saved rewind history is damaged, or from a newer version");
}
