#include "wire/delta.h"

#include <stdlib.h>

static int64_t carry_on(int64_t change, mt_baseline baseline) {
  change *= baseline.age;
  return baseline.span == 1 ? change : change / baseline.span; /* mostly 1, and dividing is slow */
}

mt_pose mt_pose_guess(const mt_pose *history, uint32_t serial, mt_baseline baseline) {
  if (baseline.age == 0)
    return (mt_pose){0};
  mt_pose guess = history[(serial - baseline.age) % MT_DELTA_HISTORY];
  const mt_pose *before = &history[(serial - baseline.age - baseline.span) % MT_DELTA_HISTORY];
  for (size_t i = 0; baseline.span > 0 && i < 3; i++) {
    int16_t turn = mt_wrap(guess.angles[i] - before->angles[i]);
    guess.position[i] += carry_on(guess.position[i] - before->position[i], baseline);
    guess.angles[i] = mt_wrap(guess.angles[i] + carry_on(turn, baseline));
  }
  return guess;
}

void mt_pose_write(const mt_pose *pose, const mt_pose *guess, mt_bit_writer *writer) {
  int64_t moved[3], turned[3];
  for (size_t i = 0; i < 3; i++) {
    moved[i] = pose->position[i] - guess->position[i];
    turned[i] = mt_wrap(pose->angles[i] - guess->angles[i]);
  }
  mt_bits_put_signed(writer, moved[0]);
  mt_bits_put_signed(writer, moved[1]);
  mt_bits_put_signed(writer, turned[0]);
  if (mt_bits_put_flag(writer, moved[2] || turned[1] || turned[2])) {
    mt_bits_put_signed(writer, moved[2]);
    mt_bits_put_signed(writer, turned[1]);
    mt_bits_put_signed(writer, turned[2]);
  }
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
