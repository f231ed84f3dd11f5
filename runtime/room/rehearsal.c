#include "room/rehearsal.h"

#include "room/dispatch.h"
#include "room/seat.h"
#include "room/timer.h"
#include "wire/pack.h"

#include <ctype.h>

enum {
  BOTS = 4,
  EXACT_SKIPS = 32,     /* to each timer in turn, new ones too, before skips grow longer */
  TIMERS_PER_SKIP = 64, /* so that a tick isn't given more than it would ever get in play */
};

#define LAST_SECOND 1e9 /* no room lives to see what is due later */

/* Adds a recorded tick's inputs and packets. A sender who isn't seated joins first. */
static void add_recent(const mt_room *room, mt_bytes recorded, mt_buffer *events) {
  mt_buffer request = {0};
  mt_pack_map(&request, 1);
  mt_pack_key_text(&request, "name", "Understudy");
  mt_reader reader = mt_reader_of(recorded);
  for (mt_item event; mt_batch_next(&reader, &event);) {
    if (event.kind != MT_EVENT_INPUT && event.kind != MT_EVENT_PACKET)
      continue;
    if (!mt_seat_find(room, (uint32_t)event.id))
      mt_batch_add(events, MT_EVENT_JOIN, event.id, mt_buffer_bytes(&request));
    mt_batch_add(events, event.kind, event.id, event.data);
  }
  mt_buffer_free(&request);
}

static void step(mt_room *room, mt_buffer *events, mt_buffer *effects) {
  mt_buffer_clear(effects);
  mt_room_step(room, mt_buffer_bytes(events), effects);
  mt_buffer_clear(events);
}

static int tidy_timers(lua_State *L) {
  mt_timer_tidy(L);
  return 0;
}

static double next_due(const mt_room *room, const mt_handler *every) {
  return (floor((room->time + MT_TIME_SLACK) / every->interval) + 1) * every->interval;
}

static double sooner(double a, double b) {
  return b <= LAST_SECOND && b < a ? b : a;
}

/* When the last of them is due: the timers that are pending, and handlers that have yet to run. */
static double find_horizon(mt_room *room) {
  double horizon = 0;
  mt_dispatch_guard(room, tidy_timers, NULL);
  MT_EACH (timer, &room->timers)
    horizon = timer->due <= LAST_SECOND ? mt_max(horizon, timer->due) : horizon;
  MT_EACH (every, &room->program->every) {
    double due = next_due(room, every);
    if (room->records[every - room->program->handlers.items].calls == 0 && due <= LAST_SECOND)
      horizon = mt_max(horizon, due);
  }
  return horizon;
}

/* Things happen in their order, since a late handler may rely on what an early timer did. */
static double next_stop(mt_room *room, double horizon, bool exact, uint64_t newest_timer) {
  double stop = horizon;
  MT_EACH (every, &room->program->every) {
    if (room->records[every - room->program->handlers.items].calls == 0 &&
        next_due(room, every) > room->time + MT_TIME_SLACK)
      stop = sooner(stop, next_due(room, every));
  }
  mt_dispatch_guard(room, tidy_timers, NULL);
  size_t passed = 0;
  MT_EACH (timer, &room->timers) {
    passed += timer->id <= newest_timer;
    if (exact || passed == TIMERS_PER_SKIP)
      return sooner(stop, timer->due);
  }
  return stop;
}

/* Plays only the ticks in which something is due. */
static void skip_ahead(mt_room *room, double horizon, mt_buffer *effects) {
  uint64_t newest_timer = room->timers_made;
  size_t most = EXACT_SKIPS + room->timers_pending / TIMERS_PER_SKIP + room->program->every.count;
  for (size_t skips = 0; skips <= most && !room->closed && room->time + MT_TIME_SLACK < horizon;
       skips++) {
    double stop = next_stop(room, horizon, skips < EXACT_SKIPS, newest_timer);
    double ticks = ceil((stop - MT_TIME_SLACK - room->time) * room->schema->tick_rate);
    room->tick += ticks > 1 ? (uint64_t)ticks - 1 : 0;
    step(room, &(mt_buffer){0}, effects);
  }
}

/* With a join at the start and a leave at the end, which live rooms may not see for a long time.
 * It plays at least to the `horizon`, and sets that to how far it went. */
static void play(mt_room *room, const mt_rehearsal *rehearsal, double *horizon,
                 mt_buffer *effects) {
  mt_buffer events = {0};
  mt_reader recent = mt_reader_of(rehearsal->recent);
  MT_EACH (seat, &room->seats) {
    (*seat)->inputs.next_seq = 0; /* or the recent inputs would be ignored as repeats */
  }
  for (int bots = rehearsal->saved.size > 0 ? 1 : BOTS; bots > 0; bots--)
    mt_batch_add(&events, MT_EVENT_ADD_BOT, 0, (mt_bytes){0});

  for (int ticks = (int)ceil(room->schema->tick_rate); ticks > 0; ticks--) {
    mt_item tick;
    if (mt_batch_next(&recent, &tick))
      add_recent(room, tick.data, &events);
    step(room, &events, effects);
  }
  *horizon = mt_max(*horizon, find_horizon(room));
  skip_ahead(room, *horizon, effects);
  if (room->seats.count > 0)
    mt_batch_add(&events, MT_EVENT_LEAVE, room->seats.items[0]->player.id,
                 mt_bytes_of_text("left"));
  step(room, &events, effects);
  mt_buffer_free(&events);
}

static mt_room *create_and_play(const mt_room_options *options, const mt_rehearsal *rehearsal,
                                double *horizon, mt_error *error) {
  mt_buffer effects = {0};
  mt_room *room = mt_room_create(options, error);
  if (room && (rehearsal->saved.size == 0 ||
               mt_room_load(room, rehearsal->saved, MT_LOAD_RELOAD, &effects, error))) {
    play(room, rehearsal, horizon, &effects);
  } else {
    mt_room_destroy(room);
    room = NULL;
  }
  mt_buffer_free(&effects);
  return room;
}

/* Numbers aside, since an edit moves lines and a different play has different ids. */
static bool same_message(const char *a, const char *b) {
  for (;; a++, b++) {
    while (isdigit((unsigned char)*a))
      a++;
    while (isdigit((unsigned char)*b))
      b++;
    if (*a != *b || *a == '\0')
      return *a == *b;
  }
}

static bool raised_too(const mt_room *room, const mt_fault *fault) {
  for (size_t i = 0; room && i < room->faults.count; i++) {
    const mt_fault *other = &room->faults.items[i];
    if (same_message(other->message, fault->message) && strcmp(other->handler, fault->handler) == 0)
      return true;
  }
  return false;
}

bool mt_rehearse(const mt_rehearsal *rehearsal, mt_error *error) {
  double horizon = 0; /* shared, or an old error that lies further ahead would count as new */
  mt_room *candidate = create_and_play(rehearsal->candidate, rehearsal, &horizon, error);
  if (!candidate)
    return false;
  /* Most edits raise nothing, and then the running code need not play at all. */
  bool compare = candidate->faults.count > 0 && rehearsal->running;
  mt_room *running =
      compare ? create_and_play(rehearsal->running, rehearsal, &horizon, NULL) : NULL;
  bool passed = true;
  MT_EACH (fault, &candidate->faults) {
    if (passed && !raised_too(running, fault))
      passed =
          mt_fail(error, "%s%s%s", fault->message, *fault->traceback ? "\n" : "", fault->traceback);
  }
  mt_room_destroy(running);
  mt_room_destroy(candidate);
  return passed;
}
