#include "server/reload/upgrade.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/config/overrides.h"
#include "server/match/edit_report.h"
#include "server/server.h"

enum { AT_ONCE = 32 };

typedef struct mt_upgrade_order {
  char room[MT_ROOM_ID_SIZE];
  mt_buffer patch;
  mt_upgrade_done *done;
  void *context;
} order;

typedef struct upgrade {
  mt_build build;
  mt_visit swap;
  order order;
  uint32_t epoch;
  bool swapped;
  int64_t pause;
} upgrade;

bool mt_upgrade(mt_match *match, mt_bytes patch, mt_upgrade_done *done, void *context) {
  order next = {.done = done, .context = context};
  memcpy(next.room, match->facts.id, sizeof next.room);
  mt_buffer_append(&next.patch, patch.data, patch.size);
  if (!next.patch.failed && mt_array_push(&match->server->upgrades.waiting, next))
    return true;
  mt_buffer_free(&next.patch);
  return false;
}

bool mt_upgrade_settings(mt_match *match, mt_upgrade_done *done, void *context) {
  static const uint8_t empty_map[] = {0x80};
  return mt_upgrade(match, mt_bytes_of(empty_map, sizeof empty_map), done, context);
}

static void answer(order *asked, mt_match *match, mt_upgrade_result result,
                   const mt_refusal *refusal) {
  if (match && asked->patch.size == 0)
    mt_text_replace(&match->stale, result == MT_UPGRADE_FAILED ? refusal->error.text : NULL);
  if (asked->done)
    asked->done(asked->context, match, result, refusal);
  mt_buffer_free(&asked->patch);
}

static void finish(upgrade *job, mt_match *match) {
  mt_build *build = &job->build;
  build->server->upgrades.running--;
  if (match)
    match->upgrading = false;
  mt_upgrade_result result = MT_UPGRADE_NEEDLESS;
  if (match && job->swapped)
    result = MT_UPGRADE_SWAPPED;
  else if (match && build->refusal.code)
    result = MT_UPGRADE_FAILED;
  answer(&job->order, match, result, &build->refusal);
  mt_build_free(build);
  free(job);
}

static upgrade *upgrade_of(mt_visit *visit) {
  return (upgrade *)((char *)visit - offsetof(upgrade, swap));
}

static void swap(mt_visit *visit, mt_stage *stage) {
  upgrade *job = upgrade_of(visit);
  mt_build *build = &job->build;
  int64_t began = mt_clock_now();
  job->swapped = mt_stage_swap(stage, &build->room, mt_bundle_version(build->bundle), job->epoch,
                               &build->refusal.error);
  job->pause = mt_clock_now() - began;
  if (!job->swapped) {
    build->refusal.code = "refused";
    return;
  }
  mt_buffer_free(&stage->own_settings);
  stage->own_settings = build->own;
  build->own = (mt_buffer){0};
}

static void on_swapped(mt_visit *visit, mt_match *match) {
  upgrade *job = upgrade_of(visit);
  if (match && job->swapped) {
    mt_histogram_add(&match->server->metrics.reload_pause, job->pause);
    mt_bundle_release(match->bundle);
    match->bundle = mt_bundle_retain(job->build.bundle);
    mt_buffer old_settings = match->settings;
    match->settings = job->build.settings;
    job->build.settings = old_settings;
    json_decref(match->edits);
    match->edits = mt_edit_notes_copy(match->stage.room);
    mt_faults_notify_edits(match);
  }
  finish(job, match);
}

static void on_built(mt_task *task) {
  upgrade *job = (upgrade *)task;
  mt_server *server = job->build.server;
  mt_match *match = mt_match_find(server, mt_bytes_of_text(job->order.room));
  if (!match || !job->build.room || match->frozen) {
    finish(job, match);
    return;
  }
  job->epoch = mt_server_next_epoch(server);
  job->swap = (mt_visit){.run = swap, .done = on_swapped};
  mt_match_visit(match, &job->swap);
}

static void start(order asked, mt_match *match) {
  upgrade *job = calloc(1, sizeof *job);
  if (!job) {
    answer(&asked, match, MT_UPGRADE_FAILED, &(mt_refusal){"overloaded", {"out of memory"}});
    return;
  }
  job->order = asked;
  match->upgrading = true;
  match->server->upgrades.running++;
  mt_build *build = &job->build;
  bool planned = mt_build_plan(build, match, mt_buffer_bytes(&asked.patch), MT_SET_BY_OPERATOR);
  if (mt_overrides_equal(mt_buffer_bytes(&build->settings), mt_buffer_bytes(&match->settings)) &&
      mt_overrides_equal(mt_buffer_bytes(&build->own), mt_buffer_bytes(&match->stage.own_settings)))
    build->unless = mt_bundle_hash(match->bundle);
  if (!planned || (build->bundle && mt_bundle_hash(build->bundle) == build->unless))
    finish(job, match);
  else
    mt_build_start(build, on_built);
}

void mt_upgrades_advance(mt_server *server) {
  mt_upgrades *upgrades = &server->upgrades;
  for (size_t i = 0; i < upgrades->waiting.count && upgrades->running < AT_ONCE;) {
    order next = upgrades->waiting.items[i];
    mt_match *match = mt_match_find(server, mt_bytes_of_text(next.room));
    if (match && (match->upgrading || match->opening)) {
      i++;
      continue;
    }
    mt_array_remove(&upgrades->waiting, i);
    if (match)
      start(next, match);
    else
      answer(&next, NULL, MT_UPGRADE_NEEDLESS, NULL);
  }
}
