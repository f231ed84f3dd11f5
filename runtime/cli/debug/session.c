#include "cli/debug/session.h"

#include <inttypes.h>
#include <limits.h>

#include "cli/debug/connection.h"
#include "cli/debug/course.h"
#include "cli/debug/launch.h"
#include "cli/debug/sources.h"
#include "cli/debug/variables.h"
#include "modes/debugging.h"
#include "room/testing.h"

enum { THREAD = 1, MOST_FRAMES = 200 };

typedef struct session {
  mt_dap dap;
  int first_line, first_column; /* 1 or 0, as the editor counts */
  mt_target *target;
  bool configured, stops_on_entry, stops_at_errors, never_stops, is_leaving;
  mt_breakpoints breakpoints;
  mt_shown_sources sources;
  mt_variables variables;
  const mt_stop *stop; /* NULL while scripts run */
  bool has_motion;
  mt_motion_kind motion; /* that the editor has asked for */
} session;

/* Returns the response's body, or NULL with an error. */
typedef json_t *handler(session *it, json_t *arguments, mt_error *error);

static json_t *refuse(mt_error *error, const char *why) {
  mt_error_set(error, "%s", why);
  return NULL;
}

static json_int_t integer_of(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

/* Setting up */

static json_t *initialize(session *it, json_t *arguments, mt_error *error) {
  const char *paths = text_of(arguments, "pathFormat");
  if (paths && strcmp(paths, "path") != 0)
    return refuse(error, "files must be given as paths, not as URIs");
  it->first_line = !json_is_false(json_object_get(arguments, "linesStartAt1"));
  it->first_column = !json_is_false(json_object_get(arguments, "columnsStartAt1"));
  json_t *body = json_pack("{s[{ss ss sb}]}", "exceptionBreakpointFilters", "filter", "error",
                           "label", "Script errors", "default", true);
  static const char *const supported[] = {
      "supportsConfigurationDoneRequest", "supportsConditionalBreakpoints", "supportsLogPoints",
      "supportsEvaluateForHovers",        "supportsExceptionInfoRequest",   "supportsStepBack"};
  for (size_t i = 0; i < MT_COUNT(supported); i++)
    json_object_set_new(body, supported[i], json_true());
  return body;
}

static json_t *begin(session *it, mt_target *(*open)(json_t *, mt_error *), json_t *arguments,
                     mt_error *error) {
  if (it->target)
    return refuse(error, "this session has begun already; start another");
  it->never_stops = json_is_true(json_object_get(arguments, "noDebug"));
  it->stops_on_entry = json_is_true(json_object_get(arguments, "stopOnEntry"));
  it->target = open(arguments, error);
  return it->target ? json_object() : NULL;
}

static json_t *launch(session *it, json_t *arguments, mt_error *error) {
  return begin(it, mt_launch, arguments, error);
}

static json_t *attach(session *it, json_t *arguments, mt_error *error) {
  return begin(it, mt_attach, arguments, error);
}

static json_t *add_breakpoint(session *it, const char *path, mt_bytes text, const json_t *wish) {
  json_int_t wanted = integer_of(wish, "line") + 1 - it->first_line;
  int line = wanted > 0 && wanted < INT_MAX ? mt_debugging_find_line(text, (int)wanted) : 0;
  int id = line ? mt_breakpoints_add(&it->breakpoints, path, line, text_of(wish, "condition"),
                                     text_of(wish, "logMessage"))
                : 0;
  if (!id)
    return json_pack("{sb ss}", "verified", false, "message",
                     "no code follows this line, or the file can't be read as Lua");
  return json_pack("{sb si si}", "verified", true, "id", id, "line", line - 1 + it->first_line);
}

static json_t *set_breakpoints(session *it, json_t *arguments, mt_error *error) {
  const json_t *source = json_object_get(arguments, "source");
  const mt_shown_source *shown =
      mt_sources_shown(&it->sources, integer_of(source, "sourceReference"));
  const char *path = shown ? shown->name : text_of(source, "path");
  if (!path)
    return refuse(error, "a breakpoint needs a file");
  mt_buffer file = {0};
  if (!shown)
    mt_sources_read(path, &file, NULL);
  mt_breakpoints_clear(&it->breakpoints, path);
  const json_t *wishes = json_object_get(arguments, "breakpoints");
  json_t *results = json_array();
  for (size_t i = 0; i < json_array_size(wishes); i++) {
    mt_bytes text = mt_buffer_bytes(shown ? &shown->text : &file);
    json_array_append_new(
        results, add_breakpoint(it, path, text, text.size > 0 ? json_array_get(wishes, i) : NULL));
  }
  mt_buffer_free(&file);
  return json_pack("{so}", "breakpoints", results);
}

static json_t *set_exception_breakpoints(session *it, json_t *arguments, mt_error *error) {
  (void)error;
  it->stops_at_errors = json_array_size(json_object_get(arguments, "filters")) > 0;
  return json_object();
}

static json_t *configuration_done(session *it, json_t *arguments, mt_error *error) {
  (void)arguments, (void)error;
  it->configured = true;
  return json_object();
}

static json_t *disconnect(session *it, json_t *arguments, mt_error *error) {
  (void)arguments, (void)error;
  it->is_leaving = true;
  return json_object();
}

/* Looking */

/* The tick and the time, after a comma if there is a `lead`. NULL while no room runs. */
static json_t *moment_of(const mt_stop *stop, const char *lead) {
  mt_frame frame;
  if (!stop || !mt_stack_frame(stop->stack, 0, &frame) || !frame.room ||
      mt_room_vm(frame.room)->phase != MT_PHASE_RUNNING)
    return NULL;
  mt_room_status status = mt_room_status_of(frame.room);
  return json_sprintf("%s%stick %" PRIu64 ", %.2f s", lead ? lead : "", lead ? ", " : "",
                      status.tick, status.time);
}

static json_t *threads(session *it, json_t *arguments, mt_error *error) {
  (void)arguments, (void)error;
  json_t *name = moment_of(it->stop, NULL);
  return json_pack("{s[{si so}]}", "threads", "id", THREAD, "name",
                   name ? name : json_string("the room"));
}

static json_t *stack_trace(session *it, json_t *arguments, mt_error *error) {
  (void)error;
  json_int_t total = (json_int_t)mt_stack_depth(it->stop->stack, MOST_FRAMES);
  json_int_t first = integer_of(arguments, "startFrame"), count = integer_of(arguments, "levels");
  json_t *frames = json_array();
  mt_frame frame;
  for (json_int_t i = first; i >= 0 && i < total && (count <= 0 || i - first < count) &&
                             mt_stack_frame(it->stop->stack, (size_t)i, &frame);
       i++) {
    char name[200];
    mt_frame_name(&frame, name, sizeof name);
    json_t *source =
        mt_sources_describe(&it->sources, &frame, it->target->script_set, &it->breakpoints);
    json_array_append_new(frames, json_pack("{sI so so* si si}", "id", i + 1, "name",
                                            mt_dap_text(mt_bytes_of_text(name)), "source", source,
                                            "line", frame.record.currentline - 1 + it->first_line,
                                            "column", it->first_column));
  }
  return json_pack("{so sI}", "stackFrames", frames, "totalFrames", total);
}

/* With no frameId, the innermost. */
static bool find_frame(const session *it, const json_t *arguments, mt_frame *frame,
                       mt_error *error) {
  json_int_t id = integer_of(arguments, "frameId");
  return mt_stack_frame(it->stop->stack, id > 0 ? (size_t)id - 1 : 0, frame) ||
         mt_fail(error, "there is no such frame");
}

static json_t *scopes(session *it, json_t *arguments, mt_error *error) {
  mt_frame frame;
  return find_frame(it, arguments, &frame, error)
             ? mt_variables_scopes(&it->variables, &frame, error)
             : NULL;
}

static json_t *variables(session *it, json_t *arguments, mt_error *error) {
  return mt_variables_list(&it->variables, integer_of(arguments, "variablesReference"), error);
}

static json_t *evaluate(session *it, json_t *arguments, mt_error *error) {
  const char *source = text_of(arguments, "expression");
  mt_frame frame;
  return find_frame(it, arguments, &frame, error)
             ? mt_variables_evaluate(&it->variables, &frame, source ? source : "", error)
             : NULL;
}

static json_t *first_line_of(const char *text) {
  return text ? mt_dap_text(mt_bytes_of(text, strcspn(text, "\n"))) : NULL;
}

static json_t *exception_info(session *it, json_t *arguments, mt_error *error) {
  (void)arguments;
  if (!it->stop->error)
    return refuse(error, "this stop is not at an error");
  return json_pack("{ss ss so}", "exceptionId", "error", "breakMode", "unhandled", "description",
                   first_line_of(it->stop->error));
}

static json_t *source(session *it, json_t *arguments, mt_error *error) {
  const mt_shown_source *shown =
      mt_sources_shown(&it->sources, integer_of(arguments, "sourceReference"));
  if (!shown)
    return refuse(error, "there is no such source");
  return json_pack("{so ss}", "content", mt_dap_text(mt_buffer_bytes(&shown->text)), "mimeType",
                   "text/x-lua");
}

/* The requests */

static const struct request {
  const char *command;
  handler *handle;       /* NULL for one that only asks for ... */
  mt_motion_kind motion; /* ... this */
  bool needs_stop;
} requests[] = {
    {"initialize", .handle = initialize},
    {"launch", .handle = launch},
    {"attach", .handle = attach},
    {"setBreakpoints", .handle = set_breakpoints},
    {"setExceptionBreakpoints", .handle = set_exception_breakpoints},
    {"configurationDone", .handle = configuration_done},
    {"disconnect", .handle = disconnect},
    {"threads", .handle = threads},
    {"source", .handle = source},
    {"stackTrace", stack_trace, .needs_stop = true},
    {"scopes", scopes, .needs_stop = true},
    {"variables", variables, .needs_stop = true},
    {"evaluate", evaluate, .needs_stop = true},
    {"exceptionInfo", exception_info, .needs_stop = true},
    {"continue", .motion = MT_GO_ON, .needs_stop = true},
    {"next", .motion = MT_GO_OVER, .needs_stop = true},
    {"stepIn", .motion = MT_GO_IN, .needs_stop = true},
    {"stepOut", .motion = MT_GO_OUT, .needs_stop = true},
    {"stepBack", .motion = MT_GO_BACK, .needs_stop = true},
    {"reverseContinue", .motion = MT_GO_REVERSE, .needs_stop = true},
    {"pause", .motion = MT_GO_PAUSE},
};

static json_t *answer(session *it, const char *command, json_t *arguments, mt_error *error) {
  const struct request *known = requests, *end = requests + MT_COUNT(requests);
  while (known < end && strcmp(known->command, command) != 0)
    known++;
  if (known == end)
    return refuse(error, "this debugger has no such request");
  if (known->needs_stop && !it->stop)
    return refuse(error, "the scripts are not stopped; pause them, or set a breakpoint");
  if (known->handle)
    return known->handle(it, arguments, error);
  it->motion = known->motion;
  it->has_motion = known->needs_stop || !it->stop;
  return json_object();
}

/* False if there was none. */
static bool serve_request(session *it, bool wait) {
  json_t *request = it->is_leaving ? NULL : mt_dap_receive(&it->dap, wait);
  it->is_leaving |= it->dap.closed;
  if (!request)
    return false;
  const char *command = text_of(request, "command");
  mt_error error = {"out of memory"};
  json_t *body = answer(it, command, json_object_get(request, "arguments"), &error);
  bool is_ready = body && strcmp(command, "initialize") == 0;
  if (body)
    mt_dap_respond(&it->dap, request, body);
  else
    mt_dap_refuse(&it->dap, request, error.text);
  if (is_ready)
    mt_dap_event(&it->dap, "initialized", NULL);
  json_decref(request);
  return true;
}

/* What the course tells */

static mt_motion_kind take_motion(session *it) {
  mt_motion_kind motion = it->has_motion ? it->motion : MT_GO_ON;
  it->has_motion = false;
  return it->is_leaving ? MT_GO_AWAY : motion;
}

static mt_motion_kind on_stop(void *context, const mt_stop *stop, bool *changed) {
  session *it = context;
  if (it->never_stops)
    return MT_GO_ON;
  it->stop = stop;
  it->has_motion = false;
  /* VS Code shows this, and hides the name of a thread that is alone. */
  json_t *description = moment_of(stop, stop->description);
  if (!description && stop->description)
    description = json_string(stop->description);
  mt_dap_event(&it->dap, "stopped",
               json_pack("{ss si sb so* so* so*}", "reason", stop->reason, "threadId", THREAD,
                         "allThreadsStopped", true, "description", description, "text",
                         first_line_of(stop->error), "hitBreakpointIds",
                         stop->breakpoint ? json_pack("[i]", stop->breakpoint) : NULL));
  while (!it->has_motion && serve_request(it, true))
    continue;
  it->stop = NULL;
  *changed = it->variables.may_have_changed;
  mt_variables_forget(&it->variables);
  return take_motion(it);
}

static mt_motion_kind on_progress(void *context) {
  while (serve_request(context, false))
    continue;
  return take_motion(context);
}

static void on_output(void *context, const char *category, mt_bytes text) {
  mt_dap_output(&((session *)context)->dap, category, text);
}

static void play(session *it) {
  bool went_well = mt_course_play(&(mt_course_plan){.target = it->target,
                                                    .breakpoints = &it->breakpoints,
                                                    .stops_at_errors = &it->stops_at_errors,
                                                    .stops_on_entry = it->stops_on_entry,
                                                    .context = it,
                                                    .on_stop = on_stop,
                                                    .on_progress = on_progress,
                                                    .on_output = on_output});
  if (it->is_leaving)
    return;
  mt_dap_event(&it->dap, "exited", json_pack("{si}", "exitCode", !went_well));
  mt_dap_event(&it->dap, "terminated", NULL);
}

bool mt_debug_session_run(mt_error *error) {
  session it = {.first_line = 1, .first_column = 1, .stops_at_errors = true};
  while (!(it.target && it.configured) && serve_request(&it, true))
    continue;
  if (!it.is_leaving)
    play(&it);
  while (serve_request(&it, true))
    continue;
  if (it.target)
    it.target->close(it.target);
  mt_breakpoints_clear(&it.breakpoints, NULL);
  mt_sources_forget(&it.sources);
  mt_buffer_free(&it.dap.input);
  return !it.dap.problem.text[0] || mt_fail(error, "%s", it.dap.problem.text);
}
