/* A recorded match in which one can go to any tick, look around and run Lua, none of which changes
 * its course. A seek loads the last saved state before its goal, and plays on from there. */
#ifndef MT_ROOM_TIMELINE_H
#define MT_ROOM_TIMELINE_H

#include "room/mark.h"
#include "room/prompt.h"

typedef struct mt_timeline mt_timeline;

/* `recording` must outlive the timeline. With `edited`, it shows what that bundle makes of the same
 * events. Such a course, and a recording of 1.0, are played through once here, to find their marks
 * and save their states. A recording that is cut off ends at the cut. */
mt_timeline *mt_timeline_open(mt_bytes recording, mt_bundle *edited, mt_error *error);
void mt_timeline_close(mt_timeline *timeline); /* NULL is fine */

/* Times are room time, as `room.time`. A recording may begin in mid-match. */
typedef struct mt_timeline_span {
  uint64_t first_tick, last_tick;
  double first_time, last_time;
} mt_timeline_span;

mt_timeline_span mt_timeline_span_of(const mt_timeline *timeline);

/* The tick nearest to that time, within the span. */
uint64_t mt_timeline_tick_at(const mt_timeline *timeline, double time);

/* The same, but a time outside the span is an error that says what the span is. */
bool mt_timeline_find_tick(const mt_timeline *timeline, double time, uint64_t *tick,
                           mt_error *error);

/* A recording of this very course, with marks and saved states; good while the timeline lives. */
mt_bytes mt_timeline_recording(const mt_timeline *timeline);

/* In order of time; good while the timeline lives. */
const mt_mark *mt_timeline_marks(const mt_timeline *timeline, size_t *count);

/* Goes to the end of that tick, or of the nearest in the span. A short way forward is only played,
 * so this also serves for watching. A new timeline is at its first tick. */
bool mt_timeline_seek(mt_timeline *timeline, uint64_t tick, mt_error *error);

/* False once a seek has found that a saved state doesn't lead to the recorded hashes, as when the
 * scripts keep something in a file-level variable. Seeks then play from the beginning. */
bool mt_timeline_has_whole_states(const mt_timeline *timeline);

/* To look at. Good until the next seek. */
mt_room *mt_timeline_room(const mt_timeline *timeline);

/* A copy of the room, for the caller to destroy, in which that player has a view even if they were
 * sent none: a bot, or someone who is away. */
mt_room *mt_timeline_copy_with_view(mt_timeline *timeline, uint32_t player, mt_error *error);

/* Runs a console's line on a copy of the room, which is then thrown away. False only if there could
 * be no copy; the code's own failure is in the reply. */
bool mt_timeline_evaluate(mt_timeline *timeline, mt_bytes source, mt_prompt_reply *reply,
                          mt_error *error);

#endif
