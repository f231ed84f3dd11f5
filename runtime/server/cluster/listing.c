#include "server/cluster/listing.h"

#include "base/hash.h"
#include "server/checkpoints/checkpointer.h"
#include "server/cluster/ownership.h"
#include "server/lobby/admission.h"
#include "server/lobby/requests.h"

#include <sodium.h>
#include <stdio.h>

mt_pool_name mt_listing_pool_of(const mt_match_options *options) {
  mt_pool_name pool = {""};
  char tag[17]; /* the start of the slow hash */
  sodium_bin2hex(tag, sizeof tag, options->password.hash, sizeof tag / 2);
  if (mt_match_options_are_pooled(options))
    snprintf(pool.text, sizeof pool.text, options->password.set ? "%s/%s" : "%s", options->mode,
             tag);
  return pool;
}

static void on_listed(void *context, const mt_cluster_answer *answer) {
  mt_room_query *room = context;
  mt_match *match = mt_match_find(room->node->matches, mt_bytes_of_text(room->room));
  if (match && !answer->error && answer->count == 0)
    mt_ownership_lost(room->node, match);
  free(room);
}

static bool send_listing(mt_node *node, mt_match *match, mt_listing *listing) {
  MT_ARRAY(uint32_t) seats = {0};
  mt_room_query *room = mt_node_query(node, match->options.id, "");
  bool sent = room != NULL;
  if (listing->with_seats) {
    MT_EACH (seat, &mt_seating_of(node->lobby, match)->seats)
      sent &= mt_array_push(&seats, (*seat)->player);
    MT_EACH (player, &mt_checkpointer_of(node->checkpoints, match)->leavers)
      sent &= mt_array_push(&seats, *player);
  }
  if (sent) {
    mt_buffer *entry = mt_context_scratch(node->context);
    if (!mt_match_is_hidden(match))
      mt_lobby_pack_room(node->lobby, match, entry);
    listing->entry = mt_buffer_bytes(entry);
    listing->seats = seats.items;
    listing->seat_count = seats.count;
    sent = !entry->failed && mt_cluster_list(node->cluster, listing, on_listed, room);
  }
  if (!sent)
    free(room);
  mt_array_free(&seats);
  return sent;
}

void mt_listing_update(mt_node *node, mt_match *match) {
  mt_ownership *ownership = mt_ownership_of(node, match);
  uint32_t seats = (uint32_t)mt_seating_count(node->lobby, match);
  bool open = !match->closing && !match->paused;
  uint32_t capacity = open ? seats + mt_seating_vacancies(node->lobby, match) : 0;
  bool joinable = match->opening || match->status.joinable;
  mt_bytes tags = mt_tags_bytes(&match->options.tags);
  uint64_t numbers[] = {capacity,           seats,    match->status.bots,
                        match->max_players, joinable, mt_match_is_hidden(match),
                        mt_hash(tags)};
  uint64_t listed = mt_hash(mt_bytes_of(numbers, sizeof numbers)) | 1;
  if (listed == ownership->listed || ownership->step >= MT_OWNERSHIP_TRANSFERRING)
    return;
  mt_pool_name pool = mt_listing_pool_of(&match->options);
  mt_listing listing = {.room = match->options.id,
                        .fence = mt_checkpointer_of(node->checkpoints, match)->fence,
                        .pool = joinable ? pool.text : "",
                        .tags = tags,
                        .capacity = capacity,
                        .with_seats = ownership->listed == 0};
  if (send_listing(node, match, &listing))
    ownership->listed = listed;
}

void mt_listing_renew(void *context, mt_match *match) {
  mt_ownership_of(context, match)->listed = 0;
  mt_listing_update(context, match);
}

static void on_claimed(void *context, const mt_cluster_answer *answer) {
  mt_admission *admission = context;
  mt_node *node = admission->lobby->directory_context;
  uint32_t player = admission->player;
  const mt_cluster_owner *room = answer->count > 0 ? answer->items : NULL;
  if (answer->error)
    mt_admission_claimed(admission, MT_CLAIM_FAILED);
  else if (room && strcmp(room->room, admission->room) == 0)
    mt_admission_claimed(admission, MT_CLAIM_GRANTED);
  else if (mt_admission_claimed(admission, MT_CLAIM_TAKEN_ELSEWHERE) && room)
    mt_node_evict(node, player, room);
}

bool mt_listing_claim_seat(void *context, const mt_lobby_seat *seat, mt_admission *admission) {
  mt_node *node = context;
  mt_listing_update(node, seat->match);
  return mt_cluster_seat(node->cluster, seat->player, admission->room, on_claimed, admission);
}
