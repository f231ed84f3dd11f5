/* A damaged recording plays, or is refused. The first byte picks a chunk to edit under a mended
 * checksum, which reaches the bundles and events inside; or else the file's own bytes. */
#include "edits.h"
#include "room/chunk.h"
#include "room/replay.h"
#include "support/brawl.h"

static mt_buffer specimen;

static void record(void) {
  mt_play play = {0};
  mt_play_open(&play, mt_brawl_source(&play, 3));
  play.recorder = mt_recorder_create(MT_RECORD_ALL, play.room);
  mt_brawl(&play, 1, 25);
  mt_play_reload(&play, NULL);
  mt_brawl(&play, 26, 35);
  mt_recorder_take(play.recorder, play.room, true, &specimen);
  mt_play_close(&play);
}

static void edit(mt_buffer *out, size_t chosen, mt_bytes edits) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&specimen));
  mt_chunk_read_signature(&reader, NULL);
  mt_chunk_write_signature(out);
  size_t index = 0;
  for (mt_item chunk; mt_chunk_read(&reader, &chunk) == MT_CHUNK_WHOLE; index++) {
    mt_buffer content = {0};
    mt_buffer_append(&content, chunk.data.data, chunk.data.size);
    if (index == chosen)
      mt_apply_edits(&content, edits);
    mt_chunk_write(out, chunk.kind, mt_buffer_bytes(&content));
    mt_buffer_free(&content);
  }
  if (chosen >= index)
    mt_apply_edits(out, edits);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (specimen.size == 0)
    record();
  if (size == 0)
    return 0;
  mt_buffer recording = {0}, effects = {0};
  edit(&recording, data[0] % 8, mt_bytes_of(data + 1, size - 1));

  mt_error error;
  mt_limits limits = mt_limits_defaults();
  mt_replay *replay = mt_replay_open(mt_buffer_bytes(&recording), NULL, &limits, &error);
  while (replay && mt_replay_step(replay, &effects, &error) == MT_REPLAY_STEPPED)
    mt_buffer_clear(&effects);
  mt_replay_close(replay);
  mt_buffer_free(&recording);
  mt_buffer_free(&effects);
  return 0;
}
