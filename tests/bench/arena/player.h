/* One simulated player, and the protocols in which it can play. */
#ifndef MT_BENCH_PLAYER_H
#define MT_BENCH_PLAYER_H

#include "base/random.h"
#include "line.h"
#include "wire/compact_input.h"
#include "wire/mirror.h"

enum { TICK_RATE = 30, TURN_STEPS = 65536, REPEATED_INPUTS = 4 };

typedef struct player {
  line line;
  size_t number;
  const char *mode; /* NULL stays in the lobby */
  bool ready;       /* in a room, or welcomed to the lobby */
  bool witness;     /* writes what it sends and sees to the trace */
  bool skims;       /* acknowledges snapshots without decoding them */
  uint64_t updates;

  mt_random random;
  uint32_t seq, eased_at;
  uint16_t angle;
  int turn; /* steps a tick; never 0, so an angle that comes back tells which input it was */

  /* Moontick's */
  uint32_t id;
  mt_mirror mirror;
  mt_sent_input recent[REPEATED_INPUTS];
  /* Colyseus's */
  char path[128];
} player;

typedef struct protocol {
  const char *name;
  void (*on_open)(line *self);
  void (*on_message)(line *self, mt_bytes message);
  void (*send_input)(player *self, bool fire);
} protocol;

/* NULL if there is none. */
const protocol *protocol_named(const char *name);

_Noreturn void give_up(const char *format, ...) MT_PRINTF(1);

#endif
