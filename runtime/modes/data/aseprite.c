#include "modes/data/aseprite.h"

#include "wire/json.h"

/* Jansson keeps an object's members in the order of the file. */
static json_t *list_of(json_t *frames) {
  if (!json_is_object(frames))
    return json_incref(frames);
  json_t *list = json_array(), *frame;
  const char *name;
  json_object_foreach(frames, name, frame) {
    json_array_append(list, frame);
  }
  return list;
}

static bool add_frame(json_t *sheet, json_t *frame, mt_error *error) {
  double x, y, width, height, left, top, whole_width, whole_height, milliseconds = 100;
  int rotated = false;
  json_error_t why;
  if (json_unpack_ex(frame, &why, 0, "{s{sFsFsFsF} s{sFsF} s{sFsF} s?F s?b}", "frame", "x", &x, "y",
                     &y, "w", &width, "h", &height, "spriteSourceSize", "x", &left, "y", &top,
                     "sourceSize", "w", &whole_width, "h", &whole_height, "duration", &milliseconds,
                     "rotated", &rotated) != 0)
    return mt_fail(error, "1: a frame is not as Aseprite writes it (%s)", why.text);
  if (rotated || whole_width < 1 || whole_height < 1 || milliseconds <= 0)
    return mt_fail(error, "1: a frame is rotated, or has no size or no duration");
  return (json_object_set_new(sheet, "frame", json_pack("[ff]", whole_width, whole_height)) == 0 &&
          json_array_append_new(json_object_get(sheet, "frames"),
                                json_pack("[ffffff]", x, y, width, height, left, top)) == 0 &&
          json_array_append_new(json_object_get(sheet, "seconds"),
                                json_real(milliseconds / 1000)) == 0) ||
         mt_fail(error, "1: this sheet needs more memory than there is");
}

static bool add_tag(json_t *sheet, json_t *tag, mt_error *error) {
  const char *name, *direction = "forward";
  json_int_t from, to, frames = (json_int_t)json_array_size(json_object_get(sheet, "frames"));
  if (json_unpack(tag, "{ss sI sI s?s}", "name", &name, "from", &from, "to", &to, "direction",
                  &direction) != 0 ||
      from < 0 || to < from || to >= frames)
    return mt_fail(error,
                   "1: a tag has no name, or frames that the sheet lacks; export all frames");
  return json_array_append_new(json_object_get(sheet, "tags"),
                               json_pack("{ss sI sI ss sb}", "name", name, "from", from, "to", to,
                                         "direction", direction, "loop",
                                         !json_object_get(tag, "repeat"))) == 0 ||
         mt_fail(error, "1: this sheet needs more memory than there is");
}

bool mt_aseprite_decode(mt_bytes content, mt_buffer *packed, mt_error *error) {
  json_error_t why;
  json_t *document = json_loadb((const char *)content.data, content.size, 0, &why);
  if (!document)
    return mt_fail(error, "%d: this is not JSON in UTF-8 (%s); export it again from Aseprite",
                   why.line > 0 ? why.line : 1, why.text);
  json_t *meta = json_object_get(document, "meta"), *tags = json_object_get(meta, "frameTags");
  json_t *frames = list_of(json_object_get(document, "frames"));
  json_t *sheet =
      json_pack("{ss s[] s[] s[]}", "image", json_string_value(json_object_get(meta, "image")),
                "frames", "seconds", "tags");
  bool good = (sheet && json_array_size(frames) > 0) ||
              mt_fail(error, "1: this sheet names no image or has no frames; export both at once");
  for (size_t i = 0; good && i < json_array_size(frames); i++)
    good = add_frame(sheet, json_array_get(frames, i), error);
  for (size_t i = 0; good && i < json_array_size(tags); i++)
    good = add_tag(sheet, json_array_get(tags, i), error);
  if (good)
    mt_json_pack(sheet, packed);
  json_decref(sheet);
  json_decref(frames);
  json_decref(document);
  return good;
}
