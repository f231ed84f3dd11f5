#include "server/cluster/release.h"

#include "base/clock.h"
#include "base/text.h"
#include "wire/json.h"

#include <sodium.h>

enum { ASK_AGAIN_MS = 50, PATIENCE_SECONDS = 20 };

/* Publishing. A release is {id, force, libraries = [{sources, modes = [names]}]}. */

typedef struct publication {
  mt_retry retry;
  mt_node *node;
  mt_release_done *done;
  void *context;
  json_t *report;
  uint32_t id;
  int64_t give_up_at;
} publication;

static bool runs_from(const mt_mode *mode, const mt_script_set *script_set) {
  const mt_version *live = mt_mode_offered(mode);
  return live && mt_script_set_hash(live->script_set) == mt_script_set_hash(script_set);
}

/* Packs the script set of that mode, unless an earlier mode has the same. */
static bool pack_script_set(const mt_catalog *catalog, size_t index, mt_buffer *out) {
  const mt_version *live = mt_mode_offered(catalog->modes.items[index]);
  for (size_t i = 0; live && i < index; i++)
    if (runs_from(catalog->modes.items[i], live->script_set))
      return false;
  if (!live)
    return false;
  mt_buffer sources = {0};
  mt_script_set_save(live->script_set, &sources);
  mt_pack_map(out, 2);
  mt_pack_text(out, "sources");
  mt_pack_binary(out, mt_buffer_bytes(&sources));
  out->failed |= sources.failed;
  mt_buffer_free(&sources);
  mt_pack_text(out, "modes");
  size_t start = out->size, count = 0;
  MT_EACH (mode, &catalog->modes) {
    if (runs_from(*mode, live->script_set)) {
      mt_pack_text(out, (*mode)->name);
      count++;
    }
  }
  mt_pack_array_at(out, start, count);
  return true;
}

static void pack_release(const mt_catalog *catalog, uint32_t id, bool force, mt_buffer *out) {
  mt_pack_map(out, 3);
  mt_pack_key_int(out, "id", id);
  mt_pack_key_bool(out, "force", force);
  mt_pack_text(out, "libraries");
  size_t start = out->size, count = 0;
  for (size_t i = 0; i < catalog->modes.count; i++)
    count += pack_script_set(catalog, i, out);
  mt_pack_array_at(out, start, count);
}

static void reply(publication *it, const char *failure) {
  if (failure && !json_object_get(it->report, "error")) {
    json_object_set_new(it->report, "ok", json_false());
    json_object_set_new(it->report, "error",
                        json_pack("{ss so}", "code", "refused", "message",
                                  json_sprintf("this node has the scripts, but %s", failure)));
  }
  it->done(it->context, it->report);
  free(it);
}

static bool has_same_modes(const mt_catalog *catalog, const msgpack_object *modes) {
  MT_EACH (mode, &catalog->modes) {
    const mt_version *live = mt_mode_offered(*mode);
    if (live && !mt_bytes_is(mt_map_bytes(modes, (*mode)->name), mt_bundle_version(live->bundle)))
      return false;
  }
  return true;
}

static void on_nodes(void *context, const mt_cluster_answer *answer) {
  publication *it = context;
  mt_node *node = it->node;
  mt_unpacker unpacker = {0};
  mt_error failure = {""};
  json_t *nodes = json_array();
  bool waiting = false;
  MT_EACH (other, answer) {
    if (mt_node_is_self(node, other->node) || other->data.size == 0)
      continue;
    const msgpack_object *details = mt_unpack(&unpacker, other->data, NULL);
    mt_bytes name = mt_map_bytes(details, "name");
    bool tried = mt_map_int(details, "release", 0) == it->id;
    bool same = has_same_modes(node->catalog, mt_map_get(details, "modes"));
    waiting |= !tried && !other->silent;
    if (!same)
      mt_error_set(&failure, "node %.*s %s", MT_BYTES_ARGS(name),
                   tried ? "refused them; see its log" : "has not answered yet");
    json_array_append_new(nodes, json_pack("{ss% sb}", "name", name.data, name.size, "ok", same));
  }
  mt_unpacker_free(&unpacker);
  json_object_set_new(it->report, "nodes", nodes);
  if (waiting && !node->context->ending && mt_clock_now() < it->give_up_at) {
    it->retry.not_before = mt_clock_now() + ASK_AGAIN_MS * MT_MILLISECOND;
    mt_retry_later(node->context, &it->retry);
  } else {
    reply(it, answer->error ? answer->error : failure.text[0] ? failure.text : NULL);
  }
}

static void ask_nodes(mt_retry *retry) {
  publication *it = (publication *)retry;
  const mt_node *node = it->node;
  if (!node->cluster || !mt_cluster_nodes(node->cluster, on_nodes, it))
    reply(it, "can't tell whether the others do");
}

static void on_released(void *context, const mt_cluster_answer *answer) {
  publication *it = context;
  if (answer->error) {
    reply(it, answer->error);
    return;
  }
  mt_node *node = it->node;
  mt_buffer *out = mt_node_begin_message(node, "released", 0);
  mt_cluster_send(node->cluster, "", mt_buffer_bytes(out));
  mt_cluster_heartbeat(node->cluster);
  ask_nodes(&it->retry);
}

