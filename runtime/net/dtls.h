/* DTLS 1.2 by OpenSSL, a datagram at a time. It reads no socket: datagrams are handed in, and what
 * a session sends joins a batch. */
#ifndef MT_NET_DTLS_H
#define MT_NET_DTLS_H

#include "net/certificate.h"
#include "net/datagrams.h"

enum { MT_DTLS_OVERHEAD = 37 }; /* a record's header, nonce and tag, in the ciphers that we allow */

/* One end's certificate, or the authorities that it trusts. */
typedef struct mt_dtls mt_dtls;
typedef struct mt_dtls_session mt_dtls_session;

typedef enum mt_dtls_state {
  MT_DTLS_HANDSHAKE,
  MT_DTLS_OPEN,
  MT_DTLS_UNTRUSTED, /* the server's certificate was refused */
  MT_DTLS_CLOSED,
} mt_dtls_state;

/* Each new session gets the certificate as its files then have it. */
mt_dtls *mt_dtls_server(const mt_certificate *certificate, mt_error *error);

/* `authorities` is the path of a PEM file, or NULL for the system's. */
mt_dtls *mt_dtls_client(const char *authorities, mt_error *error);
void mt_dtls_destroy(mt_dtls *dtls); /* after a server's sessions; takes NULL */

/* Where a session's datagrams go. */
typedef struct mt_dtls_outlet {
  mt_datagrams *batch;
  int socket;
  mt_path path;
} mt_dtls_outlet;

/* For a datagram that belongs to no session. A first hello is answered with a cookie, which is
 * smaller, and nothing is kept. Only a hello that brings the cookie back, and so proves its
 * address, gets a session, which then waits for mt_dtls_tend. */
mt_dtls_session *mt_dtls_accept(mt_dtls *server, const mt_dtls_outlet *outlet, mt_bytes datagram);

/* Begins a handshake with a server that must be certified as `name`, a host name or an address.
 * NULL when out of memory. */
mt_dtls_session *mt_dtls_connect(mt_dtls *client, const mt_dtls_outlet *outlet, const char *name);

/* Tells the other end, and frees the session. Takes NULL. */
void mt_dtls_close(mt_dtls_session *session);

mt_dtls_state mt_dtls_state_of(const mt_dtls_session *session);

/* Goes on with a handshake, and sends again what has had no answer. */
void mt_dtls_tend(mt_dtls_session *session);

/* Takes `*datagram`, and gives the size of the next message in it, or 0 when there is none left.
 * What is forged, damaged or repeated has none. */
size_t mt_dtls_receive(mt_dtls_session *session, mt_bytes *datagram,
                       uint8_t message[MT_DATAGRAM_BYTES_IN]);

/* Does nothing unless the session is open. */
void mt_dtls_send(mt_dtls_session *session, const struct iovec *parts, size_t count);

#endif
