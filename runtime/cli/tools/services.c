#include "cli/tools/services.h"

#include "base/batch.h"
#include "room/event.h"
#include "wire/pack.h"
#include "wire/unpack.h"

/* Adds it if it is new. NULL when out of memory. */
static mt_stored_value *find(mt_services *services, mt_bytes name) {
  char *key = mt_bytes_copy(name);
  size_t at, count = services->values.count;
  if (!key || !mt_array_reserve(&services->values, count + 1)) {
    free(key);
    return NULL;
  }
  MT_LOWER_BOUND(at, count, strcmp(services->values.items[at].key, key) < 0);
  mt_stored_value *value = &services->values.items[at];
  if (at < count && strcmp(value->key, key) == 0) {
    free(key);
    return value;
  }
  memmove(value + 1, value, (services->values.count++ - at) * sizeof *value);
  *value = (mt_stored_value){.key = key};
  return value;
}

/* Appends the two results. */
static void use_storage(mt_stored_value *value, mt_request_kind kind, const msgpack_object *body,
                        mt_buffer *results) {
  int64_t version = value->data.size > 0 ? value->version : 0;
  if (kind == MT_REQUEST_READ) {
    mt_pack_raw(results, mt_buffer_bytes(&value->data));
    mt_pack_int(results, version);
  } else if (mt_map_int(body, "version", version) == version) {
    mt_bytes data = mt_map_bytes(body, "value");
    mt_buffer_clear(&value->data);
    mt_buffer_append(&value->data, data.data, data.size);
    results->failed |= value->data.failed;
    mt_pack_bool(results, true);
    mt_pack_int(results, ++value->version);
  } else {
    mt_pack_nil(results);
    mt_pack_text(results, "conflict");
  }
}

static bool serve(mt_services *services, mt_request_kind kind, const msgpack_object *body,
                  mt_buffer *results, mt_buffer *events) {
  if (kind == MT_REQUEST_PUBLISH) {
    mt_pack_array(results, 1);
    mt_pack_bool(results, true);
    return mt_batch_add(events, MT_EVENT_TOPIC, ++services->messages,
                        mt_map_bytes(body, "message"));
  }
  mt_pack_array(results, 2);
  if (kind != MT_REQUEST_READ && kind != MT_REQUEST_WRITE) {
    mt_pack_nil(results);
    mt_pack_text(results, "a simulation has one room, no leaderboards and no network");
    return true;
  }
  mt_stored_value *value = find(services, mt_map_bytes(body, "key"));
  if (value)
    use_storage(value, kind, body, results);
  return value != NULL;
}

bool mt_services_answer(mt_services *services, mt_bytes effects, mt_buffer *events) {
  mt_unpacker unpacker = {0};
  mt_buffer results = {0};
  bool good = true;
  mt_reader reader = mt_reader_of(effects);
  for (mt_item effect; good && mt_batch_next(&reader, &effect); mt_buffer_clear(&results)) {
    if (effect.kind != MT_EFFECT_REQUEST)
      continue;
    mt_reader data = mt_reader_of(effect.data);
    mt_request_kind kind = mt_read_u8(&data);
    good = serve(services, kind, mt_unpack(&unpacker, data.rest, NULL), &results, events) &&
           !results.failed &&
           mt_batch_add(events, MT_EVENT_ANSWER, effect.id, mt_buffer_bytes(&results));
  }
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&results);
  return good;
}

void mt_services_free(mt_services *services) {
  MT_EACH (value, &services->values) {
    free(value->key);
    mt_buffer_free(&value->data);
  }
  mt_array_free(&services->values);
}
