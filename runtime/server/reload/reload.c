#include "server/reload/reload.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/json.h"
#include "server/match/edit_report.h"
#include "server/match/opening.h"
#include "server/reload/mode_settings.h"
#include "server/reload/trial.h"
#include "server/reload/watcher.h"
#include "server/server.h"
#include "system/file.h"

static const mt_mods no_mods;

bool mt_reload(mt_server *server, const mt_reload_order *order) {
  MT_EACH (waiting, &server->reloads.waiting) {
    if (!order->asked && !order->done && !waiting->asked && waiting->kind == order->kind &&
        strcmp(waiting->mode, order->mode) == 0)
      return true; /* that one will see these changes too */
  }
  if (!mt_array_push(&server->reloads.waiting, *order))
    return false;
  if (order->bundle)
    mt_bundle_retain(order->bundle);
  if (order->library)
    mt_script_set_retain(order->library);
  return true;
}

void mt_reloading_report(mt_reloading *reload, json_t *result) {
  json_array_append_new(reload->results, result);
}

static json_t *first_error(const mt_reloading *reload) {
  if (reload->error.text[0])
    return mt_json_text(reload->error.text);
  for (size_t i = 0; i < json_array_size(reload->results); i++) {
    json_t *result = json_array_get(reload->results, i);
    if (strcmp(json_string_value(json_object_get(result, "result")), "refused") == 0)
      return json_incref(json_object_get(result, "error"));
  }
  return NULL;
}

static json_t *make_report(const mt_reloading *reload) {
  json_t *error = first_error(reload);
  json_t *report = json_pack("{sb sf sO}", "ok", !error, "ms",
                             (double)(mt_clock_now() - reload->began) / MT_MILLISECOND, "modes",
                             reload->results);
  if (error)
    json_object_set_new(report, "error", json_pack("{ss so}", "code", "refused", "message", error));
  return report;
}

static void end_order(mt_reload_order *order, json_t *report) {
  if (order->done)
    order->done(order->context, report);
  mt_bundle_release(order->bundle);
  mt_script_set_release(order->library);
  mt_buffer_free(&order->patch);
}

static void on_saved(void *context) {
  mt_reloading *reload = context;
  end_order(&reload->order, reload->order.done ? make_report(reload) : NULL);
  json_decref(reload->results);
  mt_script_set_release(reload->library);
  free(reload);
}

void mt_reloading_release(mt_reloading *reload) {
  if (--reload->holds > 0)
    return;
  reload->server->reloads.running = false;
  mt_opening_keep_residents(reload->server);
  mt_history_save(&reload->server->history, on_saved, reload);
}

/* Rooms keep what they have. If only its init.lua is missing, new rooms get that version too. */
static void note_absence(mt_reloading *reload, mt_mode *mode) {
  enum { ABSENT = 1 }; /* stands for a hash */
  mt_server *server = reload->server;
  const mt_folder *folder = mt_script_set_find(reload->library, mode->name);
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
    mt_log_write(&server->log, MT_WARN, "reload", "%s: %s", mode->name, why);
  mt_reloading_report(reload,
                      json_pack("{so ss ss s[] si s[] ss}", "mode", mt_json_text(mode->name),
                                "result", removed ? "removed" : "refused", "version",
                                mt_bundle_version(mt_mode_live(mode)->bundle), "files", "rooms", 0,
                                "stale", "error", why));
}

/* Mods that no room runs have no trial of their own, so force reaches them here. */
static void try_mode(mt_reloading *reload, mt_mode *mode) {
  if (reload->order.force)
    mt_mode_release_holds(mode, true);
  mt_trial_start(reload, mode, &no_mods);
}

static void try_modes(mt_reloading *reload) {
  mt_catalog *catalog = &reload->server->catalog;
  mt_script_set_release(catalog->library);
  catalog->library = mt_script_set_retain(reload->library);
  for (size_t i = 0; i < mt_script_set_count(reload->library); i++) {
    const mt_folder *folder = mt_script_set_at(reload->library, i);
    if (folder->offered && !folder->is_mod)
      mt_catalog_add(catalog, folder->name);
  }
  MT_EACH (each, &catalog->modes) {
    mt_mode *mode = *each;
    const mt_folder *folder = mt_script_set_find(reload->library, mode->name);
    if (reload->order.mode[0] && strcmp(reload->order.mode, mode->name) != 0)
      continue;
    if (!folder || !folder->offered || folder->is_mod) {
      note_absence(reload, mode);
      continue;
    }
    mode->removed = false;
    mt_text_replace(&mode->path, folder->path);
    try_mode(reload, mode);
  }
}

static void scan(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_script_set_options options = mt_catalog_scan_options(reload->server);
  mt_error error;
  reload->library = mt_script_set_scan(&options, &error);
  if (!reload->library)
    reload->error = error;
}

static void on_scanned(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_server *server = reload->server;
  const char *known = server->reloads.scan_error;
  if (!reload->library && !(known && strcmp(known, reload->error.text) == 0))
    mt_log_write(&server->log, MT_WARN, "reload", "%s; the running versions go on",
                 reload->error.text);
  mt_text_replace(&server->reloads.scan_error, reload->library ? NULL : reload->error.text);

  if (reload->library && !server->stopping) {
    /* If files changed while they were read, this may be half of an edit. Another scan is due. */
    bool torn = server->watcher && mt_watcher_follow(server->watcher, reload->library);
    if (reload->order.asked || !torn)
      try_modes(reload);
  }
  mt_reloading_release(reload);
}

