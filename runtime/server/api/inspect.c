/* The API's requests that look inside a room. Each is a room job, and makes its reply on the
 * worker. */
#include "modes/settings.h"
#include "room/drawing.h"
#include "room/view.h"
#include "server/api/call.h"
#include "server/api/job.h"
#include "server/reload/upgrade.h"
#include "wire/json.h"

#include <math.h>
#include <sodium.h>

typedef struct inspection inspection;

/* A reply; or NULL, with an error if it wasn't for lack of memory. One that may be large goes into
 * `packed` instead, since JSON takes far longer to make, and the worker has rooms to run. */
typedef json_t *inspector(inspection *it, mt_runner *runner);

struct inspection {
  mt_room_job room_job;
  mt_api_call *call;
  inspector *inspect;
  uint64_t argument;  /* the inspector's own */
  bool with_room;     /* the reply is a ROOM too */
  bool with_settings; /* it has `settings`, which a reset takes back to the mode's */
  json_t *reply;
  mt_buffer packed;
  json_t *(*convert)(mt_api_job *job); /* for `packed`, unless that is MessagePack */
  mt_error error;
};

static void run_inspector(mt_room_job *room_job, mt_runner *runner) {
  inspection *it = (inspection *)room_job;
  it->reply = it->inspect(it, runner);
}

static json_t *unpack_reply(mt_api_job *job) {
  json_t *reply = mt_json_of_packed(mt_buffer_bytes(&job->input), &job->refusal.error);
  job->refusal.code = reply ? NULL : "refused";
  return reply;
}

static void on_inspected(mt_room_job *room_job, mt_match *match) {
  inspection *it = (inspection *)room_job;
  if (it->packed.size > 0) {
    mt_api_job plan = {.work = it->convert ? it->convert : unpack_reply, .input = it->packed};
    mt_api_job_start(it->call, &plan);
    free(it);
    return;
  }
  mt_buffer_free(&it->packed);
  if (match && it->with_room) {
    json_t *room = mt_api_room(it->call->api, match);
    json_object_update_missing(it->reply, room);
    json_decref(room);
  }
  const mt_mode *mode =
      match ? mt_catalog_find(it->call->api->catalog, mt_bytes_of_text(match->options.mode)) : NULL;
  if (mode && it->with_settings)
    mt_api_override(json_object_get(it->reply, "settings"), "reset", &mode->settings);
  if (!it->reply && !match)
    mt_api_fail(it->call, "no_such_room", "the room has closed");
  else if (!it->reply && it->error.text[0])
    mt_api_fail(it->call, "refused", "%s", it->error.text);
  else
    mt_api_reply(it->call, it->reply);
  free(it);
}

static void start(mt_api_call *call, inspection plan) {
  mt_match *match = mt_api_match(call);
  if (!match)
    return;
  inspection *it = malloc(sizeof *it);
  if (!it) {
    mt_api_reply(call, NULL);
    return;
  }
  *it = plan;
  it->call = call;
  it->room_job.run = run_inspector;
  it->room_job.done = on_inspected;
  mt_match_add_job(match, &it->room_job);
}

static json_t *json_of(mt_bytes packed) {
  return packed.size > 0 ? mt_json_of_packed(packed, NULL) : json_null();
}

static json_t *bound(double number) {
  return isfinite(number) ? mt_json_number(number) : json_null();
}

static json_t *describe_setting(const mt_setting *setting, const msgpack_object *declaration) {
  const msgpack_object *choices = mt_map_get(declaration, "one_of");
  return json_pack("{so so so so so so sb so so sb}", "name", mt_json_text(setting->name), "value",
                   json_of(setting->value), "default", json_of(setting->fallback), "reset",
                   json_of(setting->fallback), "min", bound(setting->min), "max",
                   bound(setting->max), "whole", mt_map_bool(declaration, "whole", false), "one_of",
                   choices ? mt_json_of_object(choices) : json_null(), "doc",
                   mt_json_text(setting->doc), "locked", setting->locked);
}

json_t *mt_api_settings(const mt_schema *schema) {
  mt_unpacker unpacker = {0};
  const msgpack_object *description = mt_unpack(&unpacker, schema->description, NULL);
  json_t *settings = description ? json_array() : NULL;
  MT_EACH (setting, &schema->settings) {
    const msgpack_object *declaration = mt_settings_declaration(description, setting);
    json_array_append_new(settings, describe_setting(setting, declaration));
  }
  mt_unpacker_free(&unpacker);
  return settings;
}

void mt_api_override(json_t *settings, const char *member, const mt_buffer *overrides) {
  json_t *values = json_of(mt_buffer_bytes(overrides));
  for (size_t i = 0; i < json_array_size(settings); i++) {
    json_t *setting = json_array_get(settings, i);
    json_t *value = json_object_get(values, json_string_value(json_object_get(setting, "name")));
    if (value)
      json_object_set(setting, member, value);
  }
  json_decref(values);
}

