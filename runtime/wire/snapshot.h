/* The plain snapshot's layout. */
#ifndef MT_WIRE_SNAPSHOT_H
#define MT_WIRE_SNAPSHOT_H

#include "wire/schema.h"

typedef struct mt_snapshot_head {
  uint32_t epoch;
  uint64_t tick;
  double time;
  uint32_t input, input_age, inputs_queued;
  uint32_t camera_entity;     /* or 0 */
  const double *camera_point; /* or NULL; the entity comes first */
} mt_snapshot_head;

/* Starts the message. The keys `entities`, `players` and `room` must follow, with their values. */
void mt_snapshot_begin(const mt_snapshot_head *head, mt_buffer *out);

typedef struct mt_snapshot_entity {
  uint32_t id, owner, parent, teleports;
  const mt_kind *kind;
  const double *position, *velocity;
  double yaw, pitch, roll, speed, radius;
} mt_snapshot_entity;

typedef struct mt_snapshot_player {
  uint32_t id, avatar;
  const char *name;
  bool connected, is_bot;
} mt_snapshot_player;

/* These pack an object's built-in keys and values, with no map header, and return how many. */
size_t mt_snapshot_entity_pairs(const mt_snapshot_entity *entity, mt_buffer *out);
size_t mt_snapshot_player_pairs(const mt_snapshot_player *player, mt_buffer *out);

#endif
