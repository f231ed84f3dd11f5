#include "core/tracks.h"

#include "core/fields.h"

/* So that tracks stay bounded in a client that gets snapshots but is never updated. */
enum { MOST_WAYPOINTS = 256 };

static void free_track(mt_track *track) {
  MT_EACH (past, &track->fields)
    mt_buffer_free(&past->packed);
  mt_array_free(&track->fields);
  mt_array_free(&track->waypoints);
}

void mt_tracks_free(mt_tracks *tracks) {
  MT_EACH (track, &tracks->all)
    free_track(track);
  mt_array_free(&tracks->all);
  mt_array_free(&tracks->in_view);
}

static void forget_oldest(mt_track *track) {
  mt_array_remove(&track->waypoints, 0);
  while (track->fields.items[0].revision < track->waypoints.items[0].revision) {
    mt_buffer_free(&track->fields.items[0].packed);
    mt_array_remove(&track->fields, 0);
  }
}

static bool keep_fields(mt_track *track, const mt_mirror_entity *entity) {
  size_t count = track->fields.count;
  if (count > 0 && track->fields.items[count - 1].revision == entity->revision)
    return true;
  mt_past_fields past = {.revision = entity->revision};
  mt_fields_pack(&entity->kind->fields, entity->fields, &past.packed);
  if (!past.packed.failed && mt_array_push(&track->fields, past))
    return true;
  mt_buffer_free(&past.packed);
  return false;
}

static bool extend(mt_track *track, const mt_mirror_entity *entity, double tick_rate) {
  mt_waypoint next = {.tick = (double)entity->tick,
                      .position = mt_vec_from(entity->position),
                      .angles = mt_vec_of(entity->yaw, entity->pitch, entity->roll),
                      .velocity = mt_vec_from(entity->velocity),
                      .gravity = entity->anchored ? entity->anchor.gravity : 0,
                      .speed = entity->speed,
                      .radius = entity->radius,
                      .owner = entity->owner,
                      .parent = entity->parent,
                      .teleports = entity->teleports,
                      .revision = entity->revision,
                      .anchored = entity->anchored};
  track->kind = entity->kind;
  track->ends = INFINITY;
  if (track->waypoints.count > 0) {
    const mt_waypoint *last = &track->waypoints.items[track->waypoints.count - 1];
    if (next.tick <= last->tick)
      return true;
    if (!next.anchored && next.teleports == last->teleports)
      next.velocity = mt_vec_scale(mt_vec_subtract(next.position, last->position),
                                   tick_rate / (next.tick - last->tick));
  }
  if (track->waypoints.count == MOST_WAYPOINTS)
    forget_oldest(track);
  return keep_fields(track, entity) && mt_array_push(&track->waypoints, next);
}

/* The view may have run past the last waypoint, and then the new one mustn't make it jump. */
static bool extend_smoothly(mt_track *track, const mt_mirror_entity *entity, double view_tick,
                            double tick_rate) {
  bool guessing = view_tick > track->waypoints.items[track->waypoints.count - 1].tick;
  if (!guessing)
    return extend(track, entity, tick_rate);
  mt_waypoint guess = mt_track_at(track, view_tick, tick_rate);
  if (!extend(track, entity, tick_rate))
    return false;
  mt_waypoint truth = mt_track_at(track, view_tick, tick_rate);
  track->error = guess.teleports != truth.teleports
                     ? mt_vec_all(0)
                     : mt_vec_add(track->error, mt_vec_subtract(guess.position, truth.position));
  return true;
}

static bool insert(mt_tracks *tracks, size_t index, const mt_mirror_entity *entity,
                   double tick_rate) {
  mt_track track = {.id = entity->id, .begins = (double)entity->tick};
  size_t count = tracks->all.count;
  if (!mt_array_reserve(&tracks->all, count + 1) ||
      !mt_array_reserve(&tracks->in_view, count + 1) || !extend(&track, entity, tick_rate)) {
    free_track(&track);
    return false;
  }
  mt_track *place = &tracks->all.items[index];
  memmove(place + 1, place, (tracks->all.count++ - index) * sizeof *place);
  *place = track;
  return true;
}

static void end(mt_track *track, const mt_mirror *mirror) {
  track->ends = mt_min(track->ends, (double)mirror->tick);
}

