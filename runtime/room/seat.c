#include "room/seat.h"

#include "base/hash.h"
#include "base/text.h"

/* The index of the first seat whose id is at least `id`. */
static size_t place_of(const mt_room *room, uint32_t id) {
  size_t at;
  MT_LOWER_BOUND(at, room->seats.count, room->seats.items[at]->player.id < id);
  return at;
}

mt_seat *mt_seat_find(const mt_room *room, uint32_t id) {
  mt_seat **seats = room->seats.items;
  size_t count = room->seats.count;
  if (count == 0)
    return NULL;
  uint32_t *guess = &room->seat_guesses.items[id & (room->seat_guesses.count - 1)];
  if (*guess >= count || seats[*guess]->player.id != id)
    *guess = (uint32_t)place_of(room, id);
  return *guess < count && seats[*guess]->player.id == id ? seats[*guess] : NULL;
}

static bool reserve_guesses(mt_room *room) {
  size_t count = room->seat_guesses.count ? 2 * room->seat_guesses.count : 64;
  if (2 * room->seats.count < room->seat_guesses.count)
    return true;
  if (!mt_array_reserve(&room->seat_guesses, count))
    return false;
  memset(room->seat_guesses.items, 0, count * sizeof(uint32_t));
  room->seat_guesses.count = count;
  return true;
}

static size_t value_count(const mt_schema *schema) {
  enum { SETS_OF_CONTROLS = MT_INPUT_QUEUE + 2 };
  return schema->player_fields.count + SETS_OF_CONTROLS * schema->input_fields.count;
}

static void assign_values(mt_seat *seat, const mt_schema *schema) {
  size_t count = schema->input_fields.count;
  mt_value *controls = seat->values + schema->player_fields.count;
  seat->player.fields = seat->values;
  seat->inputs.current.fields = controls;
  for (size_t i = 0; i < MT_INPUT_QUEUE; i++)
    seat->inputs.waiting[i].fields = controls + (1 + i) * count;
  seat->inputs.acted.fields = controls + (1 + MT_INPUT_QUEUE) * count;
}

void mt_seat_free(const mt_room *room, mt_seat *seat) {
  for (size_t i = 0; i < MT_COUNT(seat->input_arguments); i++) {
    if (seat->input_arguments[i] && lua_checkstack(room->vm->L, 2))
      luaL_unref(room->vm->L, LUA_REGISTRYINDEX, seat->input_arguments[i]);
  }
  for (size_t i = 0; i < value_count(room->schema); i++)
    mt_value_clear(&seat->values[i]);
  mt_value_clear(&seat->join_data);
  mt_value_clear(&seat->ticket);
  mt_value_clear(&seat->group);
  mt_buffer_free(&seat->migrations);
  mt_buffer_free(&seat->packed_profile);
  mt_buffer_free(&seat->packets);
  mt_buffer_free(&seat->screens.trees);
  mt_view_free(&seat->view);
  free(seat->allowed_at);
  free(seat->leaving);
  free(seat);
}

mt_seat *mt_seat_add(mt_room *room, uint32_t id, mt_bytes name) {
  mt_seat *seat = calloc(1, sizeof *seat + value_count(room->schema) * sizeof(mt_value));
  if (!seat)
    return NULL;
  seat->player = (mt_player){.id = id, .connected = true, .is_bot = id >= MT_FIRST_BOT_ID};
  mt_text_copy(seat->player.name, sizeof seat->player.name, name);
  seat->player.name_hash = mt_hash(mt_bytes_of_text(seat->player.name));
  seat->mate = seat;
  assign_values(seat, room->schema);
  seat->allowed_at = calloc(room->schema->packets.count + 1, sizeof(double));
  size_t at = place_of(room, id);
  if (!seat->allowed_at || !reserve_guesses(room) || !mt_array_push(&room->seats, seat)) {
    mt_seat_free(room, seat);
    return NULL;
  }
  for (size_t i = room->seats.count - 1; i > at; i--)
    room->seats.items[i] = room->seats.items[i - 1];
  room->seats.items[at] = seat;
  seat->serial = ++room->seats_made;
  return seat;
}

void mt_seat_remove(mt_room *room, mt_seat *seat) {
  mt_array_remove(&room->seats, place_of(room, seat->player.id));
  mt_seat_free(room, seat);
}

void mt_seat_regroup(mt_room *room, mt_seat *seat) {
  mt_seat *before = seat;
  while (before->mate != seat)
    before = before->mate;
  before->mate = seat->mate;
  seat->mate = seat;
  /* Its place in the ring is after the nearest mate below it, going round. */
  size_t at = place_of(room, seat->player.id), count = room->seats.count;
  for (size_t back = 1; seat->group.form != MT_VALUE_NONE && back < count; back++) {
    mt_seat *other = room->seats.items[(at + count - back) % count];
    if (mt_seat_are_mates(seat, other)) {
      seat->mate = other->mate;
      other->mate = seat;
      return;
    }
  }
}

void mt_seat_set_avatar(mt_room *room, mt_seat *seat, mt_entity *avatar) {
  mt_entity *previous = mt_world_find(room->world, seat->player.avatar);
  if (previous)
    previous->is_avatar = false;
  mt_seat *holder = avatar && avatar->is_avatar ? mt_seat_find(room, avatar->owner) : NULL;
  if (holder)
    holder->player.avatar = 0;
  seat->player.avatar = avatar ? avatar->id : 0;
  if (avatar) {
    avatar->owner = seat->player.id;
    avatar->is_avatar = true;
  }
}
