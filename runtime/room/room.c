/* Reading a room, and the small changes to it that many parts make. */
#include "room/room.h"

#include "base/hash.h"
#include "room/dispatch.h"
#include "room/reservation.h"
#include "room/seat.h"

void mt_room_account(mt_room *room) {
  room->vm->outside = mt_world_memory(room->world) + room->packed_bytes +
                      room->seats.count * sizeof(mt_seat) +
                      room->timers.capacity * sizeof(mt_timer) + mt_aside_memory(&room->aside) +
                      room->requests.bytes;
}

double mt_room_date(const mt_room *room) {
  const double start_of_2026 = 1767225600;
  return (room->date_at_start != 0 ? room->date_at_start : start_of_2026) + room->time;
}

bool mt_room_use_map(mt_room *room, const mt_program_map *chosen, mt_error *error) {
  mt_map *map = mt_program_open_map(room->program, chosen, error);
  if (!map)
    return false;
  mt_world_set_map(room->world, map);
  mt_room_account(room);
  return true;
}

int mt_room_announce_map(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_world_push_out(room->world);
  /* No limit on output applies: clients must hear of it, and get one map a tick at most. */
  if (!mt_batch_add(&room->effects, MT_EFFECT_MAP, 0, (mt_bytes){0}))
    mt_vm_raise_memory(L);
  mt_dispatch(L, room->program->on[MT_ON_MAP], 0, 0);
  return 0;
}

void mt_room_request_close(mt_room *room, mt_bytes reason) {
  if (!room->closing)
    room->closing = mt_bytes_copy(reason);
}

void mt_room_flush_effects(mt_room *room, mt_buffer *out) {
  if (out->size == 0) { /* no copy, so this can't fail */
    mt_buffer spare = *out;
    *out = room->effects;
    room->effects = spare;
  } else {
    mt_buffer_append(out, room->effects.data, room->effects.size);
  }
  mt_buffer_clear(&room->effects);
  room->sent_bytes = 0;
}

mt_room_options mt_room_options_of(const mt_room *room) {
  return (mt_room_options){room->id, room->program->bundle, mt_buffer_bytes(&room->settings),
                           room->seed, &room->vm->limits};
}

mt_room_status mt_room_status_of(const mt_room *room) {
  mt_room_status status = {.tick = room->tick,
                           .time = room->time,
                           .free_seats = room->closed ? 0 : room->schema->max_players,
                           .entities = mt_world_population(room->world),
                           .timers = room->timers_pending,
                           .memory = room->vm->memory + room->vm->outside,
                           .reserved = (uint32_t)mt_reservation_seats(room),
                           .closed = room->closed,
                           .joinable = !room->unjoinable};
  status.free_seats -= status.reserved < status.free_seats ? status.reserved : status.free_seats;
  MT_EACH (each, &room->seats) {
    const mt_seat *seat = *each;
    status.bots += seat->player.is_bot;
    status.people += !seat->player.is_bot;
    status.connected += mt_seat_is_listening(seat);
    status.free_seats -= !seat->filler && status.free_seats > 0;
  }
  return status;
}

const mt_schema *mt_room_schema(const mt_room *room) {
  return room->schema;
}

const mt_world *mt_room_world(const mt_room *room) {
  return room->world;
}

const mt_movers *mt_room_movers(const mt_room *room) {
  return room->program->movers;
}

const mt_value *mt_room_fields(const mt_room *room) {
  return room->fields;
}

size_t mt_room_player_count(const mt_room *room) {
  return room->seats.count;
}

const mt_player *mt_room_player_at(const mt_room *room, size_t index) {
  return &room->seats.items[index]->player;
}

const mt_player *mt_room_player(const mt_room *room, uint32_t id) {
  const mt_seat *seat = mt_seat_find(room, id);
  return seat ? &seat->player : NULL;
}

mt_bytes mt_room_map(const mt_room *room) {
  const mt_map *map = mt_world_map(room->world);
  return map ? map->description : (mt_bytes){0};
}

uint64_t mt_room_map_hash(const mt_room *room) {
  const mt_map *map = mt_world_map(room->world);
  return map ? map->hash : mt_hash((mt_bytes){0});
}
