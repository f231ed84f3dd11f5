#include "support/netsim.h"

#include "base/clock.h"
#include "modes/bundle.h"
#include "support/bundle.h"

#include <stdio.h>

mt_netsim *mt_netsim_create(uint64_t seed) {
  mt_netsim *sim = calloc(1, sizeof *sim);
  if (!sim)
    abort();
  sim->link = (mt_link_options){75 * MT_MILLISECOND, 30 * MT_MILLISECOND, 0.05, 0.02, seed << 20};
  sim->limits = mt_limits_defaults();
  sim->limits.tick_cpu_ms = sim->limits.load_cpu_ms = 60000; /* real time has no say here */
  sim->frame = MT_SECOND / 144;
  return sim;
}

static void stop_viewing(mt_netsim_peer *peer) {
  if (peer->viewer) {
    mt_viewer_destroy(peer->viewer);
    mt_viewer_destroy(peer->plain_viewer);
  }
  peer->viewer = peer->plain_viewer = NULL;
}

static void post(mt_netsim_peer *peer, mt_event_kind kind, mt_bytes data) {
  assert_true(mt_batch_add(&peer->seat->events, kind, peer->id, data));
}

void mt_netsim_cut(mt_netsim_peer *peer) {
  if (peer->connected && peer->seat)
    post(peer, MT_EVENT_DISCONNECT, (mt_bytes){0});
  peer->connected = false;
  stop_viewing(peer);
}

void mt_netsim_destroy(mt_netsim *sim) {
  for (mt_netsim_peer *peer = sim->peers; peer < sim->peers + sim->peer_count; peer++) {
    mt_client_destroy(peer->player.client);
    mt_buffer_free(&peer->player.inbox);
    stop_viewing(peer);
    mt_link_free(&peer->up);
    mt_link_free(&peer->down);
    for (size_t i = 0; i < MT_NETSIM_KEPT; i++)
      mt_buffer_free(&peer->plain[i]);
  }
  for (mt_netsim_room *host = sim->rooms; host < sim->rooms + MT_NETSIM_ROOMS; host++) {
    if (!host->room)
      continue;
    mt_sync_destroy(host->sync);
    mt_room_destroy(host->room);
    mt_buffer_free(&host->events);
  }
  free(sim);
}

/* The server's end */

static void deliver(mt_netsim_peer *peer, mt_delivery delivery, mt_bytes message) {
  if (peer->connected && message.size > 0)
    assert_true(mt_link_send(&peer->down, peer->sim->now, delivery, message));
}

/* Sends the buffer reliably, and frees it. */
static void say(mt_netsim_peer *peer, mt_buffer *message) {
  deliver(peer, MT_RELIABLE, mt_buffer_bytes(message));
  mt_buffer_free(message);
  *message = (mt_buffer){0};
}

static void start_viewing(mt_netsim_peer *peer) {
  stop_viewing(peer);
  uint32_t epoch = ++peer->sim->epochs;
  peer->viewer = mt_viewer_create(peer->id, MT_SNAPSHOTS_DELTA, epoch);
  peer->plain_viewer = mt_viewer_create(peer->id, MT_SNAPSHOTS_PLAIN, epoch);
  mt_buffer out = {0};
  mt_sync_joined(peer->viewer, peer->seat->room, false, &out);
  say(peer, &out);
  mt_sync_map(peer->seat->room, &out);
  say(peer, &out);
}

static void take_effects(mt_netsim *sim, mt_netsim_room *host, mt_buffer *effects) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(effects));
  for (mt_item item; mt_batch_next(&reader, &item);) {
    size_t count;
    if (item.kind == MT_EFFECT_FAULT && !sim->expects_faults)
      fail_msg("%s", mt_room_faults(host->room, &count)[item.id].message);
    if (item.kind == MT_EFFECT_REPLY &&
        !mt_data_number(mt_data_get((mt_data){item.data.data, item.data.size, false, 0}, "ok"), 0))
      fail_msg("%.*s", MT_BYTES_ARGS(item.data));
    for (mt_netsim_peer *peer = sim->peers; peer < sim->peers + sim->peer_count; peer++) {
      mt_buffer out = {0};
      if (peer->seat != host || (item.id != 0 && item.id != peer->id))
        continue;
      if (item.kind == MT_EFFECT_JOINED)
        start_viewing(peer);
      else if (item.kind == MT_EFFECT_MAP)
        mt_sync_map(host->room, &out);
      else if (item.kind == MT_EFFECT_SEND || item.kind == MT_EFFECT_REJECTED)
        deliver(peer, MT_RELIABLE, item.data);
      say(peer, &out);
    }
  }
  mt_buffer_free(effects);
}

