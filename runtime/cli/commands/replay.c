#include "room/replay.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/tools/output.h"
#include "cli/tools/recording.h"
#include "cli/tools/replay_server.h"
#include "cli/tools/simulation.h"
#include "room/timeline.h"
#include "system/file.h"
#include "wire/pack.h"

/* One playing of the recording. */
typedef struct playback {
  mt_replay *replay;
  mt_replay_result result;
  uint64_t ticks; /* played; a recording may begin in mid-match */
  mt_error_list script_errors,
      latest; /* of the rooms that reloads replaced, and of the present one */
  uint64_t hash;
  mt_scores scores;
} playback;

static mt_room *room_of(const playback *play) {
  return mt_replay_room(play->replay);
}

static uint64_t count_errors(const mt_room *room) {
  size_t count;
  uint64_t errors = 0;
  for (const mt_fault *fault = mt_room_faults(room, &count); count-- > 0; fault++)
    errors += fault->count;
  return errors;
}

static void collect_errors(playback *play) {
  mt_error_list_add(&play->script_errors, play->latest.faults.items, play->latest.faults.count);
  mt_error_list_free(&play->latest);
  play->latest = (mt_error_list){0};
}

/* A reload takes a room's faults with it, so they are copied whenever they change. */
static bool step(playback *play, bool log, mt_buffer *effects, mt_error *error) {
  uint64_t reloads = mt_replay_reloads(play->replay);
  mt_buffer_clear(effects);
  play->result = mt_replay_step(play->replay, effects, error);
  play->ticks += play->result == MT_REPLAY_STEPPED;
  if (mt_replay_reloads(play->replay) != reloads)
    collect_errors(play);
  if (count_errors(room_of(play)) != play->latest.total) {
    mt_error_list_free(&play->latest);
    play->latest = (mt_error_list){0};
    mt_error_list_add_room(&play->latest, room_of(play));
  }
  if (log)
    mt_simulation_print_log(room_of(play), mt_buffer_bytes(effects));
  return play->result != MT_REPLAY_FAILED;
}

static bool conclude(playback *play, mt_error *error) {
  collect_errors(play);
  return mt_room_hash(room_of(play), &play->hash, error) &&
         (mt_scores_read(room_of(play), NULL, &play->scores) || mt_fail_memory(error));
}

typedef struct viewing {
  playback recorded, edited;       /* `edited` has no replay without --scripts */
  mt_replay_difference difference; /* between those two, or else from the recorded hashes */
  mt_buffer other_release;         /* that made the recording; empty if this one did */
} viewing;

static bool compare(viewing *view, mt_error *error) {
  uint64_t recorded, edited;
  if (!mt_room_hash(room_of(&view->recorded), &recorded, error) ||
      !mt_room_hash(room_of(&view->edited), &edited, error))
    return false;
  view->difference.found = recorded != edited;
  view->difference.by = mt_room_status_of(room_of(&view->recorded)).tick;
  return true;
}

static bool play_through(viewing *view, bool log, mt_error *error) {
  bool editing = view->edited.replay, good = true;
  mt_buffer effects = {0};
  while (good && view->recorded.result == MT_REPLAY_STEPPED)
    good = step(&view->recorded, log && !editing, &effects, error) &&
           (!editing || (step(&view->edited, log, &effects, error) &&
                         (view->difference.found || compare(view, error))));
  mt_buffer_free(&effects);
  if (!editing)
    view->difference = mt_replay_difference_of(view->recorded.replay);
  return good && conclude(&view->recorded, error) && (!editing || conclude(&view->edited, error));
}

static bool open_replays(viewing *view, mt_bytes recording, const char *scripts, mt_error *error) {
  mt_limits limits = mt_limits_defaults();
  view->recorded.replay = mt_replay_open(recording, NULL, &limits, error);
  if (!view->recorded.replay)
    return false;
  mt_text_append_printable(&view->other_release,
                           mt_bytes_of_text(mt_replay_other_release(view->recorded.replay)));
  if (!scripts)
    return true;
  mt_bundle *bundle = mt_recording_edited_bundle(recording, scripts, error);
  view->edited.replay = bundle ? mt_replay_open(recording, bundle, &limits, error) : NULL;
  mt_bundle_release(bundle);
  return view->edited.replay != NULL;
}

