/* The script errors of a match, added up across its reloads. All zeroes is an empty tally. */
#ifndef MT_CLI_TOOLS_TALLY_H
#define MT_CLI_TOOLS_TALLY_H

#include <stdio.h>

#include "base/array.h"
#include "room/room.h"

typedef struct mt_tally {
  MT_ARRAY(mt_fault) faults;
  uint64_t errors; /* counts them all, even if memory ran out for their texts */
} mt_tally;

void mt_tally_add(mt_tally *tally, const mt_fault *faults, size_t count);

/* Call it once for each room, when that is done. */
void mt_tally_add_room(mt_tally *tally, const mt_room *room);

/* Packs two keys of a map: `errors`, the count, and `faults`, a list. */
void mt_tally_pack(const mt_tally *tally, mt_buffer *out);

void mt_tally_print(const mt_tally *tally, FILE *stream);
void mt_tally_free(mt_tally *tally);

#endif
