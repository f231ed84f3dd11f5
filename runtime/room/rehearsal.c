#include "room/rehearsal.h"

#include "base/clock.h"
#include "room/dispatch.h"
#include "room/screen_sync.h"
#include "room/seat.h"
#include "room/task.h"
#include "room/timer.h"
#include "wire/pack.h"

#include <ctype.h>
#include <stdio.h>

enum {
  BOTS = 4,
  EXACT_SKIPS = 32,     /* to each timer in turn, new ones too, before skips grow longer */
  TIMERS_PER_SKIP = 64, /* so that a tick isn't given more than it would ever get in play */
  CHECK_CPU_MS = 1000,  /* for playing every tick, to see whether an error is real */
  MOST_KEPT_BYTES = 64 << 10,
};

/* How far to play. The candidate's play settles it, and the running code then plays the same, or an
 * old error that lies further ahead would count as new. */
typedef struct play_plan {
  double horizon;
  double every_tick_until; /* room time; only from there on does it skip */
  const mt_fault *suspect; /* playing every tick ends once this is raised; may be NULL */
  size_t certain_faults;   /* how many the play raised before it skipped any time */
} play_plan;

static bool is_message(const mt_item *event) {
  return event->kind == MT_EVENT_INPUT || event->kind == MT_EVENT_PACKET;
}

void mt_rehearsal_keep_messages(mt_bytes recent, mt_buffer *out) {
  mt_buffer kept = {0};
  mt_reader ticks = mt_reader_of(recent);
  for (mt_item tick; mt_batch_next(&ticks, &tick); mt_buffer_clear(&kept)) {
    mt_reader events = mt_reader_of(tick.data);
    for (mt_item event; mt_batch_next(&events, &event);) {
      if (is_message(&event))
        mt_batch_add(&kept, event.kind, event.id, event.data);
    }
    if (kept.size > 0 && out->size + kept.size <= MOST_KEPT_BYTES)
      mt_batch_add(out, tick.kind, tick.id, mt_buffer_bytes(&kept));
  }
  mt_buffer_free(&kept);
}

#define LAST_SECOND 1e9 /* no room lives to see what is due later */

/* Adds a recorded tick's inputs and packets. A sender who isn't seated joins first. */
static void add_recent(const mt_room *room, mt_bytes recorded, mt_buffer *events) {
  mt_buffer request = {0};
  mt_pack_map(&request, 1);
  mt_pack_key_text(&request, "name", "Understudy");
  mt_reader reader = mt_reader_of(recorded);
  for (mt_item event; mt_batch_next(&reader, &event);) {
    if (!is_message(&event))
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
    if (mt_dispatch_record(room, every)->calls == 0 && due <= LAST_SECOND)
      horizon = mt_max(horizon, due);
  }
  return horizon;
}

/* Things happen in their order, since a late handler may rely on what an early timer did. */
static double next_stop(mt_room *room, double horizon, bool exact) {
  double stop = horizon;
  MT_EACH (every, &room->program->every) {
    if (mt_dispatch_record(room, every)->calls == 0 &&
        next_due(room, every) > room->time + MT_TIME_SLACK)
      stop = sooner(stop, next_due(room, every));
  }
  mt_dispatch_guard(room, tidy_timers, NULL);
  size_t passed = 0;
  MT_EACH (timer, &room->timers) {
    passed += timer->to_rehearse;
    if (exact || passed == TIMERS_PER_SKIP)
      return sooner(stop, timer->due);
  }
  return stop;
}

/* Plays only the ticks in which something is due. */
static void skip_ahead(mt_room *room, double horizon, mt_buffer *effects) {
  MT_EACH (timer, &room->timers)
    timer->to_rehearse = true;
  size_t most = EXACT_SKIPS + room->timers_pending / TIMERS_PER_SKIP + room->program->every.count;
  for (size_t skips = 0; skips <= most && !room->closed && room->time + MT_TIME_SLACK < horizon;
       skips++) {
    double stop = next_stop(room, horizon, skips < EXACT_SKIPS);
    double ticks = ceil((stop - MT_TIME_SLACK - room->time) * room->schema->tick_rate);
    room->tick += ticks > 1 ? (uint64_t)ticks - 1 : 0;
    step(room, &(mt_buffer){0}, effects);
  }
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

static void play_every_tick(mt_room *room, play_plan *plan, mt_buffer *effects) {
  int64_t deadline = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) + CHECK_CPU_MS * MT_MILLISECOND;
  while (!room->closed && room->time + MT_TIME_SLACK < plan->every_tick_until &&
         !(plan->suspect && raised_too(room, plan->suspect)) &&
         mt_clock_read(CLOCK_THREAD_CPUTIME_ID) < deadline)
    step(room, &(mt_buffer){0}, effects);
  plan->every_tick_until = mt_min(plan->every_tick_until, room->time);
}

