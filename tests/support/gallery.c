#include "support/gallery.h"

#include "modes/bundle.h"
#include "support/bundle.h"
#include "support/mirror_pack.h"

#include <stdio.h>

mt_room *mt_gallery_room(const char *init, const mt_limits *limits) {
  mt_error error;
  mt_bundle *bundle = mt_bundle_of_text(init, MT_SOURCE_DIR "/scripts", &error);
  assert_ok(bundle, error);
  const mt_room_options options = {.id = "gallery", .bundle = bundle, .seed = 1, .limits = limits};
  mt_room *room = mt_room_create(&options, &error);
  assert_ok(room, error);
  mt_bundle_release(bundle);
  return room;
}

void mt_gallery_open(mt_gallery *gallery, const char *init) {
  *gallery = (mt_gallery){.limits = mt_limits_defaults(), .epoch = 70000, .sync = mt_sync_create()};
  gallery->limits.tick_cpu_ms = 10000; /* a busy machine must not cut a handler short */
  gallery->room = mt_gallery_room(init, &gallery->limits);
}

static void free_watcher(mt_watcher *watcher) {
  mt_viewer_destroy(watcher->plain_viewer);
  mt_viewer_destroy(watcher->delta_viewer);
  mt_mirror_free(&watcher->mirror);
  mt_schema_free(watcher->schema);
  mt_buffer_free(&watcher->greeting);
  mt_buffer_free(&watcher->plain);
  mt_buffer_free(&watcher->delta);
  MT_EACH (parcel, &watcher->parcels) {
    mt_buffer_free(&parcel->message);
    mt_buffer_free(&parcel->plain);
  }
  mt_array_free(&watcher->parcels);
  *watcher = (mt_watcher){0};
}

void mt_gallery_close(mt_gallery *gallery) {
  for (size_t i = 0; i < MT_GALLERY_SEATS; i++)
    free_watcher(&gallery->watchers[i]);
  mt_sync_destroy(gallery->sync);
  mt_room_destroy(gallery->room);
  mt_buffer_free(&gallery->events);
  mt_buffer_free(&gallery->effects);
  mt_buffer_free(&gallery->text);
}

static mt_message open_message(const mt_buffer *bytes) {
  mt_message message;
  mt_error error;
  assert_false(bytes->failed);
  assert_ok(mt_message_open(mt_buffer_bytes(bytes), MT_UNPACK_MAX_DEPTH, &message, &error), error);
  return message;
}

const char *mt_gallery_text(mt_gallery *gallery, const mt_buffer *message) {
  mt_buffer *text = &gallery->text;
  mt_buffer_clear(text);
  assert_true(mt_json_print(open_message(message).body, JSON_COMPACT, text, NULL));
  for (size_t i = 0; i < text->size; i++)
    text->data[i] = text->data[i] == '"' ? '\'' : text->data[i];
  return mt_buffer_text(text);
}

static void take_greeting(mt_watcher *watcher) {
  mt_unpacker unpacker = {0};
  mt_buffer description = {0};
  mt_error error;
  const msgpack_object *fields = mt_unpack(&unpacker, open_message(&watcher->greeting).body, NULL);
  mt_pack_object(&description, mt_map_get(fields, "schema"));
  mt_schema *schema = mt_schema_parse(mt_buffer_bytes(&description), &error);
  assert_ok(schema, error);
  const mt_mirror_options options = {
      schema, watcher->player, (uint32_t)mt_map_int(fields, "epoch", 0),
      (uint64_t)mt_map_int(fields, "tick", 0), mt_map_number(fields, "time", 0)};
  mt_mirror_start(&watcher->mirror, &options);
  mt_schema_free(watcher->schema);
  watcher->schema = schema;
  mt_buffer_free(&description);
  mt_unpacker_free(&unpacker);
}

void mt_gallery_greet(mt_gallery *gallery, mt_watcher *watcher) {
  mt_viewer_destroy(watcher->plain_viewer);
  mt_viewer_destroy(watcher->delta_viewer);
  gallery->epoch++;
  watcher->plain_viewer = mt_viewer_create(watcher->player, MT_SNAPSHOTS_PLAIN, gallery->epoch);
  watcher->delta_viewer = mt_viewer_create(watcher->player, MT_SNAPSHOTS_DELTA, gallery->epoch);
  mt_sync_joined(watcher->plain_viewer, gallery->room, false, &watcher->greeting);
  mt_buffer_clear(&watcher->greeting);
  mt_sync_joined(watcher->delta_viewer, gallery->room, false, &watcher->greeting);
  take_greeting(watcher);
}

