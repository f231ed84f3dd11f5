#include "server/lobby/kicks.h"

#include "base/clock.h"

enum { REMEMBERED_SECONDS = 600 };

void mt_kicks_remember(mt_table *kicks, uint32_t player, int64_t now) {
  mt_slot *slot = mt_table_put(kicks, player);
  if (slot)
    slot->number = (uint64_t)(now + REMEMBERED_SECONDS * MT_SECOND);
}

bool mt_kicks_take(mt_table *kicks, uint32_t player) {
  if (!mt_table_find(kicks, player))
    return false;
  mt_table_remove(kicks, player);
  return true;
}
