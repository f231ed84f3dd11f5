#include "server/reload/mode_reload.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/catalog/overrides.h"
#include "server/context/json.h"
#include "server/matches/edit_report.h"
#include "server/reload/rehearsals.h"
#include "server/reload/upgrade.h"
#include "server/reload/watcher.h"

enum { REMOVAL_WAIT_SECONDS = 3 };

typedef struct mode_reload {
  mt_task load;
  mt_reloading *reload;
  mt_reloader *reloader;
  mt_mode *mode;
  mt_mods mods;
  mt_script_set *script_set;
  mt_bundle *candidate;
  const mt_bundle *was_live; /* only to compare with */
  mt_buffer label;           /* "space", or "space+instagib" */
  mt_buffer files;
  mt_error error;
  bool changed;
  bool follows_mode;     /* a variant whose mode has just changed */
  bool rejects_settings; /* the mode's, so that no room could open */
  size_t upgrading, swapped;
  json_t *stale, *edits;
} mode_reload;

static bool is_plain(const mode_reload *it) {
  return it->mods.count == 0;
}

static bool plays_in(const mode_reload *it, const mt_match *match) {
  return mt_match_options_are(&match->options, it->mode->name, &it->mods);
}

/* Whether the candidate is what the disk has, or for a variant, what its mods have. */
static bool is_edit(const mode_reload *it) {
  return !is_plain(it) || it->reload->order.kind == MT_RELOAD_FILES;
}

static void finish(mode_reload *it, const char *result, const char *error) {
  const mt_bundle *live = mt_mode_bundle(it->mode, &it->mods);
  json_t *report =
      json_pack("{so ss ss? so sI sO so}", "mode", mt_json_text(mt_buffer_text(&it->label)),
                "result", result, "version", live ? mt_bundle_version(live) : NULL, "files",
                mt_json_files(mt_buffer_text(&it->files)), "rooms", (json_int_t)it->swapped,
                "stale", it->stale, "error", mt_json_text(error));
  json_object_update(report, it->edits);
  mt_reloading_report(it->reload, report);
  mt_reloading_release(it->reload);
  json_decref(it->stale);
  json_decref(it->edits);
  mt_script_set_release(it->script_set);
  mt_bundle_release(it->candidate);
  mt_buffer_free(&it->label);
  mt_buffer_free(&it->files);
  free(it);
}

static void notify(const mode_reload *it, mt_level level, const char *text) {
  MT_EACH (match, &it->reloader->matches->list) {
    if (strcmp((*match)->options.mode, it->mode->name) == 0 &&
        (is_plain(it) || plays_in(it, *match)))
      mt_faults_notify(*match, level, text);
  }
}

static void refuse(mode_reload *it) {
  const mt_bundle *live = mt_mode_bundle(it->mode, &it->mods);
  const char *label = mt_buffer_text(&it->label);
  it->reloader->context->metrics.reloads_refused++;
  if (live)
    mt_log_write(&it->reloader->context->log, MT_ERROR, "reload",
                 "%s refused, version %s goes on: %s", label, mt_bundle_version(live),
                 it->error.text);
  else
    mt_log_write(&it->reloader->context->log, MT_ERROR, "reload", "%s does not load: %s", label,
                 it->error.text);
  mt_variant *variant = mt_mode_variant(it->mode, &it->mods);
  if (is_plain(it) || variant)
    mt_text_replace(variant ? &variant->error : &it->mode->error, it->error.text);
  if (it->candidate && is_edit(it))
    mt_mode_block(it->mode, mt_files_hash_of(it->candidate, NULL), !is_plain(it), it->error.text);
  notify(it, MT_ERROR, it->error.text);
  finish(it, "refused", it->error.text);
}

static void log_success(mode_reload *it) {
  size_t stale = json_array_size(it->stale);
  mt_buffer line = {0};
  mt_buffer_printf(&line, "%s reloaded (%s): version %s, %zu room%s, %.0f ms",
                   mt_buffer_text(&it->label),
                   it->files.size > 0 ? mt_buffer_text(&it->files) : "new",
                   mt_bundle_version(it->candidate), it->swapped, it->swapped == 1 ? "" : "s",
                   (double)(mt_clock_now() - it->reload->began) / MT_MILLISECOND);
  mt_edit_report_print(it->edits, "; ", &line);
  if (stale > 0)
    mt_buffer_printf(&line, "; %zu left on older code:", stale);
  for (size_t i = 0; i < stale && i < 10; i++) {
    json_t *entry = json_array_get(it->stale, i);
    mt_buffer_printf(&line, "\n%s: %s", json_string_value(json_object_get(entry, "room")),
                     json_string_value(json_object_get(entry, "error")));
  }
  bool warns = stale > 0 || mt_edit_report_warns(it->edits);
  mt_log_write(&it->reloader->context->log, warns ? MT_WARN : MT_INFO, "reload", "%s",
               mt_buffer_text(&line));
  mt_buffer_free(&line);
}

