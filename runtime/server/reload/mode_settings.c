#include "server/reload/mode_settings.h"

#include "room/rehearsal.h"
#include "server/catalog/overrides.h"
#include "server/context/json.h"
#include "server/reload/upgrade.h"

typedef struct change {
  mt_task check;
  mt_reloading *reload;
  mt_mode *mode;
  bool from_store;
  mt_bundle *bundle; /* the live one, or NULL */
  mt_buffer from_api, before, after;
  bool accepted;
  mt_error error;
  size_t upgrading, swapped;
  json_t *failures;
} change;

static void finish(change *it) {
  mt_reloading_release(it->reload);
  json_decref(it->failures);
  mt_buffer_free(&it->from_api);
  mt_buffer_free(&it->before);
  mt_buffer_free(&it->after);
  free(it);
}

static void release_rollout(change *it) {
  if (--it->upgrading > 0)
    return;
  mt_reloading_report(it->reload,
                      json_pack("{so ss ss? s[] sI sO sn}", "mode", mt_json_text(it->mode->name),
                                "result", "reloaded", "version",
                                it->bundle ? mt_bundle_version(it->bundle) : NULL, "files", "rooms",
                                (json_int_t)it->swapped, "stale", it->failures, "error"));
  finish(it);
}

static void on_upgraded(void *context, mt_match *match, mt_upgrade_result result,
                        const mt_refusal *refusal) {
  change *it = context;
  it->swapped += result == MT_UPGRADE_SWAPPED;
  if (result == MT_UPGRADE_FAILED)
    json_array_append_new(it->failures, json_pack("{ss so}", "room", match->options.id, "error",
                                                  mt_json_text(refusal->error.text)));
  release_rollout(it);
}

/* What another node stored has been rehearsed there, though perhaps under other scripts. */
static void check(mt_task *task) {
  change *it = (change *)task;
  mt_room_options running = {.id = "rehearsal",
                             .bundle = it->bundle,
                             .settings = mt_buffer_bytes(&it->before),
                             .seed = 1,
                             .limits = it->reload->reloader->context->limits};
  mt_room_options changed = running;
  changed.settings = mt_buffer_bytes(&it->after);
  if (!it->bundle)
    it->accepted = true;
  else if (it->from_store)
    it->accepted = mt_overrides_try(it->bundle, changed.settings, changed.limits, &it->error);
  else
    it->accepted =
        mt_rehearse(&(mt_rehearsal){.running = &running, .candidate = &changed}, &it->error);
}

static void on_checked(mt_task *task) {
  change *it = (change *)task;
  mt_reloader *reloader = it->reload->reloader;
  if (it->accepted && !mt_mode_set_from_api(it->mode, mt_buffer_bytes(&it->from_api)))
    it->accepted = mt_fail_memory(&it->error);
  if (!it->accepted) {
    mt_error_set(&it->reload->error, "%s rejects these settings: %s", it->mode->name,
                 it->error.text);
    if (it->from_store)
      mt_log_write(&reloader->context->log, MT_ERROR, "reload", "settings from another node: %s",
                   it->reload->error.text);
    finish(it);
    return;
  }
  if (it->from_store)
    mt_history_mark_saved(it->mode);
  mt_history_save(reloader->history, NULL, NULL);
  it->upgrading = 1;
  MT_EACH (match, &reloader->matches->list) {
    if (strcmp((*match)->options.mode, it->mode->name) == 0)
      it->upgrading += mt_upgrade_settings(reloader, *match, on_upgraded, it);
  }
  release_rollout(it);
}

/* Takes the values, which are all of the API's. */
static void start(mt_reloading *reload, mt_mode *mode, mt_buffer *from_api, bool from_store) {
  change *it = from_api->failed ? NULL : malloc(sizeof *it);
  if (!it) {
    mt_buffer_free(from_api);
    mt_error_set(&reload->error, "out of memory");
    return;
  }
  const mt_version *live = mt_mode_live(mode);
  *it = (change){.check = {.run = check, .done = on_checked},
                 .reload = reload,
                 .mode = mode,
                 .from_store = from_store,
                 .bundle = live ? live->bundle : NULL,
                 .from_api = *from_api,
                 .failures = json_array()};
  reload->references++;
  if (mt_overrides_apply(&it->before, mt_buffer_bytes(&mode->settings)) &&
      mt_overrides_merge(mt_buffer_bytes(&mode->from_options), mt_buffer_bytes(from_api),
                         &it->after)) {
    mt_pool_add(reload->reloader->context->jobs, &it->check);
    return;
  }
  mt_error_set(&reload->error, "out of memory");
  finish(it);
}

void mt_mode_settings_change(mt_reloading *reload, mt_mode *mode) {
  mt_buffer values = {0};
  values.failed = !mt_overrides_merge(mt_buffer_bytes(&mode->from_api),
                                      mt_buffer_bytes(&reload->order.patch), &values);
  start(reload, mode, &values, false);
}

static void on_read(void *context, const mt_store_result *result) {
  mt_reloading *reload = context;
  mt_reloader *reloader = reload->reloader;
  /* While this node has writes waiting, the store is behind it. */
  bool current = result->status == MT_STORE_OK && reloader->history->unsaved.size == 0;
  for (size_t i = 0; current && !reloader->context->stopping && i < reloader->catalog->modes.count;
       i++) {
    mt_mode *mode = reloader->catalog->modes.items[i];
    mt_buffer values = {0};
    if (mt_history_read_settings(mode, result, &values) &&
        !mt_overrides_equal(mt_buffer_bytes(&values), mt_buffer_bytes(&mode->from_api)))
      start(reload, mode, &values, true);
    else
      mt_buffer_free(&values);
  }
  mt_reloading_release(reload);
}

void mt_mode_settings_refresh(mt_reloading *reload) {
  mt_history_save(reload->reloader->history, NULL, NULL);
  reload->references += mt_store_modes(reload->reloader->context->store, on_read, reload);
}
