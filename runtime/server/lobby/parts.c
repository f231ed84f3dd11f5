#include "server/lobby/parts.h"

#include "wire/message.h"
#include "wire/pack.h"

enum { PART_BYTES = 16 << 10, LARGEST_WHOLE = 4 * PART_BYTES };

static void send_in_parts(mt_connection *connection, mt_bytes message) {
  mt_buffer part = {0};
  for (size_t at = 0; at < message.size && !part.failed; at += PART_BYTES) {
    size_t rest = message.size - at;
    mt_buffer_clear(&part);
    mt_message_begin(&part, "mt.part", 2);
    mt_pack_key_bool(&part, "last", rest <= PART_BYTES);
    mt_pack_text(&part, "data");
    mt_pack_binary(&part, mt_bytes_of(message.data + at, rest < PART_BYTES ? rest : PART_BYTES));
    if (part.failed)
      mt_net_abort(connection);
    else
      mt_net_send(connection, MT_RELIABLE, mt_buffer_bytes(&part));
  }
  mt_buffer_free(&part);
}

void mt_parts_send(mt_connection *connection, bool takes_parts, mt_delivery delivery,
                   mt_bytes message) {
  mt_net_expect_large(connection, message.size);
  if (message.size > LARGEST_WHOLE && takes_parts && delivery == MT_RELIABLE)
    send_in_parts(connection, message);
  else
    mt_net_send(connection, delivery, message);
}