void mt_gallery_reload(mt_gallery *gallery, const char *init) {
  mt_error error;
  mt_room *room = mt_gallery_room(init, &gallery->limits);
  assert_ok(mt_room_take_over(room, gallery->room, &gallery->effects, &error), error);
  mt_room_destroy(gallery->room);
  gallery->room = room;
  gallery->epoch++;
  for (mt_watcher *each = gallery->watchers; each < gallery->watchers + MT_GALLERY_SEATS; each++) {
    if (!each->delta_viewer)
      continue;
    mt_sync_reloaded(each->plain_viewer, room, "v", gallery->epoch, &each->greeting);
    mt_buffer_clear(&each->greeting);
    mt_sync_reloaded(each->delta_viewer, room, "v", gallery->epoch, &each->greeting);
    take_greeting(each);
  }
}

static bool is_one_of(const char *key, const char *keys) {
  char word[80];
  snprintf(word, sizeof word, " %s ", key);
  return strstr(keys, word) != NULL;
}

static bool same_number(const char *key, double plain, double delta) {
  if (is_one_of(key, " yaw pitch roll "))
    return fabs(remainder(plain - delta, 2 * M_PI)) <= 1.001 * M_PI / MT_STEPS_PER_TURN;
  if (is_one_of(key, " vx vy vz ") && delta == 0)
    return true; /* most entities come without */
  if (is_one_of(key, " x y z vx vy vz camera "))
    return fabs(plain - delta) <= 0.55 / MT_STEPS_PER_UNIT;
  return is_one_of(key, " time ") ? fabs(plain - delta) < 1e-6 : plain == delta;
}

static bool same(const char *key, json_t *plain, json_t *delta) {
  if (json_is_number(plain) && json_is_number(delta))
    return same_number(key, json_number_value(plain), json_number_value(delta));
  if (json_is_array(plain) && json_is_array(delta)) {
    for (size_t i = 0; i < json_array_size(plain); i++)
      if (!same(key, json_array_get(plain, i), json_array_get(delta, i)))
        return false;
    return json_array_size(plain) == json_array_size(delta);
  }
  if (!json_is_object(plain) || !json_is_object(delta))
    return json_equal(plain, delta);
  json_t *value;
  json_object_foreach(plain, key, value) {
    if (!same(key, value, json_object_get(delta, key))) {
      print_error("the forms differ in \"%s\"\n", key);
      return false;
    }
  }
  return json_object_size(plain) == json_object_size(delta);
}

static void compare(const mt_watcher *watcher, const mt_buffer *plain_message) {
  mt_buffer rebuilt = {0};
  mt_mirror_pack(&watcher->mirror, &rebuilt);
  json_t *plain = mt_json_of_packed(open_message(plain_message).body, NULL);
  json_t *delta = mt_json_of_packed(open_message(&rebuilt).body, NULL);
  if (!same("", plain, delta)) {
    json_dumpf(plain, stderr, JSON_COMPACT);
    json_dumpf(delta, stderr, JSON_COMPACT);
    fail_msg("player %u's copy is not the plain snapshot", watcher->player);
  }
  json_decref(plain);
  json_decref(delta);
  mt_buffer_free(&rebuilt);
}

static void post(mt_gallery *gallery, mt_watcher *watcher, const mt_buffer *message,
                 bool to_server) {
  int copies = mt_random_unit(&gallery->random) < gallery->duplicates ? 2 : 1;
  while (copies-- > 0) {
    if (mt_random_unit(&gallery->random) < gallery->loss)
      continue;
    uint64_t delay = gallery->delay + mt_random_below(&gallery->random, gallery->jitter + 1);
    mt_delayed_snapshot parcel = {gallery->tick + delay, .to_server = to_server};
    mt_buffer_append(&parcel.message, message->data, message->size);
    mt_buffer_append(&parcel.plain, watcher->plain.data, to_server ? 0 : watcher->plain.size);
    assert_true(mt_array_push(&watcher->parcels, parcel));
  }
}

