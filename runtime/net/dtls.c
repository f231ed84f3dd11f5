#include "net/dtls.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/clock.h"

#define CIPHERS "ECDHE+AES128+AESGCM:ECDHE+AESGCM"

enum {
  COOKIE_BYTES = 16,
  COOKIE_SECONDS = 30, /* a cookie is good for one to two of these */
  FIRST_RESEND_US = 250000,
  LAST_RESEND_US = 1000000,
};

struct mt_dtls {
  SSL_CTX *context;
  mt_certificate certificate;
  mt_dtls_session *listener; /* answers hellos, until one proves its address and takes it */
  uint8_t secret[32];        /* for cookies */
};

struct mt_dtls_session {
  SSL *ssl;
  mt_dtls_state state;
  mt_bytes input; /* the datagram that OpenSSL reads next */
  mt_dtls_outlet outlet;
  const mt_dtls *dtls;
};

/* OpenSSL's way in and out */

static int on_write(BIO *bio, const char *data, int size) {
  const mt_dtls_outlet *outlet = &((mt_dtls_session *)BIO_get_data(bio))->outlet;
  mt_datagrams_add(outlet->batch, outlet->socket, &outlet->path,
                   &(struct iovec){(void *)data, (size_t)size}, 1);
  return size;
}

static int on_read(BIO *bio, char *data, int room) {
  mt_dtls_session *session = BIO_get_data(bio);
  mt_bytes input = session->input;
  session->input = (mt_bytes){0};
  if (input.size == 0 || input.size > (size_t)room) {
    BIO_set_retry_read(bio);
    return -1;
  }
  BIO_clear_retry_flags(bio);
  memcpy(data, input.data, input.size);
  return (int)input.size;
}

static long on_control(BIO *bio, int command, long number, void *pointer) {
  (void)bio, (void)number, (void)pointer;
  return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *bio_method; /* made once, as OpenSSL's own are */

static void make_bio_method(void) {
  bio_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "moontick");
  if (!bio_method)
    return;
  BIO_meth_set_write(bio_method, on_write);
  BIO_meth_set_read(bio_method, on_read);
  BIO_meth_set_ctrl(bio_method, on_control);
}

/* OpenSSL's own wait begins at a second and doubles, so two losses would use up hello_ms. */
static unsigned next_resend(SSL *ssl, unsigned last_us) {
  (void)ssl;
  return last_us == 0 ? FIRST_RESEND_US : last_us < LAST_RESEND_US ? 2 * last_us : last_us;
}

static void free_session(mt_dtls_session *session) {
  if (session)
    SSL_free(session->ssl);
  free(session);
}

static mt_dtls_session *create_session(const mt_dtls *dtls) {
  static CRYPTO_ONCE once = CRYPTO_ONCE_STATIC_INIT;
  CRYPTO_THREAD_run_once(&once, make_bio_method);
  mt_dtls_session *session = bio_method ? malloc(sizeof *session) : NULL;
  if (!session)
    return NULL;
  *session = (mt_dtls_session){.ssl = SSL_new(dtls->context), .dtls = dtls};
  BIO *bio = session->ssl ? BIO_new(bio_method) : NULL;
  if (!bio) {
    free_session(session);
    return NULL;
  }
  BIO_set_data(bio, session);
  BIO_set_init(bio, 1);
  SSL_set_bio(session->ssl, bio, bio);
  SSL_set_app_data(session->ssl, session);
  SSL_set_mtu(session->ssl, MT_DATAGRAM_BYTES);
  DTLS_set_timer_cb(session->ssl, next_resend);
  return session;
}

/* Cookies */

static bool sign_path(SSL *ssl, int64_t periods_ago, uint8_t cookie[EVP_MAX_MD_SIZE]) {
  const mt_dtls_session *session = SSL_get_app_data(ssl);
  int64_t period = mt_clock_now() / (COOKIE_SECONDS * MT_SECOND) - periods_ago;
  uint8_t facts[sizeof period + sizeof(mt_path)];
  memcpy(facts, &period, sizeof period);
  memcpy(facts + sizeof period, &session->outlet.path, sizeof(mt_path));
  return HMAC(EVP_sha256(), session->dtls->secret, sizeof session->dtls->secret, facts,
              sizeof facts, cookie, NULL);
}

