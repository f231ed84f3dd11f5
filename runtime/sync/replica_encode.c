/* Encoding one replica's news, once for all the viewers who need the same. */
#include "base/random.h"
#include "sync/replica.h"

uint64_t mt_replica_targets(const mt_replica *replica, const mt_view_filter *filter) {
  uint64_t targets = 0;
  for (size_t i = 0; i < replica->targets.count; i++) {
    if (i > 0 && i % 64 == 0) /* exact up to 64 references, and a hash past that */
      targets = mt_random_next(&(mt_random){targets});
    targets ^= (uint64_t)(mt_view_filter_entity(filter, replica->targets.items[i]) != NULL)
               << (i % 64);
  }
  return targets;
}

static bool is_shown(const mt_field *field, const mt_cell_selection *selection) {
  return (field->visibility_bit & ~selection->shown) == 0;
}

/* A change to a hidden cell is no news: even its timing would tell something. */
static bool is_news(const mt_field *field, const mt_cell *cell,
                    const mt_cell_selection *selection) {
  if (field->visible.audience == MT_VISIBLE_NONE)
    return false;
  if (!field->name && field->list && cell->changed == 0) /* an `ignore` that it has never had */
    return false;
  if (selection->since > 0 && selection->shifted &&
      (field->visibility_bit || field->has_references))
    return true;
  return cell->changed > selection->since && is_shown(field, selection);
}

bool mt_replica_has_news(const mt_replica *replica, const mt_cell_selection *selection) {
  for (size_t i = 0; i < replica->cell_count; i++)
    if (is_news(mt_replica_field(replica, i), mt_replica_cell(replica, i), selection))
      return true;
  return false;
}

static mt_span span_from(mt_replicas *replicas, size_t start) {
  size_t end = mt_bits_count(&replicas->encoded);
  replicas->encodings++;
  replicas->encoded.buffer.failed |= end > UINT32_MAX;
  return (mt_span){(uint32_t)start, (uint32_t)(end - start)};
}

static void encode_cells(mt_replicas *replicas, const mt_replica *replica,
                         const mt_cell_selection *selection, const mt_view_filter *filter) {
  const mt_reference_filter references = mt_view_filter_references(filter);
  mt_bit_writer *writer = &replicas->encoded;
  mt_buffer *packed = &replicas->packed;
  size_t gap = 0;
  for (size_t i = 0; i < replica->cell_count; i++) {
    const mt_field *field = mt_replica_field(replica, i);
    if (i == replica->built_in->count)
      gap += MT_FIRST_DECLARED_CELL - i;
    gap += field->visible.audience != MT_VISIBLE_NONE; /* clients' schemas leave those out */
    const mt_cell *cell = mt_replica_cell(replica, i);
    if (!is_news(field, cell, selection))
      continue;
    mt_buffer_clear(packed);
    if (is_shown(field, selection))
      mt_field_pack_compact(field, &cell->value, &references, packed);
    else
      mt_pack_nil(packed);
    writer->buffer.failed |= packed->failed;
    mt_bits_put_number(writer, gap);
    mt_bits_put_blob(writer, mt_buffer_bytes(packed));
    gap = 0;
  }
  mt_bits_put_number(writer, 0);
}

mt_span mt_replica_cells(mt_replicas *replicas, mt_replica *replica,
                         const mt_cell_selection *selection, const mt_view_filter *filter) {
  const mt_cell_selection *last = &replica->cells_memo.selection;
  if (replica->cells_memo.serial != replicas->serial || last->since != selection->since ||
      last->shown != selection->shown || last->targets != selection->targets ||
      last->shifted != selection->shifted) {
    size_t start = mt_bits_count(&replicas->encoded);
    encode_cells(replicas, replica, selection, filter);
    replica->cells_memo.serial = replicas->serial;
    replica->cells_memo.selection = *selection;
    replica->cells_memo.span = span_from(replicas, start);
  }
  return replica->cells_memo.span;
}

mt_span mt_replica_pose(mt_replicas *replicas, mt_replica *replica, mt_baseline baseline) {
  __typeof__(*replica->pose_memos) *memo = &replica->pose_memos[baseline.age % MT_POSE_MEMOS];
  if (memo->serial != replicas->serial || !mt_baseline_equal(memo->baseline, baseline)) {
    size_t start = mt_bits_count(&replicas->encoded);
    mt_pose guess = mt_pose_guess(replica->history, replicas->serial, baseline);
    mt_pose_write(&replica->pose, &guess, &replicas->encoded);
    memo->serial = replicas->serial;
    memo->baseline = baseline;
    memo->span = span_from(replicas, start);
  }
  return memo->span;
}