void mt_netsim_load(mt_netsim *sim, size_t room, const char *lua) {
  mt_error error;
  mt_bundle *bundle = mt_bundle_of_text(lua, MT_SOURCE_DIR "/scripts", &error);
  assert_ok(bundle, error);
  mt_netsim_load_bundle(sim, room, bundle);
}

void mt_netsim_load_bundle(mt_netsim *sim, size_t room, mt_bundle *bundle) {
  mt_netsim_room *host = &sim->rooms[room];
  mt_error error;
  mt_room_options options = {room ? "1" : "0", bundle, .seed = sim->link.seed, &sim->limits};
  mt_room *old = host->room;
  assert_ok(host->room = mt_room_create(&options, &error), error);
  mt_bundle_release(bundle);
  if (!old) {
    host->sync = mt_sync_create();
    host->due = sim->now;
    return;
  }
  mt_buffer effects = {0}, out = {0};
  assert_ok(mt_room_take_over(host->room, old, &effects, &error), error);
  mt_room_destroy(old);
  for (mt_netsim_peer *peer = sim->peers; peer < sim->peers + sim->peer_count; peer++) {
    if (peer->seat != host || !peer->viewer)
      continue;
    mt_sync_reloaded(peer->plain_viewer, host->room, "next", ++sim->epochs, &out);
    mt_buffer_clear(&out);
    mt_sync_reloaded(peer->viewer, host->room, "next", sim->epochs, &out);
    say(peer, &out);
  }
  take_effects(sim, host, &effects);
}

void mt_netsim_eval(mt_netsim *sim, size_t room, const char *lua) {
  assert_true(mt_batch_add(&sim->rooms[room].events, MT_EVENT_EVAL, 1, mt_bytes_of_text(lua)));
}

static void step(mt_netsim *sim, mt_netsim_room *host) {
  mt_buffer effects = {0}, out = {0};
  mt_room_step(host->room, mt_buffer_bytes(&host->events), &effects);
  mt_buffer_clear(&host->events);
  take_effects(sim, host, &effects);
  host->due += (int64_t)(MT_SECOND / mt_room_schema(host->room)->tick_rate);
  if (!mt_sync_begin(host->sync, host->room))
    return;
  for (mt_netsim_peer *peer = sim->peers; peer < sim->peers + sim->peer_count; peer++) {
    mt_buffer_clear(&out);
    if (peer->seat != host || !peer->viewer || !mt_sync_snapshot(host->sync, peer->viewer, &out))
      continue;
    deliver(peer, MT_UNRELIABLE, mt_buffer_bytes(&out));
    mt_buffer *plain = &peer->plain[mt_room_status_of(host->room).tick % MT_NETSIM_KEPT];
    mt_buffer_clear(plain);
    if (sim->comparing)
      mt_sync_snapshot(host->sync, peer->plain_viewer, plain);
  }
  mt_buffer_free(&out);
}

static void greet(mt_netsim_peer *peer) {
  mt_buffer out = {0};
  mt_message_begin(&out, "welcome", 2);
  mt_pack_key_int(&out, "player", peer->id);
  mt_pack_key_text(&out, "key", "secret");
  say(peer, &out);
  if (peer->seat) {
    post(peer, MT_EVENT_RECONNECT, (mt_bytes){0});
    start_viewing(peer);
  }
}

static void seat(mt_netsim_peer *peer, mt_bytes request) {
  char id[8];
  mt_data fields = {.packed = request.data, .size = request.size};
  if (peer->seat)
    post(peer, MT_EVENT_LEAVE, mt_bytes_of_text("left"));
  stop_viewing(peer);
  peer->seat = &peer->sim->rooms[*mt_data_text(mt_data_get(fields, "room"), id, sizeof id) == '1'];
  mt_buffer join = {0};
  mt_pack_map(&join, 1);
  mt_pack_key_text(&join, "name", "peer");
  post(peer, MT_EVENT_JOIN, mt_buffer_bytes(&join));
  mt_buffer_free(&join);
}