static bool seek(viewing *view, uint64_t tick, mt_error *error) {
  return mt_replay_seek(view->recorded.replay, tick, error) &&
         (!view->edited.replay || mt_replay_seek(view->edited.replay, tick, error));
}

static void print_verdict(const viewing *view) {
  mt_replay_difference difference = view->difference;
  if (view->other_release.size > 0)
    printf("Moontick %.*s made this recording. It is %s release, whose results may differ.\n",
           MT_BYTES_ARGS(mt_buffer_bytes(&view->other_release)),
           mt_replay_is_from_newer_release(view->recorded.replay) ? "a newer" : "an older");
  if (view->edited.replay && difference.found)
    printf("The edited scripts first make a difference at tick %" PRIu64 ".\n", difference.by);
  else if (view->edited.replay)
    puts("The edited scripts make no difference to this match.");
  else if (difference.found)
    printf("The replay matches the recording at tick %" PRIu64 ", and differs from tick %" PRIu64
           ".\n",
           difference.after, difference.by);
  else
    puts("The replay matches the recording.");
  if (difference.recoveries > 0)
    printf("It picked up from the recorded state %" PRIu64 " time%s.\n", difference.recoveries,
           mt_plural(difference.recoveries));
}

static void print_marks(const mt_recording_index *index) {
  enum { MOST_SHOWN = 20 };
  if (index->marks.count > 0)
    putchar('\n');
  for (size_t i = 0; i < index->marks.count && i < MOST_SHOWN; i++) {
    const mt_mark *mark = &index->marks.items[i];
    mt_buffer text = {0};
    mt_text_append_printable(&text, mark->text);
    printf("%8.2f s  tick %-6" PRIu64 " %-8s %s\n", mark->time, mark->tick,
           mt_mark_name(mark->kind),
           mark->kind == MT_MARK_OVERRUN
               ? "a handler was stopped, so the replay goes on from the recorded state"
               : mt_buffer_text(&text));
    mt_buffer_free(&text);
  }
  if (index->marks.count > MOST_SHOWN)
    printf("and %zu more marks, which --json lists\n", index->marks.count - MOST_SHOWN);
}

static void pack_marks(const mt_recording_index *index, mt_buffer *out) {
  mt_pack_text(out, "marks");
  mt_pack_array(out, index->marks.count);
  MT_EACH (mark, &index->marks) {
    mt_buffer text = {0};
    mt_text_append_printable(&text, mark->text);
    mt_pack_map(out, 4);
    mt_pack_key_text(out, "kind", mt_mark_name(mark->kind));
    mt_pack_key_int(out, "tick", (int64_t)mark->tick);
    mt_pack_key_number(out, "time", mark->time);
    mt_pack_key_text(out, "text", mt_buffer_text(&text));
    mt_buffer_free(&text);
  }
}

static void print(const viewing *view, const playback *shown) {
  bool editing = shown == &view->edited;
  mt_room_status status = mt_room_status_of(room_of(shown));
  printf("%s: %" PRIu64 " ticks, up to tick %" PRIu64 " (%.1f s)\n",
         mt_room_schema(room_of(shown))->mode, shown->ticks, status.tick, status.time);
  printf("hash %016" PRIx64 ", %" PRIu64 " error%s", shown->hash, shown->script_errors.total,
         mt_plural(shown->script_errors.total));
  if (editing)
    printf("; as recorded, %016" PRIx64 " and %" PRIu64, view->recorded.hash,
           view->recorded.script_errors.total);
  putchar('\n');
  print_verdict(view);
  print_marks(mt_replay_index(view->recorded.replay));
  putchar('\n');
  mt_scores_print(&view->recorded.scores, editing ? &shown->scores : NULL);
}