static void release_rollout(mode_reload *it) {
  if (--it->upgrading > 0)
    return;
  bool reloaded = it->changed || it->swapped > 0;
  if (reloaded) {
    it->reloader->context->metrics.reloads++;
    log_success(it);
  }
  finish(it, reloaded ? "reloaded" : "unchanged", NULL);
}

static void on_upgraded(void *context, mt_match *match, mt_upgrade_result result,
                        const mt_refusal *refusal) {
  mode_reload *it = context;
  it->swapped += result == MT_UPGRADE_SWAPPED;
  if (result == MT_UPGRADE_SWAPPED)
    mt_edit_report_add(it->edits, match->edits);
  if (result == MT_UPGRADE_FAILED) {
    json_array_append_new(it->stale, json_pack("{ss so}", "room", match->options.id, "error",
                                               mt_json_text(refusal->error.text)));
    mt_faults_notify(match, MT_ERROR, refusal->error.text);
  }
  release_rollout(it);
}

static void roll_out(mode_reload *it) {
  it->upgrading = 1;
  MT_EACH (match, &it->reloader->matches->list) {
    bool retry = (*match)->stale && it->reload->order.asked;
    if (plays_in(it, *match) && (it->changed || retry))
      it->upgrading += mt_upgrade(it->reloader, *match, (mt_bytes){0}, on_upgraded, it);
  }
  release_rollout(it);
}

/* In a cluster, the other nodes' disks most likely have the version that was live. */
static void block_rolled_back(const mode_reload *it) {
  mt_mode_block(it->mode, it->mode->on_disk, false, NULL);
  if (it->reloader->context->options->redis)
    mt_mode_block(it->mode, mt_files_hash_of(mt_mode_live(it->mode)->bundle, NULL), false, NULL);
}

static mode_reload *start(mt_reloading *reload, mt_mode *mode, const mt_mods *mods);

static void publish(mode_reload *it) {
  mt_mode *mode = it->mode;
  if (!is_plain(it)) {
    mt_mode_set_variant(mode, &it->mods, it->candidate);
    roll_out(it);
    return;
  }
  if (it->reload->order.kind == MT_RELOAD_ROLLBACK)
    block_rolled_back(it);
  if (!mt_mode_publish(mode, it->candidate, it->script_set, mt_buffer_text(&it->files))) {
    mt_error_set(&it->error, "out of memory");
    refuse(it);
    return;
  }
  if (it->changed)
    mt_buffer_free(&mode->refusing_messages);
  if (it->changed || mode->variants.count > 0)
    mt_history_save(it->reloader->history, NULL, NULL); /* ahead of any checkpoint under it */
  if (is_edit(it)) {
    if (mode->error && !it->changed) {
      mt_log_write(&it->reloader->context->log, MT_INFO, "reload",
                   "%s is back to the running version", mode->name);
      notify(it, MT_INFO, "The scripts are back to the running version.");
    }
    mt_text_replace(&mode->error, NULL);
  }
  mt_matches_prune_variants(it->reloader->matches, mode);
  MT_EACH (variant, &mode->variants) {
    mode_reload *follower = start(it->reload, mode, &variant->mods);
    if (follower)
      follower->follows_mode = it->changed;
  }
  roll_out(it);
}

static void on_rehearsed(void *context, const mt_error *error) {
  mode_reload *it = context;
  if (!error) {
    publish(it);
    return;
  }
  it->error = *error;
  refuse(it);
}

/* Notes what the disk gave, and says whether that is what it gave last time. */
static bool seen_before(const mode_reload *it) {
  mt_variant *variant = mt_mode_variant(it->mode, &it->mods);
  if (!is_edit(it) || (!is_plain(it) && !variant))
    return false;
  mt_files_hash *on_disk = variant ? &variant->on_disk : &it->mode->on_disk, before = *on_disk;
  *on_disk = mt_files_hash_of(it->candidate, &it->error);
  if (on_disk->hash != before.hash)
    mt_mode_unblock(it->mode, before.hash);
  return on_disk->hash == before.hash && !it->reload->order.asked;
}

/* Whether the candidate is an unasked edit that takes things away, from files that have not been
 * the same for long enough to be whole. */
