/* The JSON that Aseprite exports beside a sprite sheet, as a hash or as an array. */
#ifndef MT_MODES_DATA_ASEPRITE_H
#define MT_MODES_DATA_ASEPRITE_H

#include "base/error.h"

/* A decoder of formats.h. It gives {image, frame, frames, seconds, tags}: `frame` is a frame's size
 * before trimming, each of `frames` is [x, y, width, height, left, top], and each tag is
 * {name, from, to, direction, loop}, with frames counted from 0. */
bool mt_aseprite_decode(mt_bytes content, mt_buffer *packed, mt_error *error);

#endif
