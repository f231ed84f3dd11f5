/* The mode's packets, which leave behind the input that has their aim.
 *
 * A small reliable one is numbered. It goes once on the reliable channel, which makes sure of it,
 * and again with each repeat of its input, so that a loss doesn't part the two. */
#include "core/core.h"

#include "base/batch.h"
#include "wire/token.h"

enum { MOST_WAITING_BYTES = 1 << 20 };

static const mt_packet *packet_of(const mt_core *core, mt_bytes message) {
  mt_reader reader = mt_reader_of(message);
  mt_token_read(&reader);
  return core->schema ? mt_schema_packet(core->schema, mt_token_read(&reader).content) : NULL;
}

int mt_core_send(mt_core *core, const void *message, size_t size) {
  mt_bytes bytes = mt_bytes_of(message, size);
  const mt_packet *packet = packet_of(core, bytes);
  if (!packet) {
    mt_core_transmit(core, true, bytes);
    return mt_core_kept_outputs(core);
  }
  mt_buffer *waiting = &core->packets.waiting;
  mt_ledger *kept = &core->resume.sent;
  if (waiting->size > MOST_WAITING_BYTES || mt_ledger_size(kept) > MOST_WAITING_BYTES)
    return mt_fail(&core->error, "too many packets are waiting; poll or update the client");
  core->inputs.acted = true;
  size_t before = waiting->size;
  if (mt_batch_add(waiting, packet->reliable, 0, bytes) &&
      (!mt_resume_numbers(core, packet->reliable) ||
       mt_ledger_add(kept, packet->reliable ? bytes : (mt_bytes){0})))
    return true;
  waiting->size = before;
  return mt_fail_memory(&core->error);
}

static void transmit_convoy(mt_core *core, mt_bytes input, const mt_convoy_packet *packets,
                            size_t count, bool reliable) {
  mt_buffer_clear(&core->scratch);
  mt_convoy_pack(&(mt_convoy_head){core->packets.joined, reliable, input}, packets, count,
                 &core->scratch);
  if (core->scratch.failed)
    core->lost_output = true;
  else
    mt_core_transmit(core, reliable, mt_buffer_bytes(&core->scratch));
}

static void send_convoy(mt_core *core, mt_bytes input, size_t first, bool reliable) {
  const mt_packets_out *packets = &core->packets;
  mt_convoy_packet copies[MT_CONVOY_PACKETS_MOST];
  size_t count = packets->recent_count - first;
  for (size_t i = 0; i < count; i++) {
    const mt_recent_packet *recent = &packets->recent[first + i];
    copies[i] = (mt_convoy_packet){recent->number, recent->after,
                                   mt_bytes_of(recent->message, recent->size)};
  }
  transmit_convoy(core, input, copies, count, reliable);
}

static void forget_oldest(mt_packets_out *packets) {
  memmove(packets->recent, packets->recent + 1, --packets->recent_count * sizeof *packets->recent);
}

static void remember(mt_packets_out *packets, uint32_t after, mt_bytes message) {
  if (packets->recent_count == MT_CONVOY_PACKETS_MOST)
    forget_oldest(packets);
  mt_recent_packet *recent = &packets->recent[packets->recent_count++];
  *recent = (mt_recent_packet){packets->next_number++, after, .size = message.size};
  memcpy(recent->message, message.data, message.size);
}

void mt_core_send_packets(mt_core *core, mt_bytes input) {
  mt_packets_out *packets = &core->packets;
  if (packets->waiting.size == 0) {
    if (packets->recent_count > 0)
      send_convoy(core, input, 0, false);
    else
      mt_core_transmit(core, false, input);
    return;
  }
  bool input_sent = false;
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&packets->waiting));
  for (mt_item item; mt_batch_next(&reader, &item); input_sent = true) {
    bool reliable = item.kind, numbered = mt_resume_numbers(core, reliable);
    core->resume.transmitted += numbered;
    if (reliable && !core->ordered && item.data.size <= MT_REPEATED_PACKET_BYTES) {
      remember(packets, core->inputs.last.input.seq, item.data);
      send_convoy(core, input, packets->recent_count - 1, true);
      continue;
    }
    /* Too large to repeat, but the server counts only those that come in convoys. */
    if (numbered && !core->ordered) {
      mt_convoy_packet large = {packets->next_number++, core->inputs.last.input.seq, item.data};
      transmit_convoy(core, input, &large, 1, true);
      continue;
    }
    /* The input goes on the reliable channel too, so that the packet can't overtake it. */
    if (!input_sent)
      mt_core_transmit(core, true, input);
    mt_core_transmit(core, reliable, item.data);
    /* Nor can a copy of a later packet overtake this one, with a number missing before it. */
    packets->next_number += reliable;
  }
  mt_buffer_clear(&packets->waiting);
}

void mt_core_confirm_packets(mt_core *core, uint64_t arrived) {
  mt_packets_out *packets = &core->packets;
  while (packets->recent_count > 0 && packets->recent[0].after <= arrived)
    forget_oldest(packets);
}
