/* Rate limits: `allowed` uses in any `period`, all at once or spread out. A limit's whole state is
 * the time at which it will have recovered (the generic cell rate algorithm). */
#ifndef MT_SERVER_CONTEXT_RATE_H
#define MT_SERVER_CONTEXT_RATE_H

#include "base/table.h"

/* All zeroes is unused. */
typedef struct mt_rate {
  int64_t rested_at;
} mt_rate;

/* Counts one use, unless it would be over the limit. */
bool mt_rate_take(mt_rate *rate, uint32_t allowed, int64_t period, int64_t now);

/* Limits per minute that must outlast a connection are kept in a table, by player or address. */
bool mt_rates_allow(const mt_table *rates, uint64_t key, uint32_t allowed, int64_t now);
bool mt_rates_take(mt_table *rates, uint64_t key, uint32_t allowed, int64_t now);

/* Gives back a use that turned out not to be one. */
void mt_rates_refund(mt_table *rates, uint64_t key, uint32_t allowed);

/* Forgets those that have recovered. */
void mt_rates_sweep(mt_table *rates, int64_t now);

#endif
