#include "cli/tools/inspection.h"
#include "cli/tools/output.h"
#include "cli/tools/workspace.h"
#include "system/pool.h"

/* One line of the report: a folder, a pair of mods on a mode, or else the chosen combination. */
typedef struct subject {
  const mt_folder *folder;
  const char *mode, *pair[2];
  bool conflicts;
  mt_buffer findings; /* lines */
} subject;

typedef struct inspection {
  mt_choice choice;
  double seconds;
  const char *data, *redis; /* a server's store; at most one of them */
  MT_ARRAY(subject) subjects;
  size_t faulty;
} inspection;

static mt_combination combination_of(const inspection *job, const subject *it) {
  if (it->folder)
    return (mt_combination){.mode = it->folder->name};
  return it->mode ? (mt_combination){it->mode, it->pair, 2} : mt_choice_combination(&job->choice);
}

/* Only once all else is well, or stored profiles would be blamed for any error. */
static void inspect_profiles(const inspection *job, subject *it) {
  if ((job->data || job->redis) && it->findings.size == 0 && !(it->folder && it->folder->is_mod))
    mt_inspect_profiles(job->choice.script_set, combination_of(job, it), job->data, job->redis,
                        &it->findings);
}

static void inspect(void *context, size_t index) {
  const inspection *job = context;
  const mt_script_set *script_set = job->choice.script_set;
  subject *it = &job->subjects.items[index];
  if (it->folder) {
    mt_inspect_folder(script_set, it->folder, job->seconds, &it->findings);
    inspect_profiles(job, it);
    return;
  }
  mt_review_result result =
      mt_inspect_combination(script_set, combination_of(job, it), job->seconds, &it->findings);
  it->conflicts = it->mode && result == MT_REVIEW_CONFLICT;
  inspect_profiles(job, it);
  if (!it->mode || it->findings.size > 0)
    return;
  /* A room's creator may tick them in either order. */
  mt_combination reversed = {it->mode, (const char *const[]){it->pair[1], it->pair[0]}, 2};
  mt_error error;
  if (mt_inspect_declarations(script_set, reversed, &it->findings, &error) != MT_REVIEW_DONE)
    mt_buffer_printf(&it->findings, "%s\n", error.text);
  if (it->findings.size > 0)
    mt_buffer_printf(&it->findings, "That is when %s loads before %s.\n", it->pair[1], it->pair[0]);
}

static void report(void *context, size_t index) {
  inspection *job = context;
  subject *it = &job->subjects.items[index];
  bool clean = it->findings.size == 0 && !it->findings.failed;
  mt_combination combination = combination_of(job, it);
  mt_buffer name = {0};
  mt_buffer_printf(&name, "%s", combination.mode);
  for (size_t i = 0; i < combination.mod_count; i++)
    mt_buffer_printf(&name, " + %s", combination.mods[i]);
  mt_buffer_printf(&name, "%s", it->conflicts ? " (they declare a conflict)" : "");
  mt_output_lines(stdout,
                  it->conflicts ? "skip  "
                  : clean       ? "ok    "
                                : "FAIL  ",
                  mt_buffer_text(&name));
  if (!it->conflicts)
    mt_output_lines(stdout, "", mt_buffer_text(&it->findings));
  fflush(stdout);
  job->faulty += !clean && !it->conflicts;
  mt_buffer_free(&it->findings);
  mt_buffer_free(&name);
}

/* These three are false when out of memory. */

static bool list_folders(inspection *job) {
  for (size_t i = 0; i < mt_script_set_count(job->choice.script_set); i++) {
    const mt_folder *folder = mt_script_set_at(job->choice.script_set, i);
    if (folder->offered && !mt_array_push(&job->subjects, (subject){.folder = folder}))
      return false;
  }
  return true;
}

