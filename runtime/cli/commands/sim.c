#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/tools/output.h"
#include "cli/tools/sweep.h"
#include "cli/tools/text_table.h"
#include "cli/tools/workspace.h"
#include "system/file.h"
#include "wire/pack.h"

static bool has_field(const mt_record *record, mt_suggestion *near) {
  MT_EACH (field, record) {
    mt_suggestion_offer(near, field->name);
  }
  return mt_record_find(record, mt_bytes_of_text(near->word)) != NULL;
}

static bool check_field(const mt_schema *schema, const char *name, mt_error *error) {
  mt_suggestion near = {.word = name};
  bool found = has_field(&schema->room_fields, &near) || has_field(&schema->player_fields, &near);
  MT_EACH (kind, &schema->kinds) {
    found |= has_field(&kind->fields, &near);
  }
  return found || mt_fail(error, "%s declares no field \"%s\"%s", schema->mode, name,
                          mt_suggestion_phrase(&near));
}

static bool is_sweep(const mt_call *call, const mt_sweep *sweep) {
  return mt_sweep_combinations(sweep) * sweep->runs > 1 || mt_call_has(call, "csv") ||
         sweep->group_by;
}

static bool make_plan(const mt_call *call, mt_sweep *sweep, mt_names *fields, mt_error *error) {
  mt_simulation_plan *plan = &sweep->plan;
  plan->seed = (uint64_t)mt_call_integer(call, "seed");
  plan->ticks = (uint64_t)mt_call_integer(call, "ticks");
  plan->seconds = mt_call_has(call, "ticks") ? 0 : mt_call_number(call, "seconds");
  plan->bots = mt_call_has(call, "bots") ? mt_call_integer(call, "bots") : -1;
  plan->reload_every = (uint64_t)mt_call_integer(call, "reload-every");
  plan->record = mt_call_text(call, "record");
  plan->profile = mt_call_has(call, "profile");
  plan->log = mt_call_has(call, "log");
  plan->fields = fields;
  sweep->runs = (size_t)mt_call_integer(call, "runs");
  sweep->group_by = mt_call_text(call, "by");
  if (mt_call_has(call, "ticks") && mt_call_has(call, "seconds"))
    return mt_fail(error, "give --ticks or --seconds, not both");
  if (!mt_workspace_collect(call, "field", fields) || !mt_workspace_collect(call, "by", fields))
    return mt_fail_memory(error);
  MT_EACH (name, fields) {
    if (!check_field(mt_bundle_schema(plan->bundle), *name, error))
      return false;
  }
  MT_EACH (given, &call->given) {
    if (strcmp(given->option->name, "set") == 0 && !mt_sweep_add_axis(sweep, given->text, error))
      return false;
  }
  return !is_sweep(call, sweep) || !(plan->record || plan->profile || plan->log) ||
         mt_fail(error, "--record, --profile and --log are for a single match, not a sweep");
}

static void print_profile(const mt_simulation *match) {
  static const char *const headings[] = {"ms", "calls", "us/call", "KiB"};
  mt_text_table table = {0};
  for (size_t i = 0; i < MT_COUNT(headings); i++)
    mt_text_table_cell(&table, "%s", headings[i]);
  mt_text_table_text(&table, "handler");
  mt_text_table_text(&table, "where");
  mt_text_table_end_row(&table);
  MT_EACH (handler, &match->profile) {
    if (handler->calls == 0)
      continue;
    char text[PATH_MAX];
    mt_text_table_cell(&table, "%.1f", (double)handler->nanoseconds / MT_MILLISECOND);
    mt_text_table_cell(&table, "%" PRIu64, handler->calls);
    mt_text_table_cell(&table, "%.1f",
                       (double)handler->nanoseconds / MT_MICROSECOND / (double)handler->calls);
    mt_text_table_cell(&table, "%.1f", (double)handler->allocated / 1024);
    snprintf(text, sizeof text, handler->id ? "%s (%s)" : "%s", handler->event, handler->id);
    mt_text_table_text(&table, text);
    snprintf(text, sizeof text, "%s:%d", handler->file, handler->line);
    mt_text_table_text(&table, text);
    mt_text_table_end_row(&table);
  }
  putchar('\n');
  mt_text_table_print(&table);
  mt_text_table_free(&table);
}

