#include "sync/delta.h"

#include "movers/movers.h"
#include "wire/exact.h"
#include "wire/message.h"

void mt_deltas_free(mt_deltas *deltas) {
  mt_replicas_free(&deltas->replicas);
  for (size_t i = 0; i < MT_SHARED_BODIES; i++)
    mt_buffer_free(&deltas->bodies[i].bits.buffer);
  for (size_t i = 0; i < MT_COUNT(deltas->players); i++)
    mt_buffer_free(&deltas->players[i].bits.buffer);
  mt_needs_free(&deltas->needs);
  mt_array_free(&deltas->queue);
  mt_buffer_free(&deltas->writer.buffer);
  mt_buffer_free(&deltas->exact.buffer);
}

void mt_deltas_add_footprint(const mt_deltas *deltas, mt_footprint *footprint) {
  mt_replicas_add_footprint(&deltas->replicas, footprint);
  for (size_t i = 0; i < MT_SECTIONS; i++)
    mt_footprint_add_array(footprint, &deltas->needs.sections[i].updates);
  for (size_t i = 0; i < MT_SHARED_BODIES; i++)
    mt_footprint_add_buffer(footprint, &deltas->bodies[i].bits.buffer);
  mt_footprint_add_buffer(footprint, &deltas->writer.buffer);
}

static bool sees_whole_room(const mt_draft *draft) {
  const mt_replicas *replicas = draft->replicas;
  return !mt_room_schema(draft->filter->room)->hides && !replicas->has_targets &&
         draft->filter->view->entities.count == replicas->entities.count;
}

static bool can_share(const mt_draft *draft) {
  const mt_tracker *tracker = draft->tracker;
  return tracker->whole_since > 0 && tracker->applied.latest >= tracker->whole_since &&
         draft->replicas->serial - tracker->whole_since > MT_DELTA_HISTORY &&
         sees_whole_room(draft);
}

static const mt_shared_bits *shared_body(mt_deltas *deltas, const mt_draft *own) {
  mt_serials applied = own->tracker->applied;
  uint64_t earlier = applied.bits & ~UINT64_C(1);
  applied.bits = 1 | (earlier & -earlier);
  size_t span = earlier ? (size_t)__builtin_ctzll(earlier) : 0;
  mt_shared_bits *body = &deltas->bodies[(applied.latest + 3 * span) % MT_SHARED_BODIES];
  if (body->serial == deltas->replicas.serial && body->applied.latest == applied.latest &&
      body->applied.bits == applied.bits)
    return body;

  body->serial = deltas->replicas.serial;
  body->applied = applied;
  const mt_draft draft = {own->replicas, own->sections, .filter = own->filter};
  body->fits =
      mt_needs_infer(&deltas->needs, draft.replicas, applied) && mt_draft_prepare_all(&draft);
  mt_bits_clear(&body->bits);
  if (body->fits)
    mt_draft_write_body(&draft, &body->bits);
  body->fits &= !body->bits.buffer.failed;
  return body;
}

static bool write_shared(mt_deltas *deltas, const mt_draft *draft) {
  const mt_shared_bits *body = shared_body(deltas, draft);
  if (!body->fits || mt_bits_count(&body->bits) > mt_draft_bits(draft) - MT_DRAFT_MOST_HEAD_BITS)
    return false;
  mt_tracker_suspend(draft->tracker, deltas->replicas.serial);
  mt_draft_write_head(draft, &deltas->writer);
  mt_bits_copy(&deltas->writer, mt_bits_bytes(&body->bits), 0, mt_bits_count(&body->bits));
  return true;
}

/* NULL unless this viewer can be sent the same about the players as others are. */
static const mt_bit_writer *shared_players(mt_deltas *deltas, const mt_draft *own) {
  const mt_tracker *tracker = own->tracker;
  uint32_t since = tracker->applied.latest, age = deltas->replicas.serial - since;
  if (tracker->players_since == 0 || since < tracker->players_since ||
      age >= MT_COUNT(deltas->players) || deltas->replicas.players_vary)
    return NULL;
  mt_shared_bits *section = &deltas->players[age];
  if (section->serial != deltas->replicas.serial) {
    section->serial = deltas->replicas.serial;
    const mt_draft draft = {own->replicas, own->sections, .filter = own->filter};
    section->fits = mt_needs_infer_players(&deltas->needs, draft.replicas, since) &&
                    mt_draft_prepare_all(&draft);
    mt_bits_clear(&section->bits);
    if (section->fits)
      mt_draft_write_section(&draft, MT_SECTION_PLAYERS, &section->bits);
    section->fits &= !section->bits.buffer.failed;
  }
  return section->fits ? &section->bits : NULL;
}

