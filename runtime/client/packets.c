/* The mode's packets, which leave behind the input that has their aim.
 *
 * A small reliable one is numbered. It goes once on the reliable channel, which makes sure of it,
 * and again with each repeat of its input, so that a loss doesn't part the two. */
#include "client/client.h"

#include "base/batch.h"
#include "wire/json.h"

enum { MOST_WAITING_BYTES = 1 << 20 };

bool mt_client_send_packed(mt_client *client, const char *name, const void *fields, size_t size) {
  if (client->link != MT_LINK_UP)
    return client->state != MT_CLIENT_CLOSED &&
           mt_fail(&client->error, "\"%s\" was not sent: the client is not connected yet", name);
  mt_buffer *waiting = &client->packets.waiting;
  mt_message_pack(mt_client_begin(client), mt_bytes_of_text(name), mt_bytes_of(fields, size));
  if (client->out.failed)
    return mt_fail_memory(&client->error);
  const mt_packet *packet =
      client->schema ? mt_schema_packet(client->schema, mt_bytes_of_text(name)) : NULL;
  if (!packet) {
    mt_client_finish(client, true);
    return true;
  }
  if (waiting->size > MOST_WAITING_BYTES)
    return mt_fail(&client->error, "too many packets are waiting; poll or update the client");
  client->inputs.acted = true;
  return mt_batch_add(waiting, packet->reliable, 0, mt_buffer_bytes(&client->out)) ||
         mt_fail_memory(&client->error);
}

bool mt_client_send(mt_client *client, const char *name, const char *json) {
  mt_buffer fields = {0};
  bool sent = (!json || mt_json_parse(mt_bytes_of_text(json), &fields, &client->error)) &&
              mt_client_send_packed(client, name, fields.data, fields.size);
  mt_buffer_free(&fields);
  return sent;
}

static void send_convoy(mt_client *client, mt_bytes input, size_t first, bool reliable) {
  const mt_packets_out *packets = &client->packets;
  mt_convoy_packet copies[MT_CONVOY_PACKETS_MOST];
  size_t count = packets->recent_count - first;
  for (size_t i = 0; i < count; i++) {
    const mt_recent_packet *recent = &packets->recent[first + i];
    copies[i] = (mt_convoy_packet){recent->number, recent->after,
                                   mt_bytes_of(recent->message, recent->size)};
  }
  mt_convoy_pack(&(mt_convoy_head){packets->joined, reliable, input}, copies, count,
                 mt_client_begin(client));
  mt_client_finish(client, reliable);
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

void mt_client_send_packets(mt_client *client, mt_bytes input) {
  mt_packets_out *packets = &client->packets;
  if (packets->waiting.size == 0) {
    if (packets->recent_count > 0)
      send_convoy(client, input, 0, false);
    else
      mt_client_transmit(client, false, input);
    return;
  }
  bool input_sent = false;
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&packets->waiting));
  for (mt_item item; mt_batch_next(&reader, &item); input_sent = true) {
    bool reliable = item.kind;
    if (reliable && item.data.size <= MT_REPEATED_PACKET_BYTES) {
      remember(packets, client->inputs.last.input.seq, item.data);
      send_convoy(client, input, packets->recent_count - 1, true);
      continue;
    }
    /* The input goes on the reliable channel too, so that the packet can't overtake it. */
    if (!input_sent)
      mt_client_transmit(client, true, input);
    mt_client_transmit(client, reliable, item.data);
    /* Nor can a copy of a later packet overtake this one, with a number missing before it. */
    packets->next_number += reliable;
  }
  mt_buffer_clear(&packets->waiting);
}

void mt_client_confirm_packets(mt_client *client, uint64_t arrived) {
  mt_packets_out *packets = &client->packets;
  while (packets->recent_count > 0 && packets->recent[0].after <= arrived)
    forget_oldest(packets);
}