static int make_cookie(SSL *ssl, unsigned char *cookie, unsigned *size) {
  *size = COOKIE_BYTES;
  return sign_path(ssl, 0, cookie);
}

static int check_cookie(SSL *ssl, const unsigned char *cookie, unsigned size) {
  uint8_t expected[EVP_MAX_MD_SIZE];
  for (int64_t periods_ago = 0; size == COOKIE_BYTES && periods_ago < 2; periods_ago++) {
    if (sign_path(ssl, periods_ago, expected) && CRYPTO_memcmp(cookie, expected, size) == 0)
      return 1;
  }
  return 0;
}

/* The two ends */

static SSL_CTX *create_context(mt_error *error) {
  SSL_CTX *context = SSL_CTX_new(DTLS_method());
  if (!context || !SSL_CTX_set_min_proto_version(context, DTLS1_2_VERSION) ||
      !SSL_CTX_set_max_proto_version(context, DTLS1_2_VERSION) ||
      !SSL_CTX_set_cipher_list(context, CIPHERS)) {
    SSL_CTX_free(context);
    mt_error_set(error, "OpenSSL can't set up DTLS 1.2");
    return NULL;
  }
  SSL_CTX_set_options(context, SSL_OP_NO_QUERY_MTU | SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
                                   SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_max_send_fragment(context, MT_DATAGRAM_BYTES); /* it sizes each session's buffer */
  return context;
}

static bool certify(mt_dtls *server, const mt_certificate *certificate, mt_error *error) {
  SSL_CTX_set_cookie_generate_cb(server->context, make_cookie);
  SSL_CTX_set_cookie_verify_cb(server->context, check_cookie);
  if (RAND_bytes(server->secret, sizeof server->secret) != 1)
    return mt_fail(error, "OpenSSL has no source of random bytes");
  server->certificate = *certificate;
  return mt_certificate_refresh(&server->certificate, server->context, error);
}

mt_dtls *mt_dtls_server(const mt_certificate *certificate, mt_error *error) {
  mt_dtls *server = calloc(1, sizeof *server);
  if ((server || mt_fail_memory(error)) && (server->context = create_context(error)) &&
      certify(server, certificate, error))
    return server;
  mt_dtls_destroy(server);
  return NULL;
}

static bool trust(SSL_CTX *context, const char *authorities, mt_error *error) {
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
  int loaded = authorities ? SSL_CTX_load_verify_locations(context, authorities, NULL)
                           : SSL_CTX_set_default_verify_paths(context);
  ERR_clear_error();
  return loaded == 1 || mt_fail(error, "can't read PEM certificates from %s",
                                authorities ? authorities : "the system's store");
}

mt_dtls *mt_dtls_client(const char *authorities, mt_error *error) {
  mt_dtls *client = calloc(1, sizeof *client);
  if ((client || mt_fail_memory(error)) && (client->context = create_context(error)) &&
      trust(client->context, authorities, error))
    return client;
  mt_dtls_destroy(client);
  return NULL;
}

void mt_dtls_destroy(mt_dtls *dtls) {
  if (!dtls)
    return;
  free_session(dtls->listener);
  SSL_CTX_free(dtls->context);
  free(dtls);
}

/* Sessions */

mt_dtls_session *mt_dtls_accept(mt_dtls *server, const mt_dtls_outlet *outlet, mt_bytes datagram) {
  if (datagram.size == 0 || datagram.data[0] != SSL3_RT_HANDSHAKE)
    return NULL;
  uint64_t stamp = server->certificate.stamp;
  mt_certificate_refresh(&server->certificate, server->context, NULL);
  if (!server->listener || server->certificate.stamp != stamp) {
    free_session(server->listener);
    server->listener = create_session(server);
  }
  mt_dtls_session *session = server->listener;
  BIO_ADDR *unused = session ? BIO_ADDR_new() : NULL;
  if (!unused)
    return NULL;
  session->outlet = *outlet;
  session->input = datagram;
  int status = DTLSv1_listen(session->ssl, unused);
  session->input = (mt_bytes){0};
  BIO_ADDR_free(unused);
  ERR_clear_error();
  if (status == 0)
    return NULL;
  server->listener = NULL;
  if (status > 0)
    return session;
  free_session(session);
  return NULL;
}

static bool expect_name(SSL *ssl, const char *name) {
  SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name) ||
         (*name && SSL_set1_host(ssl, name) && SSL_set_tlsext_host_name(ssl, name));
}

