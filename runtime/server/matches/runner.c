#include "server/matches/runner.h"

#include "base/clock.h"
#include "room/view.h"

#include <math.h>

enum {
  RECORDING_TICKS = 32, /* how much of a whole recording gathers before it is handed on */
  FOOTPRINT_TICKS = 64, /* how long a footprint serves */
};

bool mt_runner_open(mt_runner *runner, mt_room *room, bool record, mt_error *error) {
  runner->room = room;
  runner->sync = mt_sync_create();
  /* Without these a match still plays, so failing to start one isn't fatal. */
  runner->recent = mt_recorder_create(MT_RECORD_RECENT, room);
  runner->whole = record ? mt_recorder_create(MT_RECORD_ALL, room) : NULL;
  return runner->sync || mt_fail_memory(error);
}

void mt_runner_close(mt_runner *runner) {
  MT_EACH (client, &runner->clients)
    mt_viewer_destroy(client->viewer);
  mt_array_free(&runner->clients);
  mt_array_free(&runner->footprint);
  if (runner->sync)
    mt_sync_destroy(runner->sync);
  if (runner->recent)
    mt_recorder_destroy(runner->recent);
  if (runner->whole)
    mt_recorder_destroy(runner->whole);
  if (runner->room)
    mt_room_destroy(runner->room);
  mt_buffer_free(&runner->own_settings);
  mt_buffer_free(&runner->inbox);
  mt_buffer_free(&runner->outbox);
  mt_buffer_free(&runner->events);
  mt_buffer_free(&runner->effects);
  mt_buffer_free(&runner->message);
  *runner = (mt_runner){0};
}

/* An empty buffer, for `post` to put in the outbox. */
static mt_buffer *draft(mt_runner *runner) {
  mt_buffer_clear(&runner->message);
  return &runner->message;
}

static void post(mt_runner *runner, uint8_t kind, uint64_t id) {
  if (!runner->message.failed && runner->message.size > 0)
    mt_batch_add(&runner->outbox, kind, id, mt_buffer_bytes(&runner->message));
}

/* Where the player is, or would go. */
static size_t client_index(const mt_runner *runner, uint64_t player) {
  size_t at;
  MT_LOWER_BOUND(at, runner->clients.count, runner->clients.items[at].player < player);
  return at;
}

static mt_runner_client *find_client(const mt_runner *runner, uint64_t player) {
  size_t index = client_index(runner, player);
  bool found = index < runner->clients.count && runner->clients.items[index].player == player;
  return found ? &runner->clients.items[index] : NULL;
}

static void detach(mt_runner *runner, uint64_t player) {
  mt_runner_client *client = find_client(runner, player);
  if (!client)
    return;
  mt_viewer_destroy(client->viewer);
  mt_array_remove(&runner->clients, (size_t)(client - runner->clients.items));
}

static void attach(mt_runner *runner, uint32_t player, mt_bytes data) {
  mt_attachment attachment;
  memcpy(&attachment, data.data, sizeof attachment);
  detach(runner, player);
  mt_viewer *viewer = NULL;
  if (mt_array_reserve(&runner->clients, runner->clients.count + 1))
    viewer = mt_viewer_create(player, attachment.form, attachment.epoch);
  if (!viewer)
    return;
  size_t index = client_index(runner, player);
  mt_runner_client *at = &runner->clients.items[index];
  memmove(at + 1, at, (runner->clients.count++ - index) * sizeof *at);
  *at = (mt_runner_client){.player = player, .epoch = attachment.epoch, .viewer = viewer};
}

static void announce(mt_runner *runner, uint64_t player) {
  mt_runner_client *client = find_client(runner, player);
  if (!client)
    return;
  client->announced = true;
  mt_sync_joined(client->viewer, runner->room, runner->custom, draft(runner));
  post(runner, MT_OUTBOX_JOINED, (uint64_t)client->epoch << 32 | player);
  mt_sync_map(runner->room, draft(runner));
  post(runner, MT_EFFECT_SEND, player);
}

static void take_input(mt_runner *runner, const mt_item *item) {
  mt_runner_client *client = find_client(runner, item->id);
  if (!client)
    return;
  mt_message message;
  mt_error error;
  if (mt_message_open(item->data, MT_UNPACK_MAX_DEPTH, &message, &error) &&
      mt_sync_input(runner->sync, client->viewer, runner->room, &message, &runner->events, &error))
    return;
  mt_message_error(draft(runner), "bad_packet", mt_bytes_of_text("input"), "%s", error.text);
  post(runner, MT_EFFECT_REJECTED, item->id);
}

/* A room counts the date on by its own time, so it is told only when the two have come apart. */
static void correct_date(mt_runner *runner) {
  const double tolerance = 0.5;
  int64_t now = mt_clock_wall() / MT_MILLISECOND;
  if (fabs(mt_room_date(runner->room) - (double)now / 1000) > tolerance)
    mt_batch_add(&runner->events, MT_EVENT_DATE, (uint64_t)now, (mt_bytes){0});
}

static void read_inbox(mt_runner *runner) {
  mt_buffer_clear(&runner->events);
  correct_date(runner);
  mt_reader inbox = mt_reader_of(mt_buffer_bytes(&runner->inbox));
  for (mt_item item; mt_batch_next(&inbox, &item);) {
    if (item.kind == MT_INBOX_INPUT)
      take_input(runner, &item);
    else if (item.kind == MT_INBOX_ATTACH)
      attach(runner, (uint32_t)item.id, item.data);
    else if (item.kind == MT_INBOX_DETACH)
      detach(runner, item.id);
    else
      mt_batch_add(&runner->events, item.kind, item.id, item.data);

    if (item.kind != MT_EVENT_RECONNECT)
      continue;
    /* `joined` must come before what the `reconnect` handlers send. */
    if (mt_room_player(runner->room, (uint32_t)item.id))
      announce(runner, item.id);
    else
      detach(runner, item.id);
  }
  mt_buffer_clear(&runner->inbox);
}

