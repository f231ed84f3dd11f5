/* One `room:fetch`, from its request in MessagePack to its answer, as a libcurl handle that is set
 * up again for each redirect. room/event.h describes both ends. */
#ifndef MT_FETCH_TRANSFER_H
#define MT_FETCH_TRANSFER_H

#include "fetch/access.h"
#include "fetch/libcurl.h"
#include "wire/unpack.h"

typedef struct mt_transfer {
  /* From the caller; the rest starts as zeroes. */
  const mt_fetch_access *access;
  size_t most_bytes; /* of the reply's body */
  char key[48];      /* its Idempotency-Key */
  mt_buffer request;

  mt_buffer answer;
  CURL *curl;
  mt_unpacker unpacker;
  const msgpack_object *fields;
  struct curl_slist *headers;
  mt_buffer body, reply;
  char method[8];
  int redirects;
  int64_t deadline;
} mt_transfer;

/* Each returns true if `curl` is now to be performed, and otherwise has made the answer. */
bool mt_transfer_begin(mt_transfer *transfer);
bool mt_transfer_performed(mt_transfer *transfer, CURLcode result);

void mt_transfer_free(mt_transfer *transfer);

#endif