static json_t *inspect_room(inspection *it, mt_runner *runner) {
  (void)it;
  json_t *seats = json_array();
  for (size_t i = 0; i < mt_room_player_count(runner->room); i++) {
    const mt_player *player = mt_room_player_at(runner->room, i);
    json_array_append_new(seats, json_pack("{sI so sb sb}", "player", (json_int_t)player->id,
                                           "name", mt_json_text(player->name), "bot",
                                           player->is_bot, "connected", player->connected));
  }
  return json_pack("{so so}", "seats", seats, "settings",
                   mt_api_settings(mt_room_schema(runner->room)));
}

static void get_room(mt_api_call *call) {
  start(call, (inspection){.inspect = inspect_room, .with_room = true, .with_settings = true});
}

/* Without the name that it has as a message. */
static void pack_overview(const mt_room *room, mt_buffer *out) {
  mt_buffer message = {0};
  mt_sync_overview(room, &message);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&message));
  mt_read_u8(&reader); /* the head of its array */
  mt_unpack_skip(&reader);
  mt_pack_key_raw(out, "snapshot", reader.rest);
  out->failed |= message.failed;
  mt_buffer_free(&message);
}

static json_t *inspect_view(inspection *it, mt_runner *runner) {
  const mt_room *room = runner->room;
  mt_room_status status = mt_room_status_of(room);
  mt_buffer *out = &it->packed;
  bool brief = it->argument;
  mt_pack_map(out, brief ? 5 : 7);
  mt_pack_key_text(out, "version", mt_bundle_version(mt_room_options_of(room).bundle));
  mt_pack_key_int(out, "revision", (int64_t)runner->revision);
  mt_pack_key_int(out, "tick", (int64_t)status.tick);
  mt_pack_key_number(out, "time", status.time);
  pack_overview(room, out);
  if (!brief) {
    mt_pack_key_raw(out, "schema", mt_room_schema(room)->description);
    mt_pack_key_raw(out, "map", mt_room_map(room));
  }
  return NULL;
}

static void get_view(mt_api_call *call) {
  const char *brief = mt_http_query(call->request, "brief");
  start(call, (inspection){.inspect = inspect_view, .argument = brief && strcmp(brief, "0") != 0});
}

static json_t *inspect_state(inspection *it, mt_runner *runner) {
  if (!mt_room_inspect(runner->room, &it->packed, &it->error))
    mt_buffer_free(&it->packed);
  return NULL;
}

static void get_state(mt_api_call *call) {
  start(call, (inspection){.inspect = inspect_state});
}

static bool pack_drawing(mt_room *room, const mt_http_request *request, mt_buffer *out,
                         mt_error *error) {
  const char *names = mt_http_query(request, "layers");
  unsigned layers;
  if (!mt_drawing_parse_layers(names ? names : "script", &layers, error))
    return false;
  mt_room_pack_drawing(room, layers, out);
  return !out->failed;
}

json_t *mt_api_drawing(mt_room *room, const mt_http_request *request, mt_error *error) {
  mt_buffer packed = {0};
  json_t *drawing = pack_drawing(room, request, &packed, error)
                        ? mt_json_of_packed(mt_buffer_bytes(&packed), error)
                        : NULL;
  mt_buffer_free(&packed);
  return drawing;
}

static json_t *inspect_drawing(inspection *it, mt_runner *runner) {
  pack_drawing(runner->room, it->call->request, &it->packed, &it->error);
  return NULL;
}

static void get_drawing(mt_api_call *call) {
  start(call, (inspection){.inspect = inspect_drawing});
}

static json_t *inspect_recording(inspection *it, mt_runner *runner) {
  if (!runner->recent || !mt_recorder_take(runner->recent, runner->room, true, &it->packed)) {
    mt_buffer_free(&it->packed);
    mt_error_set(&it->error, "the room's state can't be saved");
  }
  return NULL;
}

static json_t *encode_recording(mt_api_job *job) {
  mt_bytes recording = mt_buffer_bytes(&job->input);
  size_t size = sodium_base64_encoded_len(recording.size, sodium_base64_VARIANT_ORIGINAL);
  char *text = malloc(size);
  if (text)
    sodium_bin2base64(text, size, recording.data, recording.size, sodium_base64_VARIANT_ORIGINAL);
  json_t *reply = text ? json_pack("{so}", "recording", json_string_nocheck(text)) : NULL;
  free(text);
  return reply;
}

static void get_recording(mt_api_call *call) {
  start(call, (inspection){.inspect = inspect_recording, .convert = encode_recording});
}

static json_t *inspect_errors(inspection *it, mt_runner *runner) {
  (void)it;
  size_t count;
  const mt_fault *faults = mt_room_faults(runner->room, &count);
  json_t *errors = json_array();
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(
        errors, json_pack("{so so so sI sI}", "message", mt_json_text(faults[i].message),
                          "traceback", mt_json_text(faults[i].traceback), "handler",
                          mt_json_text(faults[i].handler), "count", (json_int_t)faults[i].count,
                          "first_tick", (json_int_t)faults[i].first_tick));
  }
  return json_pack("{so}", "errors", errors);
}

