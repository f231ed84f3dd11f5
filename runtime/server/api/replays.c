/* The API's requests that look into a recording: that of an error, or the one that `moontick replay
 * --serve` was given. Each names its course and its tick, and changes nothing. */
#include "base/hash.h"
#include "room/view.h"
#include "server/api/job.h"
#include "server/matches/recording_file.h"
#include "wire/json.h"

#include <stdio.h>
#include <unistd.h>

typedef json_t *looker(mt_api_job *job, mt_timeline *timeline);

static uint64_t query_number(const mt_api_job *job, const char *name) {
  const char *text = mt_http_query(job->call->request, name);
  return text ? strtoull(text, NULL, 10) : 0;
}

/* The job's input is the recording's path. */
static json_t *look(mt_api_job *job, looker *look_at) {
  mt_viewing *viewing = &job->call->api->viewing;
  const char *path = mt_buffer_text(&job->input);
  mt_error *error = &job->refusal.error;
  json_t *reply = NULL;
  pthread_mutex_lock(&viewing->lock);
  job->refusal.code = "refused";
  if (!job->call->api->recording && access(path, F_OK) != 0) {
    (void)mt_refuse(&job->refusal, "not_found", "that recording is gone; only the latest are kept");
  } else if (mt_viewing_open(viewing, path, NULL, error)) {
    mt_timeline *timeline = query_number(job, "edited") ? viewing->edited : viewing->recorded;
    if (!timeline)
      mt_error_set(error, "there is no edited course; start the replay with --scripts");
    else if (mt_timeline_seek(timeline, query_number(job, "tick"), error))
      reply = look_at(job, timeline);
  }
  pthread_mutex_unlock(&viewing->lock);
  if (!error->text[0])
    job->refusal.code = NULL;
  return reply;
}

static void start(mt_api_call *call, json_t *(*work)(mt_api_job *job)) {
  const char *given = call->api->recording, *folder = call->api->matches->faults.folder;
  const char *suffix = strrchr(call->argument, '.');
  mt_api_job plan = {.work = work};
  if (given) {
    mt_buffer_printf(&plan.input, "%s", given);
  } else if (folder && suffix && strcmp(suffix, MT_RECORDING_SUFFIX) == 0) {
    mt_buffer_printf(&plan.input, "%s/%s", folder, call->argument);
  } else {
    mt_api_fail(call, "not_found", "there is no recording \"%s\"", call->argument);
    return;
  }
  mt_api_job_start(call, &plan);
}

static json_t *json_of(mt_bytes packed) {
  return packed.size > 0 ? mt_json_of_packed(packed, NULL) : json_null();
}

/* The course as a whole */

static json_t *text_of(mt_bytes bytes) {
  char *text = mt_bytes_copy(bytes);
  json_t *string = mt_json_text(text);
  free(text);
  return string;
}

static json_t *describe_marks(const mt_timeline *timeline) {
  json_t *list = json_array();
  size_t count;
  const mt_mark *marks = mt_timeline_marks(timeline, &count);
  for (size_t i = 0; i < count; i++)
    json_array_append_new(list, json_pack("{ss sI sf so so}", "kind", mt_mark_name(marks[i].kind),
                                          "tick", (json_int_t)marks[i].tick, "time", marks[i].time,
                                          "text", text_of(marks[i].text), "traceback",
                                          text_of(marks[i].traceback)));
  return list;
}

static json_t *look_at_whole(mt_api_job *job, mt_timeline *timeline) {
  const mt_timeline *edited = job->call->api->viewing.edited;
  mt_timeline_span span = mt_timeline_span_of(timeline);
  return json_pack("{so sI sI sf sf so so}", "mode",
                   mt_json_text(mt_room_schema(mt_timeline_room(timeline))->mode), "first_tick",
                   (json_int_t)span.first_tick, "last_tick", (json_int_t)span.last_tick,
                   "first_time", span.first_time, "last_time", span.last_time, "marks",
                   describe_marks(timeline), "edited_marks",
                   edited ? describe_marks(edited) : json_null());
}

static json_t *describe(mt_api_job *job) {
  return look(job, look_at_whole);
}

static void get_replay(mt_api_call *call) {
  start(call, describe);
}

/* A view */

/* Players have views only in the ticks that have snapshots, so this goes on to the next of those.
 */
static bool reach_snapshot(mt_timeline *timeline, mt_error *error) {
  uint64_t tick = mt_room_status_of(mt_timeline_room(timeline)).tick;
  uint64_t last = mt_timeline_span_of(timeline).last_tick;
  bool good = true;
  while (good && tick < last && !mt_room_snapshot_due(mt_timeline_room(timeline)))
    good = mt_timeline_seek(timeline, ++tick, error);
  return good;
}

