#include "cli/load/report.h"

#include "base/text.h"
#include "world/vec.h"

#include <inttypes.h>
#include <stdio.h>

/* Late for more of the time than this, the figures measure the test and not the server. */
#define TOO_LATE 0.1

typedef MT_ARRAY(double) samples;

/* Rates are for one client and one second; times are in milliseconds. */
typedef struct summary {
  size_t clients, playing, rooms;
  double seconds, expected_rate;
  double busy, late; /* shares of the time, in the worst thread */
  double rate, bytes_in, bytes_out;
  samples rates, round_trips, input_delays;
  MT_ARRAY(const char *) room_ids;
  uint64_t resumes, errors;
  mt_load_problems problems;
} summary;

static bool add_group(summary *sum, const mt_load_group *group) {
  sum->seconds = mt_max(sum->seconds, group->seconds);
  sum->busy = mt_max(sum->busy, group->cpu_seconds / group->seconds);
  sum->late = mt_max(sum->late, group->late_seconds / group->seconds);
  sum->expected_rate = group->schema ? group->schema->snapshot_rate : sum->expected_rate;
  sum->resumes += group->stats.resumes;
  sum->errors += group->stats.errors;
  for (size_t i = 0; i < group->problems.count; i++) {
    const mt_load_problem *problem = &group->problems.items[i];
    mt_load_note_problem(&sum->problems, problem->code, problem->example, problem->count);
  }
  MT_EACH (round_trip, &group->round_trips)
    if (!mt_array_push(&sum->round_trips, *round_trip * 1000))
      return false;
  MT_EACH (member, &group->members) {
    if (!member->playing)
      continue;
    double rate = (double)member->measured.snapshots / group->seconds;
    sum->playing++;
    sum->rate += rate;
    sum->bytes_in += (double)member->measured.bytes_in / group->seconds;
    sum->bytes_out += (double)member->measured.bytes_out / group->seconds;
    if (!mt_array_push(&sum->rates, rate) || !mt_array_push(&sum->room_ids, member->room) ||
        !mt_array_push(&sum->input_delays, member->input_delay * 1000))
      return false;
  }
  return true;
}

