#include "sync/delta.h"

#include "wire/message.h"

enum {
  ENVELOPE_BYTES = 5,
  BODY_BITS = 8 * (MT_DELTA_BYTES - ENVELOPE_BYTES),
  MOST_INLINE_CELL_BITS = 8 * 960, /* what is sure to fit beside the longest head and one pose */
  FEWEST_UPDATE_BITS = 15,
};

/* How much sooner something is sent than a far entity that has waited as long. All are finite, so
 * whatever waits long enough comes first, and nothing starves. */
enum { NEAREST_WEIGHT = 16, OTHER_WEIGHT = 16, AVATAR_WEIGHT = 4096, NEWCOMER_WAIT = 8 };

typedef struct draft {
  mt_deltas *deltas;
  mt_section *sections;
  mt_ledger *ledger;
  const mt_vantage *vantage;
  const mt_snapshot_head *head;
  uint32_t serial;
  bool partial;
} draft;

void mt_deltas_free(mt_deltas *deltas) {
  mt_replicas_free(&deltas->replicas);
  mt_needs_free(&deltas->needs);
  mt_array_free(&deltas->claims);
  mt_buffer_free(&deltas->writer.buffer);
}

static bool is_new(const mt_update *update) {
  return update->track->outlook.since == 0;
}

/* Encodes the cells. False if they are too large to go now, which leaves only the pose to send. */
static bool prepare_cells(const draft *snapshot, mt_update *update) {
  mt_track *track = update->track;
  if (track->has_transfer) {
    update->from_transfer = snapshot->ledger->transfer.complete != 0;
    track->withheld = snapshot->serial;
    return update->from_transfer;
  }
  update->cells = mt_replica_cells(&snapshot->deltas->replicas, update->replica, &track->outlook,
                                   snapshot->vantage);
  if (update->cells.count <= MOST_INLINE_CELL_BITS)
    return true;
  track->withheld = snapshot->serial;
  return false;
}

static void write_vector(mt_bit_writer *writer, const double *vector) {
  for (size_t i = 0; i < 3; i++)
    mt_bits_put_signed(writer, vector ? mt_steps_of(vector[i], MT_STEPS_PER_UNIT) : 0);
}

static void write_head(const draft *snapshot, mt_bit_writer *writer) {
  const mt_snapshot_head *head = snapshot->head;
  const mt_vantage *vantage = snapshot->vantage;
  uint32_t avatar = vantage->player->avatar;
  mt_bits_clear(writer);
  mt_bits_put(writer, (head->epoch & 0xffff) | (snapshot->serial & 0xffff) << 16, 32);
  mt_bits_put_number(writer, head->tick);
  mt_bits_put_number(writer, head->input);
  mt_bits_put_number(writer, head->input_age);
  mt_bits_put_number(writer, head->inputs_queued);
  mt_bits_put_flag(writer, snapshot->partial);
  const mt_entity *body = mt_vantage_entity(vantage, avatar);
  write_vector(writer, body ? body->velocity.at : NULL);
  if (mt_bits_put_flag(writer, head->camera_entity || head->camera_point)) {
    if (mt_bits_put_flag(writer, head->camera_entity != 0))
      mt_bits_put_number(writer, head->camera_entity);
    else
      write_vector(writer, head->camera_point);
  }
  mt_transfer_write(&snapshot->ledger->transfer, writer);
}

static void write_span(const draft *snapshot, mt_span span, mt_bit_writer *writer) {
  mt_bits_copy(writer, mt_bits_bytes(&snapshot->deltas->replicas.encoded), span.start, span.count);
}

static void write_cells(const draft *snapshot, const mt_update *update, mt_bit_writer *writer) {
  if (mt_bits_put_flag(writer, update->from_transfer))
    return;
  if (update->has_cells)
    write_span(snapshot, update->cells, writer);
  else
    mt_bits_put_number(writer, 0);
}

/* Clients' schemas leave out the kinds that nobody sees. */
static size_t published_kind(const draft *snapshot, uint32_t kind) {
  const mt_schema *schema = mt_room_schema(snapshot->vantage->room);
  size_t index = 0;
  for (size_t i = 0; i < kind; i++)
    index += schema->kinds.items[i].visible.audience != MT_VISIBLE_NONE;
  return index;
}

static void write_entity(const draft *snapshot, const mt_update *update, mt_baseline *baseline,
                         mt_bit_writer *writer) {
  if (!mt_bits_put_flag(writer,
                        !update->has_cells && mt_baseline_equal(update->baseline, *baseline))) {
    if (mt_bits_put_flag(writer, is_new(update)))
      mt_bits_put_number(writer, published_kind(snapshot, update->replica->kind));
    write_cells(snapshot, update, writer);
    if (!mt_bits_put_flag(writer, update->has_pose))
      return;
    *baseline = update->baseline;
    mt_bits_put_number(writer, baseline->age);
    mt_bits_put_number(writer, baseline->span);
  }
  write_span(snapshot, mt_replica_pose(&snapshot->deltas->replicas, update->replica, *baseline),
             writer);
}