static void pack_outcome(const playback *play, mt_buffer *out) {
  mt_output_pack_hash(out, play->hash);
  mt_error_list_pack(&play->script_errors, out);
  mt_scores_pack(&play->scores, out);
}

static void pack(const viewing *view, const playback *shown, mt_buffer *out) {
  enum { OUTCOME_KEYS = 5 };
  bool editing = shown == &view->edited;
  mt_pack_map(out, 8 + OUTCOME_KEYS + editing);
  mt_pack_key_text(out, "mode", mt_room_schema(room_of(shown))->mode);
  mt_pack_key_int(out, "ticks", (int64_t)shown->ticks);
  mt_pack_key_int(out, "last_tick", (int64_t)mt_room_status_of(room_of(shown)).tick);
  mt_pack_key_bool(out, "cut_off", shown->result == MT_REPLAY_CUT_OFF);
  mt_pack_text(out, "first_divergence");
  if (view->difference.found)
    mt_pack_int(out, (int64_t)view->difference.by);
  else
    mt_pack_nil(out);
  mt_pack_key_int(out, "recoveries", (int64_t)view->difference.recoveries);
  mt_pack_text(out, "other_release");
  if (view->other_release.size > 0)
    mt_pack_string(out, mt_buffer_bytes(&view->other_release));
  else
    mt_pack_nil(out);
  pack_marks(mt_replay_index(view->recorded.replay), out);
  pack_outcome(shown, out);
  if (editing) {
    mt_pack_text(out, "recorded");
    mt_pack_map(out, OUTCOME_KEYS);
    pack_outcome(&view->recorded, out);
  }
}

static int report(const mt_call *call, const viewing *view) {
  const playback *shown = view->edited.replay ? &view->edited : &view->recorded;
  bool should_match = shown == &view->recorded && view->other_release.size == 0;
  bool failed = shown->script_errors.total > 0 || (should_match && view->difference.found);
  mt_error_list_print(&shown->script_errors, stderr);
  if (shown->result == MT_REPLAY_CUT_OFF)
    fprintf(stderr, "The recording is cut off; it was played up to the cut.\n");
  if (!mt_call_has(call, "json")) {
    print(view, shown);
    return failed ? MT_EXIT_FAILED : MT_EXIT_DONE;
  }
  mt_buffer json = {0};
  pack(view, shown, &json);
  return mt_output_json(call, &json, failed ? MT_EXIT_FAILED : MT_EXIT_DONE);
}

static void free_playback(playback *play) {
  mt_replay_close(play->replay);
  mt_error_list_free(&play->script_errors);
  mt_error_list_free(&play->latest);
  mt_array_free(&play->scores);
}

/* Without --at, it looks at the end. */
static bool go_to_time(const mt_call *call, mt_timeline *timeline, mt_error *error) {
  uint64_t tick = UINT64_MAX;
  return (!mt_call_has(call, "at") ||
          mt_timeline_find_tick(timeline, mt_call_number(call, "at"), &tick, error)) &&
         mt_timeline_seek(timeline, tick, error);
}

static int print_evaluation(const mt_call *call, mt_timeline *timeline) {
  const char *code = mt_call_has(call, "eval") ? mt_call_text(call, "eval") : "room.state";
  mt_prompt_reply reply = {0};
  mt_error error;
  if (!mt_timeline_evaluate(timeline, mt_bytes_of_text(code), &reply, &error))
    return mt_call_fail(call, "%s", error.text);
  mt_output_lines(stdout, "", mt_buffer_text(&reply.printed));
  if (reply.line > 0)
    fprintf(stderr, "line %d: ", reply.line);
  mt_output_lines(reply.ok ? stdout : stderr, "", mt_buffer_text(&reply.text));
  mt_prompt_reply_free(&reply);
  return reply.ok ? MT_EXIT_DONE : MT_EXIT_FAILED;
}

