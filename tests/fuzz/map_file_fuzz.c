/* Tiled's files: any bytes are refused or decoded, as XML and as JSON, within bounds. */
#include "modes/data/formats.h"

static void decode(const char *name, mt_bytes content) {
  mt_buffer packed = {0};
  mt_error error;
  mt_data_format_of(name)->decode(content, &packed, &error);
  mt_buffer_free(&packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  decode("map.tmx", mt_bytes_of(data, size));
  decode("map.tmj", mt_bytes_of(data, size));
  return 0;
}
