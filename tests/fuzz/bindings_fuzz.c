/* Whatever a script passes to a binding, it gets a Lua error at worst; and whatever state it then
 * leaves, if it saves, loads again. bindings.lua turns the input into calls. */
#include "support/play.h"
#include "sync/sync.h"
#include "system/file.h"

#include <stdio.h>
#include <stdlib.h>

static mt_play original;

static void add_run_packet(mt_buffer *events, mt_bytes code) {
  mt_buffer message = {0};
  mt_message_begin(&message, "run", 1);
  mt_pack_text(&message, "code");
  mt_pack_binary(&message, code);
  mt_batch_add(events, MT_EVENT_PACKET, 1, mt_buffer_bytes(&message));
  mt_buffer_free(&message);
}

static void send_snapshots(const mt_room *room, mt_buffer *out) {
  mt_sync *sync = mt_sync_create();
  bool due = mt_sync_begin(sync, room);
  for (mt_snapshot_form form = MT_SNAPSHOTS_PLAIN; due && form <= MT_SNAPSHOTS_DELTA; form++) {
    mt_viewer *viewer = mt_viewer_create(1, form, 1);
    mt_sync_snapshot(sync, viewer, out);
    mt_viewer_destroy(viewer);
  }
  mt_sync_destroy(sync);
}

static void check_that_it_loads(const mt_room_options *options, mt_bytes saved) {
  mt_error error;
  mt_buffer effects = {0};
  mt_room *copy = mt_room_create(options, &error);
  if (!mt_room_load(copy, saved, MT_LOAD_RESTORE, &effects, &error)) {
    fprintf(stderr, "a state that saved did not load: %s\n", error.text);
    abort();
  }
  mt_room_destroy(copy);
  mt_buffer_free(&effects);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!original.room) {
    mt_file_read(MT_SOURCE_DIR "/tests/fuzz/bindings.lua", 1 << 20, &original.text, NULL);
    mt_play_open(&original, mt_buffer_text(&original.text));
    mt_play_json(&original, MT_EVENT_JOIN, 1, "{'name': 'a'}");
    mt_play_json(&original, MT_EVENT_JOIN, 2, "{'name': 'b'}");
  }
  mt_error error;
  mt_room_options options = mt_room_options_of(original.room);
  mt_room *room = mt_room_create(&options, &error);
  mt_buffer events = {0}, out = {0}, saved = {0};
  mt_buffer_append(&events, original.events.data, original.events.size);
  add_run_packet(&events, mt_bytes_of(data, size));
  for (int tick = 0; tick < 3; tick++) {
    mt_room_step(room, mt_buffer_bytes(&events), &out);
    mt_buffer_clear(&events);
  }
  send_snapshots(room, &out);
  mt_room_inspect(room, &out, &error);
  if (mt_room_save(room, &saved, &error))
    check_that_it_loads(&options, mt_buffer_bytes(&saved));
  mt_room_destroy(room);
  mt_buffer_free(&events);
  mt_buffer_free(&out);
  mt_buffer_free(&saved);
  return 0;
}
