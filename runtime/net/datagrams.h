/* recvmmsg and sendmmsg underneath ENet, which by itself makes a system call for each datagram.
 *
 * ENet has no hook for its socket calls, so datagrams.c defines two of its functions again, and the
 * dynamic linker prefers the program's own. That is only ever a saving: where ENet was linked so
 * that it keeps its own (statically, or with -Bsymbolic), the batch just stays empty. Outside
 * begin and end the calls go through to ENet's, so a game's own hosts are left alone. */
#ifndef MT_NET_DATAGRAMS_H
#define MT_NET_DATAGRAMS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct mt_datagrams mt_datagrams;

/* Free it with free. Datagrams too large for ENet are dropped and added to `*bad`. */
mt_datagrams *mt_datagrams_create(uint64_t *bad);

/* Bracket a call into ENet, for one host. Ending sends what was gathered. */
void mt_datagrams_begin(mt_datagrams *batch);
void mt_datagrams_end(mt_datagrams *batch);

/* Whether the socket may be read again. Reading allows it first, and a short read forbids it, which
 * saves the call that would find the socket empty. */
void mt_datagrams_allow_reads(mt_datagrams *batch, bool allowed);

/* Whether some were read that ENet hasn't taken yet. They must be, before another host reads. */
bool mt_datagrams_waiting(const mt_datagrams *batch);

#endif
