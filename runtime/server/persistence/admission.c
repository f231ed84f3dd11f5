#include "server/persistence/admission.h"

#include "base/clock.h"
#include "server/cluster/node.h"
#include "server/server.h"

enum { PATIENCE_SECONDS = 10, ASK_AGAIN_MS = 100 };

typedef struct admission {
  mt_retry retry;
  mt_server *server;
  uint32_t player, epoch;
  int64_t give_up_at;
} admission;

bool mt_admission_is_unsettled(const mt_server *server, uint32_t player) {
  return mt_table_find(&server->persistence.unsettled, player) != NULL;
}

/* NULL, with the admission freed, if the seat has ended. */
static mt_booking *seat_of(admission *pending) {
  mt_booking *seat = mt_booking_find(pending->server, pending->player);
  if (seat && seat->epoch == pending->epoch && seat->state == MT_BOOKING_RESERVED)
    return seat;
  free(pending);
  return NULL;
}

static void refuse(admission *pending, mt_booking *seat, const char *message) {
  free(pending);
  mt_booking_refuse(seat, "unavailable", message);
}

static void wait_or_refuse(admission *pending, mt_booking *seat, int64_t wait) {
  if (mt_clock_now() >= pending->give_up_at) {
    refuse(pending, seat, "your last match is still being saved; try again shortly");
    return;
  }
  pending->retry.not_before = mt_clock_now() + wait;
  mt_persistence_retry(pending->server, &pending->retry);
}

static bool is_table(mt_bytes profile) {
  mt_unpacker unpacker = {0};
  const msgpack_object *stored = mt_unpack(&unpacker, profile, NULL);
  bool table =
      stored && (stored->type == MSGPACK_OBJECT_MAP || stored->type == MSGPACK_OBJECT_ARRAY);
  mt_unpacker_free(&unpacker);
  return table;
}

static void on_profile(void *context, const mt_store_result *result) {
  mt_booking *seat = seat_of(context);
  if (seat && result->status != MT_STORE_OK) {
    refuse(context, seat, "your profile can't be loaded just now; try again shortly");
  } else if (seat && result->count > 0 && !is_table(result->rows[0].data)) {
    mt_log_write(&seat->match->server->log, MT_ERROR, "store",
                 "the profile of player %u in %s can't be read; restore a backup, or delete the "
                 "player's data",
                 seat->player, seat->match->facts.mode);
    refuse(context, seat, "your profile can't be read; the server's log says more");
  } else if (seat) {
    free(context);
    mt_booking_join(seat, result->count > 0 ? result->rows[0].data : (mt_bytes){0});
  }
}

static void load_profile(admission *pending, mt_booking *seat) {
  if (!mt_store_profile(pending->server->store, pending->player, seat->match->facts.mode,
                        on_profile, pending))
    refuse(pending, seat, "too many players are arriving; try again shortly");
}

static void on_seated(void *context, const mt_cluster_answer *answer) {
  admission *pending = context;
  mt_booking *seat = seat_of(pending);
  if (!seat)
    return;
  if (answer->error) {
    refuse(pending, seat, MT_NODE_UNAVAILABLE);
  } else if (answer->count > 0 && strcmp(answer->items[0].room, seat->match->facts.id) == 0) {
    load_profile(pending, seat);
  } else {
    if (answer->count > 0)
      mt_node_evict(pending->server, pending->player, &answer->items[0]);
    wait_or_refuse(pending, seat, ASK_AGAIN_MS * MT_MILLISECOND);
  }
}

static void advance(mt_retry *retry) {
  admission *pending = (admission *)retry;
  mt_server *server = pending->server;
  mt_booking *seat = seat_of(pending);
  if (!seat)
    return;
  if (mt_admission_is_unsettled(server, pending->player))
    wait_or_refuse(pending, seat, 0);
  else if (!server->node)
    load_profile(pending, seat);
  else if (!mt_node_seat(seat, on_seated, pending))
    refuse(pending, seat, MT_NODE_UNAVAILABLE);
}

void mt_admission_start(mt_booking *seat) {
  mt_server *server = seat->match->server;
  /* Closed rooms wait in memory for the store; this is what bounds their number. */
  bool backed_up =
      server->persistence.keepers.count > server->matches.count + server->limits->rooms;
  admission *pending = backed_up ? NULL : malloc(sizeof *pending);
  if (!pending) {
    mt_booking_refuse(seat, "overloaded", "the server is short of memory; try again shortly");
    return;
  }
  *pending = (admission){.retry.again = advance,
                         .server = server,
                         .player = seat->player,
                         .epoch = seat->epoch,
                         .give_up_at = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND};
  advance(&pending->retry);
}
