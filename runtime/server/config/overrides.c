#include "server/config/overrides.h"

#include "script/settings.h"
#include "server/server.h"
#include "wire/json.h"

static size_t pair_count(const msgpack_object *map) {
  return map && map->type == MSGPACK_OBJECT_MAP ? map->via.map.size : 0;
}

/* The last pair of that name, as the last one wins when a map is read. */
static const msgpack_object_kv *find_pair(const msgpack_object *map, const msgpack_object *key) {
  for (size_t i = pair_count(map); i-- > 0;) {
    if (mt_bytes_equal(mt_object_bytes(&map->via.map.ptr[i].key), mt_object_bytes(key)))
      return &map->via.map.ptr[i];
  }
  return NULL;
}

/* Packs the pairs of `map` that aren't nil and that `over` doesn't name, and counts them. */
static size_t pack_pairs(const msgpack_object *map, const msgpack_object *over, mt_buffer *out) {
  size_t count = 0;
  for (size_t i = 0; i < pair_count(map); i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    if (mt_object_is_nil(&pair->val) || find_pair(over, &pair->key))
      continue;
    mt_pack_object(out, &pair->key);
    mt_pack_object(out, &pair->val);
    count++;
  }
  return count;
}

bool mt_overrides_apply(mt_buffer *overrides, mt_bytes patch) {
  if (patch.size == 0)
    return true;
  mt_unpacker old_memory = {0}, new_memory = {0};
  const msgpack_object *old =
      overrides->size > 0 ? mt_unpack(&old_memory, mt_buffer_bytes(overrides), NULL) : NULL;
  const msgpack_object *changes = mt_unpack(&new_memory, patch, NULL);
  mt_buffer merged = {.failed = (overrides->size > 0 && !old) || !mt_object_is_map(changes)};
  size_t count = pack_pairs(old, changes, &merged);
  count += pack_pairs(changes, NULL, &merged);
  if (count > 0)
    mt_pack_map_at(&merged, 0, count);
  mt_unpacker_free(&old_memory);
  mt_unpacker_free(&new_memory);
  bool applied = !merged.failed;
  mt_buffer_free(applied ? overrides : &merged);
  if (applied)
    *overrides = merged;
  return applied;
}

/* A value is read as JSON if it is that, and otherwise as bare text. */
static void pack_assignment(mt_bytes name, mt_bytes value, mt_buffer *out) {
  mt_pack_map(out, 1);
  mt_pack_string(out, name);
  json_t *json = json_loadb((const char *)value.data, value.size, JSON_DECODE_ANY, NULL);
  if (json)
    mt_json_pack(json, out);
  else
    mt_pack_string(out, value);
  json_decref(json);
}

static bool assign(mt_server *server, const char *text, mt_error *error) {
  const char *equals = strchr(text, '='), *dot = memrchr(text, '.', (size_t)(equals - text));
  mt_bytes name = mt_bytes_of(text, (size_t)(dot - text));
  mt_mode *mode = mt_catalog_find(&server->catalog, name);
  if (!mode)
    return mt_fail(error, "there is no mode \"%.*s\"", MT_BYTES_ARGS(name));
  mt_buffer *patch = mt_server_scratch(server);
  pack_assignment(mt_bytes_of(dot + 1, (size_t)(equals - dot - 1)),
                  mt_bytes_of(equals + 1, strcspn(equals + 1, "\n")), patch);
  const mt_version *live = mt_mode_live(mode);
  if (!patch->failed && live &&
      !mt_settings_check(mt_bundle_schema(live->bundle), mt_buffer_bytes(patch), MT_SET_BY_OPERATOR,
                         error))
    return false;
  return (!patch->failed && mt_overrides_apply(&mode->settings, mt_buffer_bytes(patch))) ||
         mt_fail_memory(error);
}

bool mt_overrides_from_options(mt_server *server, mt_error *error) {
  for (size_t i = 0; i < server->options->settings.count; i++) {
    const char *text = server->options->settings.items[i], *origin = strchr(text, '\n');
    if (!assign(server, text, error))
      return mt_fail(error, "%s: %s", origin ? origin + 1 : text, error->text);
  }
  return true;
}
