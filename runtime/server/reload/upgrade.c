#include "server/reload/upgrade.h"

#include "base/clock.h"
#include "base/text.h"
#include "room/diagnostics.h"
#include "server/catalog/overrides.h"
#include "server/matches/edit_report.h"

typedef struct mt_upgrade_order {
  char room[MT_ROOM_ID_SIZE];
  mt_buffer patch;
  mt_upgrade_done *done;
  void *context;
} order;

typedef struct upgrade {
  mt_build build;
  mt_reloader *reloader;
  mt_room_job swap;
  order order;
  uint32_t epoch;
  bool swapped;
  int64_t pause;
} upgrade;

bool mt_upgrade(mt_reloader *reloader, mt_match *match, mt_bytes patch, mt_upgrade_done *done,
                void *context) {
  order next = {.done = done, .context = context};
  memcpy(next.room, match->options.id, sizeof next.room);
  mt_buffer_append(&next.patch, patch.data, patch.size);
  if (!next.patch.failed && mt_array_push(&reloader->upgrades.waiting, next))
    return true;
  mt_buffer_free(&next.patch);
  return false;
}

bool mt_upgrade_settings(mt_reloader *reloader, mt_match *match, mt_upgrade_done *done,
                         void *context) {
  static const uint8_t empty_map[] = {0x80};
  return mt_upgrade(reloader, match, mt_bytes_of(empty_map, sizeof empty_map), done, context);
}

static void answer(order *asked, mt_match *match, mt_upgrade_result result,
                   const mt_refusal *refusal) {
  if (match && asked->patch.size == 0)
    mt_text_replace(&match->stale, result == MT_UPGRADE_FAILED ? refusal->error.text : NULL);
  if (asked->done)
    asked->done(asked->context, match, result, refusal);
  mt_buffer_free(&asked->patch);
}

/* `running_count` if the room has no upgrade under way. */
static size_t find_running(const mt_reloader *reloader, const char *room) {
  size_t at = 0;
  while (at < reloader->upgrades.running_count && strcmp(reloader->upgrades.running[at], room) != 0)
    at++;
  return at;
}

static void finish(upgrade *job, mt_match *match) {
  mt_build *build = &job->build;
  mt_reloader *reloader = job->reloader;
  mt_array_close_gap((void *)reloader->upgrades.running, &reloader->upgrades.running_count,
                     find_running(reloader, job->order.room), sizeof(const char *));
  mt_upgrade_result result = MT_UPGRADE_NEEDLESS;
  if (match && job->swapped)
    result = MT_UPGRADE_SWAPPED;
  else if (match && build->refusal.code)
    result = MT_UPGRADE_FAILED;
  answer(&job->order, match, result, &build->refusal);
  mt_build_free(build);
  free(job);
}

static upgrade *upgrade_of(mt_room_job *room_job) {
  return (upgrade *)((char *)room_job - offsetof(upgrade, swap));
}

static void swap(mt_room_job *room_job, mt_runner *runner) {
  upgrade *job = upgrade_of(room_job);
  mt_build *build = &job->build;
  int64_t began = mt_clock_now();
  mt_diagnostics_inherit(build->room, runner->room);
  job->swapped = mt_runner_swap(runner, &build->room, mt_bundle_version(build->bundle), job->epoch,
                                &build->refusal.error);
  job->pause = mt_clock_now() - began;
  if (!job->swapped) {
    build->refusal.code = "refused";
    return;
  }
  mt_buffer_free(&runner->own_settings);
  runner->own_settings = build->own;
  build->own = (mt_buffer){0};
}

static void on_swapped(mt_room_job *room_job, mt_match *match) {
  upgrade *job = upgrade_of(room_job);
  if (match && job->swapped) {
    mt_histogram_add(&match->context->metrics.reload_pause, job->pause);
    mt_bundle_release(match->bundle);
    match->bundle = mt_bundle_retain(job->build.bundle);
    mt_buffer old_settings = match->settings;
    match->settings = job->build.settings;
    job->build.settings = old_settings;
    json_decref(match->edits);
    match->edits = mt_edit_notes_copy(match->runner.room);
    mt_faults_notify_edits(match);
  }
  finish(job, match);
}

static void on_built(mt_task *task) {
  upgrade *job = (upgrade *)task;
  mt_reloader *reloader = job->reloader;
  mt_match *match = mt_match_find(reloader->matches, mt_bytes_of_text(job->order.room));
  if (!match || !job->build.room || match->frozen) {
    finish(job, match);
    return;
  }
  job->epoch = mt_context_next_epoch(reloader->context);
  job->swap = (mt_room_job){.run = swap, .done = on_swapped};
  mt_match_add_job(match, &job->swap);
}

static void start(mt_reloader *reloader, order asked, mt_match *match) {
  upgrade *job = calloc(1, sizeof *job);
  if (!job) {
    answer(&asked, match, MT_UPGRADE_FAILED, &(mt_refusal){"overloaded", {"out of memory"}});
    return;
  }
  job->order = asked;
  job->reloader = reloader;
  reloader->upgrades.running[reloader->upgrades.running_count++] = job->order.room;
  mt_build *build = &job->build;
  bool planned = mt_build_plan(build, match, mt_buffer_bytes(&asked.patch), MT_SET_BY_OPERATOR);
  if (mt_overrides_equal(mt_buffer_bytes(&build->settings), mt_buffer_bytes(&match->settings)) &&
      mt_overrides_equal(mt_buffer_bytes(&build->own),
                         mt_buffer_bytes(&match->runner.own_settings)))
    build->unless = mt_bundle_hash(match->bundle);
  if (!planned || (build->bundle && mt_bundle_hash(build->bundle) == build->unless))
    finish(job, match);
  else
    mt_build_start(build, on_built);
}

void mt_upgrades_advance(mt_reloader *reloader) {
  for (size_t i = 0; i < reloader->upgrades.waiting.count &&
                     reloader->upgrades.running_count < MT_UPGRADES_AT_ONCE;) {
    order next = reloader->upgrades.waiting.items[i];
    mt_match *match = mt_match_find(reloader->matches, mt_bytes_of_text(next.room));
    if (match &&
        (find_running(reloader, next.room) < reloader->upgrades.running_count || match->opening)) {
      i++;
      continue;
    }
    mt_array_remove(&reloader->upgrades.waiting, i);
    if (match)
      start(reloader, next, match);
    else
      answer(&next, NULL, MT_UPGRADE_NEEDLESS, NULL);
  }
}
