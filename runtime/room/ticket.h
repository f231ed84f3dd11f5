/* A ticket is a person's passage from one room to another. It is stored in the checkpoint in which
 * they leave, and cleared in the one in which they arrive, so it is used exactly once. */
#ifndef MT_ROOM_TICKET_H
#define MT_ROOM_TICKET_H

#include "base/buffer.h"

/* The store keeps a ticket as its player's profile of this name, which no mode can have. */
#define MT_TICKET_PROFILE "mt/travel"

/* Its bytes are borrowed. */
typedef struct mt_ticket {
  mt_bytes name;       /* the traveller's */
  mt_bytes room, mode; /* where it leads */
  mt_bytes from_room, from_mode;
  mt_bytes data;         /* a packed table, or no bytes */
  mt_bytes bots;         /* a batch of those that go along: each one's index, and name */
  uint32_t index, count; /* the traveller's place in the script's list, and how many have left */
} mt_ticket;

void mt_ticket_write(const mt_ticket *ticket, mt_buffer *out);

/* False for no bytes, or damaged ones. */
bool mt_ticket_read(mt_bytes stored, mt_ticket *ticket);

#endif
