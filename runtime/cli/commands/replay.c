#include "room/replay.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/tools/output.h"
#include "cli/tools/simulation.h"
#include "cli/tools/workspace.h"
#include "system/file.h"
#include "wire/pack.h"

#define MOST_RECORDING_BYTES ((size_t)4 << 30)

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
  const mt_room *before = room_of(play);
  mt_buffer_clear(effects);
  play->result = mt_replay_step(play->replay, effects, error);
  play->ticks += play->result == MT_REPLAY_STEPPED;
  if (room_of(play) != before)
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

/* The recorded mode and mods as `folder` has them; a folder of one mode may go by any name. */
static mt_bundle *open_edited(const char *folder, const mt_bundle *recorded, mt_error *error) {
  mt_script_set *library = mt_workspace_scan(&folder, 1, error);
  if (!library)
    return NULL;
  const char *mode = mt_bundle_mode(recorded), *other = NULL;
  const mt_folder *same = mt_script_set_find(library, mode);
  size_t mod_count, modes = 0;
  for (size_t i = 0; i < mt_script_set_count(library); i++) {
    const mt_folder *candidate = mt_script_set_at(library, i);
    if (candidate->offered && !candidate->is_mod && modes++ == 0)
      other = candidate->name;
  }
  const char *const *mods = mt_bundle_mods(recorded, &mod_count);
  mt_bundle *bundle = NULL;
  if (modes > 1 && !(same && same->offered))
    mt_error_set(error, "%s has no mode \"%s\", which is what was recorded", folder, mode);
  else
    bundle = mt_bundle_create(library, modes == 1 ? other : mode, mods, mod_count, error);
  mt_script_set_release(library);
  return bundle;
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
  mt_bundle *bundle =
      open_edited(scripts, mt_room_options_of(room_of(&view->recorded)).bundle, error);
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
  mt_pack_map(out, 7 + OUTCOME_KEYS + editing);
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

static int run(const mt_call *call) {
  const char *path = call->operands.items[0], *scripts = mt_call_text(call, "scripts");
  mt_buffer recording = {0};
  viewing view = {0};
  mt_error error;
  int status;
  if (scripts && !mt_file_is_folder(scripts))
    status = mt_call_wrong(call, "%s: no such folder", scripts);
  else if (!mt_file_read(path, MOST_RECORDING_BYTES, &recording, &error))
    status = mt_call_wrong(call, "%s", error.text);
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
    .examples =
        (const char *const[]){"moontick replay final.mtrec --scripts tag",
                              "see how the final would have gone under today's rules", NULL},
    .run = run,
};
