/* The API's requests about the cluster: its nodes, and draining this one. */
#include "server/api/api.h"
#include "server/cluster/node.h"
#include "server/server.h"
#include "wire/json.h"

static json_t *describe_node(const char *id, mt_bytes details, bool self, bool silent) {
  json_t *node = details.size > 0 ? mt_json_of_packed(details, NULL) : NULL;
  json_object_set_new(node, "node", json_string(id));
  json_object_set_new(node, "self", json_boolean(self));
  json_object_set_new(node, "silent", json_boolean(silent));
  return node;
}

/* This node comes first, and as it is now, not as of its last beat. */
static void reply_with_nodes(void *context, const mt_cluster_answer *answer) {
  mt_api_call *call = context;
  mt_server *server = call->server;
  if (answer->error) {
    mt_api_fail(call, "unavailable", "%s", answer->error);
    return;
  }
  const char *self = server->node ? mt_cluster_node(server->node->cluster) : "";
  mt_buffer *details = mt_server_scratch(server);
  mt_node_describe(server, details);
  json_t *nodes = json_pack("[o]", describe_node(self, mt_buffer_bytes(details), true, false));
  MT_EACH (node, answer)
    if (strcmp(node->node, self) != 0)
      json_array_append_new(nodes, describe_node(node->node, node->data, false, node->silent));
  mt_api_reply(call, json_pack("{sb so}", "cluster", server->node != NULL, "nodes", nodes));
}

static void list_nodes(mt_api_call *call) {
  const mt_node *node = call->server->node;
  if (node)
    mt_api_asked_store(call, mt_cluster_nodes(node->cluster, reply_with_nodes, call));
  else
    reply_with_nodes(call, &(mt_cluster_answer){0});
}

static bool is_in_cluster(mt_api_call *call) {
  if (call->server->node)
    return true;
  mt_api_fail(call, "refused",
              "this server is alone, so its rooms have nowhere to go; "
              "stopping it saves them for its next start");
  return false;
}

static void drain(mt_api_call *call) {
  if (is_in_cluster(call))
    mt_handover_drain(call->server, call);
}

static void undrain(mt_api_call *call) {
  if (!is_in_cluster(call))
    return;
  mt_node *node = call->server->node;
  mt_handover_end_drain(call->server, "the drain was called off");
  node->drain.on = false;
  mt_cluster_beat(node->cluster);
  mt_api_reply(call, json_object());
}

const mt_route mt_api_node_routes[] = {
    {"GET", "/api/nodes", list_nodes},
    {"POST", "/api/drain", drain},
    {"DELETE", "/api/drain", undrain},
    {0},
};
