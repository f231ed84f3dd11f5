#include "modes/data/tiles.h"

#define ZLIB_CONST
#include <sodium.h>
#include <zlib.h>
#include <zstd.h>

enum { CELL_BYTES = 4, ZLIB_OR_GZIP = MAX_WBITS + 32 };

/* Both are true only if the stream fills `out` exactly. */

static bool expand_zlib(mt_bytes in, uint8_t *out, size_t size) {
  z_stream stream = {.next_in = in.data, .avail_in = (uInt)in.size, .avail_out = (uInt)size};
  stream.next_out = out;
  if (inflateInit2(&stream, ZLIB_OR_GZIP) != Z_OK)
    return false;
  bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  return whole;
}

static bool expand_zstd(mt_bytes in, uint8_t *out, size_t size) {
  return ZSTD_decompress(out, size, in.data, in.size) == size;
}

static bool expand(mt_bytes in, const char *compression, size_t size, mt_buffer *out,
                   mt_error *error) {
  if (!mt_buffer_reserve(out, size + 1))
    return mt_fail_memory(error);
  uint8_t *end = out->data + out->size;
  bool whole;
  if (!compression[0])
    whole = in.size == size && memcpy(end, in.data, size);
  else if (strcmp(compression, "zlib") == 0 || strcmp(compression, "gzip") == 0)
    whole = expand_zlib(in, end, size);
  else if (strcmp(compression, "zstd") == 0)
    whole = expand_zstd(in, end, size);
  else
    return mt_fail(error, "its compression is \"%.32s\"; choose zlib, gzip or zstd", compression);
  out->size += whole ? size : 0;
  return whole || mt_fail(error, "its tiles are damaged, or there aren't %zu", size / CELL_BYTES);
}

bool mt_tiles_decode(mt_bytes base64, const char *compression, size_t cells, mt_buffer *out,
                     mt_error *error) {
  mt_buffer stored = {0};
  bool good = mt_buffer_reserve(&stored, base64.size + 1) || mt_fail_memory(error);
  if (good &&
      sodium_base642bin(stored.data, stored.capacity, (const char *)base64.data, base64.size,
                        " \t\r\n", &stored.size, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
    good = mt_fail(error, "its tiles are not Base64");
  good = good && expand(mt_buffer_bytes(&stored), compression, cells * CELL_BYTES, out, error);
  mt_buffer_free(&stored);
  return good;
}

static const char *text_member(const json_t *object, const char *name) {
  const char *text = json_string_value(json_object_get(object, name));
  return text ? text : "";
}

static bool pack_list(const json_t *list, size_t cells, mt_buffer *out, mt_error *error) {
  if (json_array_size(list) != cells)
    return mt_fail(error, "it has %zu tiles for %zu cells", json_array_size(list), cells);
  for (size_t i = 0; i < cells; i++) {
    const json_t *tile = json_array_get(list, i);
    json_int_t id = json_is_integer(tile) ? json_integer_value(tile) : -1;
    if (id < 0 || id > UINT32_MAX)
      return mt_fail(error, "tile %zu is not a tile's id", i + 1);
    mt_buffer_u32(out, (uint32_t)id);
  }
  return !out->failed || mt_fail_memory(error);
}

/* `block` is a layer, or a chunk of one. */
static bool decode_block(json_t *block, const char *compression, size_t *cells_left,
                         mt_error *error) {
  json_int_t width = json_integer_value(json_object_get(block, "width"));
  json_int_t height = json_integer_value(json_object_get(block, "height"));
  if (width < 1 || height < 1)
    return mt_fail(error, "it has no width or no height");
  if ((double)width * (double)height > (double)*cells_left)
    return mt_fail(error, "the map's layers have more than %d cells in all; split the map",
                   MT_TILES_MOST_CELLS);
  size_t cells = (size_t)(width * height);
  *cells_left -= cells;
  const json_t *data = json_object_get(block, "data");
  mt_buffer tiles = {0};
  bool good = json_is_string(data) ? mt_tiles_decode(mt_bytes_of_text(json_string_value(data)),
                                                     compression, cells, &tiles, error)
                                   : pack_list(data, cells, &tiles, error);
  if (good && json_object_set_new(block, "data",
                                  json_stringn_nocheck((const char *)tiles.data, tiles.size)) != 0)
    good = mt_fail_memory(error);
  mt_buffer_free(&tiles);
  return good;
}

static bool decode_layer(json_t *layer, bool infinite, size_t *cells_left, mt_error *error) {
  const char *compression = text_member(layer, "compression");
  json_t *chunks = json_object_get(layer, "chunks");
  bool good = true;
  if (infinite || chunks)
    json_object_del(layer, "data");
  else
    good = decode_block(layer, compression, cells_left, error);
  for (size_t i = 0; good && i < json_array_size(chunks); i++)
    good = decode_block(json_array_get(chunks, i), compression, cells_left, error);
  json_object_del(layer, "encoding");
  json_object_del(layer, "compression");
  return good || mt_fail(error, "the layer \"%s\": %s", text_member(layer, "name"), error->text);
}

static bool decode_group(json_t *group, bool infinite, size_t *cells_left, mt_error *error) {
  json_t *layers = json_object_get(group, "layers");
  for (size_t i = 0; i < json_array_size(layers); i++) {
    json_t *layer = json_array_get(layers, i);
    bool has_tiles = strcmp(text_member(layer, "type"), "tilelayer") == 0;
    if (!(has_tiles ? decode_layer : decode_group)(layer, infinite, cells_left, error))
      return false;
  }
  return true;
}

bool mt_tiles_decode_layers(json_t *document, mt_error *error) {
  size_t cells_left = MT_TILES_MOST_CELLS;
  return decode_group(document, json_is_true(json_object_get(document, "infinite")), &cells_left,
                      error);
}