/* Rolling back */

static void load_stored(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  reload->library =
      mt_script_set_load(mt_buffer_bytes(&reload->sources), reload->server->limits, &reload->error);
  mt_buffer_free(&reload->sources);
}

static void on_stored_loaded(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_mode *mode = mt_catalog_find(&reload->server->catalog, mt_bytes_of_text(reload->order.mode));
  if (reload->library)
    mt_trial_start(reload, mode, &no_mods);
  mt_reloading_release(reload);
}

static void on_stored_read(void *context, const mt_store_result *result) {
  mt_reloading *reload = context;
  if (result->count == 0 || reload->server->ending) {
    mt_error_set(&reload->error, "can't read that version from the store: %s",
                 result->error[0] ? result->error : "it is no longer there");
    mt_reloading_release(reload);
    return;
  }
  mt_buffer_append(&reload->sources, result->rows[0].data.data, result->rows[0].data.size);
  reload->scan = (mt_task){.run = load_stored, .done = on_stored_loaded};
  mt_pool_add(reload->server->jobs, &reload->scan);
}

static void roll_back(mt_reloading *reload, mt_mode *mode) {
  const mt_version *version = mt_mode_version(mode, reload->order.version);
  if (!version) {
    mt_error_set(&reload->error, "%s no longer has that version", mode->name);
  } else if (version->bundle) {
    reload->order.bundle = mt_bundle_retain(version->bundle);
    reload->library = mt_script_set_retain(version->library);
    mt_trial_start(reload, mode, &no_mods);
  } else if (mt_store_bundle(reload->server->store, version->scripts, on_stored_read, reload)) {
    reload->holds++;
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
  } else if (kind == MT_RELOAD_EDITIONS) {
    reload->library = mt_script_set_retain(mt_mode_live(mode)->library);
    MT_EACH (edition, &mode->editions)
      mt_trial_start(reload, mode, &edition->mods);
  } else {
    reload->library = mt_script_set_retain(reload->order.library);
    try_mode(reload, mode);
  }
}

static void start(mt_server *server, mt_reload_order *order) {
  mt_reloading *reload = malloc(sizeof *reload);
  if (!reload) {
    end_order(order, NULL);
    return;
  }
  *reload = (mt_reloading){.scan = {.run = scan, .done = on_scanned},
                           .server = server,
                           .order = *order,
                           .began = mt_clock_now(),
                           .holds = 1,
                           .results = json_array()};
  server->reloads.running = true;
  if (order->kind == MT_RELOAD_FILES) {
    mt_pool_add(server->jobs, &reload->scan);
    return;
  }
  mt_mode *mode = order->mode[0] ? mt_catalog_add(&server->catalog, order->mode) : NULL;
  if (order->kind == MT_RELOAD_STORED_SETTINGS)
    mt_mode_settings_refresh(reload);
  else if (mode)
    start_on_mode(reload, mode);
  else
    mt_error_set(&reload->error, "out of memory");
  mt_reloading_release(reload);
}

void mt_reloads_advance(mt_server *server) {
  mt_reloads *reloads = &server->reloads;
  while (!reloads->running && reloads->waiting.count > 0) {
    mt_reload_order order = reloads->waiting.items[0];
    mt_array_remove(&reloads->waiting, 0);
    start(server, &order);
  }
}

static void log_swap(const mt_server *server, const mt_match *match) {
  json_t *report = mt_edit_report_create();
  mt_buffer edits = {0};
  mt_edit_report_add(report, match->edits);
  mt_edit_report_print(report, "; ", &edits);
  mt_log_write(&server->log, mt_edit_report_warns(report) ? MT_WARN : MT_INFO, "reload",
               "room %s took up version %s of %s%s", match->facts.id,
               mt_bundle_version(match->bundle), match->facts.mode, mt_buffer_text(&edits));
  mt_buffer_free(&edits);
  json_decref(report);
}

static void log_upgrade(void *context, mt_match *match, mt_upgrade_result result,
                        const mt_refusal *refusal) {
  const mt_server *server = context;
  if (result == MT_UPGRADE_SWAPPED)
    log_swap(server, match);
  else if (result == MT_UPGRADE_FAILED)
    mt_log_write(&server->log, MT_WARN, "reload", "room %s stays on version %s: %s",
                 match->facts.id, mt_bundle_version(match->bundle), refusal->error.text);
  if (result == MT_UPGRADE_FAILED)
    mt_upgrade_settings(match, NULL, NULL);
}

/* The live version's mods may hold an edit that this edition has never passed a rehearsal for. So
 * the room's own code stands for the edition until it has. */
static void adopt_edition(mt_match *match) {
  mt_mode *mode = mt_catalog_find(&match->server->catalog, mt_bytes_of_text(match->facts.mode));
  if (!mt_mode_live(mode) || mt_mode_bundle(mode, &match->facts.mods))
    return;
  mt_mode_set_edition(mode, &match->facts.mods, match->bundle);
  mt_reload_order order = {.kind = MT_RELOAD_EDITIONS};
  memcpy(order.mode, mode->name, sizeof order.mode);
  mt_reload(match->server, &order);
}

void mt_reload_match(mt_match *match) {
  adopt_edition(match);
  mt_upgrade(match, (mt_bytes){0}, log_upgrade, match->server);
}
