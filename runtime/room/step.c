/* One tick, phase by phase. Each phase is guarded on its own, so trouble in one skips no other. */
#include "room/contacts.h"
#include "room/dispatch.h"
#include "room/entity.h"
#include "room/field.h"
#include "room/inputs.h"
#include "room/listing.h"
#include "room/packet.h"
#include "room/prompt.h"
#include "room/report.h"
#include "room/request.h"
#include "room/reservation.h"
#include "room/roster.h"
#include "room/save.h"
#include "room/screen_sync.h"
#include "room/task.h"
#include "room/task_load.h"
#include "room/testing.h"
#include "room/timer.h"
#include "room/topic.h"
#include "room/travel.h"
#include "room/visibility.h"

static int add_bot(lua_State *L) {
  mt_roster_add_bot(L, *(mt_bytes *)lua_touserdata(L, 1), false);
  return 0;
}

static void evaluate(mt_room *room, uint64_t tag, mt_bytes source) {
  mt_prompt_reply reply = {0};
  mt_buffer packed = {0};
  mt_prompt_run(room, source, &reply);
  mt_prompt_reply_pack(&reply, &packed);
  mt_report_effect(room, MT_EFFECT_REPLY, tag,
                   packed.failed ? (mt_bytes){0} : mt_buffer_bytes(&packed));
  mt_prompt_reply_free(&reply);
  mt_buffer_free(&packed);
}

static void take_player_event(mt_room *room, mt_seat *seat, const mt_item *event) {
  switch (event->kind) {
  case MT_EVENT_LEAVE:
    mt_packet_deliver_all(room, seat);
    mt_roster_keep_fewer(room, seat);
    mt_roster_leave(room, seat, event->data);
    break;
  case MT_EVENT_DISCONNECT:
  case MT_EVENT_RECONNECT:
    mt_packet_deliver_all(room, seat);
    mt_screen_sync_restart(seat);
    mt_roster_set_connected(room, seat, event->kind == MT_EVENT_RECONNECT);
    break;
  case MT_EVENT_INPUT:
    mt_inputs_receive(room, seat, event->data);
    break;
  case MT_EVENT_PACKET:
    mt_packet_receive(room, seat, event->data);
    break;
  default:
    break;
  }
}

static void take_event(mt_room *room, mt_item *event) {
  uint32_t id = event->id <= UINT32_MAX ? (uint32_t)event->id : 0;
  switch (event->kind) {
  case MT_EVENT_JOIN:
    if (mt_roster_join(room, id, event->data))
      mt_travel_arrive(room, id, event->data);
    break;
  case MT_EVENT_RESERVE:
    mt_travel_reserve(room, event->id, event->data);
    break;
  case MT_EVENT_ADD_BOT:
    mt_dispatch_guard(room, add_bot, &event->data);
    break;
  case MT_EVENT_KEEP_BOTS:
    room->bots_wanted = id;
    break;
  case MT_EVENT_EVAL:
    evaluate(room, event->id, event->data);
    break;
  case MT_EVENT_ANSWER:
    mt_dispatch_guard(room, mt_request_take_answer, event);
    break;
  case MT_EVENT_TOPIC:
    mt_dispatch_guard(room, mt_topic_take_message, event);
    break;
  case MT_EVENT_DATE:
    break;
  case MT_EVENT_RENEW_ASIDE:
    mt_dispatch_guard(room, mt_aside_renew, NULL);
    mt_dispatch_guard(room, mt_task_renew_held, NULL);
    break;
  case MT_EVENT_CLOSE:
    mt_room_request_close(room, event->data);
    break;
  default: {
    mt_seat *seat = mt_seat_find(room, id); /* it may have been kicked since the event was sent */
    if (seat)
      take_player_event(room, seat, event);
  }
  }
}

/* It comes first among the events, and is taken before anything runs, `start` included. */
static void take_date(mt_room *room, mt_bytes events) {
  mt_reader reader = mt_reader_of(events);
  mt_item first;
  if (mt_batch_next(&reader, &first) && first.kind == MT_EVENT_DATE)
    room->date_at_start = (double)first.id / 1000 - room->time;
}

static void start(mt_room *room) {
  if (room->started)
    return;
  room->started = true;
  mt_dispatch_event(room, MT_ON_START);
}

static void take_events(mt_room *room, mt_bytes events) {
  mt_reader reader = mt_reader_of(events);
  for (mt_item event; mt_batch_next(&reader, &event);)
    take_event(room, &event);
  mt_roster_remove_kicked(room);
  mt_roster_fill(room);
}

static void advance_clock(mt_room *room) {
  const mt_schema *schema = room->schema;
  room->tick++;
  room->time =
      room->rate_since_time + (double)(room->tick - room->rate_since_tick) / schema->tick_rate;
  size_t lost = mt_aside_expire(room);
  if (lost > 0)
    mt_report_log(
        room, MT_WARN,
        "what an edit set aside ten minutes ago is dropped for good (%zu values or entities)",
        lost);
  mt_reservation_expire(room);
  room->snapshot_due = mt_room_passed(room, 1 / schema->snapshot_rate);
}

