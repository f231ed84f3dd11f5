#include "core/stillness.h"

#include "world/vec.h"

#define SILENCE_SECONDS 0.5 /* the longest that is ridden out by prediction */
#define RUNNING_SECONDS 0.1 /* of room time without a halt, for a room to count as running */
#define GLIDE_SECONDS 0.2
#define STALL_SECONDS 0.1 /* after a longer frame, snapshots may be waiting to be read */

void mt_stillness_observe(mt_stillness *stillness, double seconds) {
  stillness->silence = 0;
  stillness->doubt = mt_max(stillness->doubt - mt_max(seconds, 0), 0);
}

void mt_stillness_advance(mt_stillness *stillness, double elapsed, double unheard, double usual) {
  stillness->silence = mt_min(stillness->silence + mt_min(elapsed, STALL_SECONDS), unheard);
  stillness->silent = stillness->silence > usual + SILENCE_SECONDS - stillness->doubt;
  if (stillness->silent)
    stillness->doubt = SILENCE_SECONDS;
  bool runs = SILENCE_SECONDS - stillness->doubt >= RUNNING_SECONDS;
  stillness->share = mt_clamp(stillness->share + (runs ? -elapsed : elapsed) / GLIDE_SECONDS, 0, 1);
}
