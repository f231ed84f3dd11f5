/* The mode's reliable packets across a resume: counts those that come, skips those that come again,
 * and keeps those that go until the server has them. It outlasts mt_core_start. */
#ifndef MT_CORE_RESUME_H
#define MT_CORE_RESUME_H

#include "moontick_core.h"
#include "wire/ledger.h"
#include "wire/message.h"

typedef struct mt_resume {
  uint32_t id;          /* of the server's counts; 0 if it keeps none */
  bool lost;            /* some may have been, and the server's `mt.lost` has yet to say so */
  uint64_t arriving;    /* the number of the next packet to come */
  uint64_t repeats_end; /* those below this follow `joined` at once */
  uint64_t delivered;   /* those below this have been passed on */
  mt_ledger sent; /* an unreliable packet on an ordered transport has a number, but no bytes */
  uint64_t transmitted, acknowledged;
  double ack_at;
} mt_resume;

/* Takes `joined.resume`, or NULL, and queues what the server has missed. False when out of memory.
 */
bool mt_resume_join(mt_core *core, const msgpack_object *counts);

/* Takes `mt.acked`. */
void mt_resume_confirm(mt_core *core, const msgpack_object *fields);

/* Counts a named message. False if it has been passed on before. */
bool mt_resume_is_new(mt_core *core, mt_bytes name);

/* Whether the mode's packets of this kind have numbers. */
bool mt_resume_numbers(const mt_core *core, bool reliable);

/* Whether a packet of that name, sent during a drop, would go after the resume. */
bool mt_resume_keeps(const mt_core *core, const char *name);

/* Acknowledges, when that is due. */
void mt_resume_update(mt_core *core);

#endif
