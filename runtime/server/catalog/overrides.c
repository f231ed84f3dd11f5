#include "server/catalog/overrides.h"

#include "base/text.h"
#include "modes/settings.h"
#include "room/room.h"
#include "server/catalog/mods.h"
#include "system/platform.h"
#include "wire/json.h"

static size_t pair_count(const msgpack_object *map) {
  return map && map->type == MSGPACK_OBJECT_MAP ? map->via.map.size : 0;
}

/* The last pair of that name, as the last one wins when a map is read. */
static const msgpack_object_kv *find_pair(const msgpack_object *map, mt_bytes name) {
  for (size_t i = pair_count(map); i-- > 0;) {
    if (mt_bytes_equal(mt_object_bytes(&map->via.map.ptr[i].key), name))
      return &map->via.map.ptr[i];
  }
  return NULL;
}

/* Packs the pairs of `map` that aren't nil and that `over` doesn't name, and counts them. */
static size_t pack_pairs(const msgpack_object *map, const msgpack_object *over, mt_buffer *out) {
  size_t count = 0;
  for (size_t i = 0; i < pair_count(map); i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    if (mt_object_is_nil(&pair->val) || find_pair(over, mt_object_bytes(&pair->key)))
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

bool mt_overrides_merge(mt_bytes under, mt_bytes over, mt_buffer *out) {
  return mt_overrides_apply(out, under) && mt_overrides_apply(out, over);
}

/* NULL for no bytes, and when out of memory. */
static const msgpack_object *unpack(mt_unpacker *memory, mt_bytes overrides) {
  return overrides.size > 0 ? mt_unpack(memory, overrides, NULL) : NULL;
}

bool mt_overrides_subtract(mt_bytes overrides, mt_bytes base, mt_buffer *out) {
  mt_unpacker memory = {0}, base_memory = {0};
  const msgpack_object *map = unpack(&memory, overrides), *shared = unpack(&base_memory, base);
  size_t start = out->size, count = 0;
  for (size_t i = 0; i < pair_count(map); i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    const msgpack_object_kv *other = find_pair(shared, mt_object_bytes(&pair->key));
    if (other && msgpack_object_equal(other->val, pair->val))
      continue;
    mt_pack_object(out, &pair->key);
    mt_pack_object(out, &pair->val);
    count++;
  }
  if (count > 0)
    mt_pack_map_at(out, start, count);
  mt_unpacker_free(&memory);
  mt_unpacker_free(&base_memory);
  return !out->failed && (map || overrides.size == 0) && (shared || base.size == 0);
}

bool mt_overrides_equal(mt_bytes a, mt_bytes b) {
  mt_buffer differences = {0};
  bool equal =
      mt_bytes_equal(a, b) || (mt_overrides_subtract(a, b, &differences) &&
                               mt_overrides_subtract(b, a, &differences) && differences.size == 0);
  mt_buffer_free(&differences);
  return equal;
}

bool mt_overrides_pack_value(mt_bytes overrides, mt_bytes name, mt_buffer *out) {
  mt_unpacker memory = {0};
  const msgpack_object *map = unpack(&memory, overrides);
  const msgpack_object_kv *pair = find_pair(map, name);
  out->failed |= !map && overrides.size > 0;
  if (pair)
    mt_pack_object(out, &pair->val);
  else
    mt_pack_nil(out);
  mt_unpacker_free(&memory);
  return pair != NULL;
}

bool mt_overrides_try(mt_bundle *bundle, mt_bytes overrides, const mt_limits *limits,
                      mt_error *error) {
  if (overrides.size == 0)
    return true; /* a bundle has loaded once with none */
  mt_room_options options = {
      .id = "rehearsal", .bundle = bundle, .settings = overrides, .limits = limits};
  mt_room *room = mt_room_create(&options, error);
  if (room)
    mt_room_destroy(room);
  return room != NULL;
}

/* The option. Each item is MODE.NAME=VALUE, and then perhaps a line that says where it is from. */

static mt_bytes mode_of(const char *assignment) {
  const char *dot = mt_platform_find_last(assignment, '.', strcspn(assignment, "="));
  return mt_bytes_of(assignment, (size_t)(dot - assignment));
}

/* A mod's own setting is MODE.MOD.NAME=VALUE. Gives no bytes if there is only one dot. */
static mt_bytes mode_before_mod(const char *assignment) {
  const char *dot = mt_platform_find_last(assignment, '.', mode_of(assignment).size);
  return mt_bytes_of(assignment, dot ? (size_t)(dot - assignment) : 0);
}

static bool is_for(const char *assignment, const char *mode) {
  return mt_bytes_is(mode_of(assignment), mode) || mt_bytes_is(mode_before_mod(assignment), mode);
}

static bool blame(const char *assignment, mt_error *error) {
  const char *origin = strchr(assignment, '\n');
  return mt_fail(error, "%s: %s", origin ? origin + 1 : assignment, error->text);
}

/* A value is read as JSON if it is that, and otherwise as bare text. */
static void pack_assignment(const char *assignment, const char *mode, mt_buffer *out) {
  const char *start = assignment + strlen(mode) + 1, *equals = strchr(start, '=');
  mt_bytes name = mt_bytes_of(start, (size_t)(equals - start));
  mt_bytes value = mt_bytes_of(equals + 1, strcspn(equals + 1, "\n"));
  mt_pack_map(out, 1);
  mt_pack_string(out, name);
  json_t *json = json_loadb((const char *)value.data, value.size, JSON_DECODE_ANY, NULL);
  if (json)
    mt_json_pack(json, out);
  else
    mt_pack_string(out, value);
  json_decref(json);
}

bool mt_overrides_from_options(const mt_server_options *options, const char *mode, mt_buffer *out) {
  bool good = true;
  for (size_t i = 0; good && i < options->settings.count; i++) {
    if (!is_for(options->settings.items[i], mode))
      continue;
    mt_buffer patch = {0};
    pack_assignment(options->settings.items[i], mode, &patch);
    good = !patch.failed && mt_overrides_apply(out, mt_buffer_bytes(&patch));
    mt_buffer_free(&patch);
  }
  return good;
}

static bool check_assignment(const char *assignment, const mt_bundle *bundle, mt_error *error) {
  mt_buffer patch = {0};
  pack_assignment(assignment, mt_bundle_mode(bundle), &patch);
  bool good = patch.failed ? mt_fail_memory(error)
                           : mt_settings_check(mt_bundle_schema(bundle), mt_buffer_bytes(&patch),
                                               MT_SET_BY_OPERATOR, error);
  mt_buffer_free(&patch);
  return good;
}

bool mt_overrides_check_options(const mt_server_options *options, const mt_bundle *bundle,
                                mt_error *error) {
  for (size_t i = 0; i < options->settings.count; i++) {
    const char *assignment = options->settings.items[i];
    if (mt_bytes_is(mode_of(assignment), mt_bundle_mode(bundle)) &&
        !check_assignment(assignment, bundle, error))
      return blame(assignment, error);
  }
  return true;
}

static bool check_mod_assignment(const char *assignment, const mt_script_set *mods,
                                 mt_error *error) {
  char mode[MT_NAME_SIZE], mod[MT_NAME_SIZE];
  size_t before = mode_before_mod(assignment).size + 1;
  mt_text_copy(mode, sizeof mode, mode_before_mod(assignment));
  mt_text_copy(mod, sizeof mod,
               mt_bytes_of(assignment + before, mode_of(assignment).size - before));
  if (!mt_script_set_find(mods, mod))
    return mt_fail(error, "there is no mod \"%s\"", mod);
  /* A mod that an edit has broken must not keep the server from starting. */
  mt_bundle *bundle = mt_bundle_create(mods, mode, &(const char *){mod}, 1, &(mt_error){""});
  bool good = !bundle || check_assignment(assignment, bundle, error);
  mt_bundle_release(bundle);
  return good;
}

bool mt_overrides_check_modes(const mt_server_options *options, const mt_script_set *mods,
                              bool (*exists)(void *context, mt_bytes mode), void *context,
                              mt_error *error) {
  for (size_t i = 0; i < options->settings.count; i++) {
    const char *assignment = options->settings.items[i];
    mt_bytes mode = mode_of(assignment);
    if (exists(context, mode))
      continue;
    if (!exists(context, mode_before_mod(assignment)))
      mt_error_set(error, "there is no mode \"%.*s\"", MT_BYTES_ARGS(mode));
    else if (check_mod_assignment(assignment, mods, error))
      continue;
    return blame(assignment, error);
  }
  return true;
}
