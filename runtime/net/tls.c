#include "net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

mt_tls *mt_tls_adopt(mt_tls *tls) {
  if (tls) {
    SSL_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF); /* or it could not be written afterwards */
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  }
  return tls;
}

static ssize_t fail(const mt_tls *tls) {
  int cause = SSL_get_error(tls, 0);
  ERR_clear_error();
  errno = cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE ? EAGAIN : ECONNRESET;
  return -1;
}

ssize_t mt_tls_read(mt_tls *tls, uint8_t *bytes, size_t size) {
  ERR_clear_error();
  size_t count;
  return SSL_read_ex(tls, bytes, size, &count) ? (ssize_t)count : fail(tls);
}

ssize_t mt_tls_write(mt_tls *tls, mt_bytes bytes) {
  ERR_clear_error();
  size_t taken = 0, count;
  while (taken < bytes.size && SSL_write_ex(tls, bytes.data + taken, bytes.size - taken, &count))
    taken += count;
  return taken > 0 ? (ssize_t)taken : fail(tls);
}
