/* Stored formats are too intricate for a fuzzer to find from nothing, so its input is read as a
 * list of edits to a good specimen. Each edit is four bytes: how, where (two), and a value. */
#ifndef MT_TESTS_FUZZ_EDITS_H
#define MT_TESTS_FUZZ_EDITS_H

#include "base/buffer.h"

static inline void mt_apply_edits(mt_buffer *specimen, mt_bytes edits) {
  for (size_t i = 0; i + 4 <= edits.size && specimen->size > 0; i += 4) {
    const uint8_t *edit = edits.data + i;
    size_t at = (size_t)(edit[1] << 8 | edit[2]) % specimen->size, after = specimen->size - at - 1;
    if (edit[0] == 255) {
      specimen->size = at;
    } else if (edit[0] >= 240) {
      memmove(specimen->data + at, specimen->data + at + 1, after);
      specimen->size--;
    } else if (edit[0] >= 224) {
      mt_buffer_u8(specimen, 0);
      memmove(specimen->data + at + 1, specimen->data + at, after + 1);
      specimen->data[at] = edit[3];
    } else {
      specimen->data[at] = edit[3];
    }
  }
}

#endif
