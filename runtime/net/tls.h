/* A TLS session on a socket that doesn't block, read and written as recv and send would. */
#ifndef MT_NET_TLS_H
#define MT_NET_TLS_H

#include <sys/types.h>

#include "base/buffer.h"

typedef struct ssl_st mt_tls;

enum { MT_TLS_RECORD_BYTES = 16 << 10 };

/* Sets a session up for the calls below, and returns it. It may be NULL. */
mt_tls *mt_tls_adopt(mt_tls *tls);

/* Reads one record, for which `size` must be enough, so that the session never keeps any back. */
ssize_t mt_tls_read(mt_tls *tls, uint8_t *bytes, size_t size);

/* The next call must begin with the bytes that this one didn't take. */
ssize_t mt_tls_write(mt_tls *tls, mt_bytes bytes);

#endif