static bool is_out_of_memory(const mt_deltas *deltas) {
  return deltas->writer.buffer.failed || deltas->exact.buffer.failed ||
         deltas->replicas.encoded.buffer.failed;
}

/* Reviews the viewer, and writes all that it needs, or else the most urgent part. */
static bool write_needs(mt_deltas *deltas, mt_draft *draft) {
  mt_tracker *tracker = draft->tracker;
  draft->players = shared_players(deltas, draft);
  if (!mt_tracker_review(tracker, draft->replicas, draft->filter, !draft->players, &deltas->needs))
    return false;
  if (mt_draft_prepare_all(draft) && mt_draft_write(draft, &deltas->writer))
    return true;
  /* The players must take their turn with the rest. No transfer is under way, since one makes every
   * snapshot partial, and players are shared only after a whole one. */
  if (draft->players) {
    draft->players = NULL;
    if (!mt_tracker_review(tracker, draft->replicas, draft->filter, true, &deltas->needs))
      return false;
  }
  return mt_priority_write(draft, &deltas->queue, &deltas->writer);
}

/* The serial from which something has held without a break, or 0. */
static uint32_t held_since(uint32_t since, bool holds, uint32_t serial) {
  return !holds ? 0 : since > 0 ? since : serial;
}

static bool write_own(mt_deltas *deltas, mt_draft *draft) {
  mt_tracker *tracker = draft->tracker;
  uint32_t serial = deltas->replicas.serial;
  if (!write_needs(deltas, draft) || is_out_of_memory(deltas)) {
    mt_transfer_stop(&tracker->transfer); /* it may hold what was encoded wrong */
    return false;
  }
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    MT_EACH (removal, &draft->sections[i].removals)
      mt_serials_add(&removal->gap->sent, serial);
    MT_EACH (update, &draft->sections[i].updates)
      mt_serials_add(&update->track->sent, serial);
  }
  tracker->whole_since =
      held_since(tracker->whole_since, !draft->partial && sees_whole_room(draft), serial);
  tracker->players_since =
      held_since(tracker->players_since, !draft->partial && !deltas->replicas.players_vary, serial);
  return true;
}

static void write_exact(const mt_view_filter *filter, mt_bit_writer *writer) {
  mt_bits_clear(writer);
  const mt_movers *movers = mt_room_movers(filter->room);
  const mt_entity *avatar = movers ? mt_view_filter_entity(filter, filter->player->avatar) : NULL;
  const mt_kind *kind = avatar ? &mt_room_schema(filter->room)->kinds.items[avatar->kind] : NULL;
  if (!kind || kind->mover != MT_MOVER_LUA)
    return;
  mt_exact exact = {avatar->id, mt_movers_version(movers),
                    .angles = {avatar->yaw, avatar->pitch, avatar->roll}};
  memcpy(exact.position, avatar->position.at, sizeof exact.position);
  memcpy(exact.velocity, avatar->velocity.at, sizeof exact.velocity);
  mt_exact_write(&exact, kind, avatar->fields, writer);
}

void mt_delta_snapshot(mt_deltas *deltas, mt_tracker *tracker, const mt_view_filter *filter,
                       const mt_snapshot_head *head, mt_buffer *out) {
  write_exact(filter, &deltas->exact);
  mt_draft draft = {&deltas->replicas,
                    deltas->needs.sections,
                    tracker,
                    filter,
                    head,
                    .reserved_bits = mt_bits_count(&deltas->exact)};
  bool written = (can_share(&draft) && write_shared(deltas, &draft)) || write_own(deltas, &draft);
  mt_bits_copy(&deltas->writer, mt_bits_bytes(&deltas->exact), 0, draft.reserved_bits);
  if (written && !is_out_of_memory(deltas))
    mt_message_pack_compact(out, MT_COMPACT_SNAPSHOT, mt_bits_bytes(&deltas->writer));
  else
    out->failed = true;
}