/* With a join at the start and a leave at the end, which live rooms may not see for a long time. */
static void play(mt_room *room, const mt_rehearsal *rehearsal, play_plan *plan,
                 mt_buffer *effects) {
  mt_buffer events = {0};
  mt_reader recent = mt_reader_of(rehearsal->recent);
  MT_EACH (seat, &room->seats) {
    (*seat)->inputs.next_seq = 0; /* or the recent inputs would be ignored as repeats */
  }
  for (int bots = rehearsal->saved.size > 0 ? 1 : BOTS; bots > 0; bots--)
    mt_batch_add(&events, MT_EVENT_ADD_BOT, 0, (mt_bytes){0});

  for (int ticks = (int)ceil(room->schema->tick_rate); ticks > 0 || mt_reader_more(&recent);
       ticks--) {
    mt_item tick;
    if (mt_batch_next(&recent, &tick))
      add_recent(room, tick.data, &events);
    step(room, &events, effects);
  }
  if (room->program->screens.count > 0 && room->seats.count > 0) {
    mt_screen_sync_request_all(room, room->seats.items[0]->player.id, &events);
    step(room, &events, effects);
  }
  plan->horizon = mt_max(plan->horizon, find_horizon(room));
  play_every_tick(room, plan, effects);
  bool skips = !room->closed && room->time + MT_TIME_SLACK < plan->horizon;
  plan->certain_faults = skips ? room->faults.count : SIZE_MAX;
  skip_ahead(room, plan->horizon, effects);
  if (!room->closed)
    mt_task_wake_all(room);
  if (room->seats.count > 0)
    mt_batch_add(&events, MT_EVENT_LEAVE, room->seats.items[0]->player.id,
                 mt_bytes_of_text("left"));
  step(room, &events, effects);
  mt_buffer_free(&events);
}

static mt_room *create_and_play(const mt_room_options *options, const mt_rehearsal *rehearsal,
                                play_plan *plan, mt_error *error) {
  mt_buffer effects = {0};
  mt_room *room = mt_room_create(options, error);
  if (room)
    room->rehearsing = true;
  if (room && (rehearsal->saved.size == 0 ||
               mt_room_load(room, rehearsal->saved, MT_LOAD_RELOAD, &effects, error))) {
    play(room, rehearsal, plan, &effects);
  } else {
    mt_room_destroy(room);
    room = NULL;
  }
  mt_buffer_free(&effects);
  return room;
}

/* The first error of the candidate's play that the running code doesn't raise, or NULL. */
static const mt_fault *find_new_fault(const mt_room *candidate, const mt_rehearsal *rehearsal,
                                      play_plan same) {
  /* Most edits raise nothing, and then the running code need not play at all. */
  bool compare = candidate->faults.count > 0 && rehearsal->running;
  same.suspect = NULL;
  mt_room *running = compare ? create_and_play(rehearsal->running, rehearsal, &same, NULL) : NULL;
  const mt_fault *found = NULL;
  MT_EACH (fault, &candidate->faults) {
    if (!found && !raised_too(running, fault))
      found = fault;
  }
  mt_room_destroy(running);
  return found;
}

/* Whose join raised each of a room's faults; 0 for one that came later. */
typedef MT_ARRAY(uint32_t) culprits;

static void blame(culprits *list, const mt_room *room, uint32_t player) {
  while (list && list->count < room->faults.count && mt_array_push(list, player))
    ;
}

