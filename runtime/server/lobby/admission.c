#include "server/lobby/admission.h"

#include "base/clock.h"
#include "room/ticket.h"

enum { PATIENCE_SECONDS = 10, ASK_AGAIN_MS = 100 };

static const char unloadable[] = "your profile can't be loaded just now; try again shortly";

/* NULL, with the admission freed, if the seat has ended. */
static mt_lobby_seat *seat_of(mt_admission *pending) {
  mt_lobby_seat *seat = mt_lobby_seat_find(pending->lobby, pending->player);
  if (seat && seat->epoch == pending->epoch && seat->state == MT_SEAT_RESERVED)
    return seat;
  free(pending);
  return NULL;
}

static void refuse(mt_admission *pending, mt_lobby_seat *seat, const char *message) {
  free(pending);
  mt_lobby_seat_refuse(seat, "unavailable", message);
}

static void wait_or_refuse(mt_admission *pending, mt_lobby_seat *seat, int64_t wait) {
  if (mt_clock_now() >= pending->give_up_at) {
    refuse(pending, seat, "your last match is still being saved; try again shortly");
    return;
  }
  pending->retry.not_before = mt_clock_now() + wait;
  mt_retry_later(pending->lobby->context, &pending->retry);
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
  mt_lobby_seat *seat = seat_of(context);
  if (seat && result->status != MT_STORE_OK) {
    refuse(context, seat, unloadable);
  } else if (seat && result->count > 0 && !is_table(result->rows[0].data)) {
    mt_log_write(&seat->match->context->log, MT_ERROR, "store",
                 "the profile of player %u in %s can't be read; restore a backup, or delete the "
                 "player's data",
                 seat->player, seat->match->options.realm);
    refuse(context, seat, "your profile can't be read; the server's log says more");
  } else if (seat) {
    free(context);
    mt_lobby_seat_join(seat, result->count > 0 ? result->rows[0].data : (mt_bytes){0});
  }
}

static void load(mt_admission *pending, mt_lobby_seat *seat, const char *name,
                 mt_store_done *done) {
  if (!mt_store_profile(pending->lobby->context->store, pending->player, name, done, pending))
    refuse(pending, seat, "too many players are arriving; try again shortly");
}

/* Any join takes the ticket along, to clear it. Only now is it sure not to have been used. */
static void on_ticket(void *context, const mt_store_result *result) {
  mt_admission *pending = context;
  mt_lobby_seat *seat = seat_of(pending);
  if (!seat)
    return;
  mt_bytes stored = result->count > 0 ? result->rows[0].data : (mt_bytes){0};
  mt_ticket ticket;
  mt_ticket_read(stored, &ticket);
  mt_buffer_append(&seat->ticket, stored.data, stored.size);
  if (result->status != MT_STORE_OK) /* a ticket that stayed would be followed at a later hello */
    refuse(pending, seat, unloadable);
  else if (seat->by_travel && !mt_bytes_is(ticket.room, pending->room) &&
           !mt_bytes_is(ticket.from_room, pending->room))
    refuse(pending, seat, "the ticket has been used");
  else
    load(pending, seat, seat->match->options.realm, on_profile);
}

bool mt_admission_claimed(mt_admission *pending, mt_claim claim) {
  mt_lobby_seat *seat = seat_of(pending);
  if (!seat)
    return false;
  if (claim == MT_CLAIM_GRANTED)
    load(pending, seat, MT_TICKET_PROFILE, on_ticket);
  else if (claim == MT_CLAIM_TAKEN_ELSEWHERE)
    wait_or_refuse(pending, seat, ASK_AGAIN_MS * MT_MILLISECOND);
  else
    refuse(pending, seat, MT_DIRECTORY_UNAVAILABLE);
  return true;
}

static void advance(mt_retry *retry) {
  mt_admission *pending = (mt_admission *)retry;
  mt_lobby *lobby = pending->lobby;
  mt_lobby_seat *seat = seat_of(pending);
  if (!seat)
    return;
  if (mt_checkpoints_is_unsaved(lobby->checkpoints, pending->player))
    wait_or_refuse(pending, seat, 0);
  else if (!lobby->directory)
    load(pending, seat, MT_TICKET_PROFILE, on_ticket);
  else if (!lobby->directory->claim_seat(lobby->directory_context, seat, pending))
    refuse(pending, seat, MT_DIRECTORY_UNAVAILABLE);
}

static void admit(mt_lobby_seat *seat) {
  if (!seat)
    return;
  mt_lobby *lobby = seat->lobby;
  /* Closed rooms wait in memory for the store; this is what bounds their number. */
  bool backed_up = lobby->checkpoints->checkpointers.count >
                   lobby->matches->list.count + lobby->context->limits->rooms;
  mt_admission *pending = backed_up ? NULL : malloc(sizeof *pending);
  if (!pending) {
    mt_lobby_seat_refuse(seat, "overloaded", "the server is short of memory; try again shortly");
    return;
  }
  *pending = (mt_admission){.retry.again = advance,
                            .lobby = lobby,
                            .player = seat->player,
                            .epoch = seat->epoch,
                            .give_up_at = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND};
  memcpy(pending->room, seat->match->options.id, sizeof pending->room);
  advance(&pending->retry);
}

void mt_admission_start(mt_session *session, mt_match *match, const msgpack_object *data) {
  admit(mt_lobby_seat_reserve(session, match, data));
}

void mt_admission_start_traveller(mt_lobby *lobby, mt_match *match, uint32_t player,
                                  mt_session *session) {
  admit(mt_lobby_seat_reserve_for_traveller(lobby, match, player, session));
}
