#include "server/match/stage.h"

#include "base/prefetch.h"
#include "room/view.h"

enum { TAPE_TICKS = 32 }; /* how much of a whole recording gathers before it is handed on */

bool mt_stage_open(mt_stage *stage, mt_room *room, bool record, mt_error *error) {
  stage->room = room;
  stage->sync = mt_sync_create();
  /* Without these a match still plays, so failing to start one isn't fatal. */
  stage->recent = mt_recorder_create(MT_RECORD_RECENT, room);
  stage->whole = record ? mt_recorder_create(MT_RECORD_ALL, room) : NULL;
  return stage->sync || mt_fail_memory(error);
}

void mt_stage_close(mt_stage *stage) {
  MT_EACH (spectator, &stage->spectators)
    mt_viewer_destroy(spectator->viewer);
  mt_array_free(&stage->spectators);
  if (stage->sync)
    mt_sync_destroy(stage->sync);
  if (stage->recent)
    mt_recorder_destroy(stage->recent);
  if (stage->whole)
    mt_recorder_destroy(stage->whole);
  if (stage->room)
    mt_room_destroy(stage->room);
  mt_buffer_free(&stage->own_settings);
  mt_buffer_free(&stage->inbox);
  mt_buffer_free(&stage->outbox);
  mt_buffer_free(&stage->events);
  mt_buffer_free(&stage->effects);
  mt_buffer_free(&stage->message);
  *stage = (mt_stage){0};
}

/* An empty buffer, for `post` to put in the outbox. */
static mt_buffer *draft(mt_stage *stage) {
  mt_buffer_clear(&stage->message);
  return &stage->message;
}

static void post(mt_stage *stage, uint8_t kind, uint64_t id) {
  if (!stage->message.failed && stage->message.size > 0)
    mt_batch_add(&stage->outbox, kind, id, mt_buffer_bytes(&stage->message));
}

/* Where the player is, or would go. */
static size_t spectator_index(const mt_stage *stage, uint64_t player) {
  size_t at;
  MT_LOWER_BOUND(at, stage->spectators.count, stage->spectators.items[at].player < player);
  return at;
}

static mt_spectator *find_spectator(const mt_stage *stage, uint64_t player) {
  size_t index = spectator_index(stage, player);
  bool found = index < stage->spectators.count && stage->spectators.items[index].player == player;
  return found ? &stage->spectators.items[index] : NULL;
}

static void detach(mt_stage *stage, uint64_t player) {
  mt_spectator *spectator = find_spectator(stage, player);
  if (!spectator)
    return;
  mt_viewer_destroy(spectator->viewer);
  mt_array_remove(&stage->spectators, (size_t)(spectator - stage->spectators.items));
}

static void attach(mt_stage *stage, uint32_t player, mt_bytes data) {
  mt_attachment attachment;
  memcpy(&attachment, data.data, sizeof attachment);
  detach(stage, player);
  mt_viewer *viewer = NULL;
  if (mt_array_reserve(&stage->spectators, stage->spectators.count + 1))
    viewer = mt_viewer_create(player, attachment.form, attachment.epoch);
  if (!viewer)
    return;
  size_t index = spectator_index(stage, player);
  mt_spectator *at = &stage->spectators.items[index];
  memmove(at + 1, at, (stage->spectators.count++ - index) * sizeof *at);
  *at = (mt_spectator){.player = player, .epoch = attachment.epoch, .viewer = viewer};
}

static void announce(mt_stage *stage, uint64_t player) {
  mt_spectator *spectator = find_spectator(stage, player);
  if (!spectator)
    return;
  spectator->announced = true;
  mt_sync_joined(spectator->viewer, stage->room, stage->custom, draft(stage));
  post(stage, MT_OUTBOX_JOINED, (uint64_t)spectator->epoch << 32 | player);
  mt_sync_map(stage->room, draft(stage));
  post(stage, MT_EFFECT_SEND, player);
}

static void take_input(mt_stage *stage, const mt_item *item) {
  mt_spectator *spectator = find_spectator(stage, item->id);
  if (!spectator)
    return;
  mt_message message;
  mt_error error;
  if (mt_message_open(item->data, MT_UNPACK_MAX_DEPTH, &message, &error) &&
      mt_sync_input(stage->sync, spectator->viewer, stage->room, &message, &stage->events, &error))
    return;
  mt_message_error(draft(stage), "bad_packet", mt_bytes_of_text("input"), "%s", error.text);
  post(stage, MT_EFFECT_REJECTED, item->id);
}

