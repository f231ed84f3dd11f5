/* A seeded generator (SplitMix64) for games and tests; secrets come from libsodium. Its whole state
 * is one number, which is how it is saved. Any seed is good: `mt_random random = {seed}`. */
#ifndef MT_BASE_RANDOM_H
#define MT_BASE_RANDOM_H

#include <stdint.h>

typedef struct mt_random {
  uint64_t state;
} mt_random;

static inline uint64_t mt_random_next(mt_random *random) {
  uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
  return bits ^ (bits >> 31);
}

/* From 0 up to, but not including, 1. */
static inline double mt_random_unit(mt_random *random) {
  return (double)(mt_random_next(random) >> 11) * 0x1p-53;
}

static inline double mt_random_between(mt_random *random, double low, double high) {
  return low + (high - low) * mt_random_unit(random);
}

/* From 0 to `bound` - 1, evenly. A bound of 0 stands for 2^64. */
static inline uint64_t mt_random_below(mt_random *random, uint64_t bound) {
  uint64_t bits = mt_random_next(random);
  if (bound == 0)
    return bits;
  for (uint64_t uneven = -bound % bound; bits < uneven;)
    bits = mt_random_next(random);
  return bits % bound;
}

#endif