/* Takes as many of the profiles as a room will seat, and at least one. */
static mt_room *play_with_profiles(const mt_room_options *options, mt_reader *profiles,
                                   culprits *blamed, mt_error *error) {
  mt_room *room = mt_room_create(options, error);
  if (!room)
    return NULL;
  mt_buffer events = {0}, effects = {0}, request = {0};
  step(room, &events, &effects);
  blame(blamed, room, 0);
  mt_reader next = *profiles;
  mt_item stored;
  for (bool first = true; mt_batch_next(&next, &stored); first = false) {
    mt_buffer_clear(&request);
    mt_pack_map(&request, 2);
    mt_pack_key_text(&request, "name", "Understudy");
    mt_pack_text(&request, "profile");
    mt_buffer_append(&request, stored.data.data, stored.data.size);
    mt_batch_add(&events, MT_EVENT_JOIN, stored.id, mt_buffer_bytes(&request));
    step(room, &events, &effects);
    blame(blamed, room, (uint32_t)stored.id);
    if (!first && !mt_seat_find(room, (uint32_t)stored.id))
      break;
    *profiles = next;
  }
  for (int ticks = (int)ceil(room->schema->tick_rate); ticks > 0; ticks--)
    step(room, &events, &effects);
  MT_EACH (seat, &room->seats)
    mt_batch_add(&events, MT_EVENT_LEAVE, (*seat)->player.id, mt_bytes_of_text("left"));
  step(room, &events, &effects);
  mt_buffer_free(&events);
  mt_buffer_free(&effects);
  mt_buffer_free(&request);
  return room;
}

static bool is_raised_with(const mt_room_options *options, mt_bytes profiles,
                           const mt_fault *fault) {
  bool raised = false;
  for (mt_reader rest = mt_reader_of(profiles); !raised && mt_reader_more(&rest);) {
    mt_room *room = play_with_profiles(options, &rest, NULL, NULL);
    if (!room)
      return false;
    raised = raised_too(room, fault);
    mt_room_destroy(room);
  }
  return raised;
}

static bool fail_for_profile(const mt_fault *fault, uint32_t player, mt_error *error) {
  char who[64] = "with stored profiles";
  if (player)
    snprintf(who, sizeof who, "as player %u joined with their stored profile", player);
  return mt_fail(error, "%s (%s; game.migrate_profile brings old profiles up to date)%s%s",
                 fault->message, who, *fault->traceback ? "\n" : "", fault->traceback);
}

bool mt_rehearse_profiles(const mt_room_options *running, const mt_room_options *candidate,
                          mt_bytes profiles, mt_error *error) {
  bool passed = true;
  for (mt_reader rest = mt_reader_of(profiles); passed && mt_reader_more(&rest);) {
    culprits blamed = {0};
    mt_room *room = play_with_profiles(candidate, &rest, &blamed, error);
    passed = room != NULL;
    for (size_t i = 0; passed && i < room->faults.count; i++) {
      const mt_fault *fault = &room->faults.items[i];
      passed = (running && running->bundle && is_raised_with(running, profiles, fault)) ||
               fail_for_profile(fault, i < blamed.count ? blamed.items[i] : 0, error);
    }
    mt_room_destroy(room);
    mt_array_free(&blamed);
  }
  return passed;
}

static bool is_certain(const mt_room *room, const mt_fault *fault, const play_plan *plan) {
  return (size_t)(fault - room->faults.items) < plan->certain_faults;
}

bool mt_rehearse(const mt_rehearsal *rehearsal, mt_error *error) {
  play_plan plan = {0};
  mt_room *room = create_and_play(rehearsal->candidate, rehearsal, &plan, error);
  const mt_fault *fault = room ? find_new_fault(room, rehearsal, plan) : NULL;
  if (fault && !is_certain(room, fault, &plan)) {
    mt_room *skipped = room;
    plan.every_tick_until = plan.horizon;
    plan.suspect = fault;
    room = create_and_play(rehearsal->candidate, rehearsal, &plan, error);
    fault = room ? find_new_fault(room, rehearsal, plan) : NULL;
    mt_room_destroy(skipped);
  }
  if (fault)
    mt_error_set(error, "%s%s%s%s", fault->message,
                 is_certain(room, fault, &plan)
                     ? ""
                     : " (this was too far ahead to play every tick, so the rehearsal skipped "
                       "time; if play can't get there, use `moontick ctl reload --force`)",
                 *fault->traceback ? "\n" : "", fault->traceback);
  bool passed = room && !fault;
  mt_room_destroy(room);
  return passed;
}