static void print_match(const mt_simulation_plan *plan, const mt_simulation *match) {
  const mt_room_status *status = &match->status;
  printf("%s, seed %" PRIu64 ", %u bot%s: %" PRIu64 " ticks (%.1f s of play%s) in %.2f s\n",
         mt_bundle_mode(plan->bundle), plan->seed, status->bots, mt_plural(status->bots),
         status->tick, status->time, status->closed ? ", until the room closed" : "",
         (double)match->nanoseconds / MT_SECOND);
  printf("hash %016" PRIx64 ", %" PRIu64 " error%s\n\n", match->hash, match->script_errors.total,
         mt_plural(match->script_errors.total));
  mt_scores_print(&match->scores, NULL);
  if (plan->profile)
    print_profile(match);
}

static void pack_match(const mt_simulation_plan *plan, const mt_simulation *match, mt_buffer *out) {
  mt_pack_map(out, 11 + plan->profile);
  mt_pack_key_text(out, "mode", mt_bundle_mode(plan->bundle));
  mt_pack_key_text(out, "version", mt_bundle_version(plan->bundle));
  mt_pack_key_int(out, "seed", (int64_t)plan->seed);
  mt_pack_key_int(out, "bots", match->status.bots);
  mt_pack_key_int(out, "ticks", (int64_t)match->status.tick);
  mt_pack_key_number(out, "time", match->status.time);
  mt_output_pack_hash(out, match->hash);
  mt_error_list_pack(&match->script_errors, out);
  mt_scores_pack(&match->scores, out);
  if (!plan->profile)
    return;
  mt_pack_text(out, "profile");
  mt_pack_array(out, match->profile.count);
  MT_EACH (handler, &match->profile) {
    mt_pack_map(out, 7);
    mt_pack_key_text(out, "event", handler->event);
    mt_pack_key_text(out, "id", handler->id);
    mt_pack_key_text(out, "file", handler->file);
    mt_pack_key_int(out, "line", handler->line);
    mt_pack_key_int(out, "calls", (int64_t)handler->calls);
    mt_pack_key_int(out, "nanoseconds", handler->nanoseconds);
    mt_pack_key_int(out, "allocated", (int64_t)handler->allocated);
  }
}

static int run_match(const mt_call *call, const mt_sweep *sweep) {
  mt_buffer settings = {0}, json = {0};
  mt_sweep_pack_settings(sweep, 0, &settings);
  mt_simulation_plan plan = sweep->plan;
  plan.settings = mt_buffer_bytes(&settings);
  mt_simulation match = {0};
  mt_error error;
  bool played =
      (!settings.failed || mt_fail_memory(&error)) && mt_simulation_run(&match, &plan, &error);
  int status = match.script_errors.total > 0 ? MT_EXIT_FAILED : MT_EXIT_DONE;
  mt_error_list_print(&match.script_errors, stderr);
  if (!played) {
    status = mt_call_fail(call, "%s", error.text);
  } else if (mt_call_has(call, "json")) {
    pack_match(&plan, &match, &json);
    status = mt_output_json(call, &json, status);
  } else {
    print_match(&plan, &match);
  }
  mt_simulation_free(&match);
  mt_buffer_free(&settings);
  return status;
}

static bool write_csv(const mt_sweep *sweep, const char *path, mt_error *error) {
  mt_buffer csv = {0};
  mt_sweep_append_csv(sweep, &csv);
  bool written = !csv.failed || mt_fail_memory(error);
  if (written && strcmp(path, "-") == 0)
    fputs(mt_buffer_text(&csv), stdout);
  else
    written = written && mt_file_write(path, mt_buffer_bytes(&csv), error);
  mt_buffer_free(&csv);
  return written;
}

