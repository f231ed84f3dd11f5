#include "cli/tools/sweep.h"

#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/tools/text_table.h"
#include "modes/bundle.h"
#include "modes/settings.h"
#include "system/pool.h"
#include "wire/json.h"
#include "wire/token.h"

enum { MOST_MATCHES = 1000000, BAR_WIDTH = 30 };

static mt_token token_of(mt_bytes packed) {
  mt_reader reader = mt_reader_of(packed);
  return mt_token_read(&reader);
}

/* A setting whose default is text takes whatever is typed, as text. */
static bool add_value(mt_sweep_axis *axis, const mt_schema *schema, mt_bytes name, mt_bytes text,
                      mt_error *error) {
  const mt_setting *setting = mt_schema_setting(schema, name);
  mt_buffer map = {0};
  mt_pack_map(&map, 1);
  mt_pack_string(&map, name);
  size_t start = map.size;
  if (!setting || token_of(setting->fallback).type == MT_TOKEN_STRING ||
      !mt_json_parse(text, &map, NULL))
    mt_pack_string(&map, text);
  bool good = (!map.failed || mt_fail_memory(error)) &&
              mt_settings_check(schema, mt_buffer_bytes(&map), MT_SET_BY_OPERATOR, error) &&
              setting &&
              (mt_batch_add(&axis->values, 0, 0, mt_bytes_of(map.data + start, map.size - start)) ||
               mt_fail_memory(error));
  axis->name = good ? setting->name : NULL;
  axis->count++;
  mt_buffer_free(&map);
  return good;
}

bool mt_sweep_add_axis(mt_sweep *sweep, const char *text, mt_error *error) {
  const char *at = strchr(text, '=');
  if (!at)
    return mt_fail(error, "write --set NAME=VALUE, or NAME=VALUE,VALUE,... to compare several");
  mt_bytes name = mt_bytes_of(text, (size_t)(at - text));
  MT_EACH (axis, &sweep->axes) {
    if (mt_bytes_is(name, axis->name))
      return mt_fail(error, "\"%s\" is set twice; list its values with commas", axis->name);
  }
  if (!mt_array_push(&sweep->axes, (mt_sweep_axis){0}))
    return mt_fail_memory(error);
  for (; *at; at += 1 + strcspn(at + 1, ","))
    if (!add_value(&sweep->axes.items[sweep->axes.count - 1], mt_bundle_schema(sweep->plan.bundle),
                   name, mt_bytes_of(at + 1, strcspn(at + 1, ",")), error))
      return false;
  return mt_sweep_combinations(sweep) * sweep->runs <= MOST_MATCHES ||
         mt_fail(error, "that makes over %d matches; sweep fewer values", MOST_MATCHES);
}

size_t mt_sweep_combinations(const mt_sweep *sweep) {
  size_t count = 1;
  MT_EACH (axis, &sweep->axes) {
    count *= axis->count;
  }
  return count;
}

/* The last axis varies fastest. */
static mt_bytes value_on(const mt_sweep *sweep, const mt_sweep_axis *axis, size_t combination) {
  for (const mt_sweep_axis *later = axis + 1; later < sweep->axes.items + sweep->axes.count;
       later++)
    combination /= later->count;
  mt_reader values = mt_reader_of(mt_buffer_bytes(&axis->values));
  mt_item value = {0};
  for (size_t i = 0; i <= combination % axis->count; i++)
    mt_batch_next(&values, &value);
  return value.data;
}

void mt_sweep_pack_settings(const mt_sweep *sweep, size_t combination, mt_buffer *out) {
  mt_pack_map(out, sweep->axes.count);
  MT_EACH (axis, &sweep->axes) {
    mt_pack_key_raw(out, axis->name, value_on(sweep, axis, combination));
  }
}

static mt_sweep_figure *find_figure(const mt_sweep *sweep, size_t combination, size_t column) {
  for (size_t i = sweep->figures.count; i-- > 0;) { /* the latest are the likeliest */
    mt_sweep_figure *figure = &sweep->figures.items[i];
    if (figure->combination < combination)
      break;
    if (figure->combination == combination && figure->column == column)
      return figure;
  }
  return NULL;
}

/* A sweep while it runs. */
typedef struct sweeping {
  mt_sweep *sweep;
  size_t count, combination;
  struct outcome {
    mt_simulation simulation;
    char *failure;
    bool played;
  } * outcomes;
  mt_error *error;
  bool failed;
} sweeping;

