/* What the core does about each message from the server. */
#include "core/core.h"

typedef struct arrival {
  mt_bytes body;
  const msgpack_object *fields;
} arrival;

static mt_core_news take_schema(mt_core *core, const arrival *message) {
  const msgpack_object *description = mt_map_get(message->fields, "schema");
  mt_buffer_clear(&core->scratch);
  if (description)
    mt_pack_object(&core->scratch, description);
  mt_schema *schema = mt_schema_parse(mt_buffer_bytes(&core->scratch), &core->error);
  if (!schema) {
    mt_error_set(&core->error, "the room's schema can't be read: %s", core->error.text);
    return MT_CORE_UNPLAYABLE;
  }
  if (!mt_map_get(description, "screens")) /* no `mt.screens` comes, to close the last ones */
    mt_buffer_free(&core->screens);
  uint64_t tick = (uint64_t)mt_map_int(message->fields, "tick", 0);
  uint32_t epoch = (uint32_t)mt_map_int(message->fields, "epoch", 0);
  /* The server drops what was on its way under the old epoch. */
  if (epoch != core->mirror.options.epoch)
    core->inputs.sent = 0;
  core->tick_seen = (double)tick;
  core->time_seen = mt_map_number(message->fields, "time", 0);
  mt_mirror_start(&core->mirror,
                  &(mt_mirror_options){schema, core->player, epoch, tick, core->time_seen});
  /* Where the movers don't load, the avatar follows the snapshots. */
  if (!core->blind)
    mt_scripted_adopt(&core->prediction.scripted, schema, mt_map_get(message->fields, "movers"),
                      &core->error);
  core->own_revision = ++core->mirror.revisions;
  mt_local_world_free(&core->prediction.local);
  mt_tracks_adopt(&core->tracks, schema);
  mt_tracks_show(&core->tracks, core->tracks.view_tick, 0);
  mt_schema_free(core->schema);
  core->schema = schema;
  if (core->map)
    core->map->up = schema->up;
  if (core->timeline.tick_rate != schema->tick_rate)
    core->timeline.samples = 0;
  core->timeline.tick_rate = schema->tick_rate;
  core->timeline.snapshot_rate = schema->snapshot_rate;
  return MT_CORE_MESSAGE;
}

static mt_core_news on_joined(mt_core *core, const arrival *message) {
  mt_core_start(core, core->player);
  core->updated = core->heard_at = core->now;
  core->packets.joined = (uint16_t)mt_map_int(message->fields, "epoch", 0);
  core->timeline.rewind =
      mt_map_number(message->fields, "rewind", mt_limits_defaults().rewind_ms / 1000.0);
  if (!mt_resume_join(core, mt_map_get(message->fields, "resume")))
    return MT_CORE_DAMAGED;
  return take_schema(core, message);
}

static mt_core_news on_acked(mt_core *core, const arrival *message) {
  mt_resume_confirm(core, message->fields);
  return MT_CORE_SPENT;
}

static mt_core_news on_reloaded(mt_core *core, const arrival *message) {
  return core->schema ? take_schema(core, message) : MT_CORE_MESSAGE;
}

static mt_core_news on_map(mt_core *core, const arrival *message) {
  mt_map_free(core->map);
  core->prediction.parameters.map = core->map = mt_map_parse(message->body, &core->error);
  if (core->map && core->schema)
    core->map->up = core->schema->up;
  return MT_CORE_MESSAGE;
}

