/* Reads a sound as far as it takes to know that the file is whole. Each appends an empty map, and
 * is a decoder of formats.h. */
#ifndef MT_MODES_DATA_SOUNDS_H
#define MT_MODES_DATA_SOUNDS_H

#include "base/error.h"

bool mt_sound_decode_ogg(mt_bytes content, mt_buffer *packed, mt_error *error);
bool mt_sound_decode_wav(mt_bytes content, mt_buffer *packed, mt_error *error);
bool mt_sound_decode_mp3(mt_bytes content, mt_buffer *packed, mt_error *error);

#endif
