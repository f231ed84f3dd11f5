#include "modes/data/formats.h"

#include <strings.h>

#include "base/array.h"
#include "modes/data/aseprite.h"
#include "modes/data/images.h"
#include "modes/data/sounds.h"
#include "modes/data/tiles.h"
#include "modes/data/tmx.h"
#include "wire/json.h"

/* As mt_json_pack, but strings go as bins, since a layer's tiles are no text. */
static void pack(json_t *value, mt_buffer *out) {
  mt_bytes text = mt_bytes_of(json_string_value(value), json_string_length(value));
  if (json_is_object(value)) {
    const char *key;
    json_t *member;
    mt_pack_map(out, json_object_size(value));
    json_object_foreach(value, key, member) {
      mt_pack_text(out, key);
      pack(member, out);
    }
  } else if (json_is_array(value)) {
    mt_pack_array(out, json_array_size(value));
    for (size_t i = 0; i < json_array_size(value); i++)
      pack(json_array_get(value, i), out);
  } else if (json_is_string(value)) {
    mt_pack_binary(out, text);
  } else {
    mt_json_pack(value, out);
  }
}

/* Takes the document, which may be NULL after an error. */
static bool pack_tiled(json_t *document, mt_buffer *packed, mt_error *error) {
  if (!document)
    return false;
  mt_error why;
  bool good = mt_tiles_decode_layers(document, &why);
  if (good)
    pack(document, packed);
  json_decref(document);
  return good || mt_fail(error, "1: %s", why.text);
}

static bool decode_tiled_xml(mt_bytes content, mt_buffer *packed, mt_error *error) {
  return pack_tiled(mt_tmx_read(content, error), packed, error);
}

/* Lua can't tell a null from a member that was left out, which counts as 0. `id` is that of the
 * nearest object or layer. */
static bool check_coordinates(json_t *value, json_int_t id, mt_error *error) {
  static const char *const coordinates[] = {"x",        "y",       "width",  "height",
                                            "rotation", "offsetx", "offsety"};
  if (json_object_get(value, "id"))
    id = json_integer_value(json_object_get(value, "id"));
  for (size_t i = 0; i < MT_COUNT(coordinates); i++)
    if (json_is_null(json_object_get(value, coordinates[i])))
      return mt_fail(error, "1: \"%s\" is null in what has the id %lld; give it a number",
                     coordinates[i], (long long)id);
  const char *key;
  json_t *member;
  json_object_foreach(value, key, member) {
    if (!check_coordinates(member, id, error))
      return false;
  }
  for (size_t i = 0; i < json_array_size(value); i++)
    if (!check_coordinates(json_array_get(value, i), id, error))
      return false;
  return true;
}

static bool decode_tiled_json(mt_bytes content, mt_buffer *packed, mt_error *error) {
  json_error_t problem;
  json_t *document = json_loadb((const char *)content.data, content.size, 0, &problem);
  if (!document)
    mt_error_set(error, "%d: this is not JSON in UTF-8 (%s); save it again in Tiled",
                 problem.line > 0 ? problem.line : 1, problem.text);
  if (document && !check_coordinates(document, 0, error)) {
    json_decref(document);
    return false;
  }
  return pack_tiled(document, packed, error);
}

static const mt_data_format formats[] = {
    {".tmx", .decode = decode_tiled_xml},
    {".tsx", "<tileset", .decode = decode_tiled_xml},
    {".tx", .decode = decode_tiled_xml},
    {".tmj", .decode = decode_tiled_json},
    {".tsj", .decode = decode_tiled_json},
    {".tj", .decode = decode_tiled_json},
    {".json", "\"tilewidth\"", .decode = decode_tiled_json},
    {".tiled-project", .decode = decode_tiled_json},
    {".json", "\"spriteSourceSize\"", mt_aseprite_decode, true, NULL},
    {".png", NULL, mt_image_decode_png, true, "image/png"},
    {".webp", NULL, mt_image_decode_webp, true, "image/webp"},
    {".svg", NULL, mt_image_decode_svg, true, "image/svg+xml"},
    {".ogg", NULL, mt_sound_decode_ogg, true, "audio/ogg"},
    {".wav", NULL, mt_sound_decode_wav, true, "audio/wav"},
    {".mp3", NULL, mt_sound_decode_mp3, true, "audio/mpeg"},
};

static bool has_extension(const char *name, const mt_data_format *format) {
  const char *extension = strrchr(name, '.');
  return extension && strcasecmp(extension, format->extension) == 0;
}

static bool has_marker(mt_bytes content, const mt_data_format *format) {
  return !format->marker || (content.size > 0 && memmem(content.data, content.size, format->marker,
                                                        strlen(format->marker)));
}

const mt_data_format *mt_data_format_of(const char *name) {
  for (size_t i = 0; i < MT_COUNT(formats); i++)
    if (has_extension(name, &formats[i]))
      return &formats[i];
  return NULL;
}

const mt_data_format *mt_data_format_for(const char *name, mt_bytes content) {
  for (size_t i = 0; i < MT_COUNT(formats); i++)
    if (has_extension(name, &formats[i]) && has_marker(content, &formats[i]))
      return &formats[i];
  return NULL;
}
