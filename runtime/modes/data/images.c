#include "modes/data/images.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/array.h"
#include "modes/data/xml.h"
#include "wire/pack.h"

/* What the browsers of phones can draw. */
enum { LONGEST_SIDE = 8192 };

static bool pack_size(double width, double height, mt_buffer *packed, mt_error *error) {
  if (!(width >= 1 && height >= 1 && width <= LONGEST_SIDE && height <= LONGEST_SIDE))
    return mt_fail(error, "1: this image is %g by %g pixels; a side may have from 1 to %d", width,
                   height, LONGEST_SIDE);
  mt_pack_map(packed, 2);
  mt_pack_key_number(packed, "width", width);
  mt_pack_key_number(packed, "height", height);
  return true;
}

static bool read_tag(mt_reader *in, const char *tag) {
  return mt_bytes_is(mt_read_bytes(in, strlen(tag)), tag);
}

static uint32_t read_big_endian(mt_reader *in) {
  return __builtin_bswap32(mt_read_u32(in));
}

bool mt_image_decode_png(mt_bytes content, mt_buffer *packed, mt_error *error) {
  mt_reader in = mt_reader_of(content);
  if (!read_tag(&in, "\x89PNG\r\n\x1a\n"))
    return mt_fail(error, "1: this is not a PNG image; export it again as one");
  uint32_t width = 0, height = 0;
  for (bool has_pixels = false;;) {
    mt_bytes chunk = mt_read_bytes(&in, 4 + (size_t)read_big_endian(&in));
    if (read_big_endian(&in) != crc32_z(0, chunk.data, chunk.size) || in.failed)
      break;
    mt_reader fields = mt_reader_of(chunk);
    mt_bytes type = mt_read_bytes(&fields, 4);
    has_pixels |= mt_bytes_is(type, "IDAT");
    if (mt_bytes_is(type, "IHDR")) {
      width = read_big_endian(&fields);
      height = read_big_endian(&fields);
    } else if (mt_bytes_is(type, "IEND") && has_pixels) {
      return pack_size(width, height, packed, error);
    }
  }
  return mt_fail(error, "1: this PNG image is damaged or cut short; export it again");
}

static uint32_t read_24_bits(mt_reader *in) {
  uint32_t value = 0;
  for (int shift = 0; shift < 24; shift += 8)
    value |= (uint32_t)mt_read_u8(in) << shift;
  return value;
}

bool mt_image_decode_webp(mt_bytes content, mt_buffer *packed, mt_error *error) {
  enum { SIDE_BITS = 14, SIDE_MASK = (1 << SIDE_BITS) - 1 };
  mt_reader file = mt_reader_of(content);
  if (!read_tag(&file, "RIFF"))
    return mt_fail(error, "1: this is not a WebP image; export it again as one");
  mt_reader in = mt_reader_of(mt_read_bytes(&file, mt_read_u32(&file)));
  bool is_webp = read_tag(&in, "WEBP");
  mt_bytes type = mt_read_bytes(&in, 4);
  in = mt_reader_of(mt_read_bytes(&in, mt_read_u32(&in)));
  uint32_t width = 0, height = 0;
  if (mt_bytes_is(type, "VP8X")) { /* extended */
    mt_read_bytes(&in, 4);
    width = read_24_bits(&in) + 1;
    height = read_24_bits(&in) + 1;
  } else if (mt_bytes_is(type, "VP8L")) { /* lossless */
    mt_read_bytes(&in, 1);
    uint32_t sides = mt_read_u32(&in);
    width = (sides & SIDE_MASK) + 1;
    height = (sides >> SIDE_BITS & SIDE_MASK) + 1;
  } else if (mt_bytes_is(type, "VP8 ")) { /* lossy */
    mt_read_bytes(&in, 6);
    uint32_t sides = mt_read_u32(&in);
    width = sides & SIDE_MASK;
    height = sides >> 16 & SIDE_MASK;
  }
  if (!is_webp || in.failed || width == 0)
    return mt_fail(error, "1: this WebP image is damaged or cut short; export it again");
  return pack_size(width, height, packed, error);
}

typedef struct drawing {
  XML_Parser parser;
  bool is_svg;
  double width, height;
} drawing;

/* In CSS pixels; 0 for a length that depends on the page, such as 100%. */
static double length_of(const char *text) {
  static const struct {
    const char *name;
    double pixels;
  } units[] = {{"", 1},    {"px", 1},         {"pt", 96 / 72.0}, {"pc", 16},
               {"in", 96}, {"cm", 96 / 2.54}, {"mm", 96 / 25.4}};
  char *unit;
  double number = strtod(text, &unit);
  for (size_t i = 0; i < MT_COUNT(units); i++)
    if (strcmp(unit, units[i].name) == 0)
      return number * units[i].pixels;
  return 0;
}

static void on_root(void *context, const char *name, const char **attributes) {
  drawing *svg = context;
  XML_SetStartElementHandler(svg->parser, NULL);
  svg->is_svg = strcmp(name, "http://www.w3.org/2000/svg svg") == 0;
  double box[4] = {0};
  for (; attributes[0]; attributes += 2) {
    if (strcmp(attributes[0], "width") == 0)
      svg->width = length_of(attributes[1]);
    else if (strcmp(attributes[0], "height") == 0)
      svg->height = length_of(attributes[1]);
    char *at = strcmp(attributes[0], "viewBox") == 0 ? (char *)attributes[1] : NULL;
    for (size_t i = 0; at && i < MT_COUNT(box); i++)
      box[i] = strtod(at + strspn(at, ", "), &at);
  }
  if (svg->width == 0 || svg->height == 0) {
    svg->width = box[2];
    svg->height = box[3];
  }
}

bool mt_image_decode_svg(mt_bytes content, mt_buffer *packed, mt_error *error) {
  drawing svg = {.parser = content.size <= INT_MAX ? XML_ParserCreateNS(NULL, ' ') : NULL};
  if (!svg.parser)
    return mt_fail(error, "1: this image needs more memory than there is");
  XML_SetUserData(svg.parser, &svg);
  XML_SetStartElementHandler(svg.parser, on_root);
  bool parsed = XML_Parse(svg.parser, (const char *)content.data, (int)content.size, XML_TRUE) ==
                XML_STATUS_OK;
  if (!parsed)
    mt_error_set(error, "%lu: this SVG image is not valid XML (%s)", mt_xml_line(svg.parser),
                 XML_ErrorString(XML_GetErrorCode(svg.parser)));
  XML_ParserFree(svg.parser);
  if (parsed && !svg.is_svg)
    return mt_fail(error, "1: an SVG image starts with <svg xmlns=\"http://www.w3.org/2000/svg\">");
  if (parsed && svg.width == 0)
    return mt_fail(error, "1: this SVG image has no size; give its <svg> a viewBox");
  return parsed && pack_size(svg.width, svg.height, packed, error);
}
