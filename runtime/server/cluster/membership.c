#include "server/cluster/membership.h"

#include "server/cluster/drain.h"
#include "server/cluster/listing.h"
#include "server/cluster/messages.h"
#include "server/cluster/ownership.h"
#include "server/cluster/release.h"
#include "server/cluster/routing.h"
#include "server/cluster/travel.h"

enum { REVIEW_MS = 25 };

static void advertise(void *context, mt_cluster_status *advert) {
  const mt_node *node = context;
  mt_node_describe(node, &advert->details);
  advert->accepting = mt_node_is_accepting(node);
  advert->load = (uint32_t)(node->matches->list.count + node->lobby->seats.count);
  MT_EACH (match, &node->matches->list)
    advert->load += (*match)->status.bots;
}

static void review(uv_timer_t *timer) {
  mt_node *node = timer->data;
  if (!mt_cluster_problem(node->cluster)) {
    MT_EACH (match, &node->matches->list)
      mt_listing_update(node, *match);
  }
  mt_drain_review(node);
}

static void rejoined(void *context) {
  mt_node *node = context;
  mt_release_refresh_settings(node);
  MT_EACH (match, &node->matches->list)
    mt_listing_renew(node, *match);
}

static void on_owned(void *node, const char *room, uint64_t fence) {
  mt_ownership_own(node, room, fence, "");
}

/* Changes of settings may have been missed meanwhile, in either direction. */
static void on_history_recovered(void *node) {
  mt_release_announce_settings(node);
  mt_release_refresh_settings(node);
}

static bool is_reachable(void *context) {
  const mt_node *node = context;
  return !mt_cluster_problem(node->cluster);
}

static bool is_accepting(void *node) {
  return mt_node_is_accepting(node);
}

static void release_seat(void *node, uint32_t player, const char *room) {
  mt_node_unseat(node, player, room);
}

static void unlist(void *node, const char *room) {
  mt_node_unlist(node, room);
}

static const mt_directory directory = {
    .is_reachable = is_reachable,
    .is_accepting = is_accepting,
    .pack_peers = mt_routing_pack_peers,
    .resume = mt_routing_resume,
    .join = mt_routing_join,
    .place = mt_routing_place,
    .list = mt_routing_list,
    .locate = mt_node_locate,
    .place_party = mt_node_place_party,
    .reserve = mt_node_reserve,
    .unlist = unlist,
    .claim_seat = mt_listing_claim_seat,
    .release_seat = release_seat,
    .relist = mt_listing_renew,
};

static bool check_options(const mt_server_options *options, mt_error *error) {
  const char *host = mt_node_public_host(options);
  if (mt_config_is_everywhere(host))
    return mt_fail(error,
                   "other nodes can't send players to %s; give the address that players "
                   "reach this node by, with --public-host",
                   host);
  return true;
}

bool mt_node_join(mt_node *node, mt_error *error) {
  if (!check_options(node->context->options, error))
    return false;
  mt_buffer *address = mt_context_scratch(node->context);
  mt_pack_map_at(address, 0, mt_node_pack_address(node, address));
  if (address->failed)
    return mt_fail_memory(error);
  mt_cluster_options options = {.redis = node->context->options->redis,
                                .address = mt_buffer_bytes(address),
                                .lease_ms = (uint32_t)node->context->options->lease_ms,
                                .handlers = {node, advertise, on_owned, rejoined,
                                             mt_routing_announce_peers, mt_release_install,
                                             mt_messages_handle}};
  node->cluster = mt_cluster_join(&node->context->loop, &options, error);
  if (!node->cluster)
    return false;
  node->lobby->directory = &directory;
  node->lobby->directory_context = node;
  node->reloader->history->recovered = on_history_recovered;
  node->reloader->history->context = node;
  mt_release_refresh_settings(node); /* it heard of no changes while it started */
  uv_timer_init(&node->context->loop, &node->timer);
  node->timer.data = node;
  uv_timer_start(&node->timer, review, REVIEW_MS, REVIEW_MS);
  mt_cluster_heartbeat(node->cluster);
  return true;
}

void mt_node_leave(mt_node *node) {
  if (!node->cluster)
    return;
  mt_cluster_leave(node->cluster);
  mt_drain_end(node, "the server has stopped");
  node->cluster = NULL;
  node->lobby->directory = NULL;
  uv_close((uv_handle_t *)&node->timer, NULL);
  mt_array_free(&node->listers);
  mt_table_free(&node->ownerships);
  mt_table_free(&node->questions);
}
