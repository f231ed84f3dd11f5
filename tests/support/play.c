#include "support/play.h"

#include "modes/bundle.h"
#include "room/testing.h"
#include "support/bundle.h"
#include "wire/json.h"
#include "wire/unpack.h"

#include <inttypes.h>
#include <stdlib.h>

static mt_room *create(mt_play *play, mt_bundle *bundle) {
  mt_room_options options = {.id = "test", .bundle = bundle, .seed = 1, .limits = &play->limits};
  return mt_room_create(&options, &play->error);
}

mt_room *mt_play_create(mt_play *play, const char *source) {
  mt_bundle *bundle = mt_bundle_of_text(source, MT_SOURCE_DIR "/scripts", &play->error);
  mt_room *room = bundle ? create(play, bundle) : NULL;
  mt_bundle_release(bundle);
  return room;
}

void mt_play_open(mt_play *play, const char *source) {
  if (play->limits.entities == 0)
    play->limits = mt_limits_defaults();
  play->room = mt_play_create(play, source);
  assert_ok(play->room, play->error);
}

void mt_play_close(mt_play *play) {
  mt_recorder_destroy(play->recorder);
  mt_room_destroy(play->room);
  mt_buffer_free(&play->events);
  mt_buffer_free(&play->effects);
  mt_buffer_free(&play->text);
  *play = (mt_play){0};
}

static void replace(char *text, char from, char to) {
  for (char *at = text; (at = strchr(at, from));)
    *at = to;
}

static void pack_json(const char *text, mt_buffer *out) {
  char *quoted = strdup(text);
  replace(quoted, '\'', '"');
  json_t *json = json_loads(quoted, 0, NULL);
  assert_non_null(json);
  mt_json_pack(json, out);
  json_decref(json);
  free(quoted);
}

void mt_play_event(mt_play *play, mt_event_kind kind, uint64_t id, const char *text) {
  assert_true(mt_batch_add(&play->events, kind, id, mt_bytes_of_text(text)));
}

void mt_play_json(mt_play *play, mt_event_kind kind, uint64_t id, const char *json) {
  mt_buffer packed = {0};
  pack_json(json, &packed);
  assert_true(mt_batch_add(&play->events, kind, id, mt_buffer_bytes(&packed)));
  mt_buffer_free(&packed);
}

void mt_play_input(mt_play *play, uint32_t player, mt_input input, const char *fields) {
  mt_buffer packed = {0}, event = {0};
  if (fields)
    pack_json(fields, &packed);
  mt_input_save(&input, mt_buffer_bytes(&packed), &event);
  assert_true(mt_batch_add(&play->events, MT_EVENT_INPUT, player, mt_buffer_bytes(&event)));
  mt_buffer_free(&packed);
  mt_buffer_free(&event);
}

void mt_play_step(mt_play *play, int ticks) {
  mt_buffer effects = {0};
  for (; ticks > 0; ticks--) {
    mt_room_step(play->room, mt_buffer_bytes(&play->events), &effects);
    if (play->recorder)
      mt_recorder_step(play->recorder, play->room, mt_buffer_bytes(&play->events),
                       mt_buffer_bytes(&effects));
    mt_buffer_append(&play->effects, effects.data, effects.size);
    mt_buffer_clear(&play->events);
    mt_buffer_clear(&effects);
  }
  mt_buffer_free(&effects);
}

void mt_play_join(mt_play *play, uint32_t player) {
  mt_buffer_clear(&play->text);
  mt_buffer_printf(&play->text, "{'name': 'p%u'}", player);
  mt_play_json(play, MT_EVENT_JOIN, player, mt_buffer_text(&play->text));
  mt_play_step(play, 1);
}

bool mt_play_reload(mt_play *play, const char *source) {
  mt_room *next =
      source ? mt_play_create(play, source) : create(play, mt_room_options_of(play->room).bundle);
  bool taken = next && mt_room_take_over(next, play->room, &play->effects, &play->error);
  mt_room_destroy(taken ? play->room : next);
  if (taken)
    play->room = next;
  if (taken && play->recorder)
    mt_recorder_reload(play->recorder, next);
  return taken;
}

const char *mt_play_try(mt_play *play, const char *source) {
  mt_buffer events = {0};
  mt_batch_add(&events, MT_EVENT_EVAL, 0, mt_bytes_of_text(source));
  mt_room_apply(play->room, mt_buffer_bytes(&events), &play->effects);
  mt_buffer_free(&events);
  const char *reply = mt_play_take(play, MT_EFFECT_REPLY);
  return strstr(reply, "'ok':true") ? NULL : reply;
}

static void describe(mt_buffer *out, const mt_item *effect) {
  mt_buffer_printf(out, "%" PRIu64 " ", effect->id);
  mt_unpacker unpacker = {0};
  const msgpack_object *object =
      effect->data.size > 1 ? mt_unpack(&unpacker, effect->data, NULL) : NULL;
  if (object) {
    json_t *json = mt_json_of_object(object);
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    replace(text, '"', '\'');
    mt_buffer_printf(out, "%s\n", text);
    free(text);
    json_decref(json);
  } else {
    mt_buffer_printf(out, "%.*s\n", MT_BYTES_ARGS(effect->data));
  }
  mt_unpacker_free(&unpacker);
}

const char *mt_play_take(mt_play *play, mt_effect_kind kind) {
  mt_buffer rest = {0};
  mt_buffer_clear(&play->text);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&play->effects));
  for (mt_item effect; mt_batch_next(&reader, &effect);) {
    if (effect.kind == kind)
      describe(&play->text, &effect);
    else
      mt_batch_add(&rest, effect.kind, effect.id, effect.data);
  }
  mt_buffer_free(&play->effects);
  play->effects = rest;
  return mt_buffer_text(&play->text);
}

const char *mt_play_faults(mt_play *play) {
  size_t count;
  const mt_fault *faults = mt_room_faults(play->room, &count);
  mt_buffer_clear(&play->text);
  for (size_t i = 0; i < count; i++)
    mt_buffer_printf(&play->text, "%" PRIu64 " %s\n", faults[i].count, faults[i].message);
  return mt_buffer_text(&play->text);
}

uint64_t mt_play_hash(mt_play *play) {
  uint64_t hash;
  assert_ok(mt_room_hash(play->room, &hash, &play->error), play->error);
  return hash;
}
