#include "cli/tools/inspection.h"

#include <math.h>

#include "cli/tools/workspace.h"
#include "modes/testing.h"
#include "room/rehearsal.h"
#include "room/screen_sync.h"
#include "room/testing.h"
#include "store/store.h"
#include "wire/field.h"
#include "wire/message.h"

enum { BOTS = 6, VISITOR = 1, PROFILES = 1000 };

static void add_finding(mt_buffer *findings, mt_bytes text) {
  mt_buffer line = {0};
  mt_buffer_printf(&line, "%.*s\n", MT_BYTES_ARGS(text));
  if (!strstr(mt_buffer_text(findings), mt_buffer_text(&line)))
    mt_buffer_append(findings, line.data, line.size);
  findings->failed |= line.failed;
  mt_buffer_free(&line);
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
static void add_events_of_act(int act, const mt_room *room, mt_buffer *events) {
  mt_buffer request = {0};
  switch (act) {
  case 0:
    mt_pack_map(&request, 1);
    mt_pack_key_text(&request, "name", "Visitor");
    mt_batch_add(events, MT_EVENT_JOIN, VISITOR, mt_buffer_bytes(&request));
    mt_batch_add(events, MT_EVENT_KEEP_BOTS, BOTS, (mt_bytes){0});
    break;
  case 1:
    mt_screen_sync_request_all(room, VISITOR, events);
    send_each_packet(mt_room_schema(room), events);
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
    add_events_of_act(act, room, &events);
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

/* `blamed` is the folder that answers for a fault of no one line, such as too large a state. */
static bool try_bundle(mt_bundle *bundle, double seconds, const char *blamed, mt_buffer *findings,
                       mt_error *error) {
  mt_room *room = mt_room_create_for_check(
      &(mt_room_options){.id = "check", .bundle = bundle, .seed = 1}, error);
  bool good = room && mt_audit_begin(mt_room_program(room), error);
  if (good) {
    play(room, seconds);
    size_t count;
    const mt_fault *faults = mt_room_faults(room, &count);
    for (const mt_fault *fault = faults; count-- > 0; fault++) {
      if (!strstr(fault->message, ".lua:"))
        mt_buffer_printf(findings, "%s/init.lua:1: ", blamed);
      mt_buffer_printf(findings, "%s\n", fault->message);
      if (strchr(fault->traceback, '\n'))
        mt_buffer_printf(findings, "%s\n", fault->traceback);
    }
    good = mt_audit_report(mt_room_program(room), MT_AUDIT_ALL, findings, error);
  }
  mt_room_destroy(room);
  return good;
}

mt_review_result mt_inspect_declarations(const mt_script_set *script_set,
                                         mt_combination combination, mt_buffer *findings,
                                         mt_error *error) {
  mt_buffer found = {0};
  mt_review_result result =
      mt_combination_review(script_set, combination, MT_REVIEW_FINDINGS, &found, error);
  for (const char *line = mt_buffer_text(&found), *end; (end = strchr(line, '\n')); line = end + 1)
    add_finding(findings, mt_bytes_of(line, (size_t)(end - line)));
  mt_buffer_free(&found);
  return result;
}

mt_review_result mt_inspect_combination(const mt_script_set *script_set, mt_combination combination,
                                        double seconds, mt_buffer *findings) {
  mt_error error;
  mt_review_result result = mt_inspect_declarations(script_set, combination, findings, &error);
  mt_bundle *bundle = result == MT_REVIEW_DONE
                          ? mt_bundle_create(script_set, combination.mode, combination.mods,
                                             combination.mod_count, &error)
                          : NULL;
  const mt_folder *blamed = mt_script_set_find(
      script_set,
      combination.mod_count > 0 ? combination.mods[combination.mod_count - 1] : combination.mode);
  if (!bundle ||
      !try_bundle(bundle, seconds, blamed ? blamed->path : combination.mode, findings, &error))
    add_finding(findings, mt_bytes_of_text(error.text));
  mt_bundle_release(bundle);
  return result;
}

void mt_inspect_profiles(const mt_script_set *script_set, mt_combination combination,
                         const char *data, const char *redis, mt_buffer *findings) {
  mt_error error;
  mt_buffer rows = {0}, profiles = {0};
  mt_bundle *bundle = mt_bundle_create(script_set, combination.mode, combination.mods,
                                       combination.mod_count, &error);
  const char *name = bundle ? mt_bundle_schema(bundle)->profile : NULL;
  bool good = bundle && (data ? mt_store_sample_folder(data, name, PROFILES, &rows, &error)
                              : mt_store_sample_redis(redis, name, PROFILES, &rows, &error));
  if (good) {
    mt_row_batch_by_player(mt_buffer_bytes(&rows), &profiles);
    mt_room_options options = {.id = "check", .bundle = bundle, .seed = 1};
    good = mt_rehearse_profiles(NULL, &options, mt_buffer_bytes(&profiles), &error);
  }
  if (!good)
    add_finding(findings, mt_bytes_of_text(error.text));
  mt_buffer_free(&rows);
  mt_buffer_free(&profiles);
  mt_bundle_release(bundle);
}

void mt_inspect_folder(const mt_script_set *script_set, const mt_folder *folder, double seconds,
                       mt_buffer *findings) {
  mt_error error;
  mt_bundle *bundle = mt_workspace_bundle(script_set, folder, &error);
  if (bundle)
    mt_inspect_combination(script_set,
                           (mt_combination){mt_bundle_mode(bundle), &folder->name, folder->is_mod},
                           seconds, findings);
  else
    add_finding(findings, mt_bytes_of_text(error.text));
  /* A mod is played on one mode, but what it declares may be at odds with any that it loads with.
   */
  for (size_t i = 0; bundle && folder->is_mod && i < mt_script_set_count(script_set); i++) {
    const mt_folder *mode = mt_script_set_at(script_set, i);
    mt_buffer own = {0};
    if (!mode->is_mod &&
        mt_inspect_declarations(script_set, (mt_combination){mode->name, NULL, 0}, &own, &error) ==
            MT_REVIEW_DONE &&
        own.size == 0) /* else the mod would be blamed for the mode's slips */
      mt_inspect_declarations(script_set, (mt_combination){mode->name, &folder->name, 1}, findings,
                              &error);
    mt_buffer_free(&own);
  }
  mt_bundle_release(bundle);
  for (size_t i = 0; i < folder->source_count; i++) /* tests too, and what nothing requires yet */
    if (folder->sources[i]->problem && !folder->sources[i]->is_asset)
      add_finding(findings, mt_bytes_of_text(folder->sources[i]->problem));
}