MT_PRINTF(4) static void note(sweeping *job, double value, bool is_share, const char *format, ...) {
  mt_sweep *sweep = job->sweep;
  mt_sweep_column wanted = {.is_share = is_share};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(wanted.name, sizeof wanted.name, format, arguments);
  va_end(arguments);
  size_t column = 0;
  while (column < sweep->columns.count &&
         strcmp(sweep->columns.items[column].name, wanted.name) != 0)
    column++;
  if ((column == sweep->columns.count && !mt_array_push(&sweep->columns, wanted)) ||
      (!find_figure(sweep, job->combination, column) &&
       !mt_array_push(&sweep->figures, (mt_sweep_figure){job->combination, column, 0, 0, 0}))) {
    job->failed = !mt_fail_memory(job->error);
    return;
  }
  mt_sweep_figure *figure = find_figure(sweep, job->combination, column);
  figure->sum += value;
  figure->sum_of_squares += value * value;
  figure->runs++;
}

static const char *group_of(const mt_sweep *sweep, const mt_scores *scores, uint32_t player) {
  const mt_score *group = sweep->group_by ? mt_scores_find(scores, player, sweep->group_by) : NULL;
  return group ? group->text : "";
}

/* The mean and the best of a field among the players of one group, when `first` is their first. */
static void note_players(sweeping *job, const mt_scores *scores, const mt_score *first) {
  const char *group = group_of(job->sweep, scores, first->player);
  double sum = 0, count = 0, best = -INFINITY;
  MT_EACH (score, scores) {
    if (!score->player || !score->is_number || strcmp(score->field, first->field) != 0 ||
        strcmp(group_of(job->sweep, scores, score->player), group) != 0)
      continue;
    if (score < first)
      return;
    sum += score->number;
    count++;
    best = fmax(best, score->number);
  }
  if (job->sweep->group_by) {
    note(job, sum / count, false, "%s (%s)", first->field, group[0] ? group : "nil");
  } else {
    note(job, sum / count, false, "%s", first->field);
    note(job, best, false, "best %s", first->field);
  }
}

static void note_match(sweeping *job, const mt_simulation *match) {
  const char *group_by = job->sweep->group_by;
  note(job, (double)match->status.tick, false, "ticks");
  note(job, (double)match->script_errors.total, false, "errors");
  MT_EACH (score, &match->scores) {
    if (!score->player && score->is_number)
      note(job, score->number, false, "room.%s", score->field);
    else if (!score->player)
      note(job, 1, true, "room.%s=%s", score->field, score->text[0] ? score->text : "nil");
    else if (score->is_number && !(group_by && strcmp(score->field, group_by) == 0))
      note_players(job, &match->scores, score);
  }
}

static void play(void *context, size_t index) {
  const sweeping *job = context;
  struct outcome *outcome = &job->outcomes[index];
  mt_buffer settings = {0};
  mt_sweep_pack_settings(job->sweep, index / job->sweep->runs, &settings);
  mt_simulation_plan plan = job->sweep->plan;
  plan.settings = mt_buffer_bytes(&settings);
  plan.seed += index % job->sweep->runs;
  mt_error error;
  outcome->played = !settings.failed && mt_simulation_run(&outcome->simulation, &plan, &error);
  if (!outcome->played && !settings.failed)
    outcome->failure = strdup(error.text);
  mt_buffer_free(&settings);
}

static void show_progress(size_t done, size_t count) {
  if (!isatty(STDERR_FILENO))
    return;
  char bar[BAR_WIDTH + 1] = {0};
  memset(bar, '.', BAR_WIDTH);
  memset(bar, '#', done * BAR_WIDTH / count);
  if (done < count)
    fprintf(stderr, "\r[%s] %zu of %zu matches", bar, done, count);
  else
    fputs("\r\033[K", stderr);
}

static void collect(void *context, size_t index) {
  sweeping *job = context;
  struct outcome *outcome = &job->outcomes[index];
  const mt_error_list *script_errors = &outcome->simulation.script_errors;
  job->combination = index / job->sweep->runs;
  if (outcome->played)
    note_match(job, &outcome->simulation);
  else if (!job->failed)
    job->failed = !mt_fail(job->error, "%s", outcome->failure ? outcome->failure : "out of memory");
  mt_error_list_add(&job->sweep->script_errors, script_errors->faults.items,
                    script_errors->faults.count);
  mt_simulation_free(&outcome->simulation);
  free(outcome->failure);
  show_progress(index + 1, job->count);
}

bool mt_sweep_run(mt_sweep *sweep, mt_error *error) {
  sweeping job = {
      .sweep = sweep, .count = mt_sweep_combinations(sweep) * sweep->runs, .error = error};
  job.outcomes = calloc(job.count, sizeof *job.outcomes);
  if (!job.outcomes)
    return mt_fail_memory(error);
  show_progress(0, job.count);
  mt_pool_for_each(job.count, play, collect, &job);
  free(job.outcomes);
  return !job.failed;
}

