#include "cli/tools/simulation.h"

#include <math.h>

#include "base/clock.h"
#include "cli/tools/output.h"
#include "cli/tools/services.h"
#include "room/recording.h"
#include "system/file.h"

enum { MOST_BOTS_BY_DEFAULT = 100 };

void mt_simulation_print_log(const mt_room *room, mt_bytes effects) {
  mt_reader reader = mt_reader_of(effects);
  for (mt_item effect; mt_batch_next(&reader, &effect);) {
    char *line = effect.kind == MT_EFFECT_LOG ? mt_bytes_copy(effect.data) : NULL, time[32];
    if (line) {
      snprintf(time, sizeof time, "%8.2f  ", mt_room_status_of(room).time);
      mt_output_lines(stderr, time, line);
    }
    free(line);
  }
}

/* A reload starts a room's counts afresh, but its handlers are the same ones, in the same order. */
static bool add_up(mt_simulation *simulation, bool profiling) {
  mt_error_list_add_room(&simulation->script_errors, simulation->room);
  mt_handler_profile latest;
  for (size_t i = 0; profiling && mt_room_handler_profile(simulation->room, i, &latest); i++) {
    if (i == simulation->profile.count &&
        !mt_array_push(&simulation->profile, (mt_handler_profile){0}))
      return false;
    mt_handler_profile *total = &simulation->profile.items[i];
    latest.calls += total->calls;
    latest.nanoseconds += total->nanoseconds;
    latest.allocated += total->allocated;
    *total = latest;
  }
  return true;
}

static bool reload(mt_simulation *simulation, bool profiling, mt_buffer *effects, mt_error *error) {
  mt_room_options options = mt_room_options_of(simulation->room);
  mt_room *next = mt_room_create(&options, error);
  if (!next || !mt_room_take_over(next, simulation->room, effects, error) ||
      !(add_up(simulation, profiling) || mt_fail_memory(error))) {
    mt_room_destroy(next);
    return false;
  }
  mt_room_destroy(simulation->room);
  simulation->room = next;
  return true;
}

static void invite_bots(const mt_simulation_plan *plan, const mt_schema *schema,
                        mt_buffer *events) {
  int64_t bots = plan->bots < 0 ? MOST_BOTS_BY_DEFAULT : plan->bots;
  for (int64_t i = 0; i < bots && i < schema->max_players; i++)
    mt_batch_add(events, MT_EVENT_ADD_BOT, 0, (mt_bytes){0});
}

static bool play(mt_simulation *simulation, const mt_simulation_plan *plan, mt_recorder *recorder,
                 mt_error *error) {
  const mt_schema *schema = mt_room_schema(simulation->room);
  uint64_t ticks = plan->ticks ? plan->ticks : (uint64_t)llround(plan->seconds * schema->tick_rate);
  mt_buffer events = {0}, effects = {0};
  mt_services services = {0};
  invite_bots(plan, schema, &events);
  bool good = true;
  for (uint64_t tick = 0; tick < ticks && !mt_room_status_of(simulation->room).closed; tick++) {
    if (plan->reload_every && tick > 0 && tick % plan->reload_every == 0) {
      good = reload(simulation, plan->profile, &effects, error);
      if (!good)
        break;
      if (recorder)
        mt_recorder_reload(recorder, simulation->room);
    }
    mt_room_step(simulation->room, mt_buffer_bytes(&events), &effects);
    if (recorder)
      mt_recorder_step(recorder, simulation->room, mt_buffer_bytes(&events),
                       mt_buffer_bytes(&effects));
    if (plan->log)
      mt_simulation_print_log(simulation->room, mt_buffer_bytes(&effects));
    mt_buffer_clear(&events);
    good =
        mt_services_answer(&services, mt_buffer_bytes(&effects), &events) || mt_fail_memory(error);
    if (!good)
      break;
    mt_buffer_clear(&effects);
  }
  mt_services_free(&services);
  mt_buffer_free(&events);
  mt_buffer_free(&effects);
  return good;
}

static bool save_recording(mt_recorder *recorder, mt_room *room, const mt_simulation_plan *plan,
                           mt_error *error) {
  mt_buffer own = {0}, *recording = plan->recording ? plan->recording : &own;
  bool saved = (mt_recorder_take(recorder, room, true, recording) ||
                mt_fail(error, "the match's state could not be recorded")) &&
               (!plan->record || mt_file_write(plan->record, mt_buffer_bytes(recording), error));
  mt_buffer_free(&own);
  return saved;
}

static int slowest_first(const void *a, const void *b) {
  const mt_handler_profile *left = a, *right = b;
  return (left->nanoseconds < right->nanoseconds) - (left->nanoseconds > right->nanoseconds);
}

static bool conclude(mt_simulation *simulation, const mt_simulation_plan *plan, mt_error *error) {
  simulation->status = mt_room_status_of(simulation->room);
  if (!add_up(simulation, plan->profile) ||
      !mt_scores_read(simulation->room, plan->fields, &simulation->scores))
    return mt_fail_memory(error);
  if (simulation->profile.count > 0)
    qsort(simulation->profile.items, simulation->profile.count, sizeof(mt_handler_profile),
          slowest_first);
  return mt_room_hash(simulation->room, &simulation->hash, error);
}

bool mt_simulation_run(mt_simulation *simulation, const mt_simulation_plan *plan, mt_error *error) {
  int64_t began = mt_clock_now();
  simulation->room = mt_room_create(
      &(mt_room_options){"sim", plan->bundle, plan->settings, plan->seed, NULL}, error);
  if (!simulation->room)
    return false;
  mt_room_set_profiling(simulation->room, plan->profile);
  bool records = plan->record || plan->recording;
  mt_recorder *recorder = records ? mt_recorder_create(MT_RECORD_ALL, simulation->room) : NULL;
  bool good = (!records || recorder || mt_fail_memory(error)) &&
              play(simulation, plan, recorder, error) && conclude(simulation, plan, error) &&
              (!recorder || save_recording(recorder, simulation->room, plan, error));
  if (recorder)
    mt_recorder_destroy(recorder);
  if (!plan->profile) {
    mt_room_destroy(simulation->room);
    simulation->room = NULL;
  }
  simulation->nanoseconds = mt_clock_now() - began;
  return good;
}

void mt_simulation_free(mt_simulation *simulation) {
  mt_room_destroy(simulation->room);
  mt_array_free(&simulation->scores);
  mt_array_free(&simulation->profile);
  mt_error_list_free(&simulation->script_errors);
}
