/* A saved state that has things set aside is damaged, and loaded by scripts that take them back. */
#include "edits.h"
#include "support/hoard.h"

static mt_play play;
static mt_room *whole;
static mt_buffer specimen;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!play.room) {
    mt_hoard_open(&play);
    mt_play_reload(&play, mt_hoard_half);
    mt_play_step(&play, 5);
    mt_room_save(play.room, &specimen, NULL);
    whole = mt_play_create(&play, mt_hoard_whole);
  }
  mt_buffer saved = {0}, out = {0};
  mt_buffer_append(&saved, specimen.data, specimen.size);
  mt_apply_edits(&saved, mt_bytes_of(data, size));

  mt_room *const models[] = {play.room, whole};
  for (size_t i = 0; i < 2; i++) {
    mt_error error;
    mt_room_options options = mt_room_options_of(models[i]);
    mt_room *room = mt_room_create(&options, &error);
    if (mt_room_load(room, mt_buffer_bytes(&saved), MT_LOAD_RELOAD, &out, &error)) {
      for (int tick = 0; tick < 5; tick++)
        mt_room_step(room, (mt_bytes){0}, &out);
      mt_room_save(room, &out, &error);
    }
    mt_room_destroy(room);
  }
  mt_buffer_free(&saved);
  mt_buffer_free(&out);
  return 0;
}