static void deliver(mt_gallery *gallery, mt_watcher *watcher, const mt_delayed_snapshot *parcel) {
  mt_message message = open_message(&parcel->message);
  mt_error error;
  if (parcel->to_server) {
    assert_ok(mt_sync_input(gallery->sync, watcher->delta_viewer, gallery->room, &message,
                            &gallery->events, &error),
              error);
    return;
  }
  mt_mirror_result result = mt_mirror_apply(&watcher->mirror, message.body);
  assert_int_not_equal(result, MT_MIRROR_FAILED);
  if (result == MT_MIRROR_DROPPED)
    return;
  watcher->partial += watcher->mirror.partial;
  watcher->compared += !watcher->mirror.partial;
  if (!watcher->mirror.partial)
    compare(watcher, &parcel->plain);
  mt_buffer ack = {0};
  mt_compact_input_pack(watcher->mirror.options.epoch, watcher->mirror.ack, NULL, 0, &ack);
  if (!watcher->mute)
    post(gallery, watcher, &ack, true);
  mt_buffer_free(&ack);
}

static void serve(mt_gallery *gallery, mt_watcher *watcher, bool due) {
  mt_buffer_clear(&watcher->plain);
  mt_buffer_clear(&watcher->delta);
  if (due && mt_sync_snapshot(gallery->sync, watcher->plain_viewer, &watcher->plain)) {
    assert_true(mt_sync_snapshot(gallery->sync, watcher->delta_viewer, &watcher->delta));
    assert_in_range(watcher->delta.size, 1, MT_DELTA_BYTES);
    post(gallery, watcher, &watcher->delta, false);
  }
  for (size_t i = 0; i < watcher->parcels.count;) {
    mt_delayed_snapshot parcel = watcher->parcels.items[i];
    if (parcel.due > gallery->tick) {
      i++;
      continue;
    }
    mt_array_remove(&watcher->parcels, i);
    deliver(gallery, watcher, &parcel);
    mt_buffer_free(&parcel.message);
    mt_buffer_free(&parcel.plain);
  }
}

void mt_gallery_step(mt_gallery *gallery, unsigned ticks) {
  while (ticks-- > 0) {
    gallery->tick++;
    mt_buffer_clear(&gallery->effects);
    mt_room_step(gallery->room, mt_buffer_bytes(&gallery->events), &gallery->effects);
    mt_buffer_clear(&gallery->events);
    size_t faults;
    const mt_fault *fault = mt_room_faults(gallery->room, &faults);
    if (faults > 0)
      fail_msg("%s", fault->message);
    bool due = mt_sync_begin(gallery->sync, gallery->room);
    for (size_t i = 0; i < MT_GALLERY_SEATS; i++)
      if (gallery->watchers[i].delta_viewer)
        serve(gallery, &gallery->watchers[i], due);
  }
}

void mt_gallery_add_join(mt_buffer *events, uint32_t player) {
  char name[16];
  mt_buffer join = {0};
  snprintf(name, sizeof name, "p%u", player);
  mt_pack_map(&join, 1);
  mt_pack_key_text(&join, "name", name);
  assert_true(mt_batch_add(events, MT_EVENT_JOIN, player, mt_buffer_bytes(&join)));
  mt_buffer_free(&join);
}

mt_watcher *mt_gallery_join(mt_gallery *gallery, uint32_t player) {
  mt_watcher *watcher = &gallery->watchers[player - 1];
  watcher->player = player;
  mt_gallery_add_join(&gallery->events, player);
  mt_gallery_greet(gallery, watcher);
  mt_gallery_step(gallery, 1);
  return watcher;
}

void mt_gallery_leave(mt_gallery *gallery, uint32_t player) {
  free_watcher(&gallery->watchers[player - 1]);
  mt_batch_add(&gallery->events, MT_EVENT_LEAVE, player, mt_bytes_of_text("left"));
  mt_gallery_step(gallery, 1);
}

void mt_gallery_run(mt_gallery *gallery, const char *lua) {
  mt_batch_add(&gallery->events, MT_EVENT_EVAL, 1, mt_bytes_of_text(lua));
  mt_gallery_step(gallery, 1);
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&gallery->effects));
  mt_unpacker unpacker = {0};
  for (mt_item item; mt_batch_next(&effects, &item);) {
    const msgpack_object *reply =
        item.kind == MT_EFFECT_REPLY ? mt_unpack(&unpacker, item.data, NULL) : NULL;
    if (reply && !mt_map_bool(reply, "ok", false))
      fail_msg("%.*s", MT_BYTES_ARGS(mt_map_bytes(reply, "text")));
  }
  mt_unpacker_free(&unpacker);
}