/* Loops over seats go by index, since a handler may add a bot, which goes at the end. */
static int run_bots(lua_State *L) {
  mt_room *room = mt_room_of(L);
  for (size_t i = 0, count = room->seats.count; i < count; i++) {
    if (!room->seats.items[i]->player.is_bot)
      continue;
    mt_subject_push_seat(L, room->seats.items[i], MT_HANDLE_PLAYER);
    mt_dispatch(L, room->program->bots, 1, 0);
  }
  return 0;
}

static void apply_inputs(mt_room *room) {
  bool handled = room->program->on[MT_ON_INPUT].count > 0;
  for (size_t i = 0, count = room->seats.count; i < count; i++) {
    mt_seat *seat = room->seats.items[i];
    if (mt_inputs_advance(room, seat) && handled)
      mt_dispatch_input(room, seat);
  }
}

static int run_periodic(lua_State *L) {
  mt_room *room = mt_room_of(L);
  MT_EACH (handler, &room->program->every) {
    if (mt_room_passed(room, handler->interval))
      mt_dispatch_call(L, handler, 0, 0);
  }
  lua_pushnumber(L, 1 / room->schema->tick_rate);
  mt_dispatch(L, room->program->on[MT_ON_TICK], 1, 0);
  return 0;
}

static void play(mt_room *room) {
  const mt_program *program = room->program;
  if (program->bots.count > 0)
    mt_dispatch_guard(room, run_bots, NULL);
  apply_inputs(room);
  for (size_t i = 0, count = room->seats.count; i < count; i++) {
    if (room->seats.items[i]->packets.size > 0)
      mt_packet_deliver(room, room->seats.items[i]);
  }
  MT_EACH (seat, &room->seats)
    mt_inputs_steer(room, *seat);
  mt_dispatch_guard(room, mt_entity_move_all, NULL);
  mt_contacts_announce(room);
  mt_request_expire(room);
  if (room->timers.count > 0)
    mt_dispatch_guard(room, mt_timer_fire_due, NULL);
  mt_task_wake_due(room);
  if (program->every.count > 0 || program->on[MT_ON_TICK].count > 0)
    mt_dispatch_guard(room, run_periodic, NULL);
}

static void kick_and_close(mt_room *room) {
  mt_roster_remove_kicked(room);
  if (!room->closing || room->closed || mt_travel_is_under_way(room))
    return;
  if (!room->stopped) {
    for (size_t i = 0; i < room->seats.count; i++)
      mt_packet_deliver_all(room, room->seats.items[i]);
    mt_dispatch_event(room, MT_ON_STOP);
    room->stopped = true;
  }
  if (mt_travel_is_under_way(room)) /* `stop` has sent them on */
    return;
  mt_bytes reason = mt_bytes_of_text(room->closing);
  while (room->seats.count > 0)
    mt_roster_leave(room, room->seats.items[0], reason);
  room->closed = true;
  mt_report_effect(room, MT_EFFECT_CLOSED, 0, reason);
}

static void end_tick(mt_room *room) {
  mt_field_close_all(room);
  MT_EACH (seat, &room->seats) {
    if (!mt_world_find(room->world, (*seat)->player.camera_entity))
      (*seat)->player.camera_entity = 0;
  }
  mt_world_end_tick(room->world, room->tick);
  mt_visibility_make_views(room);
  mt_field_close_all(room); /* those that visibility functions read */
  mt_screen_sync(room);
  mt_room_account(room);
}

/* Whoever sent these waits for an answer, even from a room that has closed. */
static void refuse_joins(mt_room *room, mt_bytes events) {
  mt_reader reader = mt_reader_of(events);
  for (mt_item event; mt_batch_next(&reader, &event);) {
    if (event.kind == MT_EVENT_JOIN || event.kind == MT_EVENT_RESERVE)
      take_event(room, &event);
  }
}

static void run(mt_room *room, mt_bytes events, bool ticking) {
  if (room->closed) {
    refuse_joins(room, events);
    return;
  }
  mt_budget budget;
  mt_budget_begin(&budget, room->vm, room->vm->limits.tick_cpu_ms);
  room->budget = &budget;
  room->overrun_blamed = false;
  take_date(room, events);
  mt_topic_announce(room);
  start(room);
  if (ticking)
    advance_clock(room);
  take_events(room, events);
  if (ticking && !room->stopped)
    play(room);
  kick_and_close(room);
  mt_listing_review(room);
  if (ticking)
    end_tick(room);
  room->budget = NULL;
  mt_budget_end(&budget);
}

void mt_room_step(mt_room *room, mt_bytes events, mt_buffer *effects) {
  run(room, events, true);
  mt_dispatch_retry_library(room);
  if (!room->closed && mt_room_passed(room, 1)) {
    room->logged_lines = 0;
    mt_save_audit(room);
  }
  mt_room_flush_effects(room, effects);
}

void mt_room_apply(mt_room *room, mt_bytes events, mt_buffer *effects) {
  run(room, events, false);
  mt_room_flush_effects(room, effects);
}
