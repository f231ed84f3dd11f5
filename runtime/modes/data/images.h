/* Reads an image as far as it takes to know its size, and that the file is whole. Each appends the
 * map {width, height}, and is a decoder of formats.h. */
#ifndef MT_MODES_DATA_IMAGES_H
#define MT_MODES_DATA_IMAGES_H

#include "base/error.h"

bool mt_image_decode_png(mt_bytes content, mt_buffer *packed, mt_error *error);
bool mt_image_decode_webp(mt_bytes content, mt_buffer *packed, mt_error *error);
bool mt_image_decode_svg(mt_bytes content, mt_buffer *packed, mt_error *error);

#endif
