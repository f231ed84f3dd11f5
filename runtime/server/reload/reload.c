#include "server/reload/reload.h"

#include "base/clock.h"
#include "base/text.h"
#include "modes/mods.h"
#include "server/catalog/stored_scripts.h"
#include "server/context/json.h"
#include "server/matches/edit_report.h"
#include "server/reload/mode_reload.h"
#include "server/reload/mode_settings.h"
#include "server/reload/upgrade.h"
#include "server/reload/watcher.h"
#include "system/file.h"

static const mt_mods no_mods;

bool mt_reload(mt_reloader *reloader, const mt_reload_order *order) {
  MT_EACH (waiting, &reloader->waiting) {
    if (!order->asked && (!order->done || order->done == waiting->done) && !waiting->asked &&
        waiting->kind == order->kind && strcmp(waiting->mode, order->mode) == 0)
      return true; /* that one will see these changes too */
  }
  if (!mt_array_push(&reloader->waiting, *order))
    return false;
  if (order->bundle)
    mt_bundle_retain(order->bundle);
  if (order->script_set)
    mt_script_set_retain(order->script_set);
  return true;
}

/* Rooms keep what they have. If only its init.lua is missing, new rooms get that version too. */
static void note_absence(mt_reloading *reload, mt_mode *mode) {
  enum { ABSENT = 1 }; /* stands for a hash */
  mt_reloader *reloader = reload->reloader;
  const mt_folder *folder = mt_script_set_find(reload->script_set, mode->name);
  bool removed = !mt_mode_live(mode) || (folder && folder->is_mod) || !mode->path ||
                 !mt_file_is_folder(mode->path);
  bool news = mode->on_disk.hash != ABSENT || mode->removed != removed;
  const char *why = removed ? "its folder holds no mode now; its rooms play on, but none will open"
                            : "its init.lua is missing; the running version goes on";
  mode->on_disk = (mt_files_hash){ABSENT, ABSENT};
  mode->removed = removed;
  mt_text_replace(&mode->error, mt_mode_live(mode) ? why : NULL);
  if (!mt_mode_live(mode) || (!news && removed))
    return;
  if (news)
    mt_log_write(&reloader->context->log, MT_WARN, "reload", "%s: %s", mode->name, why);
  mt_reloading_report(reload,
                      json_pack("{so ss ss s[] si s[] ss}", "mode", mt_json_text(mode->name),
                                "result", removed ? "removed" : "refused", "version",
                                mt_bundle_version(mt_mode_live(mode)->bundle), "files", "rooms", 0,
                                "stale", "error", why));
}

/* Mods that no room runs have no mode reload of their own, so force reaches them here. */
static void try_mode(mt_reloading *reload, mt_mode *mode) {
  if (reload->order.force)
    mt_mode_unblock_all(mode, true);
  mt_mode_reload_start(reload, mode, &no_mods);
}

/* Whether its files are still the live version, which then only takes the new script set. */
static bool keep_settled(const mt_reloading *reload, mt_mode *mode) {
  const mt_version *live = mt_mode_live(mode);
  if (!live || mode->on_disk.hash != live->hash || mode->error || mode->waiting.hash ||
      mode->variants.count > 0)
    return false;
  mt_bundle *bundle = mt_bundle_create(reload->script_set, mode->name, NULL, 0, NULL);
  bool kept = bundle && mt_bundle_hash(bundle) == live->hash &&
              mt_mode_publish(mode, bundle, reload->script_set, "");
  mt_bundle_release(bundle);
  return kept;
}

static void try_modes(mt_reloading *reload) {
  mt_catalog *catalog = reload->reloader->catalog;
  mt_script_set_release(catalog->script_set);
  catalog->script_set = mt_script_set_retain(reload->script_set);
  for (size_t i = 0; i < mt_script_set_count(reload->script_set); i++) {
    const mt_folder *folder = mt_script_set_at(reload->script_set, i);
    if (folder->offered && !folder->is_mod)
      mt_catalog_add(catalog, folder->name);
  }
  MT_EACH (each, &catalog->modes) {
    mt_mode *mode = *each;
    const mt_folder *folder = mt_script_set_find(reload->script_set, mode->name);
    if (reload->order.mode[0] && strcmp(reload->order.mode, mode->name) != 0)
      continue;
    if (!folder || !folder->offered || folder->is_mod) {
      note_absence(reload, mode);
      continue;
    }
    mode->removed = false;
    mt_text_replace(&mode->path, folder->path);
    if (reload->order.asked || folder->problem || !keep_settled(reload, mode))
      try_mode(reload, mode);
  }
}

