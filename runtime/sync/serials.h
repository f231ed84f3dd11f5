/* Sets of recent snapshots: those that carried something, and those that a client applied. What is
 * in both has arrived. Private to sync/. */
#ifndef MT_SYNC_SERIALS_H
#define MT_SYNC_SERIALS_H

#include <stdint.h>

/* Bit i stands for serial `latest` - i. All zeroes is the empty set. */
typedef struct mt_serials {
  uint64_t bits;
  uint32_t latest;
} mt_serials;

/* The bits that the set would have, were it counted back from `latest`. */
static inline uint64_t mt_serials_from(mt_serials set, uint32_t latest) {
  if (latest >= set.latest)
    return latest - set.latest < 64 ? set.bits << (latest - set.latest) : 0;
  return set.latest - latest < 64 ? set.bits >> (set.latest - latest) : 0;
}

static inline mt_serials mt_serials_either(mt_serials a, mt_serials b) {
  uint32_t latest = a.latest > b.latest ? a.latest : b.latest;
  return (mt_serials){mt_serials_from(a, latest) | mt_serials_from(b, latest), latest};
}

/* `serial` is later than any in the set. */
static inline void mt_serials_add(mt_serials *set, uint32_t serial) {
  *set = (mt_serials){mt_serials_from(*set, serial) | 1, serial};
}

/* What is in both, counted back from `applied.latest`. */
static inline uint64_t mt_serials_arrived(mt_serials sent, mt_serials applied) {
  return mt_serials_from(sent, applied.latest) & applied.bits;
}

#endif
