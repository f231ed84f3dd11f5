/* What both ends of a delta snapshot agree on: units, cell numbers and how a pose is guessed. The
 * layout is in docs/protocol.md; sync/ writes it and wire/mirror.h reads it. */
#ifndef MT_WIRE_DELTA_H
#define MT_WIRE_DELTA_H

#include "wire/bits.h"

#include <math.h>

enum {
  MT_DELTA_BYTES =
      1150, /* of a whole message, to fit one datagram with the headers of ENet and DTLS */
  MT_DELTA_HISTORY = 32, /* poses that each end remembers for an entity */
  MT_STEPS_PER_UNIT = 1024,
  MT_STEPS_PER_TURN = 65536,
};

enum {
  MT_CELL_OWNER,
  MT_CELL_IS_AVATAR,
  MT_CELL_PARENT,
  MT_CELL_SPEED,
  MT_CELL_RADIUS,
  MT_CELL_TELEPORTS,
  MT_CELL_ANCHOR_VELOCITY, /* three cells */
  MT_CELL_ANCHOR_TIME = MT_CELL_ANCHOR_VELOCITY + 3,
  MT_CELL_GRAVITY,
  MT_CELL_MOTION, /* a list: see below */
  MT_CELL_IGNORED,
  MT_ENTITY_CELLS,
};

/* The numbers of MT_CELL_MOTION. Zeroes at its end are left out. */
enum {
  MT_MOTION_VELOCITY = 0,
  MT_MOTION_PUSHED = 3,
  MT_MOTION_STEADY_PUSH = 6,
  MT_MOTION_PUSH_IS_LATE = 9,
  MT_MOTION_NUMBERS,
};

enum { MT_CELL_NAME, MT_CELL_CONNECTED, MT_CELL_IS_BOT, MT_PLAYER_CELLS };
enum { MT_FIRST_DECLARED_CELL = 16 };

/* No position is further out, so sums and products of steps stay exact in any language. */
#define MT_FURTHEST_STEP (INT64_C(1) << 44)

static inline int64_t mt_steps_of(double value, double per_unit) {
  double steps = value * per_unit;
  if (!(fabs(steps) < (double)MT_FURTHEST_STEP))
    return steps > 0 ? MT_FURTHEST_STEP : -MT_FURTHEST_STEP;
  return (int64_t)(steps + copysign(0.5, steps));
}

/* Angles and serials are 16 bits, and go round. */
static inline int16_t mt_wrap(int64_t steps) {
  return (int16_t)((int32_t)(((uint64_t)steps + 0x8000) & 0xffff) - 0x8000);
}

static inline int16_t mt_steps_of_angle(double radians) {
  return mt_wrap(mt_steps_of(radians, MT_STEPS_PER_TURN / (2 * M_PI)));
}

static inline double mt_angle_of_steps(int16_t steps) {
  return steps * (2 * M_PI / MT_STEPS_PER_TURN);
}

typedef struct mt_pose {
  int64_t position[3];
  int16_t angles[3]; /* yaw, pitch, roll */
} mt_pose;

/* Which remembered poses a guess is made from: the one `age` snapshots ago, and the one `span`
 * before that. 0 stands for none. */
typedef struct mt_baseline {
  uint8_t age, span;
} mt_baseline;

static inline bool mt_baseline_equal(mt_baseline a, mt_baseline b) {
  return a.age == b.age && a.span == b.span;
}

/* `history` has MT_DELTA_HISTORY slots, by serial. */
mt_pose mt_pose_guess(const mt_pose *history, uint32_t serial, mt_baseline baseline);
void mt_pose_write(const mt_pose *pose, const mt_pose *guess, mt_bit_writer *writer);
mt_pose mt_pose_read(const mt_pose *guess, mt_bit_reader *reader);

/* Which snapshots a client has applied. */
typedef struct mt_ack {
  bool any;
  uint16_t serial;  /* the latest */
  uint32_t earlier; /* bit i stands for serial - 1 - i */
} mt_ack;

#endif