static void report_fault(mt_runner *runner, uint64_t index) {
  size_t count;
  const mt_fault *faults = mt_room_faults(runner->room, &count);
  if (index >= count)
    return;
  mt_buffer *out = draft(runner);
  const char *texts[] = {faults[index].message, faults[index].traceback, faults[index].handler};
  for (size_t i = 0; i < MT_COUNT(texts); i++) {
    const char *text = texts[i] ? texts[i] : "";
    mt_buffer_sized(out, mt_bytes_of(text, strlen(text) + 1));
  }
  post(runner, MT_OUTBOX_FAULT, 0);
}

static void send_map(mt_runner *runner) {
  runner->revision++;
  mt_sync_map(runner->room, draft(runner));
  post(runner, MT_EFFECT_SEND, 0);
}

static void pass_on_effects(mt_runner *runner) {
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&runner->effects));
  bool map_sent = false; /* the room has only its last one by now */
  for (mt_item item; mt_batch_next(&effects, &item);) {
    if (item.kind == MT_EFFECT_JOINED) {
      announce(runner, item.id);
    } else if (item.kind == MT_EFFECT_FAULT) {
      report_fault(runner, item.id);
    } else if (item.kind == MT_EFFECT_MAP) {
      if (!map_sent)
        send_map(runner);
      map_sent = true;
    } else {
      if (item.kind == MT_EFFECT_LEFT || item.kind == MT_EFFECT_REFUSED)
        detach(runner, item.id);
      mt_batch_add(&runner->outbox, item.kind, item.id, item.data);
    }
  }
}

static const mt_viewer *viewer_at(const mt_runner *runner, size_t index) {
  return index < runner->clients.count ? runner->clients.items[index].viewer : NULL;
}

static void write_snapshots(mt_runner *runner) {
  if (!mt_sync_begin(runner->sync, runner->room))
    return;
  for (size_t i = 0; i < runner->clients.count; i++) {
    const mt_runner_client *client = &runner->clients.items[i];
    mt_viewer_look_ahead(viewer_at(runner, i + 1), viewer_at(runner, i + 2));
    if (client->announced && mt_sync_snapshot(runner->sync, client->viewer, draft(runner)))
      post(runner, MT_OUTBOX_SNAPSHOT, client->player);
  }
}

static void record_step(mt_runner *runner) {
  mt_bytes events = mt_buffer_bytes(&runner->events), effects = mt_buffer_bytes(&runner->effects);
  if (runner->recent)
    mt_recorder_step(runner->recent, runner->room, events, effects);
  if (!runner->whole)
    return;
  mt_recorder_step(runner->whole, runner->room, events, effects);
  if (mt_room_status_of(runner->room).tick % RECORDING_TICKS == 0 &&
      mt_recorder_take(runner->whole, runner->room, false, draft(runner)))
    post(runner, MT_OUTBOX_RECORDING, 0);
}

static void renew_footprint(mt_runner *runner) {
  mt_footprint *footprint = &runner->footprint;
  footprint->count = 0;
  mt_footprint_add_array(footprint, &runner->clients);
  for (size_t i = 0; i < mt_prefetch_count(runner->clients.count); i++)
    mt_viewer_add_footprint(runner->clients.items[i].viewer, footprint);
  mt_footprint_add_buffer(footprint, &runner->events);
  mt_room_add_footprint(runner->room, footprint);
  mt_sync_add_footprint(runner->sync, footprint);
  mt_footprint_add_buffer(footprint, &runner->message);
  mt_footprint_add_buffer(footprint, &runner->outbox);
  mt_footprint_add_head(footprint, runner->recent);
}

void mt_runner_step(mt_runner *runner) {
  mt_prefetch(runner->inbox.data,
              mt_prefetch_count(runner->inbox.size / MT_CACHE_LINE + 1) * MT_CACHE_LINE);
  mt_footprint_prefetch(&runner->footprint);
  read_inbox(runner);
  mt_buffer_clear(&runner->effects);
  mt_room_step(runner->room, mt_buffer_bytes(&runner->events), &runner->effects);
  pass_on_effects(runner);
  write_snapshots(runner);
  record_step(runner);
  if (runner->steps++ % FOOTPRINT_TICKS == 0)
    renew_footprint(runner);
}

void mt_runner_report_profiles(mt_runner *runner) {
  mt_buffer_clear(&runner->effects);
  mt_room_profiles(runner->room, &runner->effects);
  pass_on_effects(runner);
}

bool mt_runner_swap(mt_runner *runner, mt_room **room, const char *version, uint32_t epoch,
                    mt_error *error) {
  mt_room *successor = *room;
  mt_buffer_clear(&runner->effects);
  if (!mt_room_take_over(successor, runner->room, &runner->effects, error))
    return false;
  *room = runner->room;
  runner->room = successor;
  runner->revision++;
  mt_room_set_profiling(successor, runner->profiling);

  /* Clients need the new schema before anything that the `reload` handlers sent. */
  MT_EACH (client, &runner->clients) {
    mt_sync_reloaded(client->viewer, successor, version, epoch, draft(runner));
    post(runner, MT_EFFECT_SEND, client->player);
  }
  pass_on_effects(runner);
  if (runner->recent)
    mt_recorder_reload(runner->recent, successor);
  if (runner->whole)
    mt_recorder_reload(runner->whole, successor);
  return true;
}
