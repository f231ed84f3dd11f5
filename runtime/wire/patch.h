/* A patch turns one packed value into another. It is a MessagePack list of pieces to join: a bin
 * stands for itself, and `[offset, size]` for those bytes of the old value. So applying one takes
 * no knowledge of what the value means. */
#ifndef MT_WIRE_PATCH_H
#define MT_WIRE_PATCH_H

#include "base/buffer.h"

#include <msgpack.h>

/* Both are whole values, already scanned; `old` may be no bytes. Linear in their size and depth. */
void mt_patch_make(mt_bytes old, mt_bytes value, mt_buffer *out);

/* Appends the new value. False if the patch doesn't fit `old`, or makes more than `limit` bytes. */
bool mt_patch_apply(mt_bytes old, const msgpack_object *patch, size_t limit, mt_buffer *out);

#endif
