#include "room/rehearsal.h"

#include "room/internal.h"
#include "room/seat.h"
#include "wire/pack.h"

#include <ctype.h>

enum { BOTS = 4 };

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

/* A second and a bit, so that `every(1)` has its turn, with a join at the start and a leave at the
 * end, which live rooms may not see for a long time. */
static void play(mt_room *room, const mt_rehearsal *rehearsal, mt_buffer *effects) {
  mt_buffer events = {0};
  mt_reader recent = mt_reader_of(rehearsal->recent);
  MT_EACH (seat, &room->seats) {
    (*seat)->inputs.next_seq = 0; /* or the recent inputs would be ignored as repeats */
  }
  for (int bots = rehearsal->saved.size > 0 ? 1 : BOTS; bots > 0; bots--)
    mt_batch_add(&events, MT_EVENT_ADD_BOT, 0, (mt_bytes){0});

  for (int ticks = (int)ceil(room->schema->tick_rate) + 1; ticks > 0; ticks--) {
    mt_item tick;
    if (mt_batch_next(&recent, &tick))
      add_recent(room, tick.data, &events);
    if (ticks == 1 && room->seats.count > 0)
      mt_batch_add(&events, MT_EVENT_LEAVE, room->seats.items[0]->player.id,
                   mt_bytes_of_text("left"));
    mt_buffer_clear(effects);
    mt_room_step(room, mt_buffer_bytes(&events), effects);
    mt_buffer_clear(&events);
  }
  mt_buffer_free(&events);
}

static mt_room *perform(const mt_room_options *options, const mt_rehearsal *rehearsal,
                        mt_error *error) {
  mt_buffer effects = {0};
  mt_room *room = mt_room_create(options, error);
  if (room && (rehearsal->saved.size == 0 ||
               mt_room_load(room, rehearsal->saved, MT_LOAD_RELOAD, &effects, error))) {
    play(room, rehearsal, &effects);
  } else {
    mt_room_destroy(room);
    room = NULL;
  }
  mt_buffer_free(&effects);
  return room;
}

/* Numbers aside, since an edit moves lines and a different play has different ids. */
static bool say_the_same(const char *a, const char *b) {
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
    if (say_the_same(other->message, fault->message) && strcmp(other->handler, fault->handler) == 0)
      return true;
  }
  return false;
}

bool mt_rehearse(const mt_rehearsal *rehearsal, mt_error *error) {
  mt_room *candidate = perform(rehearsal->candidate, rehearsal, error);
  if (!candidate)
    return false;
  /* Most edits raise nothing, and then the running code need not play at all. */
  bool compare = candidate->faults.count > 0 && rehearsal->running;
  mt_room *running = compare ? perform(rehearsal->running, rehearsal, NULL) : NULL;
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
