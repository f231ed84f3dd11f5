#include "room/ticket.h"

#include "base/array.h"
#include "wire/pack.h"
#include "wire/unpack.h"

static const struct {
  const char *key;
  size_t offset;
  void (*pack)(mt_buffer *out, mt_bytes bytes);
} parts[] = {
    {"name", offsetof(mt_ticket, name), mt_pack_string},
    {"room", offsetof(mt_ticket, room), mt_pack_string},
    {"mode", offsetof(mt_ticket, mode), mt_pack_string},
    {"from_room", offsetof(mt_ticket, from_room), mt_pack_string},
    {"from_mode", offsetof(mt_ticket, from_mode), mt_pack_string},
    {"data", offsetof(mt_ticket, data), mt_pack_binary},
    {"bots", offsetof(mt_ticket, bots), mt_pack_binary},
};

void mt_ticket_write(const mt_ticket *ticket, mt_buffer *out) {
  mt_pack_map(out, MT_COUNT(parts) + 2);
  for (size_t i = 0; i < MT_COUNT(parts); i++) {
    mt_pack_text(out, parts[i].key);
    parts[i].pack(out, *(const mt_bytes *)((const char *)ticket + parts[i].offset));
  }
  mt_pack_key_int(out, "index", ticket->index);
  mt_pack_key_int(out, "count", ticket->count);
}

bool mt_ticket_read(mt_bytes stored, mt_ticket *ticket) {
  mt_unpacker unpacker = {0};
  const msgpack_object *map = stored.size > 0 ? mt_unpack(&unpacker, stored, NULL) : NULL;
  *ticket = (mt_ticket){.index = (uint32_t)mt_map_int(map, "index", 0),
                        .count = (uint32_t)mt_map_int(map, "count", 0)};
  for (size_t i = 0; i < MT_COUNT(parts); i++)
    *(mt_bytes *)((char *)ticket + parts[i].offset) = mt_map_bytes(map, parts[i].key);
  mt_unpacker_free(&unpacker);
  return ticket->from_room.size > 0;
}