static bool must_wait(mode_reload *it, const mt_bundle *live) {
  mt_variant *variant = mt_mode_variant(it->mode, &it->mods);
  mt_waiting_edit *waiting = variant ? &variant->waiting : &it->mode->waiting;
  const mt_reload_order *order = &it->reload->order;
  if (order->kind != MT_RELOAD_FILES || (!is_plain(it) && !variant))
    return false;
  uint64_t hash = it->candidate ? mt_bundle_hash(it->candidate) : 0;
  if (order->asked || it->follows_mode || !it->reloader->watcher || !live || !it->candidate ||
      hash == (variant ? variant->on_disk : it->mode->on_disk).hash ||
      !mt_bundle_takes_away(live, it->candidate)) {
    *waiting = (mt_waiting_edit){0};
    return false;
  }
  uint64_t now = uv_now(&it->reloader->context->loop);
  if (waiting->hash != hash) {
    *waiting = (mt_waiting_edit){hash, now + (uint64_t)REMOVAL_WAIT_SECONDS * 1000};
    mt_log_write(&it->reloader->context->log, MT_INFO, "reload",
                 "%s: this edit takes things away, so it waits %d s in case a file is only half "
                 "written",
                 mt_buffer_text(&it->label), REMOVAL_WAIT_SECONDS);
  }
  if (now < waiting->until)
    mt_watcher_look_again(it->reloader->watcher, waiting->until - now);
  return now < waiting->until;
}

static void load(mt_task *task) {
  mode_reload *it = (mode_reload *)task;
  if (!it->candidate)
    it->candidate = mt_mods_bundle(it->script_set, it->mode->name, &it->mods, &it->error);
  /* The mode's settings change only in a reload of their own, so they stand still meanwhile. */
  it->rejects_settings = it->candidate && is_plain(it) && it->candidate != it->was_live &&
                         !mt_overrides_try(it->candidate, mt_buffer_bytes(&it->mode->settings),
                                           it->reloader->context->limits, &it->error);
  if (it->rejects_settings)
    mt_error_set(&it->error, "with the mode's settings, %s", it->error.text);
}

/* What the candidate would replace. Restored rooms may be running a mode that has no version. */
static mt_bundle *running_bundle(const mode_reload *it) {
  mt_bundle *running = mt_mode_bundle(it->mode, &it->mods);
  MT_EACH (match, &it->reloader->matches->list) {
    if (!running && plays_in(it, *match))
      running = (*match)->bundle;
  }
  return running;
}

/* Whether a restored room's mods were refused before the restart, and if so notes why. */
static bool is_blocked(mode_reload *it) {
  const mt_block *block = it->reload->order.kind == MT_RELOAD_VARIANTS && it->changed
                              ? mt_mode_find_block(it->mode, mt_files_hash_of(it->candidate, NULL))
                              : NULL;
  if (block && block->error)
    mt_error_set(&it->error, "%s", block->error);
  return block && block->error;
}

static void on_loaded(mt_task *task) {
  mode_reload *it = (mode_reload *)task;
  mt_bundle *live = mt_mode_bundle(it->mode, &it->mods);
  it->changed = !live || !it->candidate || mt_bundle_hash(live) != mt_bundle_hash(it->candidate);
  if (must_wait(it, live) || (seen_before(it) && it->changed) || it->reloader->context->stopping) {
    finish(it, "unchanged", NULL);
    return;
  }
  if (!it->candidate || it->rejects_settings || is_blocked(it)) {
    refuse(it);
    return;
  }
  if (live)
    mt_bundle_differences(live, it->candidate, &it->files);
  /* A new mode has no running version to protect, and errors in play are easier to mend in play. */
  mt_bundle *running = running_bundle(it);
  if (!it->changed || !running || it->reload->order.force) {
    publish(it);
    return;
  }
  mt_rehearsals rehearsals_run = {it->mode, &it->mods, running, it->candidate, on_rehearsed, it};
  if (!mt_rehearsals_start(it->reloader, &rehearsals_run))
    on_rehearsed(it, &(mt_error){"out of memory"});
}

/* NULL when out of memory. */
static mode_reload *start(mt_reloading *reload, mt_mode *mode, const mt_mods *mods) {
  mode_reload *it = malloc(sizeof *it);
  if (!it) {
    mt_error_set(&reload->error, "out of memory");
    return NULL;
  }
  *it = (mode_reload){.load = {.run = load, .done = on_loaded},
                      .reload = reload,
                      .reloader = reload->reloader,
                      .mode = mode,
                      .mods = *mods,
                      .was_live = mt_mode_bundle(mode, mods),
                      .script_set = mt_script_set_retain(reload->script_set),
                      .stale = json_array(),
                      .edits = mt_edit_report_create()};
  if (reload->order.bundle && is_plain(it))
    it->candidate = mt_bundle_retain(reload->order.bundle);
  mt_buffer_printf(&it->label, "%s", mode->name);
  for (size_t i = 0; i < mods->count; i++)
    mt_buffer_printf(&it->label, "+%s", mods->names[i]);
  reload->references++;
  mt_pool_add(it->reloader->context->jobs, &it->load);
  return it;
}

void mt_mode_reload_start(mt_reloading *reload, mt_mode *mode, const mt_mods *mods) {
  start(reload, mode, mods);
}
