/* A client's message, through all that reads one: the scan, the built-in packets, a mode's fields
 * and both forms of input. What is accepted must come out canonical. */
#include "support/gallery.h"
#include "wire/builtin.h"
#include "wire/field.h"

static const char mode[] =
    "game.mode {}\n"
    "local fields = {\n"
    "  a = 'any', b = 'bool', c = { type = 'u8', one_of = { 1, 2 } }, d = 'bytes', e = 'entity',\n"
    "  f = { type = 'float', step = 0.1 }, q = 'quat', s = { type = 'string', max = 5 },\n"
    "  r = { list = true, max = 3, fields = { p = 'player', v = { type = 'vec3', step = 2 } } },\n"
    "}\n"
    "game.input_fields(fields)\n"
    "game.packet('p', { from = 'client', fields = fields })";

static void check_fields(const mt_record *record, const msgpack_object *map, mt_rules rules) {
  mt_buffer once = {0}, twice = {0};
  mt_unpacker unpacker = {0};
  mt_error error;
  if (mt_record_repack(record, map, rules, &once, &error)) {
    const msgpack_object *canonical = mt_unpack(&unpacker, mt_buffer_bytes(&once), NULL);
    if (!canonical || !mt_record_repack(record, canonical, MT_RULES_PARTIAL, &twice, NULL) ||
        !mt_bytes_equal(mt_buffer_bytes(&once), mt_buffer_bytes(&twice)))
      abort();
  }
  mt_buffer_free(&once);
  mt_buffer_free(&twice);
  mt_unpacker_free(&unpacker);
}

static void take_input(mt_gallery *gallery, const mt_message *message) {
  mt_viewer *viewer = mt_viewer_create(1, MT_SNAPSHOTS_DELTA, 1);
  mt_error error;
  mt_sync_input(gallery->sync, viewer, gallery->room, message, &gallery->events, &error);
  mt_reader events = mt_reader_of(mt_buffer_bytes(&gallery->events));
  for (mt_item item; mt_batch_next(&events, &item);)
    if (item.kind == MT_EVENT_PACKET
            ? !mt_message_open(item.data, gallery->limits.message_depth, &(mt_message){0}, NULL)
            : !mt_input_load(item.data, &(mt_input){0}, &(mt_bytes){0}))
      abort();
  mt_buffer_clear(&gallery->events);
  mt_viewer_destroy(viewer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static mt_gallery gallery;
  static mt_schema *built_in;
  if (!built_in) {
    mt_gallery_open(&gallery, mode);
    built_in = mt_builtin_schema(NULL);
  }
  mt_message message;
  mt_error error;
  if (!mt_message_open(mt_bytes_of(data, size), gallery.limits.message_depth, &message, &error))
    return 0;
  take_input(&gallery, &message);
  if (message.compact)
    return 0;

  mt_unpacker unpacker = {0};
  const msgpack_object *map = mt_unpack(&unpacker, message.body, NULL);
  if (!map)
    abort();
  const mt_packet *packet = mt_schema_packet(built_in, message.name);
  if (packet)
    check_fields(&packet->fields, map, MT_RULES_CLIENT);
  for (mt_rules rules = MT_RULES_CLIENT; rules <= MT_RULES_SCRIPT; rules++)
    check_fields(&mt_room_schema(gallery.room)->packets.items[0].fields, map, rules);
  json_decref(mt_json_of_object(map));
  mt_schema_free(mt_schema_parse(message.body, &error)); /* as a client reads one */
  mt_unpacker_free(&unpacker);
  return 0;
}
