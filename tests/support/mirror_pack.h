/* A mirror as a plain snapshot, so that tests can compare the two forms. */
#ifndef MT_TESTS_SUPPORT_MIRROR_PACK_H
#define MT_TESTS_SUPPORT_MIRROR_PACK_H

#include "wire/mirror.h"

/* Appends the whole copy as a `snapshot` message. */
void mt_mirror_pack(const mt_mirror *mirror, mt_buffer *out);

#endif
