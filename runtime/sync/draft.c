#include "sync/draft.h"

enum {
  MOST_INLINE_CELL_BITS = 8 * 960, /* what is sure to fit beside the longest head and one pose */
  FEWEST_UPDATE_BITS = 15,
};

bool mt_draft_prepare_cells(const mt_draft *draft, mt_update *update) {
  mt_tracked_object *track = update->track;
  if (track->has_transfer) {
    update->from_transfer = draft->tracker->transfer.complete != 0;
    track->withheld = draft->replicas->serial;
    return update->from_transfer;
  }
  update->cells =
      mt_replica_cells(draft->replicas, update->replica, &track->selection, draft->filter);
  if (update->cells.count + draft->reserved_bits <= MOST_INLINE_CELL_BITS)
    return true;
  track->withheld = draft->replicas->serial;
  return false;
}

static void write_vector(mt_bit_writer *writer, const double *vector) {
  uint64_t steps[3] = {0};
  for (size_t i = 0; vector && i < 3; i++)
    steps[i] = mt_bits_zigzag(mt_steps_of(vector[i], MT_STEPS_PER_UNIT));
  mt_bits_put_numbers(writer, steps, 3);
}

void mt_draft_write_head(const mt_draft *draft, mt_bit_writer *writer) {
  const mt_snapshot_head *head = draft->head;
  const mt_view_filter *filter = draft->filter;
  uint32_t avatar = filter->player->avatar;
  mt_bits_clear(writer);
  mt_bits_put(writer, (head->epoch & 0xffff) | (draft->replicas->serial & 0xffff) << 16, 32);
  const uint64_t numbers[] = {head->tick, head->input, head->input_age, head->inputs_queued};
  mt_bits_put_numbers(writer, numbers, MT_COUNT(numbers));
  mt_bits_put_flag(writer, draft->partial);
  const mt_entity *body = mt_view_filter_entity(filter, avatar);
  write_vector(writer, body ? body->velocity.at : NULL);
  if (mt_bits_put_flag(writer, head->camera_entity || head->camera_point)) {
    if (mt_bits_put_flag(writer, head->camera_entity != 0))
      mt_bits_put_number(writer, head->camera_entity);
    else
      write_vector(writer, head->camera_point);
  }
  if (mt_bits_put_flag(writer, !draft->tracker->suspended && draft->tracker->transfer.next))
    mt_transfer_write(&draft->tracker->transfer, writer);
}

static void write_span(const mt_draft *draft, mt_span span, mt_bit_writer *writer) {
  mt_bytes encoded = mt_bits_bytes(&draft->replicas->encoded);
  if (span.count <= MT_BITS_AT_ONCE) /* as nearly every pose is */
    mt_bits_put(writer, mt_bits_lowest(mt_bits_peek(encoded, span.start), span.count), span.count);
  else
    mt_bits_copy(writer, encoded, span.start, span.count);
}

static void write_cells(const mt_draft *draft, const mt_update *update, mt_bit_writer *writer) {
  if (mt_bits_put_flag(writer, update->from_transfer))
    return;
  if (update->has_cells)
    write_span(draft, update->cells, writer);
  else
    mt_bits_put_number(writer, 0);
}

/* Clients' schemas leave out the kinds that nobody sees. */
static size_t published_kind(const mt_draft *draft, uint32_t kind) {
  const mt_schema *schema = mt_room_schema(draft->filter->room);
  size_t index = 0;
  for (size_t i = 0; i < kind; i++)
    index += schema->kinds.items[i].visible.audience != MT_VISIBLE_NONE;
  return index;
}

static void write_entity(const mt_draft *draft, const mt_update *update, mt_baseline *baseline,
                         mt_bit_writer *writer) {
  if (!mt_bits_put_flag(writer,
                        !update->has_cells && mt_baseline_equal(update->baseline, *baseline))) {
    if (mt_bits_put_flag(writer, mt_update_is_new(update)))
      mt_bits_put_number(writer, published_kind(draft, update->replica->kind));
    write_cells(draft, update, writer);
    if (!mt_bits_put_flag(writer, update->has_pose))
      return;
    *baseline = update->baseline;
    mt_bits_put_number(writer, baseline->age);
    mt_bits_put_number(writer, baseline->span);
  }
  write_span(draft, mt_replica_pose(draft->replicas, update->replica, *baseline), writer);
}

void mt_draft_write_update(const mt_draft *draft, size_t section, const mt_update *update,
                           mt_baseline *baseline, mt_bit_writer *writer) {
  if (section == MT_SECTION_ENTITIES) {
    write_entity(draft, update, baseline, writer);
  } else {
    mt_bits_put_flag(writer, mt_update_is_new(update));
    write_cells(draft, update, writer);
  }
}

void mt_draft_write_removal(const mt_id_removal *removal, mt_bit_writer *writer) {
  mt_bits_put_number(writer, removal->after);
  mt_bits_put_number(writer, removal->count);
}

void mt_draft_write_section(const mt_draft *draft, size_t section, mt_bit_writer *writer) {
  const mt_section *listed = &draft->sections[section];
  mt_baseline baseline = {0};
  mt_bits_put_number(writer, listed->removals.count);
  MT_EACH (removal, &listed->removals)
    mt_draft_write_removal(removal, writer);
  mt_bits_put_number(writer, listed->updates.count);
  uint32_t id = 0;
  MT_EACH (update, &listed->updates) {
    if (!mt_bits_put_flag(writer, update->replica->id == id + 1))
      mt_bits_put_number(writer, update->replica->id - id);
    id = update->replica->id;
    mt_draft_write_update(draft, section, update, &baseline, writer);
  }
}

void mt_draft_write_body(const mt_draft *draft, mt_bit_writer *writer) {
  const mt_section *room = &draft->sections[MT_SECTION_ROOM];
  if (mt_bits_put_flag(writer, room->updates.count > 0))
    mt_draft_write_update(draft, MT_SECTION_ROOM, room->updates.items, NULL, writer);
  if (draft->players)
    mt_bits_copy(writer, mt_bits_bytes(draft->players), 0, mt_bits_count(draft->players));
  else
    mt_draft_write_section(draft, MT_SECTION_PLAYERS, writer);
  mt_draft_write_section(draft, MT_SECTION_ENTITIES, writer);
}

bool mt_draft_write(const mt_draft *draft, mt_bit_writer *writer) {
  mt_draft_write_head(draft, writer);
  mt_draft_write_body(draft, writer);
  return mt_bits_count(writer) <= mt_draft_bits(draft);
}

bool mt_draft_prepare_all(const mt_draft *draft) {
  size_t bits = 0;
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    bits += FEWEST_UPDATE_BITS * draft->sections[i].updates.count;
    MT_EACH (update, &draft->sections[i].updates) {
      if (bits > MT_DRAFT_BITS || (update->has_cells && !mt_draft_prepare_cells(draft, update)) ||
          update->from_transfer)
        return false; /* a transfer may be out of date by now */
      bits += update->cells.count;
    }
  }
  return true;
}