static int compare_numbers(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static int compare_texts(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort(samples *list) {
  if (list->count > 0)
    qsort(list->items, list->count, sizeof(double), compare_numbers);
}

static void finish(summary *sum) {
  sort(&sum->rates);
  sort(&sum->round_trips);
  sort(&sum->input_delays);
  if (sum->room_ids.count == 0)
    return;
  const char **ids = sum->room_ids.items;
  qsort((void *)ids, sum->room_ids.count, sizeof *ids, compare_texts);
  for (size_t i = 0; i < sum->room_ids.count; i++)
    sum->rooms += i == 0 || strcmp(ids[i], ids[i - 1]) != 0;
  sum->rate /= (double)sum->playing;
  sum->bytes_in /= (double)sum->playing;
  sum->bytes_out /= (double)sum->playing;
}

static double percentile(const samples *sorted, size_t percent) {
  return sorted->count ? sorted->items[(sorted->count - 1) * percent / 100] : 0;
}

static void write_json(const summary *sum, mt_buffer *out) {
  mt_buffer_printf(out, "{\"clients\":%zu,\"playing\":%zu,\"rooms\":%zu,\"seconds\":%.2f,",
                   sum->clients, sum->playing, sum->rooms, sum->seconds);
  mt_buffer_printf(out, "\"update_rate\":{\"expected\":%g,\"mean\":%.2f,\"slowest\":%.2f},",
                   sum->expected_rate, sum->rate, percentile(&sum->rates, 0));
  mt_buffer_printf(out, "\"round_trip_ms\":{\"p50\":%.2f,\"p99\":%.2f},",
                   percentile(&sum->round_trips, 50), percentile(&sum->round_trips, 99));
  mt_buffer_printf(out, "\"input_delay_ms\":{\"p50\":%.2f,\"p99\":%.2f},",
                   percentile(&sum->input_delays, 50), percentile(&sum->input_delays, 99));
  mt_buffer_printf(out, "\"bytes_in\":%.0f,\"bytes_out\":%.0f,\"busy\":%.2f,\"late\":%.2f,",
                   sum->bytes_in, sum->bytes_out, sum->busy, sum->late);
  mt_buffer_printf(out, "\"resumes\":%" PRIu64 ",\"errors\":%" PRIu64 ",\"error_codes\":{",
                   sum->resumes, sum->errors);
  for (size_t i = 0; i < sum->problems.count; i++) {
    const mt_load_problem *problem = &sum->problems.items[i];
    mt_buffer_printf(out, "%s", i > 0 ? "," : "");
    mt_text_append_json(out, mt_bytes_of_text(problem->code));
    mt_buffer_printf(out, ":{\"count\":%" PRIu64 ",\"example\":", problem->count);
    mt_text_append_json(out, mt_bytes_of_text(problem->example));
    mt_buffer_printf(out, "}");
  }
  mt_buffer_printf(out, "}}\n");
}

static void write_text(const summary *sum, mt_buffer *out) {
  mt_buffer_printf(out, "clients      %zu of %zu playing, in %zu room%s\n", sum->playing,
                   sum->clients, sum->rooms, sum->rooms == 1 ? "" : "s");
  if (sum->playing > 0) {
    mt_buffer_printf(out, "measured     %.1f s\n", sum->seconds);
    mt_buffer_printf(out, "updates      %.1f a second, of %g; the slowest client got %.1f\n",
                     sum->rate, sum->expected_rate, percentile(&sum->rates, 0));
    mt_buffer_printf(out, "round trip   median %.1f ms, 99th percentile %.1f ms\n",
                     percentile(&sum->round_trips, 50), percentile(&sum->round_trips, 99));
    mt_buffer_printf(out, "input delay  median %.1f ms, 99th percentile %.1f ms\n",
                     percentile(&sum->input_delays, 50), percentile(&sum->input_delays, 99));
    mt_buffer_printf(out, "bytes        %.0f in and %.0f out, for each client each second\n",
                     sum->bytes_in, sum->bytes_out);
    mt_buffer_printf(out, "resumes      %" PRIu64 "\n", sum->resumes);
  }
  mt_buffer_printf(out, "errors       %" PRIu64 "\n", sum->errors);
  for (size_t i = 0; i < sum->problems.count; i++) {
    const mt_load_problem *problem = &sum->problems.items[i];
    mt_buffer_printf(out, "  %6" PRIu64 "     ", problem->count);
    mt_text_append_printable(out, mt_bytes_of_text(problem->code));
    mt_buffer_printf(out, ": ");
    mt_text_append_printable(out, mt_bytes_of_text(problem->example));
    mt_buffer_printf(out, "\n");
  }
  if (sum->playing > 0 && sum->late > TOO_LATE)
    mt_buffer_printf(
        out,
        "The test itself was short of CPU for %.0f%% of the time, so the server may be faster than "
        "it looks. Give it free cores and more --threads, or lower --decode.\n",
        sum->late * 100);
}

bool mt_load_report(const mt_load_plan *plan, const mt_load_group *groups, bool json) {
  summary sum = {.clients = plan->clients};
  mt_buffer out = {0};
  for (size_t i = 0; i < plan->threads; i++)
    out.failed |= !add_group(&sum, &groups[i]);
  finish(&sum);
  (json ? write_json : write_text)(&sum, &out);
  fputs(mt_buffer_text(&out), stdout);
  bool printed = !out.failed;
  mt_buffer_free(&out);
  mt_array_free(&sum.rates);
  mt_array_free(&sum.round_trips);
  mt_array_free(&sum.input_delays);
  mt_array_free(&sum.room_ids);
  return printed;
}
