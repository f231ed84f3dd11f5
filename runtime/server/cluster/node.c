#include "server/cluster/node.h"

#include "base/hash.h"
#include "base/text.h"
#include "server/matches/opening.h"

#include <inttypes.h>
#include <stdio.h>

/* Packs the keys and values that say which scripts the node runs, and counts them. */
static size_t pack_scripts(const mt_node *node, mt_buffer *out) {
  mt_pack_text(out, "modes");
  size_t start = out->size, count = 0;
  MT_EACH (mode, &node->catalog->modes) {
    if (mt_mode_offered(*mode)) {
      mt_pack_key_text(out, (*mode)->name, mt_bundle_version(mt_mode_offered(*mode)->bundle));
      count++;
    }
  }
  mt_pack_map_at(out, start, count);
  char scripts[13] = "";
  if (!out->failed)
    snprintf(scripts, sizeof scripts, "%012" PRIx64,
             mt_hash(mt_bytes_of(out->data + start, out->size - start)) >> 16);
  mt_pack_key_text(out, "scripts", scripts);
  mt_pack_key_int(out, "release", node->release);
  return 3;
}

const char *mt_node_public_host(const mt_server_options *options) {
  return options->public_host ? options->public_host : options->host;
}

size_t mt_node_pack_address(const mt_node *node, mt_buffer *out) {
  const mt_server_options *options = node->context->options;
  const struct {
    const char *key;
    int advertised, bound;
    bool optional;
  } ports[] = {{"port", options->public_port, node->context->ports.enet, false},
               {"http_port", options->public_http_port, node->context->ports.http, false},
               {"tcp_port", options->public_tcp_port, node->context->ports.tcp, true},
               {"dtls_port", options->public_dtls_port, node->context->ports.dtls, true}};
  size_t count = 1;
  mt_pack_key_text(out, "host", mt_node_public_host(options));
  for (size_t i = 0; i < MT_COUNT(ports); i++) {
    int port = ports[i].advertised ? ports[i].advertised : ports[i].bound;
    if (port == MT_PORT_OFF && ports[i].optional)
      continue;
    mt_pack_key_int(out, ports[i].key, port == MT_PORT_OFF ? 0 : port);
    count++;
  }
  return count;
}

void mt_node_describe(const mt_node *node, mt_buffer *out) {
  const mt_server_options *options = node->context->options;
  char name[320];
  snprintf(name, sizeof name, "%s:%d", mt_node_public_host(options),
           options->public_http_port ? options->public_http_port : node->context->ports.http);
  size_t start = out->size, count = mt_node_pack_address(node, out) + pack_scripts(node, out);
  mt_pack_key_text(out, "name", options->node ? options->node : name);
  mt_pack_key_text(out, "version", MT_VERSION);
  mt_pack_key_int(out, "rooms", (int64_t)node->matches->list.count);
  mt_pack_key_int(out, "players", (int64_t)node->lobby->seats.count);
  mt_pack_key_bool(out, "draining", node->drain.on);
  mt_pack_map_at(out, start, count + 5);
}

bool mt_node_is_self(const mt_node *node, const char *id) {
  return strcmp(id, mt_cluster_node(node->cluster)) == 0;
}

bool mt_node_is_accepting(const mt_node *node) {
  mt_refusal refusal;
  return !node->cluster || (!node->drain.on && mt_opening_has_space(node->matches, &refusal));
}

void mt_node_unseat(mt_node *node, uint32_t player, const char *room) {
  if (node->cluster)
    mt_cluster_unseat(node->cluster, player, room);
}

void mt_node_unlist(mt_node *node, const char *room) {
  if (node->cluster)
    mt_cluster_unlist(node->cluster, room);
}

/* Messages. Each is a MessagePack map, and one that a node doesn't know is ignored. */

mt_buffer *mt_node_begin_message(mt_node *node, const char *what, size_t more) {
  mt_buffer *out = mt_context_scratch(node->context);
  mt_pack_map(out, 1 + more);
  mt_pack_key_text(out, "say", what);
  return out;
}

void mt_node_evict(mt_node *node, uint32_t player, const mt_cluster_owner *room) {
  mt_buffer *out = mt_node_begin_message(node, "evict", 2);
  mt_pack_key_int(out, "player", player);
  mt_pack_key_text(out, "room", room->room);
  if (!out->failed && node->cluster)
    mt_cluster_send(node->cluster, room->node, mt_buffer_bytes(out));
}

void mt_node_expel(mt_node *node, uint32_t player, const char *address, const char *code,
                   const char *reason) {
  if (!node->cluster)
    return;
  mt_buffer *out = mt_node_begin_message(node, "expel", 4);
  mt_pack_key_int(out, "player", player);
  mt_pack_key_text(out, "address", address);
  mt_pack_key_text(out, "code", code);
  mt_pack_key_text(out, "reason", reason);
  if (!out->failed)
    mt_cluster_send(node->cluster, "", mt_buffer_bytes(out));
}

void mt_node_pack_redirect(const mt_cluster_owner *room, mt_buffer *out) {
  mt_unpacker unpacker = {0};
  const msgpack_object *address = mt_unpack(&unpacker, room->data, NULL);
  bool known = address && address->type == MSGPACK_OBJECT_MAP;
  out->failed |= !known;
  mt_message_begin(out, "redirect", known ? address->via.map.size + 1 : 0);
  for (size_t i = 0; known && i < address->via.map.size; i++) {
    mt_pack_object(out, &address->via.map.ptr[i].key);
    mt_pack_object(out, &address->via.map.ptr[i].val);
  }
  mt_pack_key_text(out, "room", room->room);
  mt_unpacker_free(&unpacker);
}

mt_room_query *mt_node_query(mt_node *node, const char *room, const char *from) {
  mt_room_query *about = malloc(sizeof *about);
  if (about) {
    about->node = node;
    mt_text_copy(about->room, sizeof about->room, mt_bytes_of_text(room));
    mt_text_copy(about->from, sizeof about->from, mt_bytes_of_text(from));
  }
  return about;
}
