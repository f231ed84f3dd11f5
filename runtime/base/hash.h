/* The hash that names bundles, compares states and guards files against damage: 64 bits of
 * SipHash under a fixed key, the same on every machine. It is no defence against forgery. */
#ifndef MT_BASE_HASH_H
#define MT_BASE_HASH_H

#include "base/buffer.h"

uint64_t mt_hash(mt_bytes bytes);

#endif