static int run_sweep(const mt_call *call, mt_sweep *sweep) {
  mt_error error;
  if (!mt_sweep_run(sweep, &error))
    return mt_call_fail(call, "%s", error.text);
  mt_error_list_print(&sweep->script_errors, stderr);
  int status = sweep->script_errors.total > 0 ? MT_EXIT_FAILED : MT_EXIT_DONE;
  const char *csv = mt_call_text(call, "csv");
  if (csv && !write_csv(sweep, csv, &error))
    status = mt_call_fail(call, "%s", error.text); /* the figures are still printed */
  else if (csv && strcmp(csv, "-") == 0)
    return status;
  if (!mt_call_has(call, "json")) {
    mt_sweep_print(sweep);
    return status;
  }
  mt_buffer json = {0};
  mt_pack_map(&json, 5);
  mt_pack_key_text(&json, "mode", mt_bundle_mode(sweep->plan.bundle));
  mt_pack_key_int(&json, "runs", (int64_t)sweep->runs);
  mt_error_list_pack(&sweep->script_errors, &json);
  mt_pack_text(&json, "results");
  mt_sweep_pack(sweep, &json);
  return mt_output_json(call, &json, status);
}

static int run(const mt_call *call) {
  int status;
  mt_sweep sweep = {.plan.bundle = mt_workspace_open_mode(call, &status)};
  if (!sweep.plan.bundle)
    return status;
  mt_names fields = {0};
  mt_error error;
  if (!make_plan(call, &sweep, &fields, &error))
    status = mt_call_wrong(call, "%s", error.text);
  else
    status = is_sweep(call, &sweep) ? run_sweep(call, &sweep) : run_match(call, &sweep);
  mt_array_free(&fields);
  mt_bundle_release(sweep.plan.bundle);
  mt_sweep_free(&sweep);
  return status;
}

static const mt_option options[] = {
    {"bots", MT_OPTION_INTEGER, "N", "how many bots play; by default as many as fit, up to 100",
     .max = 65535},
    {"ticks", MT_OPTION_INTEGER, "N", "how long they play, in ticks", .max = 1e12},
    {"seconds", MT_OPTION_NUMBER, "S", "or in seconds of game time", "60", .max = 1e9},
    {"seed", MT_OPTION_INTEGER, "S", "for math.random; further runs count up from it", "1",
     .max = 9e15},
    {"runs", MT_OPTION_INTEGER, "N", "matches for each combination of settings", "1", .min = 1,
     .max = 1e6},
    {"set", MT_OPTION_TEXT, "NAME=A,B",
     .help = "a setting's value, or values to compare; may be repeated"},
    {"mode", MT_OPTION_TEXT, "NAME", .help = "which mode, if there are several"},
    {"mod", MT_OPTION_TEXT, "NAME", .help = "add a mod; may be repeated"},
    {"field", MT_OPTION_TEXT, "NAME",
     .help = "report this field beside the scored ones; may be repeated"},
    {"by", MT_OPTION_TEXT, "FIELD", .help = "average over the players who agree on this field"},
    {"csv", MT_OPTION_TEXT, "FILE",
     .help = "write means and deviations there; - is standard output"},
    {"reload-every", MT_OPTION_INTEGER, "N", "reload the unchanged scripts every N ticks",
     .max = 1e12},
    {"record", MT_OPTION_TEXT, "FILE", .help = "save the match, for moontick replay"},
    {"profile", MT_OPTION_FLAG, .help = "list time, calls and allocation by handler"},
    {"log", MT_OPTION_FLAG, .help = "show what the scripts print"},
    {"json", MT_OPTION_FLAG, .help = "print one JSON object"},
    {0},
};

const mt_command mt_command_sim = {
    .name = "sim",
    .summary = "let bots play a mode at full speed",
    .operands = "DIR [DIR...]",
    .min_operands = 1,
    .max_operands = MT_ANY_NUMBER,
    .description =
        "Plays a match with no sockets and no waiting, then prints the state's hash, the "
        "errors and the scored fields. With several runs or values it uses all cores, and "
        "prints each figure's mean and standard deviation. The first DIR may be the name "
        "of a bundled mode.",
    .options = options,
    .examples =
        (const char *const[]){"moontick sim space --runs 20 --set damage=1,2,3",
                              "see what more damage does to the scores",
                              "moontick sim tag --profile", "find the slowest handlers", NULL},
    .run = run,
};
