/* Delta snapshots into a client's mirror. The first byte picks how far into the golden vectors the
 * mirror is; the rest is snapshots, less their epoch and serial, each after a length byte. */
#include "support/mirror_pack.h"
#include "wire/json.h"
#include "wire/message.h"
#include "wire/mirror.h"

static mt_buffer golden; /* sized messages */

static mt_schema *load_vectors(uint32_t *epoch) {
  json_t *file = json_load_file(MT_SOURCE_DIR "/proto/snapshots.json", 0, NULL);
  json_t *vectors = json_object_get(file, "vectors"), *joined = json_object_get(file, "joined");
  for (size_t i = 0; i < json_array_size(vectors); i++) {
    const char *hex = json_string_value(json_object_get(json_array_get(vectors, i), "message"));
    mt_buffer_varint(&golden, strlen(hex) / 2);
    for (; *hex; hex += 2)
      mt_buffer_u8(&golden, (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16));
  }
  mt_buffer description = {0};
  mt_json_pack(json_object_get(joined, "schema"), &description);
  mt_schema *schema = mt_schema_parse(mt_buffer_bytes(&description), NULL);
  *epoch = (uint32_t)json_integer_value(json_object_get(joined, "epoch"));
  mt_buffer_free(&description);
  json_decref(file);
  return schema;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static mt_mirror_options options = {.player = 1};
  if (!options.schema)
    options.schema = load_vectors(&options.epoch);
  mt_mirror mirror = {0};
  mt_mirror_start(&mirror, &options);
  mt_reader input = mt_reader_of(mt_bytes_of(data, size));
  mt_reader known = mt_reader_of(mt_buffer_bytes(&golden));
  for (unsigned left = mt_read_u8(&input) % 16; left > 0; left--) {
    mt_message message;
    if (!mt_message_open(mt_read_sized(&known), 2, &message, NULL) ||
        mt_mirror_apply(&mirror, message.body) != MT_MIRROR_APPLIED)
      abort();
  }

  mt_buffer buffer = {0};
  while (mt_reader_more(&input)) {
    size_t length = mt_read_u8(&input);
    mt_bytes body = mt_read_bytes(&input, length < input.rest.size ? length : input.rest.size);
    mt_buffer_clear(&buffer);
    mt_buffer_u32(&buffer, (options.epoch & 0xffff) | (uint32_t)(mirror.ack.serial + 1) << 16);
    mt_buffer_append(&buffer, body.data, body.size);
    mt_mirror_apply(&mirror, mt_buffer_bytes(&buffer));
  }
  mt_mirror_pack(&mirror, &buffer);
  mt_buffer_free(&buffer);
  mt_mirror_free(&mirror);
  return 0;
}
