/* recvmmsg and sendmmsg underneath ENet, which by itself makes a system call for each datagram.
 *
 * ENet has no hook for its socket calls, so datagrams.c defines two of its functions again, and the
 * dynamic linker prefers the program's own. That is only ever a saving: where ENet was linked so
 * that it keeps its own (statically, or with -Bsymbolic), the batch just stays empty. Outside
 * begin and end the calls go through to ENet's, so a game's own hosts are left alone. */
#ifndef MT_NET_DATAGRAMS_H
#define MT_NET_DATAGRAMS_H

#include <enet/enet.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

enum { MT_DATAGRAMS_AT_ONCE = 64 };

typedef struct mt_datagrams mt_datagrams;

/* Free it with free. */
mt_datagrams *mt_datagrams_create(void);

/* Gathers one, joined from its parts. A full batch, or a change of socket, sends those before. */
void mt_datagrams_add(mt_datagrams *batch, int socket, const ENetAddress *address,
                      const ENetBuffer *parts, size_t count);
void mt_datagrams_send(mt_datagrams *batch);

/* Bracket a call into ENet, for one host. What it sends meanwhile is gathered for `socket`. */
void mt_datagrams_begin(mt_datagrams *batch, int socket);
void mt_datagrams_end(void);

/* Whether the socket may be read again. Reading allows it first, and a short read forbids it, which
 * saves the call that would find the socket empty. */
void mt_datagrams_allow_reads(mt_datagrams *batch, bool allowed);

/* Whether some were read that ENet hasn't taken yet. They must be, before another host reads. */
bool mt_datagrams_waiting(const mt_datagrams *batch);

/* How many were read together, while ENet has the first of them in hand; otherwise 0. */
size_t mt_datagrams_just_read(const mt_datagrams *batch);
mt_bytes mt_datagrams_at(const mt_datagrams *batch, size_t index);

#endif
