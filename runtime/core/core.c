/* A core's life, and the passing of time. */
#include "core/core.h"

#define ERROR_HALF_LIFE_SECONDS 0.06

int mt_core_version(void) {
  return MT_CORE_VERSION;
}

mt_core *mt_core_create(unsigned flags) {
  mt_core *core = calloc(1, sizeof *core);
  if (core) {
    core->ordered = flags & MT_CORE_ORDERED;
    core->blind = flags & MT_CORE_BLIND;
    core->smooth = !(flags & (MT_CORE_LATEST | MT_CORE_BLIND));
  }
  return core;
}

void mt_core_start(mt_core *core, uint32_t player) {
  uint64_t revisions = core->mirror.revisions;
  mt_mirror_free(&core->mirror);
  core->mirror.revisions = revisions;
  mt_tracks_free(&core->tracks);
  mt_core_restart_inputs(core);
  mt_buffer_free(&core->packets.waiting);
  mt_buffer_free(&core->screens);
  mt_schema_free(core->schema);
  mt_map_free(core->map);
  core->packets = (mt_packets_out){0};
  core->timeline = (mt_timeline){0};
  core->stillness = (mt_stillness){0};
  core->schema = NULL;
  core->prediction.parameters.map = core->map = NULL;
  core->player = player;
}

void mt_core_destroy(mt_core *core) {
  if (!core)
    return;
  mt_core_start(core, 0);
  mt_core_free_inputs(core);
  mt_array_free(&core->prediction.steps);
  mt_buffer_free(&core->own_fields);
  mt_buffer_free(&core->resume.sent.packets);
  mt_buffer_free(&core->outputs);
  mt_buffer_free(&core->result);
  mt_buffer_free(&core->frame);
  mt_buffer_free(&core->scratch);
  free(core);
}

const char *mt_core_error(const mt_core *core) {
  return core->error.text;
}

int mt_core_update(mt_core *core, double now, double round_trip) {
  double elapsed = mt_max(now - core->updated, 0);
  core->now = core->updated = now;
  core->round_trip = round_trip;
  if (!core->schema)
    return true;
  mt_resume_update(core);
  mt_stillness_advance(&core->stillness, elapsed, now - core->heard_at,
                       mt_timeline_delay(&core->timeline));
  /* Inputs go first: they answer the frame that was drawn last, so they carry its view tick. */
  bool made = mt_core_make_inputs(core, elapsed);
  mt_timeline_advance(&core->timeline, now, elapsed);
  double share = mt_pow(2, -elapsed / ERROR_HALF_LIFE_SECONDS);
  mt_prediction_fade(&core->prediction, share);
  mt_tracks_fade(&core->tracks, share);
  mt_tracks_show(&core->tracks, mt_core_view_tick(core), mt_core_avatar(core));
  return made;
}
