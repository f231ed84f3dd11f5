/* Where things are drawn: your avatar a little ahead of the server, and the rest a little behind.
 */
#include "core/core.h"

uint32_t mt_core_avatar(const mt_core *core) {
  const mt_mirror_player *me = mt_mirror_player_of(&core->mirror, core->player);
  /* A new epoch empties the mirror until its first snapshot, while the avatar goes on. */
  return me ? me->avatar : core->mirror.ack.any ? 0 : core->prediction.avatar;
}

double mt_core_view_tick(const mt_core *core) {
  const mt_timeline *timeline = &core->timeline;
  if (!core->smooth || timeline->samples == 0)
    return core->tick_seen;
  double tick =
      mt_min(timeline->view_tick, core->tick_seen + MT_GUESS_SECONDS * timeline->tick_rate);
  double share = core->stillness.share;
  return tick * (1 - share) + core->tick_seen * share;
}

double mt_core_view_time(const mt_core *core) {
  return core->time_seen + (mt_core_view_tick(core) - core->tick_seen) / core->schema->tick_rate;
}

static void set_vector(double *to, mt_vec vector) {
  memcpy(to, vector.at, sizeof vector.at);
}

mt_core_entity mt_core_as_sent(const mt_core *core, const mt_mirror_entity *entity) {
  mt_core_entity sent = {.id = entity->id,
                         .kind = (double)(entity->kind - core->schema->kinds.items),
                         .owner = entity->owner,
                         .parent = entity->parent,
                         .yaw = entity->yaw,
                         .pitch = entity->pitch,
                         .roll = entity->roll,
                         .speed = entity->speed,
                         .radius = entity->radius,
                         .teleports = entity->teleports,
                         .tick = (double)entity->tick,
                         .revision = (double)entity->revision};
  memcpy(sent.position, entity->position, sizeof sent.position);
  memcpy(sent.velocity, entity->velocity, sizeof sent.velocity);
  return sent;
}

static mt_waypoint in_view(const mt_core *core, const mt_track *track) {
  return mt_track_at(track, mt_core_view_tick(core), core->schema->tick_rate);
}

/* A prediction gives way to the last snapshot while the room stands still. */
static mt_motion settled(const mt_core *core, uint32_t id, mt_motion guess) {
  double share = core->stillness.share;
  const mt_mirror_entity *sent = share > 0 ? mt_mirror_entity_of(&core->mirror, id) : NULL;
  if (!sent)
    return guess;
  return (mt_motion){mt_vec_between(guess.position, mt_vec_from(sent->position), share),
                     mt_vec_between(guess.velocity, mt_vec_from(sent->velocity), share)};
}

static mt_motion predicted(const mt_core *core) {
  const mt_prediction *prediction = &core->prediction;
  mt_vec drawn = mt_prediction_drawn(prediction, core->inputs.phase);
  return settled(core, prediction->avatar, (mt_motion){drawn, prediction->motion.velocity});
}

static void set_motion(mt_core_entity *entity, mt_motion motion) {
  set_vector(entity->position, motion.position);
  set_vector(entity->velocity, motion.velocity);
}

/* Your avatar is ahead of the server, has its newest fields, and points where you aim now. */
static void show_own(const mt_core *core, mt_core_entity *entity) {
  if (entity->id != core->prediction.avatar)
    return;
  const mt_mirror_entity *latest = mt_mirror_entity_of(&core->mirror, core->prediction.avatar);
  if (latest)
    *entity = mt_core_as_sent(core, latest);
  set_motion(entity, predicted(core));
  if (latest && core->stillness.share == 1)
    return;
  const mt_mover_subject *scripted = mt_prediction_scripted(&core->prediction);
  if (scripted)
    entity->revision = (double)core->own_revision;
  if (scripted && scripted->kind->lua_turns) {
    mt_vec angles = mt_prediction_angles(&core->prediction, core->inputs.phase);
    entity->yaw = angles.x;
    entity->pitch = angles.y;
    entity->roll = angles.z;
    return;
  }
  const mt_input *controls = &core->inputs.controls;
  entity->yaw = controls->given & MT_INPUT_YAW ? controls->yaw : entity->yaw;
  entity->pitch = controls->given & MT_INPUT_PITCH ? controls->pitch : entity->pitch;
  entity->roll = controls->given & MT_INPUT_ROLL ? controls->roll : entity->roll;
}

/* A `predict` kind is as far ahead as your avatar is. */
static void show_predicted(const mt_core *core, mt_core_entity *entity) {
  mt_motion drawn;
  if (core->prediction.avatar && mt_local_world_drawn(&core->prediction.local, (uint32_t)entity->id,
                                                      core->inputs.phase, &drawn))
    set_motion(entity, settled(core, (uint32_t)entity->id, drawn));
  show_own(core, entity);
}

static bool show_track(const mt_core *core, const mt_track *track, mt_core_entity *entity) {
  if (!track)
    return false;
  mt_waypoint now = in_view(core, track);
  *entity = (mt_core_entity){.id = track->id,
                             .kind = (double)(track->kind - core->schema->kinds.items),
                             .owner = now.owner,
                             .parent = now.parent,
                             .yaw = now.angles.x,
                             .pitch = now.angles.y,
                             .roll = now.angles.z,
                             .speed = now.speed,
                             .radius = now.radius,
                             .teleports = now.teleports,
                             .tick = mt_core_view_tick(core),
                             .revision = (double)now.revision};
  /* What your avatar carries would trail behind it otherwise. */
  const mt_track *carrier = now.parent && now.parent == core->prediction.avatar
                                ? mt_tracks_find(&core->tracks, now.parent)
                                : NULL;
  mt_vec shift = carrier
                     ? mt_vec_subtract(predicted(core).position, in_view(core, carrier).position)
                     : track->error;
  set_vector(entity->position, mt_vec_add(now.position, shift));
  set_vector(entity->velocity, now.velocity);
  show_predicted(core, entity);
  return true;
}

static bool show_latest(const mt_core *core, const mt_mirror_entity *latest,
                        mt_core_entity *entity) {
  if (!latest)
    return false;
  *entity = mt_core_as_sent(core, latest);
  show_predicted(core, entity);
  return true;
}

bool mt_core_entity_at(const mt_core *core, size_t index, mt_core_entity *entity) {
  const mt_tracks *tracks = &core->tracks;
  if (core->smooth)
    return index < tracks->in_view.count &&
           show_track(core, &tracks->all.items[tracks->in_view.items[index]], entity);
  return index < core->mirror.entities.count &&
         show_latest(core, &core->mirror.entities.items[index], entity);
}

bool mt_core_entity_of(const mt_core *core, uint32_t id, mt_core_entity *entity) {
  if (core->smooth)
    return show_track(core, mt_tracks_find(&core->tracks, id), entity);
  return show_latest(core, mt_mirror_entity_of(&core->mirror, id), entity);
}
