/* A convoy: a compact input, with numbered copies of the mode's packets that were sent lately.
 *
 * A lost reliable packet is sent again a round trip later, when the player aims elsewhere. Repeated
 * with the inputs, it arrives with the one that it follows. */
#ifndef MT_WIRE_CONVOY_H
#define MT_WIRE_CONVOY_H

#include "base/buffer.h"

enum { MT_CONVOY_PACKETS_MOST = 4 };

typedef struct mt_convoy_packet {
  uint32_t number;  /* counts from 0 in each `joined` */
  uint32_t after;   /* the `seq` of the input that it follows */
  mt_bytes message; /* whole */
} mt_convoy_packet;

typedef struct mt_convoy_head {
  uint16_t joined; /* the low bits of the epoch in `joined`, which outlasts reloads */
  bool in_order;   /* it went reliably, behind all earlier packets, so numbers may be skipped */
  mt_bytes input;  /* a whole compact input message */
} mt_convoy_head;

/* Appends a whole message. */
void mt_convoy_pack(const mt_convoy_head *head, const mt_convoy_packet *packets, size_t count,
                    mt_buffer *out);

bool mt_convoy_is_in_order(mt_bytes body);

/* Reads a message's body, and picks the packet that is due when `next` is the first number not yet
 * taken; its message has no bytes if none is. One at most, so that the limit on messages holds for
 * packets too. The messages are unchecked, and lie in `scratch`. False on damage. */
bool mt_convoy_open(mt_bytes body, uint64_t next, mt_buffer scratch[2], mt_convoy_head *head,
                    mt_convoy_packet *due);

#endif