static void get_errors(mt_api_call *call) {
  start(call, (inspection){.inspect = inspect_errors});
}

static json_t *inspect_profile(inspection *it, mt_runner *runner) {
  (void)it;
  json_t *handlers = json_array();
  mt_handler_profile handler;
  for (size_t i = 0; mt_room_handler_profile(runner->room, i, &handler); i++) {
    json_array_append_new(
        handlers, json_pack("{so so so si sI sI sI sf sI sb}", "event", mt_json_text(handler.event),
                            "id", mt_json_text(handler.id), "file", mt_json_text(handler.file),
                            "line", handler.line, "calls", (json_int_t)handler.calls, "errors",
                            (json_int_t)handler.errors, "overruns", (json_int_t)handler.overruns,
                            "ms", (double)handler.nanoseconds / 1e6, "allocated",
                            (json_int_t)handler.allocated, "switched_off", handler.switched_off));
  }
  return json_pack("{sb so}", "on", runner->profiling, "handlers", handlers);
}

static void get_profile(mt_api_call *call) {
  start(call, (inspection){.inspect = inspect_profile});
}

static json_t *switch_profile(inspection *it, mt_runner *runner) {
  runner->profiling = it->argument;
  mt_room_set_profiling(runner->room, runner->profiling);
  return inspect_profile(it, runner);
}

static void put_profile(mt_api_call *call) {
  int on;
  if (mt_api_read(call, "{sb}", "on", &on))
    start(call, (inspection){.inspect = switch_profile, .argument = on != 0});
}

/* The room job follows the very tick that ran the code, so the answer is still in the outbox. */
static json_t *find_reply(inspection *it, mt_runner *runner) {
  mt_reader outbox = mt_reader_of(mt_buffer_bytes(&runner->outbox));
  for (mt_item item; mt_batch_next(&outbox, &item);) {
    if (item.kind == MT_EFFECT_REPLY && item.id == it->argument)
      return mt_json_of_packed(item.data, &it->error);
  }
  mt_error_set(&it->error, "the room is closing");
  return NULL;
}

static void eval(mt_api_call *call) {
  const char *code;
  mt_match *match = mt_api_match(call);
  if (!match || !mt_api_read(call, "{ss}", "code", &code))
    return;
  uint64_t tag = ++match->evals;
  if (mt_match_post(match, MT_EVENT_EVAL, tag, mt_bytes_of_text(code)))
    start(call, (inspection){.room_job.ticks = 1, .inspect = find_reply, .argument = tag});
  else
    mt_api_reply(call, NULL);
}

static void get_series(mt_api_call *call) {
  const mt_match *match = mt_api_match(call);
  if (match)
    mt_api_reply(call, mt_api_series(&match->meter, false));
}

static json_t *inspect_settings(inspection *it, mt_runner *runner) {
  (void)it;
  return json_pack("{so}", "settings", mt_api_settings(mt_room_schema(runner->room)));
}

static void on_settings_changed(void *context, mt_match *match, mt_upgrade_result result,
                                const mt_refusal *refusal) {
  (void)match;
  if (result == MT_UPGRADE_FAILED)
    mt_api_fail(context, refusal->code, "%s", refusal->error.text);
  else
    start(context, (inspection){.inspect = inspect_settings, .with_settings = true});
}

static void patch_settings(mt_api_call *call) {
  mt_match *match = mt_api_match(call);
  if (!match)
    return;
  mt_buffer *patch = mt_context_scratch(call->api->context);
  mt_json_pack(call->body, patch);
  if (!patch->failed && !mt_unpack_scan(mt_buffer_bytes(patch), MT_UNPACK_MAX_DEPTH, NULL))
    mt_api_fail(call, "bad_settings", "the values are nested too deeply");
  else if (patch->failed || !mt_upgrade(call->api->reloader, match, mt_buffer_bytes(patch),
                                        on_settings_changed, call))
    mt_api_reply(call, NULL);
}

const mt_route mt_api_inspect_routes[] = {
    {"GET", "/api/rooms/*", get_room},
    {"GET", "/api/rooms/*/view", get_view},
    {"GET", "/api/rooms/*/state", get_state},
    {"GET", "/api/rooms/*/drawing", get_drawing},
    {"GET", "/api/rooms/*/recording", get_recording},
    {"GET", "/api/rooms/*/errors", get_errors},
    {"GET", "/api/rooms/*/series", get_series},
    {"GET", "/api/rooms/*/profile", get_profile},
    {"PUT", "/api/rooms/*/profile", put_profile},
    {"PATCH", "/api/rooms/*/settings", patch_settings},
    {"POST", "/api/rooms/*/eval", eval},
    {0},
};
