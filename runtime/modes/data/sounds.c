#include "modes/data/sounds.h"

#include "base/text.h"
#include "wire/pack.h"

static bool conclude(bool is_whole, const char *format, mt_buffer *packed, mt_error *error) {
  if (!is_whole)
    return mt_fail(error, "1: this is not a whole %s sound; export it again as one", format);
  mt_pack_map(packed, 0);
  return true;
}

/* Pages follow each other up to one that is marked as the last. */
bool mt_sound_decode_ogg(mt_bytes content, mt_buffer *packed, mt_error *error) {
  enum { HEADER_BYTES = 27, FLAGS = 5, LAST_PAGE = 4 };
  mt_reader in = mt_reader_of(content);
  bool ended = false;
  while (!ended) {
    mt_bytes header = mt_read_bytes(&in, HEADER_BYTES);
    if (!mt_bytes_start_with(header, mt_bytes_of_text("OggS")))
      break;
    mt_bytes segments = mt_read_bytes(&in, header.data[HEADER_BYTES - 1]);
    for (size_t i = 0; i < segments.size; i++)
      mt_read_bytes(&in, segments.data[i]);
    ended = !in.failed && (header.data[FLAGS] & LAST_PAGE);
  }
  return conclude(ended, "Ogg", packed, error);
}

bool mt_sound_decode_wav(mt_bytes content, mt_buffer *packed, mt_error *error) {
  mt_reader in = mt_reader_of(content);
  in.failed |= !mt_bytes_is(mt_read_bytes(&in, 4), "RIFF");
  mt_read_u32(&in);
  in.failed |= !mt_bytes_is(mt_read_bytes(&in, 4), "WAVE");
  bool has_samples = false;
  while (!has_samples && !in.failed) {
    has_samples = mt_bytes_is(mt_read_bytes(&in, 4), "data");
    size_t size = mt_read_u32(&in);
    if (!has_samples)
      mt_read_bytes(&in, size + size % 2);
    else if (size != UINT32_MAX) /* which a program that writes to a pipe leaves there */
      mt_read_bytes(&in, size);
  }
  return conclude(!in.failed, "WAV", packed, error);
}

/* An MP3 has no mark at its end, so any that starts with a frame will do. */
bool mt_sound_decode_mp3(mt_bytes content, mt_buffer *packed, mt_error *error) {
  mt_reader in = mt_reader_of(content);
  while (!in.failed && mt_bytes_start_with(in.rest, mt_bytes_of_text("ID3"))) {
    mt_read_bytes(&in, 6);
    size_t size = 0;
    for (int i = 0; i < 4; i++)
      size = size << 7 | mt_read_u8(&in);
    mt_read_bytes(&in, size);
  }
  uint8_t first = 0;
  while (first == 0 && !in.failed) /* a tag may be padded */
    first = mt_read_u8(&in);
  return conclude(first == 0xff && mt_read_u8(&in) >= 0xe0, "MP3", packed, error);
}
