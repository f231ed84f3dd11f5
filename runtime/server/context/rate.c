#include "server/context/rate.h"

#include "base/clock.h"

#define MINUTE (60 * MT_SECOND)

bool mt_rate_take(mt_rate *rate, uint32_t allowed, int64_t period, int64_t now) {
  if (allowed == 0)
    return false;
  int64_t rested_at = (rate->rested_at > now ? rate->rested_at : now) + period / allowed;
  if (rested_at - now > period)
    return false;
  rate->rested_at = rested_at;
  return true;
}

bool mt_rates_allow(const mt_table *rates, uint64_t key, uint32_t allowed, int64_t now) {
  const mt_slot *slot = mt_table_find(rates, key);
  mt_rate rate = {slot ? (int64_t)slot->number : 0};
  return mt_rate_take(&rate, allowed, MINUTE, now);
}

bool mt_rates_take(mt_table *rates, uint64_t key, uint32_t allowed, int64_t now) {
  mt_slot *slot = mt_table_put(rates, key);
  if (!slot)
    return false;
  mt_rate rate = {(int64_t)slot->number};
  bool taken = mt_rate_take(&rate, allowed, MINUTE, now);
  slot->number = (uint64_t)rate.rested_at;
  return taken;
}

void mt_rates_refund(mt_table *rates, uint64_t key, uint32_t allowed) {
  mt_slot *slot = mt_table_find(rates, key);
  if (slot)
    slot->number -= (uint64_t)(MINUTE / allowed);
}

void mt_rates_sweep(mt_table *rates, int64_t now) {
  /* A removal may move a slot past the walk, which only leaves it for the next sweep. */
  for (size_t i = 0; i < rates->capacity; i++) {
    if (rates->slots[i].key && (int64_t)rates->slots[i].number <= now)
      mt_table_remove(rates, rates->slots[i].key);
  }
}
