/* The API's requests about modes: versions, reloads, roll-backs and settings. */
#include "base/clock.h"
#include "base/text.h"
#include "modes/settings.h"
#include "server/api/call.h"
#include "server/catalog/overrides.h"
#include "server/cluster/release.h"
#include "server/matches/edit_report.h"
#include "wire/json.h"

static json_t *describe_versions(const mt_mode *mode) {
  json_t *versions = json_array();
  for (size_t i = mode->versions.count; i-- > 0;) {
    const mt_version *version = &mode->versions.items[i];
    json_array_append_new(versions,
                          json_pack("{ss sI so sb}", "version", version->name, "time",
                                    (json_int_t)(version->time / MT_SECOND), "files",
                                    mt_json_files(version->files), "live", i == mode->live));
  }
  return versions;
}

/* The bundle's schema has the defaults, so the operator's values are laid over it. */
static json_t *describe_settings(const mt_mode *mode, const mt_schema *schema) {
  json_t *settings = mt_api_settings(schema);
  mt_api_override(settings, "value", &mode->settings);
  mt_api_override(settings, "reset", &mode->from_options);
  return settings;
}

static json_t *describe_mode(const mt_api *api, const mt_mode *mode) {
  json_t *stale = json_array(), *set_aside = json_array();
  json_int_t rooms = 0;
  MT_EACH (each, &api->matches->list) {
    const mt_match *match = *each;
    if (strcmp(match->options.mode, mode->name) != 0)
      continue;
    rooms++;
    mt_edit_notes_add_pending(set_aside, match->edits, match->status.time);
    if (match->stale)
      json_array_append_new(stale, json_pack("{ss so}", "room", match->options.id, "error",
                                             mt_json_text(match->stale)));
  }
  const mt_version *live = mt_mode_live(mode);
  const char *error = mt_api_refusal(api, mode, &(mt_mods){0});
  const mt_schema *schema = live ? mt_bundle_schema(live->bundle) : NULL;
  return json_pack("{so so so sb ss? so sb sI so so so so}", "mode", mt_json_text(mode->name),
                   "profile", mt_json_text(schema ? schema->profile : mode->name), "title",
                   mt_json_text(schema ? schema->title : mode->name), "mod", false, "version",
                   live ? mt_bundle_version(live->bundle) : NULL, "error", mt_json_text(error),
                   "files_differ", mt_mode_files_differ(mode), "rooms", rooms, "stale", stale,
                   "set_aside", set_aside, "settings",
                   schema ? describe_settings(mode, schema) : json_array(), "versions",
                   describe_versions(mode));
}

static json_t *describe_mod(const mt_api *api, const mt_folder *folder) {
  json_int_t rooms = 0;
  MT_EACH (match, &api->matches->list) {
    for (size_t i = 0; i < (*match)->options.mods.count; i++)
      rooms += strcmp((*match)->options.mods.names[i], folder->name) == 0;
  }
  return json_pack("{so so sb sn so sb sI s[] s[] s[] s[]}", "mode", mt_json_text(folder->name),
                   "title", mt_json_text(folder->title), "mod", true, "version", "error",
                   mt_json_text(folder->problem), "files_differ", false, "rooms", rooms, "stale",
                   "set_aside", "settings", "versions");
}

static void list_modes(mt_api_call *call) {
  const mt_catalog *catalog = call->api->catalog;
  json_t *modes = json_array();
  MT_EACH (mode, &catalog->modes) {
    if (mt_mode_live(*mode) || (*mode)->error)
      json_array_append_new(modes, describe_mode(call->api, *mode));
  }
  for (size_t i = 0; i < mt_script_set_count(catalog->script_set); i++) {
    const mt_folder *folder = mt_script_set_at(catalog->script_set, i);
    if (folder->offered && folder->is_mod)
      json_array_append_new(modes, describe_mod(call->api, folder));
  }
  mt_api_reply(call, json_pack("{so}", "modes", modes));
}

/* NULL once it has failed the call. */
static mt_mode *loaded_mode(mt_api_call *call) {
  mt_mode *mode = mt_catalog_find(call->api->catalog, mt_bytes_of_text(call->argument));
  if (mt_mode_live(mode))
    return mode;
  mt_api_fail(call, "no_such_mode", "no mode \"%s\" is loaded", call->argument);
  return NULL;
}

static void reply_with_report(void *call, json_t *report) {
  mt_api_reply_with(call, json_object_get(report, "error") ? 409 : 200, report);
}