static void scan(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_script_set_options options = mt_catalog_scan_options(reload->reloader->context->options);
  /* The catalog's set is replaced only by a reload, and this is the one that is under way. */
  options.earlier = reload->reloader->catalog->script_set;
  mt_error error;
  reload->script_set =
      mt_script_set_rescan(&options, reload->looks_at_all ? NULL : &reload->touched, &error);
  mt_table_free(&reload->touched);
  if (reload->script_set && !mt_script_set_try_mods(reload->script_set, options.earlier)) {
    mt_script_set_release(reload->script_set);
    reload->script_set = NULL;
    mt_fail_memory(&error);
  }
  if (!reload->script_set)
    reload->error = error;
}

static void on_scanned(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_reloader *reloader = reload->reloader;
  const char *known = reloader->scan_error;
  if (!reload->script_set && !(known && strcmp(known, reload->error.text) == 0))
    mt_log_write(&reloader->context->log, MT_WARN, "reload", "%s; the running versions go on",
                 reload->error.text);
  mt_text_replace(&reloader->scan_error, reload->script_set ? NULL : reload->error.text);

  mt_watcher *watcher = reloader->watcher;
  if (watcher)
    mt_watcher_set_lost(watcher, !reload->script_set);

  if (reload->script_set && !reloader->context->stopping) {
    /* If files changed while they were read, this may be half of an edit. Another scan is due. */
    bool torn = watcher && mt_watcher_follow(watcher, reload->script_set, reload->looks_at_all);
    if (reload->order.asked || !torn)
      try_modes(reload);
  }
  if (watcher && reloader->catalog->script_set != reload->script_set)
    mt_watcher_doubt(watcher);
  mt_reloading_release(reload);
}

/* Rolling back */

static void load_stored(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  reload->script_set = mt_script_set_load(mt_buffer_bytes(&reload->sources),
                                          reload->reloader->context->limits, &reload->error);
  mt_buffer_free(&reload->sources);
}

static void on_stored_loaded(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_mode *mode = mt_catalog_find(reload->reloader->catalog, mt_bytes_of_text(reload->order.mode));
  if (reload->script_set)
    mt_mode_reload_start(reload, mode, &no_mods);
  mt_reloading_release(reload);
}

static void on_stored_read(void *context, const mt_store_result *result) {
  mt_reloading *reload = context;
  if (result->count == 0 || reload->reloader->context->ending) {
    mt_error_set(&reload->error, "can't read that version from the store: %s",
                 result->error[0] ? result->error : "it is no longer there");
    mt_reloading_release(reload);
    return;
  }
  mt_buffer_append(&reload->sources, result->rows[0].data.data, result->rows[0].data.size);
  reload->scan = (mt_task){.run = load_stored, .done = on_stored_loaded};
  mt_pool_add(reload->reloader->context->jobs, &reload->scan);
}

static void roll_back(mt_reloading *reload, mt_mode *mode) {
  const mt_version *version = mt_mode_version(mode, reload->order.version);
  if (!version) {
    mt_error_set(&reload->error, "%s no longer has that version", mode->name);
  } else if (version->bundle) {
    reload->order.bundle = mt_bundle_retain(version->bundle);
    reload->script_set = mt_script_set_retain(version->script_set);
    mt_mode_reload_start(reload, mode, &no_mods);
  } else if (mt_stored_scripts_read(reload->reloader->context->store, version, on_stored_read,
                                    reload)) {
    reload->references++;
  } else {
    mt_error_set(&reload->error, "the store is too busy; try again");
  }
}

/* Starting */

static void start_on_mode(mt_reloading *reload, mt_mode *mode) {
  mt_reload_kind kind = reload->order.kind;
  if (kind == MT_RELOAD_ROLLBACK) {
    roll_back(reload, mode);
  } else if (kind == MT_RELOAD_SETTINGS) {
    mt_mode_settings_change(reload, mode);
  } else if (kind == MT_RELOAD_VARIANTS) {
    reload->script_set = mt_script_set_retain(mt_mode_live(mode)->script_set);
    MT_EACH (variant, &mode->variants)
      mt_mode_reload_start(reload, mode, &variant->mods);
  } else {
    reload->script_set = mt_script_set_retain(reload->order.script_set);
    try_mode(reload, mode);
  }
}

