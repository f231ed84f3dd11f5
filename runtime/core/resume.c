#include "core/resume.h"

#include "core/core.h"

#define ACK_SECONDS 1.0

static uint64_t count_in(const msgpack_object *fields, const char *key) {
  return (uint64_t)mt_map_int(fields, key, 0);
}

static void take_counts(mt_resume *resume, const msgpack_object *fields) {
  uint32_t id = (uint32_t)count_in(fields, "id");
  uint64_t first = count_in(fields, "first"), received = count_in(fields, "received");
  if (id == resume->id) {
    resume->lost |= first > resume->delivered;
    mt_ledger_drop_before(&resume->sent, received);
  } else {
    /* The seat has moved to another server, or through a restart, and the counts have not. */
    bool lost = resume->id != 0 && mt_map_bool(fields, "held", false);
    mt_buffer_free(&resume->sent.packets);
    *resume = (mt_resume){.id = id, .lost = lost, .delivered = count_in(fields, "start")};
  }
  resume->arriving = first;
  resume->repeats_end = count_in(fields, "next");
  resume->delivered = first > resume->delivered ? first : resume->delivered;
  resume->transmitted = received;
}

static void acknowledge(mt_core *core) {
  mt_resume *resume = &core->resume;
  mt_buffer *out = &core->scratch;
  mt_buffer_clear(out);
  mt_message_begin(out, "mt.ack", 6);
  mt_pack_key_int(out, "id", resume->id);
  mt_pack_key_int(out, "joined", core->packets.joined);
  mt_pack_key_int(out, "received", (int64_t)resume->delivered);
  mt_pack_key_int(out, "sent", (int64_t)resume->transmitted);
  mt_pack_key_bool(out, "ordered", core->ordered);
  mt_pack_key_bool(out, "lost", resume->lost);
  if (out->failed)
    core->lost_output = true;
  else
    mt_core_transmit(core, true, mt_buffer_bytes(out));
  resume->acknowledged = resume->delivered;
  resume->ack_at = core->now + ACK_SECONDS;
}

bool mt_resume_join(mt_core *core, const msgpack_object *counts) {
  mt_resume *resume = &core->resume;
  take_counts(resume, counts);
  if (resume->id == 0)
    return true;
  mt_ledger again = {.first = resume->transmitted, .next = resume->transmitted};
  mt_reader missed = mt_ledger_reader(&resume->sent);
  for (mt_item packet; mt_batch_next(&missed, &packet);) {
    if (packet.data.size > 0 && !(mt_ledger_add(&again, packet.data) &&
                                  mt_batch_add(&core->packets.waiting, true, 0, packet.data))) {
      mt_buffer_free(&again.packets);
      return mt_fail_memory(&core->error);
    }
  }
  mt_buffer_free(&resume->sent.packets);
  resume->sent = again;
  core->inputs.acted |= again.next > again.first;
  acknowledge(core);
  return true;
}

void mt_resume_confirm(mt_core *core, const msgpack_object *fields) {
  mt_resume *resume = &core->resume;
  mt_ledger_drop_before(&resume->sent, count_in(fields, "received"));
  /* It came in order, so this mends a count that an edit of a packet's `reliable` has put out. */
  resume->arriving = resume->delivered = count_in(fields, "sent");
}

bool mt_resume_is_new(mt_core *core, mt_bytes name) {
  mt_resume *resume = &core->resume;
  if (mt_bytes_is(name, "mt.lost"))
    resume->lost = false;
  if (resume->id == 0 || !core->schema)
    return true;
  /* One that is sent again may be of a kind that has since been removed. */
  const mt_packet *packet = mt_schema_packet(core->schema, name);
  bool built_in = name.size >= 3 && memcmp(name.data, "mt.", 3) == 0;
  if (packet ? !packet->reliable : built_in || resume->arriving >= resume->repeats_end)
    return true;
  if (resume->arriving++ < resume->delivered)
    return false;
  resume->delivered = resume->arriving;
  return true;
}

bool mt_resume_numbers(const mt_core *core, bool reliable) {
  return core->resume.id != 0 && (reliable || core->ordered);
}

bool mt_resume_keeps(const mt_core *core, const char *name) {
  const mt_packet *packet =
      core->schema ? mt_schema_packet(core->schema, mt_bytes_of_text(name)) : NULL;
  return core->resume.id != 0 && packet && packet->reliable;
}

void mt_resume_update(mt_core *core) {
  const mt_resume *resume = &core->resume;
  if (resume->id != 0 && core->now >= resume->ack_at &&
      (resume->delivered != resume->acknowledged || resume->sent.first < resume->transmitted))
    acknowledge(core);
}