static void read_inbox(mt_stage *stage) {
  mt_buffer_clear(&stage->events);
  mt_reader inbox = mt_reader_of(mt_buffer_bytes(&stage->inbox));
  for (mt_item item; mt_batch_next(&inbox, &item);) {
    if (item.kind == MT_INBOX_INPUT)
      take_input(stage, &item);
    else if (item.kind == MT_INBOX_ATTACH)
      attach(stage, (uint32_t)item.id, item.data);
    else if (item.kind == MT_INBOX_DETACH)
      detach(stage, item.id);
    else
      mt_batch_add(&stage->events, item.kind, item.id, item.data);

    if (item.kind != MT_EVENT_RECONNECT)
      continue;
    /* `joined` must come before what the `reconnect` handlers send. */
    if (mt_room_player(stage->room, (uint32_t)item.id))
      announce(stage, item.id);
    else
      detach(stage, item.id);
  }
  mt_buffer_clear(&stage->inbox);
}

static void report_fault(mt_stage *stage, uint64_t index) {
  size_t count;
  const mt_fault *faults = mt_room_faults(stage->room, &count);
  if (index >= count)
    return;
  mt_buffer *out = draft(stage);
  const char *texts[] = {faults[index].message, faults[index].traceback, faults[index].handler};
  for (size_t i = 0; i < MT_COUNT(texts); i++) {
    const char *text = texts[i] ? texts[i] : "";
    mt_buffer_sized(out, mt_bytes_of(text, strlen(text) + 1));
  }
  post(stage, MT_OUTBOX_FAULT, 0);
}

static void send_map(mt_stage *stage) {
  stage->revision++;
  mt_sync_map(stage->room, draft(stage));
  post(stage, MT_EFFECT_SEND, 0);
}

static void pass_on_effects(mt_stage *stage) {
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&stage->effects));
  bool map_sent = false; /* the room has only its last one by now */
  for (mt_item item; mt_batch_next(&effects, &item);) {
    if (item.kind == MT_EFFECT_JOINED) {
      announce(stage, item.id);
    } else if (item.kind == MT_EFFECT_FAULT) {
      report_fault(stage, item.id);
    } else if (item.kind == MT_EFFECT_MAP) {
      if (!map_sent)
        send_map(stage);
      map_sent = true;
    } else {
      if (item.kind == MT_EFFECT_LEFT || item.kind == MT_EFFECT_REFUSED)
        detach(stage, item.id);
      mt_batch_add(&stage->outbox, item.kind, item.id, item.data);
    }
  }
}

static void write_snapshots(mt_stage *stage) {
  if (!mt_sync_begin(stage->sync, stage->room))
    return;
  MT_EACH (spectator, &stage->spectators) {
    if (spectator->announced && mt_sync_snapshot(stage->sync, spectator->viewer, draft(stage)))
      post(stage, MT_OUTBOX_SNAPSHOT, spectator->player);
  }
}

static void record_step(mt_stage *stage) {
  mt_bytes events = mt_buffer_bytes(&stage->events), effects = mt_buffer_bytes(&stage->effects);
  if (stage->recent)
    mt_recorder_step(stage->recent, stage->room, events, effects);
  if (!stage->whole)
    return;
  mt_recorder_step(stage->whole, stage->room, events, effects);
  if (mt_room_status_of(stage->room).tick % TAPE_TICKS == 0 &&
      mt_recorder_take(stage->whole, stage->room, false, draft(stage)))
    post(stage, MT_OUTBOX_TAPE, 0);
}

static void prefetch(const mt_stage *stage) {
  for (size_t i = 0; i < mt_prefetch_count(stage->spectators.count); i++)
    mt_viewer_prefetch(stage->spectators.items[i].viewer);
  mt_room_prefetch(stage->room);
  mt_sync_prefetch(stage->sync);
}

void mt_stage_step(mt_stage *stage) {
  prefetch(stage);
  read_inbox(stage);
  mt_buffer_clear(&stage->effects);
  mt_room_step(stage->room, mt_buffer_bytes(&stage->events), &stage->effects);
  pass_on_effects(stage);
  write_snapshots(stage);
  record_step(stage);
}

void mt_stage_report_profiles(mt_stage *stage) {
  mt_buffer_clear(&stage->effects);
  mt_room_profiles(stage->room, &stage->effects);
  pass_on_effects(stage);
}

bool mt_stage_swap(mt_stage *stage, mt_room **room, const char *version, uint32_t epoch,
                   mt_error *error) {
  mt_room *successor = *room;
  mt_buffer_clear(&stage->effects);
  if (!mt_room_take_over(successor, stage->room, &stage->effects, error))
    return false;
  *room = stage->room;
  stage->room = successor;
  stage->revision++;
  mt_room_set_profiling(successor, stage->profiling);

  /* Clients need the new schema before anything that the `reload` handlers sent. */
  MT_EACH (spectator, &stage->spectators) {
    mt_sync_reloaded(spectator->viewer, successor, version, epoch, draft(stage));
    post(stage, MT_EFFECT_SEND, spectator->player);
  }
  pass_on_effects(stage);
  if (stage->recent)
    mt_recorder_reload(stage->recent, successor);
  if (stage->whole)
    mt_recorder_reload(stage->whole, successor);
  return true;
}
