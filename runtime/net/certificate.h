/* A certificate chain and its key, which are read again when their files are renewed. */
#ifndef MT_NET_CERTIFICATE_H
#define MT_NET_CERTIFICATE_H

#include "base/error.h"
#include "base/log.h"

struct ssl_ctx_st;

/* Set the first three, which must outlive it, and zero the rest. */
typedef struct mt_certificate {
  const char *chain_path, *key_path;
  const mt_log *log; /* may be NULL */
  uint64_t stamp;    /* of the files, when last read */
  int64_t checked_at;
} mt_certificate;

/* Call it before each handshake; it looks at the files once a second at most. Only the first call
 * can fail. After that a bad pair, as in the middle of a renewal, is logged and left out. With no
 * `tls`, the pair is only checked. */
bool mt_certificate_refresh(mt_certificate *certificate, struct ssl_ctx_st *tls, mt_error *error);

/* A host name or an address that the certificate in that file is good for. */
bool mt_certificate_name(const char *chain_path, char *name, size_t capacity, mt_error *error);

#endif
