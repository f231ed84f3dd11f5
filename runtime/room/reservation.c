#include "room/reservation.h"

/* Long enough for the room that they leave to be restored on another node. */
enum { KEPT_SECONDS = 30 };

mt_reservation *mt_reservation_find(const mt_room *room, uint32_t player) {
  MT_EACH (reservation, &room->reservations) {
    if (reservation->player == player)
      return reservation;
  }
  return NULL;
}

static bool is_same_party(const mt_reservation *a, const mt_reservation *b) {
  return a->party == b->party && a->until == b->until;
}

size_t mt_reservation_seats(const mt_room *room) {
  size_t seats = room->reservations.count;
  MT_EACH (reservation, &room->reservations) {
    /* A party's people lie together, and each stands for its bots, whoever comes first. */
    if (reservation == room->reservations.items || !is_same_party(reservation - 1, reservation))
      seats += reservation->bots;
  }
  return seats;
}

bool mt_reservation_add(mt_room *room, uint32_t player, uint32_t party, uint32_t bots) {
  return mt_array_push(&room->reservations,
                       (mt_reservation){player, party, bots, room->time + KEPT_SECONDS});
}

void mt_reservation_cancel(mt_room *room, uint32_t player) {
  const mt_reservation *reservation = mt_reservation_find(room, player);
  if (reservation)
    mt_array_remove(&room->reservations, (size_t)(reservation - room->reservations.items));
}

bool mt_reservation_use(mt_room *room, uint32_t player) {
  const mt_reservation *found = mt_reservation_find(room, player);
  if (!found)
    return false;
  mt_reservation used = *found;
  mt_reservation_cancel(room, player);
  MT_EACH (other, &room->reservations) {
    if (is_same_party(other, &used))
      other->bots = 0;
  }
  return used.bots > 0;
}

void mt_reservation_expire(mt_room *room) {
  while (room->reservations.count > 0 && room->reservations.items[0].until <= room->time)
    mt_array_remove(&room->reservations, 0);
}

uint32_t mt_room_expected_player(const mt_room *room, size_t index) {
  return index < room->reservations.count ? room->reservations.items[index].player : 0;
}

void mt_reservation_save(const mt_room *room, mt_buffer *out) {
  mt_buffer_varint(out, room->reservations.count);
  MT_EACH (reservation, &room->reservations) {
    mt_buffer_u32(out, reservation->player);
    mt_buffer_u32(out, reservation->party);
    mt_buffer_u32(out, reservation->bots);
    mt_buffer_f64(out, reservation->until);
  }
}

bool mt_reservation_load(mt_room *room, mt_reader *in) {
  for (size_t count = mt_read_count(in); count > 0 && !in->failed; count--) {
    mt_reservation reservation = {.player = mt_read_u32(in)};
    reservation.party = mt_read_u32(in);
    reservation.bots = mt_read_u32(in);
    reservation.until = mt_read_f64(in);
    in->failed |= reservation.player == 0 || !isfinite(reservation.until);
    if (!mt_array_push(&room->reservations, reservation))
      return false;
  }
  return true;
}
