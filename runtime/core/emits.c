#include "core/emits.h"

#include "base/hash.h"
#include "wire/unpack.h"

#define KEPT_SECONDS 3.0 /* for a confirmation that was lost, and comes again */

enum { NEARBY_STEPS = 16, MOST_REPORTED = 1024 };

static bool is_after(mt_step_id a, mt_step_id b) {
  return a.input != b.input ? a.input > b.input : a.age > b.age;
}

static uint32_t gap(uint32_t a, uint32_t b) {
  return a > b ? a - b : b - a;
}

static uint32_t steps_between(mt_step_id a, mt_step_id b) {
  return a.input != b.input ? gap(a.input, b.input) : gap(a.age, b.age);
}

static uint64_t event_of(mt_bytes emit) {
  mt_reader reader = mt_reader_of(emit);
  mt_read_u8(&reader); /* the head of its array */
  return mt_hash(mt_unpack_skip(&reader));
}

/* The nearest report that has yet to be confirmed, or else foreseen. Failing that, a new one. */
static mt_reported *report_once(mt_emits *emits, mt_step_id step, mt_bytes emit, bool confirming) {
  uint64_t event = event_of(emit);
  mt_reported *nearest = NULL;
  uint32_t least = NEARBY_STEPS + 1;
  MT_EACH (known, &emits->reported) {
    bool is_taken = confirming ? known->confirmed : known->foreseen;
    if (known->event == event && !is_taken && steps_between(known->step, step) < least) {
      nearest = known;
      least = steps_between(known->step, step);
    }
  }
  if (nearest)
    return nearest;
  mt_buffer_sized(&emits->news, emit);
  if (emits->reported.count == MOST_REPORTED)
    mt_array_remove(&emits->reported, 0);
  if (mt_array_push(&emits->reported,
                    (mt_reported){event, step, .expires = emits->time + KEPT_SECONDS}))
    return &emits->reported.items[emits->reported.count - 1];
  emits->news.failed = true;
  return NULL;
}

void mt_emits_foresee(mt_emits *emits, mt_step_id step, mt_bytes emit) {
  mt_reported *report = report_once(emits, step, emit, false);
  if (!report)
    return;
  report->foreseen = true;
  if (!report->confirmed)
    report->step = step;
}

void mt_emits_confirm(mt_emits *emits, mt_step_id step, mt_bytes emit) {
  mt_reported *report = report_once(emits, step, emit, true);
  if (!report)
    return;
  report->confirmed = true;
  report->step = step;
  if (!is_after(step, emits->shown))
    mt_array_remove(&emits->reported, (size_t)(report - emits->reported.items));
}

void mt_emits_rewind(mt_emits *emits, mt_step_id shown, double time, bool corrected) {
  size_t kept = 0;
  MT_EACH (report, &emits->reported) {
    bool is_past = !is_after(report->step, shown);
    if (is_past && (report->confirmed || time > report->expires))
      continue;
    report->foreseen &= is_past && !corrected;
    report->expires = is_past ? report->expires : time + KEPT_SECONDS;
    emits->reported.items[kept++] = *report;
  }
  emits->reported.count = kept;
  emits->shown = shown;
  emits->time = time;
}

void mt_emits_free(mt_emits *emits) {
  mt_array_free(&emits->reported);
  mt_buffer_free(&emits->news);
  *emits = (mt_emits){0};
}
