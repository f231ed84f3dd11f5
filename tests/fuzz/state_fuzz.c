/* A damaged saved state is refused, or loads into a room that plays, sends and saves. */
#include "edits.h"
#include "support/brawl.h"
#include "sync/sync.h"

static mt_play play;
static mt_buffer specimen;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!play.room) {
    mt_play_open(&play, mt_brawl_source(&play, 3));
    mt_brawl(&play, 1, 100);
    mt_room_save(play.room, &specimen, NULL);
    mt_brawl_events(&play, 101);
  }
  mt_buffer saved = {0}, out = {0};
  mt_buffer_append(&saved, specimen.data, specimen.size);
  mt_apply_edits(&saved, mt_bytes_of(data, size));

  mt_error error;
  mt_room_options options = mt_room_options_of(play.room);
  mt_room *room = mt_room_create(&options, &error);
  if (mt_room_load(room, mt_buffer_bytes(&saved), MT_LOAD_RELOAD, &out, &error)) {
    mt_room_step(room, mt_buffer_bytes(&play.events), &out);
    for (int tick = 0; tick < 10; tick++)
      mt_room_step(room, (mt_bytes){0}, &out);
    mt_sync_overview(room, &out);
    mt_room_inspect(room, &out, &error);
    mt_room_save(room, &out, &error);
  }
  mt_room_destroy(room);
  mt_buffer_free(&saved);
  mt_buffer_free(&out);
  return 0;
}
