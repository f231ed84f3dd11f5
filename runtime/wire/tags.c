#include "wire/tags.h"

#include "wire/pack.h"

/* A whole float goes as an integer, so that equal values have equal bytes. */
static bool pack_tag(const msgpack_object_kv *tag, mt_buffer *out, mt_error *error) {
  if (tag->key.type != MSGPACK_OBJECT_STR)
    return mt_fail(error, "a tag's name must be a string, not %s", mt_object_type_name(&tag->key));
  double number;
  mt_pack_object(out, &tag->key);
  if (mt_object_number(&tag->val, &number))
    mt_pack_number(out, number);
  else if (tag->val.type == MSGPACK_OBJECT_STR || tag->val.type == MSGPACK_OBJECT_BOOLEAN)
    mt_pack_object(out, &tag->val);
  else
    return mt_fail(error, "tag \"%.*s\" must be a string, a number or a boolean, not %s",
                   MT_BYTES_ARGS(mt_object_bytes(&tag->key)), mt_object_type_name(&tag->val));
  return true;
}

bool mt_tags_read(const msgpack_object *map, mt_tags *tags, mt_error *error) {
  if (!mt_object_is_nil(map) && !mt_object_is_map(map))
    return mt_fail(error, "tags must be names with values, like { ranked = true }, not %s",
                   mt_object_type_name(map));
  size_t count = map && map->type == MSGPACK_OBJECT_MAP ? map->via.map.size : 0;
  mt_buffer out = {0};
  bool valid = true;
  if (count > 0)
    mt_pack_map(&out, count);
  for (size_t i = 0; valid && i < count; i++)
    valid = pack_tag(&map->via.map.ptr[i], &out, error);
  valid = valid && (!out.failed || mt_fail_memory(error)) &&
          (out.size <= MT_TAGS_BYTES ||
           mt_fail(error, "tags may take %d bytes together, and these take %zu", MT_TAGS_BYTES,
                   out.size));
  if (valid)
    *tags = (mt_tags){.size = (uint16_t)out.size};
  if (valid && out.size > 0)
    memcpy(tags->packed, out.data, out.size);
  mt_buffer_free(&out);
  return valid;
}

bool mt_tags_unpack(mt_bytes packed, mt_tags *tags, mt_error *error) {
  mt_unpacker unpacker = {0};
  const msgpack_object *map = packed.size > 0 ? mt_unpack(&unpacker, packed, error) : NULL;
  bool valid = (map || packed.size == 0) && mt_tags_read(map, tags, error);
  mt_unpacker_free(&unpacker);
  return valid;
}

/* Past the map's header. */
static mt_reader read_pairs(const mt_tags *tags) {
  enum { LONG_MAP = 0xde, LONG_HEADER = 3 };
  mt_reader pairs = mt_reader_of(mt_tags_bytes(tags));
  mt_read_bytes(&pairs, tags->packed[0] == LONG_MAP ? LONG_HEADER : 1);
  return pairs;
}

static bool has_tag(const mt_tags *tags, mt_bytes name, mt_bytes value) {
  for (mt_reader pairs = read_pairs(tags); mt_reader_more(&pairs);) {
    bool named = mt_bytes_equal(mt_unpack_skip(&pairs), name);
    if (mt_bytes_equal(mt_unpack_skip(&pairs), value) && named)
      return true;
  }
  return false;
}

bool mt_tags_match(const mt_tags *tags, const mt_tags *wanted) {
  for (mt_reader pairs = read_pairs(wanted); mt_reader_more(&pairs);) {
    mt_bytes name = mt_unpack_skip(&pairs);
    if (!has_tag(tags, name, mt_unpack_skip(&pairs)))
      return false;
  }
  return true;
}