void mt_release_publish(mt_node *node, json_t *report, bool force, mt_release_done *done,
                        void *context) {
  publication *it = malloc(sizeof *it);
  if (!it) {
    json_decref(report);
    done(context, NULL);
    return;
  }
  *it = (publication){.retry.again = ask_nodes,
                      .node = node,
                      .done = done,
                      .context = context,
                      .report = report,
                      .id = 1 + randombytes_uniform(INT32_MAX),
                      .give_up_at = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND};
  mt_buffer release = {0};
  pack_release(node->catalog, it->id, force, &release);
  node->release = it->id;
  if (release.failed ||
      !mt_cluster_release(node->cluster, mt_buffer_bytes(&release), on_released, it))
    reply(it, "has no memory to pass them on");
  mt_buffer_free(&release);
}

static void on_edit_shared(void *context, json_t *report) {
  const mt_node *node = context;
  json_t *failure = json_object_get(json_object_get(report, "error"), "message");
  if (failure)
    mt_log_write(&node->context->log, MT_WARN, "reload", "%s", json_string_value(failure));
  json_decref(report);
}

void mt_release_share_edit(mt_node *node) {
  if (node->cluster && !node->context->stopping)
    mt_release_publish(node, json_object(), false, on_edit_shared, node);
}

/* Settings travel through the store. */

void mt_release_announce_settings(mt_node *node) {
  if (node->cluster)
    mt_cluster_send(node->cluster, "", mt_buffer_bytes(mt_node_begin_message(node, "settings", 0)));
}

void mt_release_refresh_settings(mt_node *node) {
  if (!node->context->stopping)
    mt_reload(node->reloader, &(mt_reload_order){.kind = MT_RELOAD_STORED_SETTINGS});
}

/* Installing */

typedef struct installation {
  mt_task task;
  mt_node *node;
  mt_buffer release;
  uint32_t id;
  MT_ARRAY(mt_reload_order) orders;
  size_t references;
} installation;

static void complain(const installation *it, const char *what, const mt_error *error) {
  mt_log_write(&it->node->context->log, MT_ERROR, "reload",
               "%s from another node does not load: %s", what, error->text);
}

static void load_script_set(installation *it, const msgpack_object *packed, bool force) {
  mt_error error;
  mt_script_set *script_set =
      mt_script_set_load(mt_map_bytes(packed, "sources"), it->node->context->limits, &error);
  if (!script_set) {
    complain(it, "a release", &error);
    return;
  }
  const msgpack_object *modes = mt_map_get(packed, "modes");
  for (size_t i = 0; i < mt_list_count(modes); i++) {
    mt_reload_order order = {
        .kind = MT_RELOAD_BUNDLE, .asked = true, .force = force, .script_set = script_set};
    mt_text_copy(order.mode, sizeof order.mode, mt_object_bytes(mt_list_at(modes, i)));
    order.bundle = mt_bundle_create(script_set, order.mode, NULL, 0, &error);
    if (!order.bundle)
      complain(it, order.mode, &error);
    else if (mt_array_push(&it->orders, order))
      mt_script_set_retain(script_set);
    else
      mt_bundle_release(order.bundle);
  }
  mt_script_set_release(script_set);
}

static void load_release(mt_task *task) {
  installation *it = (installation *)task;
  mt_unpacker unpacker = {0};
  const msgpack_object *release = mt_unpack(&unpacker, mt_buffer_bytes(&it->release), NULL);
  const msgpack_object *script_sets = mt_map_get(release, "libraries");
  it->id = (uint32_t)mt_map_int(release, "id", 0);
  for (size_t i = 0; i < mt_list_count(script_sets); i++)
    load_script_set(it, mt_list_at(script_sets, i), mt_map_bool(release, "force", false));
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&it->release);
}

static void on_reloaded(void *context, json_t *report) {
  installation *it = context;
  mt_node *node = it->node;
  json_decref(report);
  if (--it->references > 0)
    return;
  if (node->cluster) {
    node->release = it->id;
    mt_cluster_heartbeat(node->cluster);
  }
  free(it);
}

static void on_loaded(mt_task *task) {
  installation *it = (installation *)task;
  mt_node *node = it->node;
  bool wanted = !node->context->stopping && node->installing == it; /* no newer one has come */
  it->references = 1;
  MT_EACH (order, &it->orders) {
    order->done = on_reloaded;
    order->context = it;
    it->references += wanted && mt_reload(node->reloader, order);
    mt_bundle_release(order->bundle);
    mt_script_set_release(order->script_set);
  }
  mt_array_free(&it->orders);
  if (wanted)
    on_reloaded(it, NULL);
  else
    free(it);
}

void mt_release_install(void *context, mt_bytes release) {
  mt_node *node = context;
  installation *it = node->context->stopping ? NULL : malloc(sizeof *it);
  if (!it)
    return;
  *it = (installation){.task = {.run = load_release, .done = on_loaded}, .node = node};
  mt_buffer_append(&it->release, release.data, release.size);
  node->installing = it;
  mt_pool_add(node->context->jobs, &it->task);
}
