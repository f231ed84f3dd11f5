#include "server/matches/custom.h"

static bool is_same_value(const msgpack_object *a, const msgpack_object *b) {
  double x, y;
  if (mt_object_number(a, &x) && mt_object_number(b, &y))
    return x == y;
  return b && msgpack_object_equal(*a, *b);
}

bool mt_custom_is_asked(const mt_schema *schema, mt_bytes overrides, const mt_mods *mods,
                        const msgpack_object *settings) {
  if (mods->count > 0 || !settings || settings->type != MSGPACK_OBJECT_MAP)
    return mods->count > 0;
  mt_unpacker override_memory = {0}, default_memory = {0};
  const msgpack_object *set =
      overrides.size > 0 ? mt_unpack(&override_memory, overrides, NULL) : NULL;
  bool changed = overrides.size > 0 && !set;
  for (size_t i = 0; !changed && i < settings->via.map.size; i++) {
    const msgpack_object_kv *pair = &settings->via.map.ptr[i];
    const mt_setting *setting = mt_schema_setting(schema, mt_object_bytes(&pair->key));
    if (!setting || mt_object_is_nil(&pair->val))
      continue;
    const msgpack_object *usual = mt_map_get(set, setting->name);
    changed = !is_same_value(&pair->val,
                             usual ? usual : mt_unpack(&default_memory, setting->value, NULL));
  }
  mt_unpacker_free(&override_memory);
  mt_unpacker_free(&default_memory);
  return changed;
}
