/* How long a seek takes in a recording of 30 minutes, with every seat taken by a bot. The slowest
 * is the one that ends just before a saved state. None may take over 200 ms. */
#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"
#include "median.h"
#include "modes/bundle.h"
#include "room/recording.h"
#include "room/timeline.h"

enum { SECONDS = 30 * 60, SEEKS = 60, SECONDS_BETWEEN_STATES = 5, TARGET_MS = 200 };

static bool record(mt_room *room, mt_buffer *recording) {
  const mt_schema *schema = mt_room_schema(room);
  mt_recorder *recorder = mt_recorder_create(MT_RECORD_ALL, room);
  mt_buffer events = {0}, effects = {0};
  mt_batch_add(&events, MT_EVENT_KEEP_BOTS, schema->max_players, (mt_bytes){0});
  for (int tick = 0; recorder && tick < SECONDS * schema->tick_rate; tick++) {
    mt_room_step(room, mt_buffer_bytes(&events), &effects);
    mt_recorder_step(recorder, room, mt_buffer_bytes(&events), mt_buffer_bytes(&effects));
    mt_buffer_clear(&events);
    mt_buffer_clear(&effects);
  }
  bool recorded = recorder && mt_recorder_take(recorder, room, true, recording);
  mt_recorder_destroy(recorder);
  mt_buffer_free(&events);
  mt_buffer_free(&effects);
  return recorded;
}

static double milliseconds_since(int64_t began) {
  return (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - began) / MT_MILLISECOND;
}

static bool seek_around(const char *mode, mt_bytes recording, mt_error *error) {
  int64_t began = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_timeline *timeline = mt_timeline_open(recording, NULL, error);
  double opening = milliseconds_since(began), times[SEEKS] = {0}, worst = 0;
  mt_random random = {1};
  bool good = timeline != NULL;
  for (int i = 0; good && i < SEEKS; i++) {
    double time = (double)mt_random_below(&random, SECONDS);
    if (i % 2)
      time = ceil(time / SECONDS_BETWEEN_STATES) * SECONDS_BETWEEN_STATES;
    began = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
    good = mt_timeline_seek(timeline, mt_timeline_tick_at(timeline, time), error);
    times[i] = milliseconds_since(began);
    worst = times[i] > worst ? times[i] : worst;
  }
  if (good)
    printf("%-10s %4.0f s, %5.1f MB: opens in %5.1f ms; a seek takes %5.1f ms, at worst %5.1f\n",
           mode, mt_timeline_span_of(timeline).last_time, (double)recording.size / 1e6, opening,
           median_of(times, SEEKS), worst);
  good = good && (mt_timeline_span_of(timeline).last_time > SECONDS - 1 ||
                  mt_fail(error, "the match ended too soon"));
  mt_timeline_close(timeline);
  return good && (worst <= TARGET_MS || mt_fail(error, "over %d ms", TARGET_MS));
}

static bool measure(const mt_script_set *library, const char *mode) {
  mt_error error = {"the match could not be recorded"};
  mt_room_options options = {.id = "bench", .seed = 1};
  options.bundle = mt_bundle_create(library, mode, NULL, 0, &error);
  mt_room *room = options.bundle ? mt_room_create(&options, &error) : NULL;
  mt_buffer recording = {0};
  bool met =
      room && record(room, &recording) && seek_around(mode, mt_buffer_bytes(&recording), &error);
  if (!met)
    printf("%s: %s\n", mode, error.text);
  mt_buffer_free(&recording);
  mt_room_destroy(room);
  mt_bundle_release(options.bundle);
  return met;
}

/* The arguments are modes. Recording the match takes most of the time, so by default there is only
 * island, whose hundred players make it the slowest bundled game to play. */
int main(int count, char **arguments) {
  static const char *const usual[] = {"island"};
  const char *const *modes = count > 1 ? (const char *const *)arguments + 1 : usual;
  mt_error error;
  mt_script_set *library =
      mt_script_set_scan(&(mt_script_set_options){.scripts = MT_SOURCE_DIR "/scripts"}, &error);
  bool met = library != NULL;
  for (size_t i = 0; library && i < (count > 1 ? (size_t)count - 1 : MT_COUNT(usual)); i++)
    met &= measure(library, modes[i]);
  mt_script_set_release(library);
  return met ? 0 : 1;
}