static mt_core_news on_emit(mt_core *core, const arrival *message) {
  const msgpack_object *event = mt_map_get(message->fields, "event");
  const msgpack_object *arguments = mt_map_get(message->fields, "arguments");
  if (!core->schema || !event || event->type != MSGPACK_OBJECT_STR || !arguments)
    return MT_CORE_SPENT;
  mt_buffer_clear(&core->scratch);
  mt_pack_array(&core->scratch, 2);
  mt_pack_object(&core->scratch, event);
  mt_pack_object(&core->scratch, arguments);
  if (core->scratch.failed) {
    mt_fail_memory(&core->error);
    return MT_CORE_DAMAGED;
  }
  mt_step_id step = {(uint32_t)mt_map_int(message->fields, "input", 0),
                     (uint32_t)mt_map_int(message->fields, "input_age", 0)};
  mt_emits_confirm(&core->prediction.scripted.emits, step, mt_buffer_bytes(&core->scratch));
  mt_core_put_predicted(core);
  return MT_CORE_SPENT;
}

static mt_core_news on_screens(mt_core *core, const arrival *message) {
  if (!core->schema)
    return MT_CORE_SPENT;
  bool taken = mt_core_take_screens(core, mt_map_get(message->fields, "screens"));
  return taken ? MT_CORE_MESSAGE : MT_CORE_DAMAGED;
}

static mt_core_news on_snapshot(mt_core *core, mt_bytes body) {
  mt_mirror *mirror = &core->mirror;
  mt_mirror_result result =
      core->blind ? mt_mirror_skim(mirror, body) : mt_mirror_apply(mirror, body);
  if (result == MT_MIRROR_DROPPED)
    return MT_CORE_SPENT;
  if (result == MT_MIRROR_FAILED || (core->smooth && !mt_tracks_record(&core->tracks, mirror))) {
    mt_error_set(&core->error, "a snapshot could not be read");
    return MT_CORE_DAMAGED;
  }
  mt_stillness_observe(&core->stillness,
                       ((double)mirror->tick - core->tick_seen) / core->schema->tick_rate);
  core->heard_at = core->now;
  core->tick_seen = (double)mirror->tick;
  core->time_seen = mirror->time;
  mt_timeline_observe(&core->timeline, core->now, mirror->tick);
  /* An avatar that was drawn ahead of the server mustn't come back from the past to die. */
  mt_tracks_end_now(&core->tracks, core->prediction.avatar);
  mt_tracks_show(&core->tracks, mt_core_view_tick(core), mt_core_avatar(core));
  mt_step shown;
  bool any_shown = mt_prediction_reconcile(&core->prediction, mirror, body, &shown);
  mt_core_put_predicted(core);
  mt_core_confirm_inputs(core, any_shown ? &shown : NULL, body.size);
  return MT_CORE_SNAPSHOT;
}

static const struct {
  const char *name;
  mt_core_news (*act)(mt_core *, const arrival *);
} BUILT_IN[] = {
    {"joined", on_joined},  {"reloaded", on_reloaded}, {"mt.map", on_map},
    {"mt.acked", on_acked}, {"mt.emit", on_emit},      {"mt.screens", on_screens},
};

mt_core_news mt_core_receive(mt_core *core, double now, const void *message, size_t size) {
  core->now = now;
  mt_message opened;
  if (!mt_message_open(mt_bytes_of(message, size), MT_UNPACK_MAX_DEPTH, &opened, NULL))
    return MT_CORE_MESSAGE;
  if (opened.compact != MT_COMPACT_NONE)
    return opened.compact == MT_COMPACT_SNAPSHOT ? on_snapshot(core, opened.body) : MT_CORE_SPENT;
  for (size_t i = 0; i < MT_COUNT(BUILT_IN); i++) {
    if (!mt_bytes_is(opened.name, BUILT_IN[i].name))
      continue;
    mt_unpacker unpacker = {0};
    arrival parsed = {opened.body, mt_unpack(&unpacker, opened.body, &core->error)};
    mt_core_news news = parsed.fields ? BUILT_IN[i].act(core, &parsed) : MT_CORE_DAMAGED;
    mt_unpacker_free(&unpacker);
    return news;
  }
  return mt_resume_is_new(core, opened.name) ? MT_CORE_MESSAGE : MT_CORE_SPENT;
}
