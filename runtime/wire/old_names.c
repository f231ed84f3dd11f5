#include "wire/old_names.h"

#include "base/array.h"
#include "wire/pack.h"

const char *mt_record_old_name(const mt_record *record, const mt_field *field) {
  return field->was && !mt_record_find(record, mt_bytes_of_text(field->was)) ? field->was : NULL;
}

const char *mt_schema_old_packet_name(const mt_schema *schema, const mt_packet *packet) {
  return packet->was && !mt_schema_packet(schema, mt_bytes_of_text(packet->was)) ? packet->was
                                                                                 : NULL;
}

const mt_field *mt_record_find_by_any_name(const mt_record *record, mt_bytes name) {
  const mt_field *found = mt_record_find(record, name);
  for (size_t i = 0; !found && i < record->count; i++)
    if (record->items[i].was && mt_bytes_is(name, record->items[i].was))
      found = &record->items[i];
  return found;
}

const mt_packet *mt_schema_packet_by_any_name(const mt_schema *schema, mt_bytes name) {
  const mt_packet *found = mt_schema_packet(schema, name);
  for (size_t i = 0; !found && i < schema->packets.count; i++)
    if (schema->packets.items[i].was && mt_bytes_is(name, schema->packets.items[i].was))
      found = &schema->packets.items[i];
  return found;
}

static void repeat_in_record(const mt_record *record, const msgpack_object *map, mt_buffer *out);

static void repeat_in_value(const mt_field *field, const msgpack_object *value, mt_buffer *out) {
  if (!field->record.has_old_names) {
    mt_pack_object(out, value);
  } else if (field->list) {
    mt_pack_array(out, mt_list_count(value));
    for (size_t i = 0; i < mt_list_count(value); i++)
      repeat_in_record(&field->record, mt_list_at(value, i), out);
  } else {
    repeat_in_record(&field->record, value, out);
  }
}

static void repeat_in_record(const mt_record *record, const msgpack_object *map, mt_buffer *out) {
  size_t start = out->size, count = 0;
  MT_EACH (field, record) {
    const msgpack_object *value = mt_map_get(map, field->name);
    const char *was = mt_record_old_name(record, field);
    /* A field that was split in two can't be sent twice under one name. */
    bool repeated = was && mt_record_find_by_any_name(record, mt_bytes_of_text(was)) == field;
    for (int copy = 0; value && copy <= repeated; copy++, count++) {
      mt_pack_text(out, copy ? was : field->name);
      repeat_in_value(field, value, out);
    }
  }
  mt_pack_map_at(out, start, count);
}

void mt_old_names_repeat(const mt_record *record, mt_bytes packed, mt_buffer *out) {
  mt_unpacker unpacker = {0};
  const msgpack_object *map = mt_unpack(&unpacker, packed, NULL);
  out->failed |= !map;
  repeat_in_record(record, map, out);
  mt_unpacker_free(&unpacker);
}

/* Whether that item has an old name which no item has now, and no earlier one had. */
static bool keeps_old_name(const msgpack_object *list, size_t index) {
  mt_bytes was = mt_map_bytes(mt_list_at(list, index), "was");
  for (size_t i = 0; was.size > 0 && i < mt_list_count(list); i++)
    if (mt_bytes_equal(was, mt_map_bytes(mt_list_at(list, i), "name")) ||
        (i < index && mt_bytes_equal(was, mt_map_bytes(mt_list_at(list, i), "was"))))
      return false;
  return was.size > 0;
}

/* Its hints are left out, so that no client shows it twice. */
static void publish_old_name(const msgpack_object *item, mt_buffer *out) {
  static const char *const kept[] = {"from", "reliable", "rate", "fields", "type",     "list",
                                     "min",  "max",      "step", "one_of", "optional", "default"};
  size_t start = out->size, count = 2;
  mt_pack_text(out, "name");
  mt_pack_object(out, mt_map_get(item, "was"));
  mt_pack_text(out, "now");
  mt_pack_object(out, mt_map_get(item, "name"));
  for (size_t i = 0; i < MT_COUNT(kept); i++) {
    if (!mt_map_get(item, kept[i]))
      continue;
    mt_pack_text(out, kept[i]);
    mt_pack_object(out, mt_map_get(item, kept[i]));
    count++;
  }
  mt_pack_map_at(out, start, count);
}

void mt_old_names_publish(const msgpack_object *list, mt_buffer *out) {
  size_t start = out->size, count = mt_list_count(list);
  for (size_t i = 0; i < mt_list_count(list); i++)
    mt_pack_object(out, mt_list_at(list, i));
  for (size_t i = 0; i < mt_list_count(list); i++) {
    if (keeps_old_name(list, i)) {
      publish_old_name(mt_list_at(list, i), out);
      count++;
    }
  }
  mt_pack_array_at(out, start, count);
}

void mt_old_names_strip(const msgpack_object *published, mt_buffer *out) {
  size_t pairs = published->type == MSGPACK_OBJECT_MAP ? published->via.map.size : 0;
  mt_pack_map(out, pairs);
  for (size_t i = 0; i < pairs; i++) {
    const msgpack_object_kv *pair = &published->via.map.ptr[i];
    mt_pack_object(out, &pair->key);
    if (mt_list_count(&pair->val) == 0) {
      mt_pack_object(out, &pair->val);
      continue;
    }
    size_t start = out->size, count = 0;
    for (size_t j = 0; j < mt_list_count(&pair->val); j++) {
      if (!mt_map_get(mt_list_at(&pair->val, j), "now")) {
        mt_pack_object(out, mt_list_at(&pair->val, j));
        count++;
      }
    }
    mt_pack_array_at(out, start, count);
  }
}
