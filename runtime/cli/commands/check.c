#include <math.h>

#include "cli/tools/error_list.h"
#include "cli/tools/output.h"
#include "cli/tools/workspace.h"
#include "modes/testing.h"
#include "room/testing.h"
#include "system/pool.h"
#include "wire/field.h"
#include "wire/message.h"

enum { BOTS = 6, VISITOR = 1 };

typedef struct check_result {
  const mt_folder *folder;
  mt_buffer findings; /* lines */
} check_result;

typedef struct inspection {
  const mt_script_set *library;
  double seconds;
  MT_ARRAY(check_result) results;
  size_t faulty;
} inspection;

static void add_finding(mt_buffer *findings, const char *text) {
  if (!strstr(mt_buffer_text(findings), text))
    mt_buffer_printf(findings, "%s\n", text);
}

static void send_each_packet(const mt_schema *schema, mt_buffer *events) {
  MT_EACH (packet, &schema->packets) {
    mt_buffer fields = {0}, message = {0};
    if (packet->from_client &&
        mt_record_repack(&packet->fields, NULL, MT_RULES_SCRIPT, &fields, NULL)) {
      mt_message_pack(&message, mt_bytes_of_text(packet->name), mt_buffer_bytes(&fields));
      mt_batch_add(events, MT_EVENT_PACKET, VISITOR, mt_buffer_bytes(&message));
    }
    mt_buffer_free(&fields);
    mt_buffer_free(&message);
  }
}

/* Bots never drop out, and may never send a given packet, so a person visits who does it all. */
static void add_events_of_act(int act, const mt_schema *schema, mt_buffer *events) {
  mt_buffer request = {0};
  switch (act) {
  case 0:
    mt_pack_map(&request, 1);
    mt_pack_key_text(&request, "name", "Visitor");
    mt_batch_add(events, MT_EVENT_JOIN, VISITOR, mt_buffer_bytes(&request));
    mt_batch_add(events, MT_EVENT_KEEP_BOTS, BOTS, (mt_bytes){0});
    break;
  case 1:
    send_each_packet(schema, events);
    break;
  case 2:
    mt_batch_add(events, MT_EVENT_DISCONNECT, VISITOR, (mt_bytes){0});
    break;
  case 3:
    mt_batch_add(events, MT_EVENT_RECONNECT, VISITOR, (mt_bytes){0});
    break;
  default:
    mt_batch_add(events, MT_EVENT_LEAVE, VISITOR, mt_bytes_of_text("left"));
  }
  mt_buffer_free(&request);
}

static void play(mt_room *room, double seconds) {
  enum { ACTS = 5 };
  const mt_schema *schema = mt_room_schema(room);
  mt_buffer events = {0}, effects = {0};
  uint64_t ticks = (uint64_t)ceil(seconds * schema->tick_rate / ACTS);
  for (int act = 0; act < ACTS; act++) {
    add_events_of_act(act, schema, &events);
    for (uint64_t tick = 0; tick < ticks; tick++) {
      mt_room_step(room, mt_buffer_bytes(&events), &effects);
      mt_buffer_clear(&events);
      mt_buffer_clear(&effects);
    }
    mt_room_audit(room, &effects);
  }
  mt_batch_add(&events, MT_EVENT_CLOSE, 0, mt_bytes_of_text("checked"));
  mt_room_step(room, mt_buffer_bytes(&events), &effects);
  mt_buffer_free(&events);
  mt_buffer_free(&effects);
}

static bool try_bundle(mt_bundle *bundle, double seconds, check_result *result, mt_error *error) {
  mt_buffer *findings = &result->findings;
  mt_room *room =
      mt_room_create(&(mt_room_options){.id = "check", .bundle = bundle, .seed = 1}, error);
  bool good = room && mt_audit_begin(mt_room_program(room), error);
  if (good) {
    play(room, seconds);
    size_t count;
    const mt_fault *faults = mt_room_faults(room, &count);
    for (const mt_fault *fault = faults; count-- > 0; fault++) {
      if (!strstr(fault->message,
                  ".lua:")) /* such as state that is too large: no one line's fault */
        mt_buffer_printf(findings, "%s/init.lua:1: ", result->folder->path);
      mt_buffer_printf(findings, "%s\n", fault->message);
      if (strchr(fault->traceback, '\n'))
        mt_buffer_printf(findings, "%s\n", fault->traceback);
    }
    good = mt_audit_report(mt_room_program(room), MT_AUDIT_ALL, findings, error);
  }
  mt_room_destroy(room);
  return good;
}

static void inspect(void *context, size_t index) {
  const inspection *job = context;
  const mt_folder *folder = job->results.items[index].folder;
  mt_buffer *findings = &job->results.items[index].findings;
  mt_error error;
  mt_bundle *bundle = mt_workspace_bundle(job->library, folder, &error);
  if (!bundle || !try_bundle(bundle, job->seconds, &job->results.items[index], &error))
    add_finding(findings, error.text);
  mt_bundle_release(bundle);
  for (size_t i = 0; i < folder->source_count; i++) /* tests too, and what nothing requires yet */
    if (folder->sources[i]->problem)
      add_finding(findings, folder->sources[i]->problem);
}

static void report(void *context, size_t index) {
  inspection *job = context;
  check_result *result = &job->results.items[index];
  bool clean = result->findings.size == 0 && !result->findings.failed;
  mt_output_lines(stdout, clean ? "ok    " : "FAIL  ", result->folder->name);
  mt_output_lines(stdout, "", mt_buffer_text(&result->findings));
  fflush(stdout);
  job->faulty += !clean;
  mt_buffer_free(&result->findings);
}

static int run(const mt_call *call) {
  int status;
  mt_script_set *library = mt_workspace_open(call, &status);
  if (!library)
    return status;
  inspection job = {.library = library, .seconds = mt_call_number(call, "seconds")};
  bool listed = true;
  for (size_t i = 0; listed && i < mt_script_set_count(library); i++)
    if (mt_script_set_at(library, i)->offered)
      listed = mt_array_push(&job.results, (check_result){.folder = mt_script_set_at(library, i)});
  mt_pool_for_each(job.results.count, inspect, report, &job);
  mt_array_free(&job.results);
  mt_script_set_release(library);
  if (!listed)
    return mt_call_fail(call, "out of memory");
  return job.faulty > 0 ? MT_EXIT_FAILED : MT_EXIT_DONE;
}

static const mt_option options[] = {
    {"seconds", MT_OPTION_NUMBER, "S", "how much game time the bots play", "20", .min = 0.1,
     .max = 1e6},
    {0},
};

const mt_command mt_command_check = {
    .name = "check",
    .summary = "find mistakes in modes before a player does",
    .operands = "[DIR...]",
    .max_operands = MT_ANY_NUMBER,
    .description = "Loads each mode and lets bots play it briefly, while a visitor joins, sends "
                   "each packet, drops out and leaves. It reports errors, unknown names, packets "
                   "with no handler, and state that a reload would lose, each as file:line: text.",
    .options = options,
    .examples = (const char *const[]){"moontick check modes", "check every mode in ./modes", NULL},
    .run = run,
};