/* Of the mods that --mod names, or else of all that load with the mode. */
static bool list_pairs_on(inspection *job, const char *mode) {
  const mt_script_set *script_set = job->choice.script_set;
  mt_names found = {0};
  bool good = true;
  for (size_t i = 0; good && job->choice.mods.count == 0 && i < mt_script_set_count(script_set);
       i++) {
    const mt_folder *mod = mt_script_set_at(script_set, i);
    if (mod->offered && mod->is_mod && mt_workspace_mod_loads(script_set, mode, mod->name))
      good = mt_array_push(&found, mod->name);
  }
  const mt_names *mods = job->choice.mods.count > 0 ? &job->choice.mods : &found;
  for (size_t a = 0; a < mods->count; a++)
    for (size_t b = a + 1; good && b < mods->count; b++)
      good = mt_array_push(&job->subjects,
                           ((subject){.mode = mode, .pair = {mods->items[a], mods->items[b]}}));
  mt_array_free(&found);
  return good;
}

/* On the chosen mode; else on those that were given; else on the bundled ones. */
static bool list_pairs(inspection *job) {
  const mt_script_set *script_set = job->choice.script_set;
  if (job->choice.mode)
    return list_pairs_on(job, job->choice.mode);
  bool any_given = false;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++)
    any_given |=
        mt_script_set_at(script_set, i)->offered && !mt_script_set_at(script_set, i)->is_mod;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *mode = mt_script_set_at(script_set, i);
    if (!mode->is_mod && mode->offered == any_given && !list_pairs_on(job, mode->name))
      return false;
  }
  return true;
}

static int run(const mt_call *call) {
  inspection job = {.seconds = mt_call_number(call, "seconds"),
                    .data = mt_call_text(call, "data"),
                    .redis = mt_call_text(call, "redis")};
  if (job.data && job.redis)
    return mt_call_fail(call, "give --data or --redis, not both");
  bool pairs = mt_call_has(call, "pairs");
  bool combined = mt_call_has(call, "mod") || mt_call_has(call, "mode");
  int status = MT_EXIT_DONE;
  if (pairs || combined)
    status = mt_choice_open(&job.choice, call, mt_call_has(call, "mod"));
  else
    job.choice.script_set = mt_workspace_open(call, &status);
  if (status == MT_EXIT_DONE) {
    bool listed = pairs      ? list_pairs(&job)
                  : combined ? mt_array_push(&job.subjects, (subject){0})
                             : list_folders(&job);
    mt_pool_for_each(job.subjects.count, inspect, report, &job);
    if (!listed)
      status = mt_call_fail(call, "out of memory");
    else if (pairs && job.subjects.count == 0)
      status = mt_call_fail(call, "no two mods load with one mode; add the folder that has the "
                                  "mods, and check that alone to see why one doesn't load");
    else if (job.faulty > 0)
      status = MT_EXIT_FAILED;
  }
  mt_array_free(&job.subjects);
  mt_choice_close(&job.choice);
  return status;
}

static const mt_option options[] = {
    {"seconds", MT_OPTION_NUMBER, "S", "how much game time the bots play", "20", .min = 0.1,
     .max = 1e6},
    {"mod", MT_OPTION_TEXT, "NAME", .help = "check one mode with this mod added; may be repeated"},
    {"mode", MT_OPTION_TEXT, "NAME", .help = "which mode, if there are several"},
    {"data", MT_OPTION_TEXT, "DIR",
     .help = "also join with profiles from this server's data folder"},
    {"redis", MT_OPTION_TEXT, "URL", .help = "likewise from this cluster's Redis"},
    {.name = "pairs", .type = MT_OPTION_FLAG, .help = "check every pair of mods on each mode"},
    {0},
};

const mt_command mt_command_check = {
    .name = "check",
    .summary = "find mistakes in modes and mods before a player does",
    .operands = "[DIR...]",
    .max_operands = MT_ANY_NUMBER,
    .description = "Loads each mode and lets bots play it briefly, while a visitor joins, sends "
                   "each packet, drops out and leaves. It reports errors, unknown names, packets "
                   "with no handler, state that a reload would lose, and mods that clash, each as "
                   "file:line: text. With --mod or --pairs, the first DIR may be a mode's name.",
    .options = options,
    .examples =
        (const char *const[]){"moontick check modes", "check every mode in ./modes",
                              "moontick check space mods --mod shields --mod bounty",
                              "check two mods of ./mods together",
                              "moontick check space mods --pairs", "and every two of them", NULL},
    .run = run,
};
