/* What is debugged: something that comes out the same each time that it is played. It goes in
 * numbered rounds, which are a match's ticks or a folder's tests, and some of them are entries, at
 * which it can begin again. */
#ifndef MT_CLI_DEBUG_TARGET_H
#define MT_CLI_DEBUG_TARGET_H

#include "modes/bundle.h"

typedef struct mt_target mt_target;

struct mt_target {
  uint64_t first, last; /* rounds */
  uint64_t start;       /* the one at which the user's interest begins */
  bool stays;           /* it stops at its last line, rather than end unseen */
  bool loads_each_round;
  const mt_script_set *script_set; /* has the files that a room's bundle lacks, or is NULL */

  /* The last entry at or before that round. */
  uint64_t (*entry)(const mt_target *target, uint64_t round);
  /* Plays an entry `anew`, or else the round after the last. Appends lines on how it went to
   * `report`. False if it can't go on. */
  bool (*play)(mt_target *target, uint64_t round, bool anew, mt_buffer *report, mt_error *error);
  /* Once the last round is played: appends a summary, and tells whether all went well. */
  bool (*conclude)(mt_target *target, mt_buffer *report);
  void (*close)(mt_target *target);
};

/* It copies the recording. With `edited`, those scripts play the recorded
 * events. `at` is the room's time at which to start, or NAN. */
mt_target *mt_target_of_recording(mt_bytes recording, mt_bundle *edited, double at,
                                  mt_error *error);

/* `filter` may be NULL. */
mt_target *mt_target_of_tests(const char *folder, const char *filter, mt_error *error);

#endif
