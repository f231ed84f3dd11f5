/* A client's input, in either form, into the room's events. */
#include "sync/state.h"
#include "wire/compact_input.h"
#include "wire/convoy.h"

/* Leaves in `sync->fields` the mode's input fields from `map`, which may be NULL. */
static bool check_fields(mt_sync *sync, const mt_room *room, const msgpack_object *map,
                         mt_error *error) {
  mt_buffer_clear(&sync->fields);
  const mt_record *declared = map ? &mt_room_schema(room)->input_fields : NULL;
  return !declared || declared->count == 0 ||
         mt_record_repack(declared, map, MT_RULES_PARTIAL, &sync->fields, error);
}

static bool add_event(const mt_sync *sync, const mt_viewer *viewer, mt_buffer *events,
                      mt_error *error) {
  return (!sync->event.failed &&
          mt_batch_add(events, MT_EVENT_INPUT, viewer->player, mt_buffer_bytes(&sync->event))) ||
         mt_fail_memory(error);
}

/* Takes the new inputs up to `last_seq`. */
static bool take_compact(mt_sync *sync, mt_viewer *viewer, const mt_room *room, mt_bytes body,
                         uint32_t last_seq, mt_buffer *events, mt_error *error) {
  if (viewer->form != MT_SNAPSHOTS_DELTA)
    return mt_fail(error, "compact input needs snapshots = \"delta\" in hello");
  mt_compact_input message;
  mt_compact_input_open(&message, body, &sync->sent_fields);
  if (!message.reader.failed) {
    if (message.epoch == (uint16_t)viewer->epoch)
      mt_tracker_acknowledge(&viewer->tracker, message.ack);
    else if (!viewer->earlier_epoch || message.epoch != (uint16_t)viewer->earlier_epoch)
      return true;
  }
  for (mt_input_in_steps sent;
       mt_compact_input_next(&message, viewer->next_seq, &sent) && sent.seq <= last_seq;) {
    /* Counted even if refused, or its repeats would hold up the good ones behind it. */
    viewer->next_seq = (uint64_t)sent.seq + 1;
    const msgpack_object *map = NULL;
    if (sent.fields.size > 0) {
      uint32_t depth = mt_room_options_of(room).limits->message_depth;
      if (!mt_unpack_scan(sent.fields, depth - 1, error) ||
          !(map = mt_unpack(&sync->unpacker, sent.fields, error)))
        return false;
    }
    if (!check_fields(sync, room, map, error))
      return false;
    sent.fields = mt_buffer_bytes(&sync->fields);
    mt_buffer_clear(&sync->event);
    mt_input_save_steps(&sent, &sync->event);
    if (!add_event(sync, viewer, events, error))
      return false;
  }
  return !message.reader.failed || mt_fail(error, "the compact input is damaged or cut short");
}

/* The I/O thread has not seen inside the convoy, so the packet gets its checks here. */
static bool take_packet(mt_viewer *viewer, const mt_room *room, const mt_convoy_packet *packet,
                        mt_buffer *events, mt_error *error) {
  mt_message message;
  viewer->next_packet = (uint64_t)packet->number + 1;
  if (!mt_message_open(packet->message, mt_room_options_of(room).limits->message_depth, &message,
                       error))
    return false;
  if (message.compact)
    return mt_fail(error, "a convoy's packets must have names");
  return mt_batch_add(events, MT_EVENT_PACKET, viewer->player, packet->message) ||
         mt_fail_memory(error);
}

static bool take_convoy(mt_sync *sync, mt_viewer *viewer, const mt_room *room, mt_bytes body,
                        mt_buffer *events, mt_error *error) {
  mt_convoy_head head;
  mt_convoy_packet due;
  mt_message input;
  if (!mt_convoy_open(body, viewer->next_packet, sync->convoy, &head, &due) ||
      !mt_message_open(head.input, 1, &input, NULL) || input.compact != MT_COMPACT_INPUT)
    return mt_fail(error, "the convoy is damaged or cut short");
  if (due.message.size > 0 && head.joined == (uint16_t)viewer->joined_epoch) {
    /* The packet is reliable, so it goes on even behind an input that is refused. */
    bool taken = take_compact(sync, viewer, room, input.body, due.after, events, error);
    if (!take_packet(viewer, room, &due, events, error) || !taken)
      return false;
  }
  return take_compact(sync, viewer, room, input.body, UINT32_MAX, events, error);
}

static bool read_count(const msgpack_object *map, const char *key, uint32_t *count,
                       mt_error *error) {
  const msgpack_object *value = mt_map_get(map, key);
  int64_t number = *count;
  if (value && (!mt_object_int(value, &number) || number < 0 || number > UINT32_MAX))
    return mt_fail(error, "\"%s\" must be a whole number from 0 to %u", key, UINT32_MAX);
  *count = (uint32_t)number;
  return true;
}

static bool read_numbers(const msgpack_object *map, mt_input *input, mt_error *error) {
  for (size_t i = 0; i < MT_INPUT_NUMBERS; i++) {
    const char *name = mt_input_parts[i].name;
    const msgpack_object *value = mt_map_get(map, name);
    if (!value)
      continue;
    double number;
    if (!mt_object_number(value, &number))
      return mt_fail(error, "\"%s\" must be a number, not %s", name, mt_object_type_name(value));
    mt_input_give(input, i, number);
  }
  return true;
}

static bool take_plain(mt_sync *sync, const mt_viewer *viewer, const mt_room *room, mt_bytes body,
                       mt_buffer *events, mt_error *error) {
  const msgpack_object *map = mt_unpack(&sync->unpacker, body, error);
  uint32_t epoch = viewer->epoch;
  if (!map || !read_count(map, "epoch", &epoch, error))
    return false;
  if (epoch != viewer->epoch)
    return true;
  if (!mt_map_get(map, "seq"))
    return mt_fail(error, "\"seq\" is missing; number your inputs from 1");
  mt_input input = {0};
  if (!read_count(map, "seq", &input.seq, error) || !read_numbers(map, &input, error) ||
      !check_fields(sync, room, map, error))
    return false;
  mt_buffer_clear(&sync->event);
  mt_input_save(&input, mt_buffer_bytes(&sync->fields), &sync->event);
  return add_event(sync, viewer, events, error);
}

bool mt_sync_input(mt_sync *sync, mt_viewer *viewer, const mt_room *room, const mt_message *message,
                   mt_buffer *events, mt_error *error) {
  if (message->compact == MT_COMPACT_CONVOY)
    return take_convoy(sync, viewer, room, message->body, events, error);
  if (message->compact)
    return take_compact(sync, viewer, room, message->body, UINT32_MAX, events, error);
  return take_plain(sync, viewer, room, message->body, events, error);
}
