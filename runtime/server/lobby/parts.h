/* Sending a message of any size, such as a map or a schema.
 *
 * A client can't see a large message arrive, and would take the wait for a dead line. One that
 * asked for it in `hello` gets such a message as a run of `mt.part`. */
#ifndef MT_SERVER_LOBBY_PARTS_H
#define MT_SERVER_LOBBY_PARTS_H

#include "net/net.h"

void mt_parts_send(mt_connection *connection, bool takes_parts, mt_delivery delivery,
                   mt_bytes message);

#endif