static void serve(mt_netsim_peer *peer, mt_bytes whole) {
  mt_message message;
  mt_error error;
  mt_buffer out = {0};
  assert_ok(mt_message_open(whole, peer->sim->limits.message_depth, &message, &error), error);
  if (mt_bytes_is(message.name, "hello"))
    greet(peer);
  else if (mt_bytes_is(message.name, "mt.ping"))
    mt_message_pack(&out, mt_bytes_of_text("mt.pong"), message.body);
  else if (mt_bytes_is(message.name, "join_room"))
    seat(peer, message.body);
  else if (peer->viewer && message.compact)
    assert_ok(mt_sync_input(peer->seat->sync, peer->viewer, peer->seat->room, &message,
                            &peer->seat->events, &error),
              error);
  else if (peer->viewer)
    post(peer, MT_EVENT_PACKET, whole);
  say(peer, &out);
}

/* The client's end */

static bool dial(void *context, const char *host, int port) {
  (void)host, (void)port;
  mt_netsim_peer *peer = context;
  return peer->dialled = true;
}

static void send_up(void *context, bool reliable, const void *message, size_t size) {
  mt_netsim_peer *peer = context;
  if (peer->connected)
    assert_true(mt_link_send(&peer->up, peer->sim->now, reliable ? MT_RELIABLE : MT_UNRELIABLE,
                             mt_bytes_of(message, size)));
}

static void hang_up(void *context) {
  mt_netsim_cut(context);
}

mt_netsim_peer *mt_netsim_join(mt_netsim *sim) {
  assert_true(sim->peer_count < MT_NETSIM_PEERS);
  mt_netsim_peer *peer = &sim->peers[sim->peer_count++];
  *peer = (mt_netsim_peer){.sim = sim, .id = (uint32_t)sim->peer_count, 1, sim->now};
  mt_client_options options = mt_client_options_defaults();
  options.transport = (mt_client_transport){dial, send_up, hang_up, peer};
  options.on_message = mt_test_player_keep;
  options.context = &peer->player;
  mt_error error;
  assert_ok(peer->player.client = mt_client_create(&options, error.text, sizeof error.text), error);
  assert_true(mt_client_join(peer->player.client, &(mt_client_request){.room = "0"}));
  return peer;
}

static void renew(mt_netsim *sim, mt_link *link) {
  mt_link_free(link);
  sim->link.seed++;
  *link = mt_link_of(sim->link);
}

/* As in a game, messages wait for the start of a frame. */
static void draw_frame(mt_netsim_peer *peer) {
  mt_netsim *sim = peer->sim;
  mt_client *client = peer->player.client;
  double now = 1000 + (double)sim->now / MT_SECOND * peer->clock_rate;
  if (peer->dialled) {
    renew(sim, &peer->up);
    renew(sim, &peer->down);
    peer->dialled = false;
    peer->connected = true;
    mt_client_opened(client, now);
  }
  for (mt_delayed_message delayed;
       peer->connected && mt_link_take(&peer->down, sim->now, &delayed);) {
    uint64_t before = mt_client_status_of(client).snapshots;
    if (peer->transcript)
      assert_true(mt_batch_add(peer->transcript, 0, (uint64_t)(sim->now / MT_MILLISECOND),
                               delayed.message));
    mt_client_received(client, now, delayed.message.data, delayed.message.size);
    if (sim->on_snapshot && mt_client_status_of(client).snapshots > before)
      sim->on_snapshot(peer);
  }
  mt_client_update(client, now);
  if (sim->on_frame)
    sim->on_frame(peer);
  peer->frame_at += sim->frame;
}

void mt_netsim_run(mt_netsim *sim, double seconds) {
  for (int64_t end = sim->now + (int64_t)(seconds * MT_SECOND); sim->now < end;) {
    sim->now += MT_MILLISECOND;
    for (mt_netsim_peer *peer = sim->peers; peer < sim->peers + sim->peer_count; peer++) {
      if (sim->now >= peer->frame_at)
        draw_frame(peer);
      for (mt_delayed_message delayed;
           peer->connected && mt_link_take(&peer->up, sim->now, &delayed);)
        serve(peer, delayed.message);
    }
    for (mt_netsim_room *host = sim->rooms; host < sim->rooms + MT_NETSIM_ROOMS; host++)
      if (host->room && sim->now >= host->due)
        step(sim, host);
  }
}
