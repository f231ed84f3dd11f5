#include "wire/convoy.h"

#include "wire/bits.h"
#include "wire/message.h"

void mt_convoy_pack(const mt_convoy_head *head, const mt_convoy_packet *packets, size_t count,
                    mt_buffer *out) {
  mt_bit_writer writer = {0};
  mt_bits_put(&writer, head->joined, 16);
  mt_bits_put_flag(&writer, head->in_order);
  mt_bits_put_blob(&writer, head->input);
  mt_bits_put_number(&writer, count);
  for (size_t i = 0; i < count; i++) {
    mt_bits_put_number(&writer, packets[i].number);
    mt_bits_put_number(&writer, packets[i].after);
    mt_bits_put_blob(&writer, packets[i].message);
  }
  out->failed |= writer.buffer.failed;
  mt_message_pack_compact(out, MT_COMPACT_CONVOY, mt_bits_bytes(&writer));
  mt_buffer_free(&writer.buffer);
}

bool mt_convoy_is_in_order(mt_bytes body) {
  mt_bit_reader reader = {.bytes = body};
  mt_bits_get(&reader, 16);
  return mt_bits_get_flag(&reader);
}

bool mt_convoy_open(mt_bytes body, uint64_t next, mt_buffer scratch[2], mt_convoy_head *head,
                    mt_convoy_packet *due) {
  mt_bit_reader reader = {.bytes = body};
  head->joined = (uint16_t)mt_bits_get(&reader, 16);
  head->in_order = mt_bits_get_flag(&reader);
  head->input = mt_bits_get_blob(&reader, &scratch[0]);
  for (uint32_t left = mt_bits_get_up_to(&reader, MT_CONVOY_PACKETS_MOST); left > 0; left--) {
    due->number = mt_bits_get_up_to(&reader, UINT32_MAX);
    due->after = mt_bits_get_up_to(&reader, UINT32_MAX);
    due->message = mt_bits_get_blob(&reader, &scratch[1]);
    if (due->number == next || (head->in_order && due->number > next))
      return !reader.failed;
  }
  *due = (mt_convoy_packet){0};
  return !reader.failed;
}
