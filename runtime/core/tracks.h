/* Interpolation. The mirror holds only the newest snapshot, and the view is a little older than
 * that, so each entity leaves a track of the poses that the view has yet to pass. An entity comes
 * into view and goes out of it at the view tick too, not when the news arrives. */
#ifndef MT_CORE_TRACKS_H
#define MT_CORE_TRACKS_H

#include "wire/mirror.h"
#include "world/vec.h"

/* With no news for longer than this, a guess does more harm than standing still. */
#define MT_GUESS_SECONDS 0.1

typedef struct mt_waypoint {
  double tick;
  mt_vec position, angles;
  mt_vec velocity; /* for going on past the last one */
  double gravity, speed, radius;
  uint32_t owner, parent, teleports;
  uint64_t revision; /* of its fields */
  bool anchored;
} mt_waypoint;

typedef struct mt_past_fields {
  uint64_t revision;
  mt_buffer packed; /* by mt_fields_pack */
} mt_past_fields;

typedef struct mt_track {
  uint32_t id;
  const mt_kind *kind;
  mt_vec error;        /* of guesses that the next snapshot proved wrong; it is drawn away */
  double begins, ends; /* ticks; it ends at infinity while the mirror has it */
  MT_ARRAY(mt_waypoint) waypoints; /* oldest first; never empty */
  MT_ARRAY(mt_past_fields) fields; /* each revision that a waypoint has, oldest first */
} mt_track;

/* All zeroes is an empty set. */
typedef struct mt_tracks {
  MT_ARRAY(mt_track) all;   /* in id order */
  MT_ARRAY(size_t) in_view; /* indexes into `all`, as of the last mt_tracks_show */
  double view_tick;         /* likewise */
} mt_tracks;

void mt_tracks_free(mt_tracks *tracks);

/* After each snapshot. False when out of memory. */
bool mt_tracks_record(mt_tracks *tracks, const mt_mirror *mirror);

/* Forgets what the view has passed, and lists what is in it. `avatar` lives in the present. */
void mt_tracks_show(mt_tracks *tracks, double view_tick, uint32_t avatar);

/* Takes one out of view at the next mt_tracks_show, if the mirror no longer has it. */
void mt_tracks_end_now(mt_tracks *tracks, uint32_t id);

/* Leaves `share` of each track's error. */
void mt_tracks_fade(mt_tracks *tracks, double share);

/* Moves the tracks over to a reloaded schema, while the old one still lives. Show them next. */
void mt_tracks_adopt(mt_tracks *tracks, const mt_schema *schema);

/* NULL unless it is in view. */
const mt_track *mt_tracks_find(const mt_tracks *tracks, uint32_t id);

/* As it was at that tick, without the track's error. */
mt_waypoint mt_track_at(const mt_track *track, double view_tick, double tick_rate);

#endif
