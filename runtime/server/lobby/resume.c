#include "server/lobby/resume.h"

#include "server/lobby/parts.h"
#include "wire/builtin.h"
#include "wire/convoy.h"
#include "wire/token.h"

#include <sodium.h>

static void pack_counts(const mt_lobby_seat *seat, mt_buffer *out) {
  const mt_seat_counts *counts = &seat->counts;
  mt_pack_map(out, 6);
  mt_pack_key_int(out, "id", counts->id);
  mt_pack_key_bool(out, "held", seat->state == MT_SEAT_TAKEN);
  mt_pack_key_int(out, "received", (int64_t)counts->received_before);
  mt_pack_key_int(out, "first", (int64_t)counts->sent.first);
  mt_pack_key_int(out, "next", (int64_t)counts->sent.next);
  /* A program that has just started has no use for what an earlier one missed. */
  mt_pack_key_int(out, "start",
                  (int64_t)(seat->session->redial ? counts->sent.first : counts->sent.next));
}

static void repeat_packets(mt_lobby_seat *seat) {
  mt_session *session = seat->session;
  mt_net_expect_large(session->connection, mt_ledger_size(&seat->counts.sent));
  mt_reader packets = mt_ledger_reader(&seat->counts.sent);
  for (mt_item packet; mt_batch_next(&packets, &packet);)
    mt_parts_send(session->connection, session->takes_parts, MT_RELIABLE, packet.data);
}

bool mt_resume_send_joined(mt_lobby_seat *seat, mt_bytes joined) {
  mt_context *context = seat->lobby->context;
  mt_seat_counts *counts = &seat->counts;
  if (!seat->session->resumes) {
    mt_buffer_free(&counts->sent.packets);
    *counts = (mt_seat_counts){0};
    return false;
  }
  const msgpack_object *fields = mt_list_at(mt_unpack(&context->unpacker, joined, NULL), 1);
  if (!fields) {
    mt_net_abort(seat->session->connection);
    return true;
  }
  if (counts->id == 0)
    counts->id = randombytes_random() | 1;
  counts->received_before += counts->received;
  counts->received = 0;
  counts->joined = (uint16_t)mt_map_int(fields, "epoch", 0);

  mt_buffer *out = mt_context_scratch(context);
  const msgpack_object_map *map = &fields->via.map;
  mt_message_begin(out, "joined", map->size + 1);
  for (size_t i = 0; i < map->size; i++) {
    mt_pack_object(out, &map->ptr[i].key);
    mt_pack_object(out, &map->ptr[i].val);
  }
  mt_pack_text(out, "resume");
  pack_counts(seat, out);
  mt_session_send(seat->session, out);
  repeat_packets(seat);
  return true;
}

void mt_resume_keep(mt_lobby_seat *seat, mt_bytes message) {
  if (seat->counts.id == 0)
    return;
  mt_reader envelope = mt_reader_of(message);
  mt_token_read(&envelope);
  if (mt_builtin_is_reserved(mt_token_read(&envelope).content))
    return;
  /* What is dropped shows as a gap in the numbers, and the client reports it. */
  mt_ledger *sent = &seat->counts.sent;
  if (!mt_ledger_add(sent, message)) {
    mt_ledger_drop_before(sent, sent->next);
    sent->first = ++sent->next;
  }
  while (mt_ledger_size(sent) > seat->lobby->context->limits->backlog_bytes)
    mt_ledger_drop_before(sent, sent->first + 1);
}

/* A convoy is read here as the room will read it, so that the count is ready before its tick. */
void mt_resume_count(mt_lobby_seat *seat, const mt_message *message) {
  mt_seat_counts *counts = &seat->counts;
  mt_convoy_head head;
  mt_convoy_packet due;
  if (counts->id == 0 || !seat->attached)
    return;
  if (message->compact == MT_COMPACT_NONE)
    counts->received += counts->ordered;
  else if (mt_convoy_open(message->body, counts->received, seat->lobby->convoy, &head, &due) &&
           due.message.size > 0 && head.joined == counts->joined)
    counts->received = (uint64_t)due.number + 1;
}

void mt_resume_acknowledge(mt_session *session, const mt_request *request) {
  mt_seat_counts *counts = session->seat && session->seat->attached ? &session->seat->counts : NULL;
  if (!counts || counts->id == 0 || mt_map_int(request->fields, "id", 0) != counts->id ||
      mt_map_int(request->fields, "joined", 0) != counts->joined)
    return;
  mt_ledger_drop_before(&counts->sent, (uint64_t)mt_map_int(request->fields, "received", 0));
  counts->ordered = mt_map_bool(request->fields, "ordered", false);
  /* Some may have been refused before they were counted. */
  uint64_t sent = (uint64_t)mt_map_int(request->fields, "sent", 0);
  if (sent >= counts->received_before + (counts->ordered ? 0 : counts->received))
    counts->received = sent - counts->received_before;
  mt_buffer *out = mt_context_scratch(session->lobby->context);
  mt_message_begin(out, "mt.acked", 2);
  mt_pack_key_int(out, "received", (int64_t)sent);
  mt_pack_key_int(out, "sent", (int64_t)counts->sent.next);
  mt_session_send(session, out);
  if (!mt_map_bool(request->fields, "lost", false))
    return;
  mt_log_write(&session->lobby->context->log, MT_DEBUG, "lobby",
               "player %u (%s) may have lost packets while away", session->player, session->name);
  out = mt_context_scratch(session->lobby->context);
  mt_message_begin(out, "mt.lost", 0);
  mt_session_send(session, out);
}