static void write_update(const draft *snapshot, size_t section, const mt_update *update,
                         mt_baseline *baseline, mt_bit_writer *writer) {
  if (section == MT_SECTION_ENTITIES) {
    write_entity(snapshot, update, baseline, writer);
  } else {
    mt_bits_put_flag(writer, is_new(update));
    write_cells(snapshot, update, writer);
  }
}

static void write_removal(const mt_removal *removal, mt_bit_writer *writer) {
  mt_bits_put_number(writer, removal->after);
  mt_bits_put_number(writer, removal->count);
}

/* Writes all that the sections list. False if that doesn't fit. */
static bool write_snapshot(const draft *snapshot, mt_bit_writer *writer) {
  mt_baseline baseline = {0};
  write_head(snapshot, writer);
  const mt_section *room = &snapshot->sections[MT_SECTION_ROOM];
  if (mt_bits_put_flag(writer, room->updates.count > 0))
    write_update(snapshot, MT_SECTION_ROOM, room->updates.items, &baseline, writer);
  for (size_t i = MT_SECTION_PLAYERS; i < MT_SECTIONS; i++) {
    const mt_section *section = &snapshot->sections[i];
    mt_bits_put_number(writer, section->removals.count);
    MT_EACH (removal, &section->removals)
      write_removal(removal, writer);
    mt_bits_put_number(writer, section->updates.count);
    uint32_t id = 0;
    MT_EACH (update, &section->updates) {
      if (!mt_bits_put_flag(writer, update->track->id == id + 1))
        mt_bits_put_number(writer, update->track->id - id);
      id = update->track->id;
      write_update(snapshot, i, update, &baseline, writer);
    }
  }
  return mt_bits_count(writer) <= BODY_BITS;
}

/* False if it is already plain that not everything fits. */
static bool prepare_all(const draft *snapshot) {
  size_t bits = 0;
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    bits += FEWEST_UPDATE_BITS * snapshot->sections[i].updates.count;
    MT_EACH (update, &snapshot->sections[i].updates) {
      if (bits > BODY_BITS || (update->has_cells && !prepare_cells(snapshot, update)))
        return false;
      bits += update->cells.count;
    }
  }
  return true;
}

static const double *eye_of(const draft *snapshot) {
  const mt_snapshot_head *head = snapshot->head;
  if (head->camera_point)
    return head->camera_point;
  const mt_entity *entity =
      mt_vantage_entity(snapshot->vantage, head->camera_entity ? head->camera_entity
                                                               : snapshot->vantage->player->avatar);
  return entity ? entity->position.at : NULL;
}

static float distance_to(const mt_replica *replica, const double *eye) {
  double sum = 0;
  for (size_t i = 0; eye && i < 3; i++) {
    double offset = (double)replica->pose.position[i] / MT_STEPS_PER_UNIT - eye[i];
    sum += offset * offset;
  }
  return (float)fmin(sqrt(sum), 1e12);
}

static float wait_of(const draft *snapshot, mt_serials sent, uint32_t first_wanted) {
  return (float)(sent.latest ? snapshot->serial - sent.latest
                             : snapshot->serial - first_wanted + NEWCOMER_WAIT);
}

static bool list_claims(const draft *snapshot) {
  mt_deltas *deltas = snapshot->deltas;
  const double *eye = eye_of(snapshot);
  float furthest = 1;
  MT_EACH (update, &snapshot->sections[MT_SECTION_ENTITIES].updates)
    furthest = fmaxf(furthest, distance_to(update->replica, eye));

  deltas->claims.count = 0;
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    const mt_section *section = &snapshot->sections[i];
    if (!mt_array_reserve(&deltas->claims,
                          deltas->claims.count + section->removals.count + section->updates.count))
      return false;
    for (uint32_t j = 0; j < section->removals.count; j++) {
      float wait = wait_of(snapshot, section->removals.items[j].gap->sent, 0);
      deltas->claims.items[deltas->claims.count++] =
          (mt_claim){wait * OTHER_WEIGHT, j, (uint8_t)i, true};
    }
    for (uint32_t j = 0; j < section->updates.count; j++) {
      const mt_update *update = &section->updates.items[j];
      float weight = OTHER_WEIGHT;
      if (i == MT_SECTION_ENTITIES) {
        float nearness = 1 - distance_to(update->replica, eye) / furthest;
        bool is_avatar = update->track->id == snapshot->vantage->player->avatar;
        weight = is_avatar ? AVATAR_WEIGHT : 1 + (NEAREST_WEIGHT - 1) * nearness * nearness;
      }
      float wait = wait_of(snapshot, update->track->sent, update->track->started);
      deltas->claims.items[deltas->claims.count++] =
          (mt_claim){wait * weight, j, (uint8_t)i, false};
    }
  }
  return true;
}