static void start(mt_reloader *reloader, mt_reload_order *order) {
  mt_reloading *reload = malloc(sizeof *reload);
  if (!reload) {
    mt_reload_order_end(order, NULL);
    return;
  }
  *reload = (mt_reloading){.scan = {.run = scan, .done = on_scanned},
                           .reloader = reloader,
                           .order = *order,
                           .began = mt_clock_now(),
                           .references = 1,
                           .results = json_array()};
  reloader->running = true;
  if (order->kind == MT_RELOAD_FILES) {
    reload->looks_at_all = order->asked || !reloader->watcher ||
                           !mt_watcher_take_touched(reloader->watcher, &reload->touched);
    mt_pool_add(reloader->context->jobs, &reload->scan);
    return;
  }
  mt_mode *mode = order->mode[0] ? mt_catalog_add(reloader->catalog, order->mode) : NULL;
  if (order->kind == MT_RELOAD_STORED_SETTINGS)
    mt_mode_settings_refresh(reload);
  else if (mode)
    start_on_mode(reload, mode);
  else
    mt_error_set(&reload->error, "out of memory");
  mt_reloading_release(reload);
}

static void start_waiting(mt_reloader *reloader) {
  while (!reloader->running && reloader->waiting.count > 0) {
    mt_reload_order order = reloader->waiting.items[0];
    mt_array_remove(&reloader->waiting, 0);
    start(reloader, &order);
  }
}

static void log_swap(const mt_reloader *reloader, const mt_match *match) {
  json_t *report = mt_edit_report_create();
  mt_buffer edits = {0};
  mt_edit_report_add(report, match->edits);
  mt_edit_report_print(report, "; ", &edits);
  mt_log_write(&reloader->context->log, mt_edit_report_warns(report) ? MT_WARN : MT_INFO, "reload",
               "room %s took up version %s of %s%s", match->options.id,
               mt_bundle_version(match->bundle), match->options.mode, mt_buffer_text(&edits));
  mt_buffer_free(&edits);
  json_decref(report);
}

static void log_upgrade(void *context, mt_match *match, mt_upgrade_result result,
                        const mt_refusal *refusal) {
  mt_reloader *reloader = context;
  if (result == MT_UPGRADE_SWAPPED)
    log_swap(reloader, match);
  else if (result == MT_UPGRADE_FAILED)
    mt_log_write(&reloader->context->log, MT_WARN, "reload", "room %s stays on version %s: %s",
                 match->options.id, mt_bundle_version(match->bundle), refusal->error.text);
  if (result == MT_UPGRADE_FAILED)
    mt_upgrade_settings(reloader, match, NULL, NULL);
}

/* The live version's mods may hold an edit that this variant has never passed a rehearsal for. So
 * the room's own code stands for the variant until it has. */
static void adopt_variant(mt_reloader *reloader, mt_match *match) {
  mt_mode *mode = mt_catalog_find(reloader->catalog, mt_bytes_of_text(match->options.mode));
  if (!mt_mode_live(mode) || mt_mode_bundle(mode, &match->options.mods))
    return;
  mt_mode_set_variant(mode, &match->options.mods, match->bundle);
  mt_reload_order order = {.kind = MT_RELOAD_VARIANTS};
  memcpy(order.mode, mode->name, sizeof order.mode);
  mt_reload(reloader, &order);
}

void mt_reload_match(mt_reloader *reloader, mt_match *match) {
  adopt_variant(reloader, match);
  mt_upgrade(reloader, match, (mt_bytes){0}, log_upgrade, reloader);
}

void mt_reloader_advance(mt_reloader *reloader) {
  do {
    start_waiting(reloader);
    mt_upgrades_advance(reloader);
  } while (!reloader->running && reloader->waiting.count > 0);
}

bool mt_reload_has_changed(json_t *report) {
  json_t *modes = json_object_get(report, "modes");
  for (size_t i = 0; i < json_array_size(modes); i++) {
    json_t *result = json_object_get(json_array_get(modes, i), "result");
    if (strcmp(json_string_value(result), "reloaded") == 0)
      return true;
  }
  return false;
}

static void on_edit_tried(void *context, json_t *report) {
  const mt_reloader *reloader = context;
  if (mt_reload_has_changed(report))
    reloader->edited(reloader->listener);
  json_decref(report);
}

static void on_files_changed(void *reloader) {
  mt_reload(reloader, &(mt_reload_order){.done = on_edit_tried, .context = reloader});
}

bool mt_reloader_watch(mt_reloader *reloader, mt_error *error) {
  reloader->watcher = mt_watcher_create(reloader->context, reloader->catalog->script_set,
                                        on_files_changed, reloader);
  return reloader->watcher || mt_fail_memory(error);
}

void mt_reloader_stop(mt_reloader *reloader) {
  mt_watcher_close(reloader->watcher);
  reloader->watcher = NULL;
}

void mt_reloader_free(mt_reloader *reloader) {
  mt_array_free(&reloader->waiting);
  mt_array_free(&reloader->upgrades.waiting);
  free(reloader->scan_error);
}