/* False where no run of the combination had that figure. */
static bool summarize(const mt_sweep *sweep, size_t combination, size_t column, double *mean,
                      double *deviation) {
  const mt_sweep_figure *figure = find_figure(sweep, combination, column);
  bool is_share = sweep->columns.items[column].is_share;
  *mean = *deviation = 0;
  if (!figure)
    return is_share;
  double runs = is_share ? (double)sweep->runs : figure->runs;
  *mean = figure->sum / runs;
  if (runs > 1)
    *deviation = sqrt(fmax(0, figure->sum_of_squares - figure->sum * *mean) / (runs - 1));
  return true;
}

static void add_settings(const mt_sweep *sweep, size_t combination, mt_text_table *table) {
  MT_EACH (axis, &sweep->axes) {
    mt_token value = token_of(value_on(sweep, axis, combination));
    if (value.type == MT_TOKEN_STRING)
      mt_text_table_cell(table, "%.*s", MT_BYTES_ARGS(value.content));
    else if (value.type == MT_TOKEN_BOOL)
      mt_text_table_cell(table, "%s", value.number != 0 ? "true" : "false");
    else
      mt_text_table_cell(table, "%.10g", value.number);
  }
  mt_text_table_cell(table, "%zu", sweep->runs);
}

static void add_figure(const mt_sweep *sweep, size_t combination, size_t column, bool for_csv,
                       mt_text_table *table) {
  double mean, deviation;
  if (!summarize(sweep, combination, column, &mean, &deviation)) {
    for (int i = 0; i <= for_csv; i++)
      mt_text_table_text(table, "");
  } else if (for_csv) {
    mt_text_table_cell(table, "%.10g", mean);
    mt_text_table_cell(table, "%.10g", deviation);
  } else if (sweep->columns.items[column].is_share) {
    mt_text_table_cell(table, "%.0f%%", 100 * mean);
  } else if (deviation > 1e-6) {
    mt_text_table_cell(table, "%.2f ± %.2f", mean, deviation);
  } else {
    mt_text_table_cell(table, "%.10g", round(mean * 100) / 100);
  }
}

static mt_text_table tabulate(const mt_sweep *sweep, bool for_csv) {
  mt_text_table table = {0};
  MT_EACH (axis, &sweep->axes) {
    mt_text_table_cell(&table, "%s", axis->name);
  }
  mt_text_table_cell(&table, "runs");
  MT_EACH (column, &sweep->columns) {
    mt_text_table_cell(&table, "%s%s", column->name, for_csv ? " mean" : "");
    if (for_csv)
      mt_text_table_cell(&table, "%s sd", column->name);
  }
  mt_text_table_end_row(&table);
  for (size_t combination = 0; combination < mt_sweep_combinations(sweep); combination++) {
    add_settings(sweep, combination, &table);
    for (size_t column = 0; column < sweep->columns.count; column++)
      add_figure(sweep, combination, column, for_csv, &table);
    mt_text_table_end_row(&table);
  }
  return table;
}

void mt_sweep_print(const mt_sweep *sweep) {
  mt_text_table table = tabulate(sweep, false);
  mt_text_table_print(&table);
  mt_text_table_free(&table);
}

void mt_sweep_append_csv(const mt_sweep *sweep, mt_buffer *out) {
  mt_text_table table = tabulate(sweep, true);
  mt_text_table_append_csv(&table, out);
  mt_text_table_free(&table);
}

void mt_sweep_pack(const mt_sweep *sweep, mt_buffer *out) {
  mt_pack_array(out, mt_sweep_combinations(sweep));
  for (size_t combination = 0; combination < mt_sweep_combinations(sweep); combination++) {
    mt_pack_map(out, 2);
    mt_pack_text(out, "settings");
    mt_sweep_pack_settings(sweep, combination, out);
    mt_pack_text(out, "figures");
    size_t start = out->size, count = 0;
    for (size_t column = 0; column < sweep->columns.count; column++) {
      double mean, deviation;
      if (!summarize(sweep, combination, column, &mean, &deviation))
        continue;
      count++;
      mt_pack_text(out, sweep->columns.items[column].name);
      mt_pack_map(out, 2);
      mt_pack_key_number(out, "mean", mean);
      mt_pack_key_number(out, "sd", deviation);
    }
    mt_pack_map_at(out, start, count);
  }
}

void mt_sweep_free(mt_sweep *sweep) {
  MT_EACH (axis, &sweep->axes) {
    mt_buffer_free(&axis->values);
  }
  mt_array_free(&sweep->axes);
  mt_array_free(&sweep->columns);
  mt_array_free(&sweep->figures);
  mt_error_list_free(&sweep->script_errors);
}