/* Few claims of many are taken, so a heap beats sorting. */
static void sift_down(mt_claim *heap, size_t count, size_t at) {
  mt_claim claim = heap[at];
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && heap[child + 1].urgency > heap[child].urgency;
    if (heap[child].urgency <= claim.urgency)
      break;
    heap[at] = heap[child];
  }
  heap[at] = claim;
}

/* Leaves out cells that are too large, and starts their transfer if none is under way. False if
 * nothing is left to send. */
static bool trim(const draft *snapshot, mt_update *update, mt_update **applicant) {
  if (!update->has_cells || prepare_cells(snapshot, update))
    return true;
  if (!*applicant || update->track->outlook.since < (*applicant)->track->outlook.since)
    *applicant = update;
  update->has_cells = false;
  return update->has_pose && !is_new(update);
}

/* Ranks the most urgent claims from 1, as many as might fit, and returns how many. What ids and
 * baselines will add depends on which claims end up side by side, so the trial leaves those out. */
static uint32_t rank_claims(const draft *snapshot, mt_bit_writer *trial) {
  mt_claim *heap = snapshot->deltas->claims.items;
  size_t left = snapshot->deltas->claims.count;
  for (size_t i = left / 2; i-- > 0;)
    sift_down(heap, left, i);
  write_head(snapshot, trial);
  mt_update *applicant = NULL;
  uint32_t ranked = 0;
  while (left > 0 && mt_bits_count(trial) < BODY_BITS) {
    mt_claim claim = heap[0];
    heap[0] = heap[--left];
    sift_down(heap, left, 0);
    mt_section *section = &snapshot->sections[claim.section];
    if (claim.is_removal) {
      write_removal(&section->removals.items[claim.index], trial);
      section->removals.items[claim.index].rank = ++ranked;
    } else if (trim(snapshot, &section->updates.items[claim.index], &applicant)) {
      mt_update *update = &section->updates.items[claim.index];
      mt_baseline same = update->baseline;
      write_update(snapshot, claim.section, update, &same, trial);
      update->rank = ++ranked;
    }
  }
  mt_transfer *transfer = &snapshot->ledger->transfer;
  if (applicant && transfer->serial == 0) {
    mt_transfer_start(transfer, &snapshot->deltas->replicas, applicant->cells);
    applicant->track->has_transfer = transfer->serial != 0;
  }
  return ranked;
}

#define KEEP_RANKS(array, last)                   \
  do {                                            \
    size_t kept = 0;                              \
    MT_EACH (item, array)                         \
      if (item->rank > 0 && item->rank <= (last)) \
        (array)->items[kept++] = *item;           \
    (array)->count = kept;                        \
  } while (0)

static bool write_most_urgent(draft *snapshot, mt_bit_writer *writer) {
  snapshot->partial = true;
  if (!list_claims(snapshot))
    return false;
  for (size_t last = rank_claims(snapshot, writer);;) {
    for (size_t i = 0; i < MT_SECTIONS; i++) {
      KEEP_RANKS(&snapshot->sections[i].removals, last);
      KEEP_RANKS(&snapshot->sections[i].updates, last);
    }
    if (write_snapshot(snapshot, writer))
      return true;
    size_t share = last * BODY_BITS / mt_bits_count(writer);
    last = share == 0 && last > 1 ? 1 : share;
  }
}

void mt_delta_snapshot(mt_deltas *deltas, mt_ledger *ledger, const mt_vantage *vantage,
                       const mt_snapshot_head *head, mt_buffer *out) {
  draft snapshot = {deltas, deltas->needs.sections,           ledger, vantage,
                    head,   .serial = deltas->replicas.serial};
  mt_bit_writer *writer = &deltas->writer;
  bool written = mt_ledger_review(ledger, &deltas->replicas, vantage, &deltas->needs) &&
                 ((prepare_all(&snapshot) && write_snapshot(&snapshot, writer)) ||
                  write_most_urgent(&snapshot, writer));
  if (!written || writer->buffer.failed || deltas->replicas.encoded.buffer.failed) {
    mt_transfer_stop(&ledger->transfer); /* it may hold what was encoded wrong */
    out->failed = true;
    return;
  }
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    MT_EACH (removal, &snapshot.sections[i].removals)
      mt_serials_add(&removal->gap->sent, snapshot.serial);
    MT_EACH (update, &snapshot.sections[i].updates)
      mt_serials_add(&update->track->sent, snapshot.serial);
  }
  mt_message_pack_compact(out, MT_COMPACT_SNAPSHOT, mt_bits_bytes(writer));
}