/* False for one who was sent nothing: a bot, or someone who is away. */
static bool write_snapshot_of(const mt_room *room, uint32_t player, mt_buffer *out) {
  mt_sync *sync = mt_sync_create();
  mt_viewer *viewer = sync ? mt_viewer_create(player, MT_SNAPSHOTS_PLAIN, 1) : NULL;
  bool written = viewer && mt_sync_begin(sync, room) && mt_sync_snapshot(sync, viewer, out);
  if (viewer)
    mt_viewer_destroy(viewer);
  if (sync)
    mt_sync_destroy(sync);
  return written;
}

/* What they were sent, or else would have been. False if they aren't in the room. */
static bool write_view_of(mt_timeline *timeline, uint32_t player, mt_buffer *out, mt_error *error) {
  const mt_room *room = mt_timeline_room(timeline);
  if (!mt_room_player(room, player))
    return false;
  if (write_snapshot_of(room, player, out))
    return true;
  mt_room *copy = mt_timeline_copy_with_view(timeline, player, error);
  out->failed |= !copy || !write_snapshot_of(copy, player, out);
  mt_room_destroy(copy);
  return true;
}

static json_t *look_at_view(mt_api_job *job, mt_timeline *timeline) {
  uint32_t player = (uint32_t)query_number(job, "player");
  if (player && !reach_snapshot(timeline, &job->refusal.error))
    return NULL;
  mt_viewing_show(&job->call->api->viewing, timeline);
  const mt_room *room = mt_timeline_room(timeline);
  mt_buffer packed = {0};
  bool filtered = write_view_of(timeline, player, &packed, &job->refusal.error);
  if (!filtered)
    mt_sync_overview(room, &packed);
  json_t *message = packed.failed ? NULL : json_of(mt_buffer_bytes(&packed));
  mt_buffer_free(&packed);
  if (!message)
    return NULL;
  mt_bytes schema = mt_room_schema(room)->description, map = mt_room_map(room);
  mt_room_status status = mt_room_status_of(room);
  json_t *view = json_pack("{sI sI sf sb sO}", "revision",
                           (json_int_t)((mt_hash(schema) ^ mt_hash(map)) >> 12), "tick",
                           (json_int_t)status.tick, "time", status.time, "filtered", filtered,
                           "snapshot", json_array_get(message, 1));
  json_decref(message);
  if (!query_number(job, "brief")) {
    json_object_set_new(view, "schema", json_of(schema));
    json_object_set_new(view, "map", json_of(map));
  }
  return view;
}

static json_t *view(mt_api_job *job) {
  return look(job, look_at_view);
}

static void get_view(mt_api_call *call) {
  start(call, view);
}

static json_t *look_at_drawing(mt_api_job *job, mt_timeline *timeline) {
  if (query_number(job, "player") && !reach_snapshot(timeline, &job->refusal.error))
    return NULL;
  return mt_api_drawing(mt_timeline_room(timeline), job->call->request, &job->refusal.error);
}

static json_t *drawing(mt_api_job *job) {
  return look(job, look_at_drawing);
}

static void get_drawing(mt_api_call *call) {
  start(call, drawing);
}

/* The state, and the prompt */

static json_t *look_at_state(mt_api_job *job, mt_timeline *timeline) {
  mt_buffer packed = {0};
  json_t *state = mt_room_inspect(mt_timeline_room(timeline), &packed, &job->refusal.error)
                      ? mt_json_of_packed(mt_buffer_bytes(&packed), &job->refusal.error)
                      : NULL;
  mt_buffer_free(&packed);
  return state;
}

static json_t *state(mt_api_job *job) {
  return look(job, look_at_state);
}

static void get_state(mt_api_call *call) {
  start(call, state);
}

static json_t *look_with_code(mt_api_job *job, mt_timeline *timeline) {
  const char *code = json_string_value(json_object_get(job->call->body, "code"));
  mt_prompt_reply reply = {0};
  if (!mt_timeline_evaluate(timeline, mt_bytes_of_text(code), &reply, &job->refusal.error))
    return NULL;
  mt_buffer packed = {0};
  mt_prompt_reply_pack(&reply, &packed);
  json_t *json = packed.failed ? NULL : json_of(mt_buffer_bytes(&packed));
  mt_prompt_reply_free(&reply);
  mt_buffer_free(&packed);
  return json;
}

static json_t *evaluate(mt_api_job *job) {
  return look(job, look_with_code);
}

static void post_eval(mt_api_call *call) {
  const char *code;
  if (mt_api_read(call, "{ss}", "code", &code))
    start(call, evaluate);
}

const mt_route mt_api_replay_routes[] = {
    {"GET", "/api/replays/*", get_replay},          {"GET", "/api/replays/*/view", get_view},
    {"GET", "/api/replays/*/drawing", get_drawing}, {"GET", "/api/replays/*/state", get_state},
    {"POST", "/api/replays/*/eval", post_eval},     {0},
};