mt_dtls_session *mt_dtls_connect(mt_dtls *client, const mt_dtls_outlet *outlet, const char *name) {
  mt_dtls_session *session = create_session(client);
  if (!session || !expect_name(session->ssl, name)) {
    free_session(session);
    return NULL;
  }
  session->outlet = *outlet;
  SSL_set_connect_state(session->ssl);
  mt_dtls_tend(session);
  return session;
}

void mt_dtls_close(mt_dtls_session *session) {
  if (session && session->state == MT_DTLS_OPEN && SSL_shutdown(session->ssl) < 0)
    ERR_clear_error();
  free_session(session);
}

mt_dtls_state mt_dtls_state_of(const mt_dtls_session *session) {
  return session->state;
}

/* After a call into OpenSSL that gave nothing. It either waits for input, or has given up. */
static void note_failure(mt_dtls_session *session) {
  if (!SSL_want_read(session->ssl) || SSL_get_shutdown(session->ssl))
    session->state =
        SSL_get_verify_result(session->ssl) == X509_V_OK ? MT_DTLS_CLOSED : MT_DTLS_UNTRUSTED;
  ERR_clear_error();
}

void mt_dtls_tend(mt_dtls_session *session) {
  if (session->state != MT_DTLS_HANDSHAKE)
    return;
  if (SSL_do_handshake(session->ssl) == 1)
    session->state = MT_DTLS_OPEN;
  else
    note_failure(session);
}

/* OpenSSL ends a session at an encrypted record that is too short to hold its tag, which anyone
 * could send in the peer's name. */
static bool is_well_formed(mt_bytes datagram) {
  enum { EPOCH_AT = 3, LENGTH_AT = 11 };
  for (mt_reader records = mt_reader_of(datagram); mt_reader_more(&records);) {
    const uint8_t *header = mt_read_bytes(&records, DTLS1_RT_HEADER_LENGTH).data;
    if (!header)
      return false;
    unsigned epoch = (unsigned)header[EPOCH_AT] << 8 | header[EPOCH_AT + 1];
    size_t length = (size_t)header[LENGTH_AT] << 8 | header[LENGTH_AT + 1];
    mt_read_bytes(&records, length);
    if (records.failed || epoch > 1 ||
        (epoch == 1 && DTLS1_RT_HEADER_LENGTH + length < MT_DTLS_OVERHEAD))
      return false;
  }
  return true;
}

size_t mt_dtls_receive(mt_dtls_session *session, mt_bytes *datagram,
                       uint8_t message[MT_DATAGRAM_BYTES_IN]) {
  if (datagram->size == 0 ? !SSL_has_pending(session->ssl) : !is_well_formed(*datagram))
    return 0;
  session->input = *datagram;
  *datagram = (mt_bytes){0};
  mt_dtls_tend(session);
  int size = 0;
  if (session->state == MT_DTLS_OPEN &&
      (size = SSL_read(session->ssl, message, MT_DATAGRAM_BYTES_IN)) <= 0)
    note_failure(session);
  session->input = (mt_bytes){0};
  return size > 0 ? (size_t)size : 0;
}

void mt_dtls_send(mt_dtls_session *session, const struct iovec *parts, size_t count) {
  uint8_t message[MT_DATAGRAM_BYTES - MT_DTLS_OVERHEAD];
  size_t size = 0;
  for (const struct iovec *part = parts; part < parts + count; part++) {
    if (part->iov_len > sizeof message - size)
      return;
    if (part->iov_len > 0)
      memcpy(message + size, part->iov_base, part->iov_len);
    size += part->iov_len;
  }
  if (session->state == MT_DTLS_OPEN && SSL_write(session->ssl, message, (int)size) <= 0)
    note_failure(session);
}
