/* Carries out, on the I/O thread, what a stage's turn left in its outbox. */
#ifndef MT_SERVER_MATCH_OUTBOX_H
#define MT_SERVER_MATCH_OUTBOX_H

#include "server/match/match.h"

/* Empties the outbox. The match may be `gone` before, or afterwards. */
void mt_outbox_deliver(mt_match *match);

#endif
