#include "server/reload/reload.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "server/json.h"
#include "server/match/opening.h"
#include "server/reload/trial.h"
#include "server/reload/watcher.h"
#include "server/server.h"

static const mt_mods no_mods;

bool mt_reload(mt_server *server, const mt_reload_order *order) {
  MT_EACH (waiting, &server->reloads.waiting) {
    if (!order->asked && !order->bundle && !order->done && !waiting->asked && !waiting->bundle)
      return true; /* that one will see these edits too */
  }
  if (!mt_array_push(&server->reloads.waiting, *order))
    return false;
  if (order->bundle)
    mt_bundle_retain(order->bundle);
  if (order->library)
    mt_library_retain(order->library);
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

static void end_order(const mt_reload_order *order, json_t *report) {
  if (order->done)
    order->done(order->context, report);
  mt_bundle_release(order->bundle);
  mt_library_release(order->library);
}

void mt_reloading_release(mt_reloading *reload) {
  if (--reload->holds > 0)
    return;
  reload->server->reloads.running = false;
  mt_opening_keep_residents(reload->server);
  end_order(&reload->order, reload->order.done ? make_report(reload) : NULL);
  json_decref(reload->results);
  mt_library_release(reload->library);
  free(reload);
}

/* Rooms keep what they have. If only its init.lua is missing, new rooms get that version too. */
static void note_absence(mt_reloading *reload, mt_mode *mode) {
  enum { ABSENT = 1 }; /* stands for a hash */
  mt_server *server = reload->server;
  const mt_folder *folder = mt_library_find(reload->library, mode->name);
  bool removed = !mt_mode_live(mode) || (folder && folder->is_mod) || !mode->path ||
                 !mt_file_is_folder(mode->path);
  bool news = mode->on_disk != ABSENT || mode->removed != removed;
  const char *why = removed ? "its folder holds no mode now; its rooms play on, but none will open"
                            : "its init.lua is missing; the running version goes on";
  mode->on_disk = ABSENT;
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

static void try_modes(mt_reloading *reload) {
  mt_catalog *catalog = &reload->server->catalog;
  mt_library_release(catalog->library);
  catalog->library = mt_library_retain(reload->library);
  for (size_t i = 0; i < mt_library_count(reload->library); i++) {
    const mt_folder *folder = mt_library_at(reload->library, i);
    if (folder->offered && !folder->is_mod)
      mt_catalog_add(catalog, folder->name);
  }
  MT_EACH (each, &catalog->modes) {
    mt_mode *mode = *each;
    const mt_folder *folder = mt_library_find(reload->library, mode->name);
    if (reload->order.mode[0] && strcmp(reload->order.mode, mode->name) != 0)
      continue;
    if (!folder || !folder->offered || folder->is_mod) {
      note_absence(reload, mode);
      continue;
    }
    mode->removed = false;
    mt_text_replace(&mode->path, folder->path);
    mt_trial_start(reload, mode, &no_mods);
  }
}

static void scan(mt_task *task) {
  mt_reloading *reload = (mt_reloading *)task;
  mt_library_options options = mt_catalog_scan_options(reload->server);
  mt_error error;
  reload->library = mt_library_scan(&options, &error);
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

static void start(mt_server *server, const mt_reload_order *order) {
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
  if (!order->bundle) {
    mt_pool_add(server->jobs, &reload->scan);
    return;
  }
  reload->library = mt_library_retain(order->library ? order->library : server->catalog.library);
  mt_mode *mode = mt_catalog_add(&server->catalog, order->mode);
  if (mode)
    mt_trial_start(reload, mode, &no_mods);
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

static void log_upgrade(void *context, mt_match *match, mt_upgrade_result result,
                        const mt_refusal *refusal) {
  const mt_server *server = context;
  if (result == MT_UPGRADE_SWAPPED)
    mt_log_write(&server->log, MT_INFO, "reload", "room %s took up version %s of %s",
                 match->facts.id, mt_bundle_version(match->bundle), match->facts.mode);
  else if (result == MT_UPGRADE_FAILED)
    mt_log_write(&server->log, MT_WARN, "reload", "room %s stays on version %s: %s",
                 match->facts.id, mt_bundle_version(match->bundle), refusal->error.text);
}

void mt_reload_match(mt_match *match) {
  mt_upgrade(match, (mt_bytes){0}, log_upgrade, match->server);
}