bool mt_tracks_record(mt_tracks *tracks, const mt_mirror *mirror) {
  double tick_rate = mirror->options.schema->tick_rate;
  size_t index = 0;
  tracks->in_view.count = 0;
  MT_EACH (entity, &mirror->entities) {
    while (index < tracks->all.count && tracks->all.items[index].id < entity->id)
      end(&tracks->all.items[index++], mirror);
    bool known = index < tracks->all.count && tracks->all.items[index].id == entity->id;
    if (!(known ? extend_smoothly(&tracks->all.items[index], entity, tracks->view_tick, tick_rate)
                : insert(tracks, index, entity, tick_rate)))
      return false;
    index++;
  }
  while (index < tracks->all.count)
    end(&tracks->all.items[index++], mirror);
  return true;
}

void mt_tracks_show(mt_tracks *tracks, double view_tick, uint32_t avatar) {
  size_t kept = 0;
  tracks->view_tick = view_tick;
  tracks->in_view.count = 0;
  MT_EACH (track, &tracks->all) {
    if (view_tick >= track->ends) {
      free_track(track);
      continue;
    }
    while (track->waypoints.count > 1 && track->waypoints.items[1].tick <= view_tick)
      forget_oldest(track);
    if (track->id == avatar)
      track->begins = -INFINITY;
    if (view_tick >= track->begins)
      tracks->in_view.items[tracks->in_view.count++] = kept;
    tracks->all.items[kept++] = *track;
  }
  tracks->all.count = kept;
}

void mt_tracks_end_now(mt_tracks *tracks, uint32_t id) {
  size_t at;
  MT_LOWER_BOUND(at, tracks->all.count, tracks->all.items[at].id < id);
  if (at < tracks->all.count && tracks->all.items[at].id == id &&
      tracks->all.items[at].ends < INFINITY)
    tracks->all.items[at].ends = -INFINITY;
}

void mt_tracks_fade(mt_tracks *tracks, double share) {
  MT_EACH (track, &tracks->all)
    track->error = mt_vec_scale(track->error, share);
}

void mt_tracks_adopt(mt_tracks *tracks, const mt_schema *schema) {
  MT_EACH (track, &tracks->all) {
    track->kind = mt_schema_kind(schema, mt_bytes_of_text(track->kind->name));
    if (!track->kind)
      track->ends = -INFINITY;
  }
}

const mt_track *mt_tracks_find(const mt_tracks *tracks, uint32_t id) {
  const mt_track *all = tracks->all.items;
  const size_t *in_view = tracks->in_view.items;
  size_t at;
  MT_LOWER_BOUND(at, tracks->in_view.count, all[in_view[at]].id < id);
  return at < tracks->in_view.count && all[in_view[at]].id == id ? &all[in_view[at]] : NULL;
}

static mt_waypoint beyond(mt_waypoint from, double seconds, int up) {
  seconds = from.anchored ? seconds : mt_min(seconds, MT_GUESS_SECONDS);
  from.position = mt_vec_along(from.position, from.velocity, seconds);
  from.position.at[up] -= 0.5 * from.gravity * seconds * seconds;
  from.velocity.at[up] -= from.gravity * seconds;
  return from;
}

mt_waypoint mt_track_at(const mt_track *track, double view_tick, double tick_rate) {
  const mt_waypoint *before = track->waypoints.items, *last = before + track->waypoints.count - 1;
  while (before < last && before[1].tick <= view_tick)
    before++;
  if (view_tick <= before->tick || (before < last && before[1].teleports != before->teleports))
    return *before;
  double since = (view_tick - before->tick) / tick_rate;
  if (before == last)
    return beyond(*before, since, mt_up_axis(track->kind->up));

  const mt_waypoint *after = before + 1;
  double until = (after->tick - view_tick) / tick_rate, fraction = since / (since + until);
  mt_waypoint now = *before;
  now.position = mt_vec_between(before->position, after->position, fraction);
  /* An arc's height above its chord. */
  now.position.at[mt_up_axis(track->kind->up)] += 0.5 * before->gravity * since * until;
  now.velocity = before->anchored ? beyond(*before, since, mt_up_axis(track->kind->up)).velocity
                                  : after->velocity;
  now.radius += (after->radius - before->radius) * fraction;
  for (int axis = 0; axis < 3; axis++) {
    double turn = remainder(after->angles.at[axis] - before->angles.at[axis], 2 * M_PI);
    now.angles.at[axis] = remainder(now.angles.at[axis] + turn * fraction, 2 * M_PI);
  }
  return now;
}
