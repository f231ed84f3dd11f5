/* Carries out, on the I/O thread, what a match's turn left in its outbox. */
#ifndef MT_SERVER_LOBBY_DELIVERY_H
#define MT_SERVER_LOBBY_DELIVERY_H

#include "server/lobby/lobby.h"

/* In order. What is not for clients goes to the layers below. The match may be `gone` before, or
 * afterwards. */
void mt_delivery_run(mt_lobby *lobby, mt_match *match, mt_bytes outbox);

/* Sends a message to all who are in the match. */
void mt_delivery_notify(mt_lobby *lobby, const mt_match *match, const mt_buffer *message);

#endif
