/* A client's copy of its room, kept up to date by delta snapshots. It knows no sockets.
 *
 * It holds the present only: to interpolate, copy what you need after each snapshot. Pointers into
 * it are good until the next call that changes it. */
#ifndef MT_WIRE_MIRROR_H
#define MT_WIRE_MIRROR_H

#include "base/array.h"
#include "wire/delta.h"
#include "wire/schema.h"

/* In all `fields`, MT_VALUE_NONE is nil or hidden, never the default. */
typedef struct mt_mirror_entity {
  uint32_t id;
  const mt_kind *kind;
  uint64_t tick; /* when this was true: the mirror's, unless a partial snapshot passed it over */
  uint32_t owner, parent, teleports;
  bool is_avatar;
  double speed, radius, gravity; /* in effect */
  double motion[MT_MOTION_NUMBERS];
  uint32_t ignored[4];
  double position[3], yaw, pitch, roll;
  double velocity[3]; /* of your avatar and of anchored entities; else 0 */
  bool anchored;      /* it goes on from `anchor`; `position` and `velocity` are as of now */
  struct {
    double position[3], velocity[3], gravity, time;
  } anchor;
  mt_value *fields; /* by the kind's fields */
  uint64_t revision;

  /* The mirror's own. */
  mt_pose pose;
  mt_pose *history;
} mt_mirror_entity;

typedef struct mt_mirror_player {
  uint32_t id;
  uint32_t avatar; /* 0 if it has none that you see */
  char name[64];
  bool connected, is_bot;
  mt_value *fields; /* by the schema's player_fields */
  uint64_t revision;
} mt_mirror_player;

/* From `welcome`, and the latest `joined` or `reloaded`. */
typedef struct mt_mirror_options {
  const mt_schema *schema; /* borrowed */
  uint32_t player, epoch;
  uint64_t tick;
  double time;
} mt_mirror_options;

/* All zeroes is an empty one that drops every snapshot. */
typedef struct mt_mirror {
  mt_mirror_options options;
  mt_ack ack; /* to send back */

  uint64_t tick;
  double time;
  uint32_t input, input_age, inputs_queued;
  bool partial;
  size_t bits_read; /* of the last snapshot; see wire/exact.h for what may follow them */
  uint32_t camera_entity;
  bool has_camera_point;
  double camera_point[3];
  MT_ARRAY(mt_mirror_entity) entities; /* in id order */
  MT_ARRAY(mt_mirror_player) players;  /* likewise */
  mt_value *fields;                    /* by the schema's room_fields; NULL until they arrive */
  uint64_t room_revision;
  uint64_t revisions; /* an object takes the next of these whenever a cell of its is written */

  /* The mirror's own. */
  uint8_t transfer_number;
  mt_buffer transfer, blob, packed;
} mt_mirror;

/* Call on `joined` and `reloaded`, before freeing the schema that it had. A new epoch empties it.
 */
void mt_mirror_start(mt_mirror *mirror, const mt_mirror_options *options);
void mt_mirror_free(mt_mirror *mirror); /* likewise before freeing the schema */

typedef enum mt_mirror_result {
  MT_MIRROR_APPLIED,
  MT_MIRROR_DROPPED, /* of another epoch, a duplicate, or overtaken */
  MT_MIRROR_FAILED,  /* damaged, or out of memory: the copy may be wrong from now on, so rejoin */
} mt_mirror_result;

/* `body` is that of an MT_COMPACT_SNAPSHOT message. */
mt_mirror_result mt_mirror_apply(mt_mirror *mirror, mt_bytes body);

/* For load tests: reads the head and acknowledges the snapshot, but leaves the objects empty. Use
 * this or mt_mirror_apply for a whole epoch. */
mt_mirror_result mt_mirror_skim(mt_mirror *mirror, mt_bytes body);

/* NULL when there is none. */
const mt_mirror_entity *mt_mirror_entity_of(const mt_mirror *mirror, uint32_t id);
const mt_mirror_player *mt_mirror_player_of(const mt_mirror *mirror, uint32_t id);

#endif
