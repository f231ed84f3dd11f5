/* The exact state of an avatar that has a Lua mover, which ends each delta snapshot to its owner.
 * A mover may branch on any bit of it, so nothing here is rounded (docs/protocol.md). */
#ifndef MT_WIRE_EXACT_H
#define MT_WIRE_EXACT_H

#include "wire/bits.h"
#include "wire/schema.h"

typedef struct mt_exact {
  uint32_t entity;
  uint16_t version; /* of the movers' sources */
  double position[3], velocity[3];
  double angles[3]; /* only where the mover turns the entity */
} mt_exact;

/* `fields` are by the kind's fields. Writes nothing if the predicted ones are past their limit. */
void mt_exact_write(const mt_exact *exact, const mt_kind *kind, const mt_value *fields,
                    mt_bit_writer *writer);

/* Reads the start. False if there is no exact state. */
bool mt_exact_open(mt_bit_reader *reader, mt_exact *exact);

/* Reads the rest, and sets the predicted ones among `fields`. False for damaged bits, and when out
 * of memory. */
bool mt_exact_read(mt_bit_reader *reader, const mt_kind *kind, mt_exact *exact, mt_value *fields,
                   mt_buffer *scratch);

#endif
