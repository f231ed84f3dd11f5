/* Rehearsal: new code plays about a second on a copy of a room before any player meets it, and then
 * skips ahead until each periodic handler and pending timer has had a turn. Skipping can lead to a
 * state that play never reaches, so an error after it is checked by playing every tick instead.
 * All effects are thrown away. It takes a while and touches no live room, so it runs off the tick.
 */
#ifndef MT_ROOM_REHEARSAL_H
#define MT_ROOM_REHEARSAL_H

#include "room/room.h"

typedef struct mt_rehearsal {
  const mt_room_options *running; /* NULL for a mode that is new */
  const mt_room_options *candidate;
  mt_bytes saved;  /* a live room's state; with no bytes, bots play a fresh room */
  mt_bytes recent; /* that room's latest events, from mt_recorder_recent_events */
} mt_rehearsal;

/* False if the candidate fails to load or migrate, or raises an error that the running code doesn't
 * raise in the same play. The error then has its file, line and traceback. */
bool mt_rehearse(const mt_rehearsal *rehearsal, mt_error *error);

/* Has the owners of stored profiles join fresh rooms, stay a second and leave. `profiles` is a
 * batch by player. False if that raises an error which `running`, which may be NULL, doesn't raise.
 */
bool mt_rehearse_profiles(const mt_room_options *running, const mt_room_options *candidate,
                          mt_bytes profiles, mt_error *error);

/* Appends the inputs and packets of `recent` and nothing else, in the same form, while `out` is
 * short enough to store. */
void mt_rehearsal_keep_messages(mt_bytes recent, mt_buffer *out);

#endif