static void on_reloaded(void *context, json_t *report) {
  mt_api_call *call = context;
  bool refused = json_object_get(report, "error") != NULL;
  bool forced = call->argument[0] || json_is_true(json_object_get(call->body, "force"));
  if (call->api->node->cluster && report && (!refused || mt_reload_has_changed(report)))
    mt_release_publish(call->api->node, report, forced, reply_with_report, call);
  else
    reply_with_report(call, report);
}

static void order_reload(mt_api_call *call, mt_reload_order order, const char *mode) {
  mt_text_copy(order.mode, sizeof order.mode, mt_bytes_of_text(mode));
  order.asked = true;
  order.done = on_reloaded;
  order.context = call;
  if (!mt_reload(call->api->reloader, &order))
    mt_api_reply(call, NULL);
}

static void reload(mt_api_call *call) {
  const char *mode = "";
  int force = false;
  if (!mt_api_read(call, "{s?s s?b}", "mode", &mode, "force", &force))
    return;
  /* A mod has no versions of its own: it reloads as part of every mode that has it. */
  const mt_folder *folder = mt_script_set_find(call->api->catalog->script_set, mode);
  if (folder && folder->is_mod)
    mode = "";
  if (*mode && !mt_catalog_find(call->api->catalog, mt_bytes_of_text(mode)))
    mt_api_fail(call, "no_such_mode", "there is no mode \"%s\"; reload all to find a new one",
                mode);
  else
    order_reload(call, (mt_reload_order){.force = force}, mode);
}

static const mt_version *find_version(const mt_mode *mode, const char *name) {
  if (!name)
    return mode->live > 0 ? &mode->versions.items[mode->live - 1] : NULL;
  MT_EACH (version, &mode->versions) {
    if (strcmp(version->name, name) == 0)
      return version;
  }
  return NULL;
}

static void roll_back(mt_api_call *call) {
  const char *name = NULL;
  const mt_mode *mode = loaded_mode(call);
  if (!mode || !mt_api_read(call, "{s?s}", "version", &name))
    return;
  const mt_version *version = find_version(mode, name);
  if (version)
    order_reload(
        call,
        (mt_reload_order){.kind = MT_RELOAD_ROLLBACK, .force = true, .version = version->hash},
        mode->name);
  else
    mt_api_fail(call, "no_such_version", "%s has no %s version", mode->name,
                name ? "such" : "earlier");
}

/* Settings */

static void on_settings_changed(void *context, json_t *report) {
  mt_api_call *call = context;
  json_t *message = json_object_get(json_object_get(report, "error"), "message");
  if (message) {
    mt_api_fail(call, "bad_settings", "%s", json_string_value(message));
    json_decref(report);
    return;
  }
  mt_release_announce_settings(call->api->node);
  mt_api_reply(call, report);
}

static bool check_patch(const mt_mode *mode, mt_bytes patch, mt_error *error) {
  mt_buffer without_resets = {0};
  bool valid = mt_unpack_scan(patch, MT_UNPACK_MAX_DEPTH, error) &&
               (mt_overrides_apply(&without_resets, patch) || mt_fail_memory(error)) &&
               mt_settings_check(mt_bundle_schema(mt_mode_live(mode)->bundle),
                                 mt_buffer_bytes(&without_resets), MT_SET_BY_OPERATOR, error);
  mt_buffer_free(&without_resets);
  return valid;
}

static void patch_settings(mt_api_call *call) {
  const mt_mode *mode = loaded_mode(call);
  if (!mode)
    return;
  mt_reload_order order = {
      .kind = MT_RELOAD_SETTINGS, .asked = true, .done = on_settings_changed, .context = call};
  memcpy(order.mode, mode->name, sizeof order.mode);
  mt_json_pack(call->body, &order.patch);
  mt_error error;
  if (!order.patch.failed && !check_patch(mode, mt_buffer_bytes(&order.patch), &error))
    mt_api_fail(call, "bad_settings", "%s", error.text);
  else if (order.patch.failed || !mt_reload(call->api->reloader, &order))
    mt_api_reply(call, NULL);
  else
    return;
  mt_buffer_free(&order.patch);
}

const mt_route mt_api_mode_routes[] = {
    {"GET", "/api/modes", list_modes},
    {"POST", "/api/reload", reload},
    {"POST", "/api/modes/*/rollback", roll_back},
    {"PATCH", "/api/modes/*/settings", patch_settings},
    {0},
};
