/* The API's requests about the cluster: its nodes, and draining this one. */
#include "server/api/call.h"
#include "server/cluster/drain.h"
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
  mt_api *api = call->api;
  if (answer->error) {
    mt_api_fail(call, "unavailable", "%s", answer->error);
    return;
  }
  const char *self = api->node->cluster ? mt_cluster_node(api->node->cluster) : "";
  mt_buffer *details = mt_context_scratch(api->context);
  mt_node_describe(api->node, details);
  json_t *nodes = json_pack("[o]", describe_node(self, mt_buffer_bytes(details), true, false));
  MT_EACH (node, answer)
    if (strcmp(node->node, self) != 0)
      json_array_append_new(nodes, describe_node(node->node, node->data, false, node->silent));
  mt_api_reply(call, json_pack("{sb so}", "cluster", api->node->cluster != NULL, "nodes", nodes));
}

static void list_nodes(mt_api_call *call) {
  const mt_node *node = call->api->node;
  if (node->cluster)
    mt_api_asked_store(call, mt_cluster_nodes(node->cluster, reply_with_nodes, call));
  else
    reply_with_nodes(call, &(mt_cluster_answer){0});
}

static bool is_in_cluster(mt_api_call *call) {
  if (call->api->node->cluster)
    return true;
  mt_api_fail(call, "refused",
              "this server is alone, so its rooms have nowhere to go; "
              "stopping it saves them for its next start");
  return false;
}

static void on_drained(void *context, size_t moved, const char *failure) {
  mt_api_call *call = context;
  if (failure)
    mt_api_fail(call, "unavailable", "%s", failure);
  else
    mt_api_reply(call, json_pack("{sI sI}", "moved", (json_int_t)moved, "left",
                                 (json_int_t)call->api->matches->list.count));
}

static void drain(mt_api_call *call) {
  if (!is_in_cluster(call))
    return;
  if (mt_drain_is_under_way(call->api->node))
    mt_api_fail(call, "refused", "this node is being drained already");
  else
    mt_drain_start(call->api->node, on_drained, call);
}

static void undrain(mt_api_call *call) {
  if (!is_in_cluster(call))
    return;
  mt_node *node = call->api->node;
  mt_drain_end(node, "the drain was called off");
  node->drain.on = false;
  mt_cluster_heartbeat(node->cluster);
  mt_api_reply(call, json_object());
}

const mt_route mt_api_node_routes[] = {
    {"GET", "/api/nodes", list_nodes},
    {"POST", "/api/drain", drain},
    {"DELETE", "/api/drain", undrain},
    {0},
};
