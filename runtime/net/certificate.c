#include "net/certificate.h"

#include "base/clock.h"
#include "base/hash.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t stamp_of(const char *path) {
  struct stat file = {0};
  stat(path, &file);
  int64_t facts[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
  return mt_hash(mt_bytes_of(facts, sizeof facts));
}

static int refuse_passphrase(char *out, int size, int writing, void *context) {
  (void)out, (void)size, (void)writing, (void)context;
  return -1;
}

/* A context keeps a pair for each kind of key, and may prefer an older one to the renewed. */
static int offer_only_the_latest(SSL *ssl, void *tls) {
  STACK_OF(X509) *chain = NULL;
  SSL_certs_clear(ssl);
  return SSL_CTX_get0_chain_certs(tls, &chain) == 1 &&
         SSL_use_cert_and_key(ssl, SSL_CTX_get0_certificate(tls), SSL_CTX_get0_privatekey(tls),
                              chain, 1) == 1;
}

/* The pair is tried in a context of its own, so that a bad one leaves `tls` as it was. */
static bool load(const mt_certificate *certificate, SSL_CTX *tls, mt_error *error) {
  const char *chain_path = certificate->chain_path, *key_path = certificate->key_path;
  if (access(chain_path, R_OK) != 0)
    return mt_fail(error, "can't read the certificate %s: %s", chain_path, strerror(errno));
  if (access(key_path, R_OK) != 0)
    return mt_fail(error, "can't read the key %s: %s", key_path, strerror(errno));
  SSL_CTX *trial = SSL_CTX_new(TLS_server_method());
  STACK_OF(X509) *chain = NULL;
  if (trial)
    SSL_CTX_set_default_passwd_cb(trial, refuse_passphrase);
  bool loaded = trial && SSL_CTX_use_certificate_chain_file(trial, chain_path) == 1 &&
                SSL_CTX_use_PrivateKey_file(trial, key_path, SSL_FILETYPE_PEM) == 1 &&
                SSL_CTX_check_private_key(trial) == 1 &&
                SSL_CTX_get0_chain_certs(trial, &chain) == 1 &&
                (!tls || SSL_CTX_use_cert_and_key(tls, SSL_CTX_get0_certificate(trial),
                                                  SSL_CTX_get0_privatekey(trial), chain, 1) == 1);
  if (loaded && tls)
    SSL_CTX_set_cert_cb(tls, offer_only_the_latest, tls);
  SSL_CTX_free(trial);
  ERR_clear_error(); /* connections would take them for their own */
  return loaded || mt_fail(error, "%s and %s aren't a PEM certificate and its unencrypted key",
                           chain_path, key_path);
}

bool mt_certificate_name(const char *chain_path, char *name, size_t capacity, mt_error *error) {
  BIO *file = BIO_new_file(chain_path, "r");
  X509 *leaf = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
  GENERAL_NAMES *names = leaf ? X509_get_ext_d2i(leaf, NID_subject_alt_name, NULL, NULL) : NULL;
  name[0] = '\0';
  for (int i = 0; i < sk_GENERAL_NAME_num(names) && !name[0]; i++) {
    int type;
    const ASN1_STRING *value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names, i), &type);
    if (type == GEN_DNS)
      snprintf(name, capacity, "%.*s", value->length, (const char *)value->data);
    else if (type == GEN_IPADD && value->length == sizeof(struct in_addr))
      inet_ntop(AF_INET, value->data, name, (socklen_t)capacity);
  }
  if (leaf && !name[0])
    X509_NAME_get_text_by_NID(X509_get_subject_name(leaf), NID_commonName, name, (int)capacity);
  if (name[0] == '*')
    name[0] = 'x';
  GENERAL_NAMES_free(names);
  X509_free(leaf);
  BIO_free(file);
  ERR_clear_error();
  return name[0] || mt_fail(error, "can't read a host's name from the certificate %s", chain_path);
}

bool mt_certificate_refresh(mt_certificate *certificate, SSL_CTX *tls, mt_error *error) {
  int64_t now = mt_clock_now();
  bool first = certificate->checked_at == 0;
  if (!first && now - certificate->checked_at < MT_SECOND)
    return true;
  certificate->checked_at = now;
  uint64_t before = certificate->stamp;
  certificate->stamp = stamp_of(certificate->chain_path) * 31 + stamp_of(certificate->key_path);
  if (first)
    return load(certificate, tls, error);
  if (certificate->stamp == before)
    return true;
  mt_error why;
  bool renewed = load(certificate, tls, &why);
  if (certificate->log && renewed)
    mt_log_write(certificate->log, MT_INFO, "tls", "serving the renewed %s",
                 certificate->chain_path);
  else if (certificate->log)
    mt_log_write(certificate->log, MT_WARN, "tls", "%s; the last good pair goes on", why.text);
  return true;
}
