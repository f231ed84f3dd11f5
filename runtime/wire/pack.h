/* Writing MessagePack into a buffer. Running out of memory sets the buffer's `failed`. */
#ifndef MT_WIRE_PACK_H
#define MT_WIRE_PACK_H

#include "base/buffer.h"

#include <msgpack.h>

void mt_pack_nil(mt_buffer *out);
void mt_pack_bool(mt_buffer *out, bool value);
void mt_pack_int(mt_buffer *out, int64_t value);
void mt_pack_float(mt_buffer *out, double value);  /* in 32 bits where that loses nothing */
void mt_pack_number(mt_buffer *out, double value); /* a whole number goes as an integer */
void mt_pack_string(mt_buffer *out, mt_bytes text);
void mt_pack_text(mt_buffer *out, const char *text); /* NULL goes as nil */
void mt_pack_binary(mt_buffer *out, mt_bytes bytes);
void mt_pack_floats(mt_buffer *out, const double *values, size_t count); /* an array */
void mt_pack_raw(mt_buffer *out, mt_bytes packed);                       /* no bytes go as nil */

/* In canonical form: each number as narrow as it can be, floats staying floats. */
void mt_pack_object(mt_buffer *out, const msgpack_object *object);

/* Headers. The items, or each key and then its value, follow. */
void mt_pack_array(mt_buffer *out, size_t count);
void mt_pack_map(mt_buffer *out, size_t count);

/* For when the count is known only afterwards: note `out->size`, pack the items, then call one of
 * these to put the header in front of them. */
void mt_pack_array_at(mt_buffer *out, size_t start, size_t count);
void mt_pack_map_at(mt_buffer *out, size_t start, size_t count);

/* A key and its value. */
void mt_pack_key_bool(mt_buffer *out, const char *key, bool value);
void mt_pack_key_int(mt_buffer *out, const char *key, int64_t value);
void mt_pack_key_number(mt_buffer *out, const char *key, double value);
void mt_pack_key_text(mt_buffer *out, const char *key, const char *text);
void mt_pack_key_raw(mt_buffer *out, const char *key, mt_bytes packed);

#endif
