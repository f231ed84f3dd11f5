#include "wire/delta.h"

#include <stdlib.h>

static int64_t carry_on(int64_t change, mt_baseline baseline) {
  change *= baseline.age;
  return baseline.span == 1 ? change : change / baseline.span; /* mostly 1, and dividing is slow */
}

static int64_t guess_position(const mt_pose *last, const mt_pose *before, int axis,
                              mt_baseline baseline) {
  return last->position[axis] + carry_on(last->position[axis] - before->position[axis], baseline);
}

static int16_t guess_angle(const mt_pose *last, const mt_pose *before, int axis,
                           mt_baseline baseline) {
  int16_t turn = mt_wrap(last->angles[axis] - before->angles[axis]);
  return mt_wrap(last->angles[axis] + carry_on(turn, baseline));
}

mt_pose mt_pose_guess(const mt_pose *history, uint32_t serial, mt_baseline baseline) {
  if (baseline.age == 0)
    return (mt_pose){0};
  const mt_pose *last = &history[(serial - baseline.age) % MT_DELTA_HISTORY];
  const mt_pose *before = &history[(serial - baseline.age - baseline.span) % MT_DELTA_HISTORY];
  if (baseline.span == 0)
    return *last;
  return (mt_pose){{guess_position(last, before, 0, baseline),
                    guess_position(last, before, 1, baseline),
                    guess_position(last, before, 2, baseline)},
                   {guess_angle(last, before, 0, baseline), guess_angle(last, before, 1, baseline),
                    guess_angle(last, before, 2, baseline)}};
}

static uint64_t moved(const mt_pose *pose, const mt_pose *guess, int axis) {
  return mt_bits_zigzag(pose->position[axis] - guess->position[axis]);
}

static uint64_t turned(const mt_pose *pose, const mt_pose *guess, int axis) {
  return mt_bits_zigzag(mt_wrap(pose->angles[axis] - guess->angles[axis]));
}

void mt_pose_write(const mt_pose *pose, const mt_pose *guess, mt_bit_writer *writer) {
  const uint64_t level[] = {moved(pose, guess, 0), moved(pose, guess, 1), turned(pose, guess, 0)};
  const uint64_t rest[] = {moved(pose, guess, 2), turned(pose, guess, 1), turned(pose, guess, 2)};
  mt_bits_put_numbers(writer, level, 3);
  if (mt_bits_put_flag(writer, rest[0] || rest[1] || rest[2]))
    mt_bits_put_numbers(writer, rest, 3);
}

static void read_move(int64_t *position, mt_bit_reader *reader) {
  *position += mt_bits_get_signed(reader);
  reader->failed |= llabs(*position) > MT_FURTHEST_STEP;
}

static void read_turn(int16_t *angle, mt_bit_reader *reader) {
  *angle = mt_wrap(*angle + mt_bits_get_signed(reader));
}

mt_pose mt_pose_read(const mt_pose *guess, mt_bit_reader *reader) {
  mt_pose pose = *guess;
  read_move(&pose.position[0], reader);
  read_move(&pose.position[1], reader);
  read_turn(&pose.angles[0], reader);
  if (mt_bits_get_flag(reader)) {
    read_move(&pose.position[2], reader);
    read_turn(&pose.angles[1], reader);
    read_turn(&pose.angles[2], reader);
  }
  reader->failed |= llabs(pose.position[2]) > MT_FURTHEST_STEP;
  return reader->failed ? (mt_pose){0} : pose;
}
