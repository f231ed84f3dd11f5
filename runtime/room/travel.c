#include "room/travel.h"

#include "room/dispatch.h"
#include "room/packet.h"
#include "room/report.h"
#include "room/reservation.h"
#include "room/roster.h"
#include "room/seat.h"
#include "room/subject.h"
#include "room/ticket.h"

static uint32_t id_of(const msgpack_object *traveller) {
  return (uint32_t)mt_map_int(traveller, "id", 0);
}

/* NULL if they have left since the request, or been kicked. */
static mt_seat *seat_of(const mt_room *room, const msgpack_object *traveller) {
  mt_seat *seat = mt_seat_find(room, id_of(traveller));
  return seat && seat->serial == mt_map_int(traveller, "serial", 0) && !seat->leaving ? seat : NULL;
}

bool mt_travel_is_under_way(const mt_room *room) {
  MT_EACH (seat, &room->seats) {
    if ((*seat)->travelling)
      return true;
  }
  return false;
}

/* Failing */

typedef struct failure {
  const msgpack_object *travellers; /* or else ... */
  const mt_seat *seat;
  mt_bytes reason;
} failure;

static int announce_failure(lua_State *L) {
  const failure *failed = lua_touserdata(L, 1);
  mt_room *room = mt_room_of(L);
  lua_newtable(L);
  for (size_t i = 0; i < (failed->seat ? 1 : mt_list_count(failed->travellers)); i++) {
    const mt_seat *seat =
        failed->seat ? failed->seat : seat_of(room, mt_list_at(failed->travellers, i));
    if (seat) {
      mt_subject_push_seat(L, seat, MT_HANDLE_PLAYER);
      lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
  }
  mt_handlers handlers = room->program->on[MT_ON_TRAVEL_FAILED];
  if (lua_rawlen(L, -1) == 0)
    return 0;
  if (handlers.count == 0)
    mt_report_log(room, MT_WARN, "room:travel failed, and nothing handles travel_failed: %.*s",
                  MT_BYTES_ARGS(failed->reason));
  lua_pushlstring(L, (const char *)failed->reason.data, failed->reason.size);
  mt_dispatch(L, handlers, 2, 0);
  return 0;
}

/* Leaving */

/* Counts those who are still here, and lists the bots among them. False if there is no person. */
static bool count_party(const mt_room *room, const msgpack_object *travellers, mt_ticket *ticket,
                        mt_buffer *bots) {
  bool has_person = false;
  for (size_t i = 0; i < mt_list_count(travellers); i++) {
    const mt_seat *seat = seat_of(room, mt_list_at(travellers, i));
    ticket->count += seat != NULL;
    has_person |= seat && !seat->player.is_bot;
    if (seat && seat->player.is_bot)
      mt_batch_add(bots, 0, i + 1, mt_bytes_of_text(seat->player.name));
  }
  ticket->bots = mt_buffer_bytes(bots);
  return has_person;
}

static void send_off(mt_room *room, mt_seat *seat, mt_ticket ticket) {
  mt_packet_deliver_all(room, seat);
  ticket.name = mt_bytes_of_text(seat->player.name);
  mt_buffer_clear(&room->message);
  mt_ticket_write(&ticket, &room->message);
  if (!seat->player.is_bot && !room->message.failed)
    mt_report_effect(room, MT_EFFECT_TICKET, seat->player.id, mt_buffer_bytes(&room->message));
  mt_roster_leave(room, seat, mt_bytes_of_text("travel"));
}

static bool depart(mt_room *room, const msgpack_object *request, const msgpack_object *place) {
  const msgpack_object *travellers = mt_map_get(request, "players");
  mt_ticket ticket = {.room = mt_map_bytes(place, "room"),
                      .mode = mt_map_bytes(place, "mode"),
                      .from_room = mt_bytes_of_text(room->id),
                      .from_mode = mt_bytes_of_text(room->schema->mode),
                      .data = mt_map_bytes(request, "data")};
  mt_buffer bots = {0};
  bool goes = count_party(room, travellers, &ticket, &bots);
  for (ticket.index = 1; goes && ticket.index <= mt_list_count(travellers); ticket.index++) {
    mt_seat *seat = seat_of(room, mt_list_at(travellers, ticket.index - 1));
    if (seat)
      send_off(room, seat, ticket);
  }
  mt_buffer_free(&bots);
  return goes;
}

void mt_travel_finish(mt_room *room, mt_bytes request, mt_bytes answer) {
  mt_unpacker request_memory = {0}, answer_memory = {0};
  const msgpack_object *asked = mt_unpack(&request_memory, request, NULL);
  const msgpack_object *results = mt_unpack(&answer_memory, answer, NULL);
  failure failed = {mt_map_get(asked, "players"),
                    .reason = mt_object_bytes(mt_list_at(results, 1))};
  mt_bytes problem = mt_map_bytes(asked, "problem");
  if (problem.size > 0)
    failed.reason = problem;
  else if (mt_map_get(mt_list_at(results, 0), "room"))
    failed.reason = mt_bytes_of_text(
        depart(room, asked, mt_list_at(results, 0)) ? NULL : "everyone but the bots has left");
  /* One with a problem never set out, so whoever is travelling does so by another. */
  for (size_t i = 0; problem.size == 0 && i < mt_list_count(failed.travellers); i++) {
    mt_seat *seat = seat_of(room, mt_list_at(failed.travellers, i));
    if (seat)
      seat->travelling = false;
  }
  if (failed.reason.size > 0)
    mt_dispatch_guard(room, announce_failure, &failed);
  mt_unpacker_free(&request_memory);
  mt_unpacker_free(&answer_memory);
}

/* Reserving */

static bool has_space_for(const mt_room *room, size_t count, mt_error *refusal) {
  if (room->closed || room->closing)
    return mt_fail(refusal, "the room has closed");
  return mt_roster_vacancies(room) >= count ||
         mt_fail(refusal, count == 1 ? "the room is full" : "the room has no space for them all");
}

static bool admits_all(mt_room *room, const msgpack_object *party, mt_error *refusal) {
  const msgpack_object *travellers = mt_map_get(party, "players");
  mt_ticket ticket = {.from_room = mt_map_bytes(party, "from_room"),
                      .from_mode = mt_map_bytes(party, "from_mode"),
                      .data = mt_map_bytes(party, "data"),
                      .count = (uint32_t)mt_list_count(travellers)};
  for (ticket.index = 1; ticket.index <= ticket.count; ticket.index++) {
    const msgpack_object *traveller = mt_list_at(travellers, ticket.index - 1);
    ticket.name = mt_map_bytes(traveller, "name");
    if (id_of(traveller) < MT_FIRST_BOT_ID &&
        !mt_roster_admits(room, id_of(traveller), &ticket, mt_map_bytes(traveller, "profile"),
                          refusal))
      return false;
  }
  return true;
}

static bool keep_seats(mt_room *room, const msgpack_object *travellers, mt_error *refusal) {
  size_t count = mt_list_count(travellers);
  uint32_t bots = 0, first = 0;
  for (size_t i = 0; i < count; i++)
    bots += id_of(mt_list_at(travellers, i)) >= MT_FIRST_BOT_ID;
  if (!mt_array_reserve(&room->reservations, room->reservations.count + count))
    return mt_fail_memory(refusal);
  for (size_t i = 0; i < count; i++) {
    uint32_t id = id_of(mt_list_at(travellers, i));
    if (id == 0 || id >= MT_FIRST_BOT_ID)
      continue;
    first = first ? first : id;
    mt_reservation_add(room, id, first, bots);
  }
  return true;
}

static bool reserve(mt_room *room, const msgpack_object *party, mt_error *refusal) {
  const msgpack_object *travellers = mt_map_get(party, "players");
  size_t count = mt_list_count(travellers);
  for (size_t i = 0; i < count; i++) /* a request is made again after a crash */
    mt_reservation_cancel(room, id_of(mt_list_at(travellers, i)));
  /* `admit` may add bots, or close the room. */
  return mt_roster_is_as_sought(room, party, refusal) && has_space_for(room, count, refusal) &&
         admits_all(room, party, refusal) && has_space_for(room, count, refusal) &&
         keep_seats(room, travellers, refusal);
}

void mt_travel_reserve(mt_room *room, uint64_t tag, mt_bytes party) {
  mt_unpacker unpacker = {0};
  mt_error refusal = {""};
  const msgpack_object *fields = mt_unpack(&unpacker, party, &refusal);
  bool reserved = fields && reserve(room, fields, &refusal);
  const char *reason = refusal.text[0] ? refusal.text : "the room's rules refuse them";
  mt_report_effect(room, MT_EFFECT_RESERVED, tag, mt_bytes_of_text(reserved ? NULL : reason));
  mt_unpacker_free(&unpacker);
}

/* Arriving */

static int add_bot(lua_State *L) {
  mt_roster_add_travelling_bot(L, lua_touserdata(L, 1));
  return 0;
}

static void bring_bots(mt_room *room, mt_ticket ticket) {
  mt_reader bots = mt_reader_of(ticket.bots);
  for (mt_item bot; mt_batch_next(&bots, &bot);) {
    ticket.name = bot.data;
    ticket.index = (uint32_t)bot.id;
    mt_roster_make_space(room);
    mt_dispatch_guard(room, add_bot, &ticket);
  }
}

void mt_travel_arrive(mt_room *room, uint32_t player, mt_bytes join) {
  mt_ticket ticket;
  bool has_ticket =
      mt_ticket_read(mt_map_bytes(mt_unpack(&room->unpacker, join, NULL), "ticket"), &ticket);
  bool brings_bots = mt_reservation_use(room, player);
  if (!has_ticket)
    return;
  mt_report_effect(room, MT_EFFECT_TICKET, player, (mt_bytes){0});
  if (brings_bots && mt_bytes_is(ticket.room, room->id))
    bring_bots(room, ticket);
  failure failed = {.seat = mt_seat_find(room, player),
                    .reason = mt_bytes_of_text("they did not get there, and have come back")};
  if (mt_bytes_is(ticket.from_room, room->id))
    mt_dispatch_guard(room, announce_failure, &failed);
}