static int evaluate(const mt_call *call, mt_bytes recording) {
  if (mt_call_has(call, "from") || mt_call_has(call, "log") || mt_call_has(call, "json"))
    return mt_call_wrong(call, "--at and --eval don't go with --from, --log or --json");
  const char *scripts = mt_call_text(call, "scripts");
  mt_error error;
  mt_bundle *edited = scripts ? mt_recording_edited_bundle(recording, scripts, &error) : NULL;
  mt_timeline *timeline = edited || !scripts ? mt_timeline_open(recording, edited, &error) : NULL;
  int status = timeline && go_to_time(call, timeline, &error)
                   ? print_evaluation(call, timeline)
                   : mt_call_fail(call, "%s: %s", call->operands.items[0], error.text);
  mt_timeline_close(timeline);
  mt_bundle_release(edited);
  return status;
}

static int run(const mt_call *call) {
  const char *path = call->operands.items[0], *scripts = mt_call_text(call, "scripts");
  mt_buffer recording = {0};
  viewing view = {0};
  mt_error error;
  int status;
  if (scripts && !mt_file_is_folder(scripts))
    status = mt_call_wrong(call, "%s: no such folder", scripts);
  else if (!mt_recording_read(path, &recording, &error))
    status = mt_call_wrong(call, "%s", error.text);
  else if (mt_call_has(call, "serve"))
    status = mt_replay_serve(call, mt_buffer_bytes(&recording));
  else if (mt_call_has(call, "at") || mt_call_has(call, "eval"))
    status = evaluate(call, mt_buffer_bytes(&recording));
  else if (!open_replays(&view, mt_buffer_bytes(&recording), scripts, &error) ||
           (mt_call_has(call, "from") &&
            !seek(&view, (uint64_t)mt_call_integer(call, "from"), &error)) ||
           !play_through(&view, mt_call_has(call, "log"), &error))
    status = mt_call_fail(call, "%s: %s", path, error.text);
  else
    status = report(call, &view);
  free_playback(&view.recorded);
  free_playback(&view.edited);
  mt_buffer_free(&view.other_release);
  mt_buffer_free(&recording);
  return status;
}

static const mt_option options[] = {
    {"scripts", MT_OPTION_TEXT, "DIR",
     .help = "play the same inputs under these scripts, and compare"},
    {"from", MT_OPTION_INTEGER, "TICK", .min = 0, .max = 0x1p53,
     .help = "begin at the last state that was saved by this tick"},
    {"at", MT_OPTION_NUMBER, "SECONDS", .min = 0, .max = 1e12,
     .help = "the room's time at which --eval runs; by default the end"},
    {"eval", MT_OPTION_TEXT, "CODE",
     .help = "run this Lua on a copy of the room, and print the result"},
    {"serve", MT_OPTION_FLAG, .help = "watch it in the console, until Ctrl-C"},
    {"host", MT_OPTION_TEXT, "ADDRESS", .help = "where --serve listens", "127.0.0.1"},
    {"http-port", MT_OPTION_INTEGER, "PORT", "its port; 0 picks a free one", "0", .min = 0,
     .max = 65535},
    {"log", MT_OPTION_FLAG, .help = "show what the scripts print"},
    {"json", MT_OPTION_FLAG, .help = "print one JSON object"},
    {0},
};

const mt_command mt_command_replay = {
    .name = "replay",
    .summary = "play a recorded match again, under the same or edited rules",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .description =
        "A recording holds its own scripts, so it plays anywhere, errors included. With "
        "--scripts, this reports the first tick at which an edit makes a difference, and "
        "the scored fields as recorded and as edited.",
    .options = options,
    .examples = (const char *const[]){"moontick replay final.mtrec --scripts tag",
                                      "see how the final would have gone under today's rules",
                                      "moontick replay final.mtrec --at 90 --eval room.state",
                                      "see the state as it was after a minute and a half", NULL},
    .run = run,
};
