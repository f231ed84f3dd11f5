#include "sync/priority.h"

/* How much sooner something is sent than a far entity that has waited as long. All are finite, so
 * whatever waits long enough comes first, and nothing starves. */
enum { NEAREST_WEIGHT = 16, OTHER_WEIGHT = 16, AVATAR_WEIGHT = 4096, NEWCOMER_WAIT = 8 };

static const double *eye_of(const mt_draft *draft) {
  const mt_snapshot_head *head = draft->head;
  if (head->camera_point)
    return head->camera_point;
  const mt_entity *entity = mt_view_filter_entity(
      draft->filter, head->camera_entity ? head->camera_entity : draft->filter->player->avatar);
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

static float wait_of(const mt_draft *draft, mt_serials sent, uint32_t first_wanted) {
  return (float)(sent.latest ? draft->replicas->serial - sent.latest
                             : draft->replicas->serial - first_wanted + NEWCOMER_WAIT);
}

static bool list_items(const mt_draft *draft, mt_send_queue *queue) {
  const double *eye = eye_of(draft);
  float furthest = 1;
  MT_EACH (update, &draft->sections[MT_SECTION_ENTITIES].updates)
    furthest = fmaxf(furthest, distance_to(update->replica, eye));

  queue->count = 0;
  for (size_t i = 0; i < MT_SECTIONS; i++) {
    const mt_section *section = &draft->sections[i];
    if (!mt_array_reserve(queue, queue->count + section->removals.count + section->updates.count))
      return false;
    for (uint32_t j = 0; j < section->removals.count; j++) {
      float wait = wait_of(draft, section->removals.items[j].gap->sent, 0);
      queue->items[queue->count++] = (mt_send_item){wait * OTHER_WEIGHT, j, (uint8_t)i, true};
    }
    for (uint32_t j = 0; j < section->updates.count; j++) {
      const mt_update *update = &section->updates.items[j];
      float weight = OTHER_WEIGHT;
      if (i == MT_SECTION_ENTITIES) {
        float nearness = 1 - distance_to(update->replica, eye) / furthest;
        bool is_avatar = update->track->id == draft->filter->player->avatar;
        weight = is_avatar ? AVATAR_WEIGHT : 1 + (NEAREST_WEIGHT - 1) * nearness * nearness;
      }
      float wait = wait_of(draft, update->track->sent, update->track->started);
      queue->items[queue->count++] = (mt_send_item){wait * weight, j, (uint8_t)i, false};
    }
  }
  return true;
}

/* Few items of many are taken, so a heap beats sorting. */
static void sift_down(mt_send_item *heap, size_t count, size_t at) {
  mt_send_item item = heap[at];
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && heap[child + 1].priority > heap[child].priority;
    if (heap[child].priority <= item.priority)
      break;
    heap[at] = heap[child];
  }
  heap[at] = item;
}

/* Leaves out cells that are too large, and starts their transfer if none is under way. False if
 * nothing is left to send. */
static bool trim(const mt_draft *draft, mt_update *update, mt_update **oversized) {
  if (!update->has_cells || mt_draft_prepare_cells(draft, update))
    return true;
  if (!*oversized || update->track->selection.since < (*oversized)->track->selection.since)
    *oversized = update;
  update->has_cells = false;
  return update->has_pose && !mt_update_is_new(update);
}

/* Ranks the first items from 1, as many as might fit, and returns how many. The estimate
 * leaves out ids and baselines, whose size depends on which items end up side by side. */
static uint32_t rank_items(const mt_draft *draft, mt_send_queue *queue, mt_bit_writer *estimate) {
  mt_send_item *heap = queue->items;
  size_t left = queue->count;
  for (size_t i = left / 2; i-- > 0;)
    sift_down(heap, left, i);
  mt_draft_write_head(draft, estimate);
  mt_update *oversized = NULL;
  uint32_t ranked = 0;
  while (left > 0 && mt_bits_count(estimate) < mt_draft_bits(draft)) {
    mt_send_item item = heap[0];
    heap[0] = heap[--left];
    sift_down(heap, left, 0);
    mt_section *section = &draft->sections[item.section];
    if (item.is_removal) {
      mt_draft_write_removal(&section->removals.items[item.index], estimate);
      section->removals.items[item.index].rank = ++ranked;
    } else if (trim(draft, &section->updates.items[item.index], &oversized)) {
      mt_update *update = &section->updates.items[item.index];
      mt_baseline same = update->baseline;
      mt_draft_write_update(draft, item.section, update, &same, estimate);
      update->rank = ++ranked;
    }
  }
  mt_transfer *transfer = &draft->tracker->transfer;
  if (oversized && transfer->serial == 0) {
    mt_transfer_start(transfer, draft->replicas, oversized->cells);
    oversized->track->has_transfer = transfer->serial != 0;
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

bool mt_priority_write(mt_draft *draft, mt_send_queue *queue, mt_bit_writer *writer) {
  draft->partial = true;
  if (!list_items(draft, queue))
    return false;
  for (size_t last = rank_items(draft, queue, writer);;) {
    for (size_t i = 0; i < MT_SECTIONS; i++) {
      KEEP_RANKS(&draft->sections[i].removals, last);
      KEEP_RANKS(&draft->sections[i].updates, last);
    }
    if (mt_draft_write(draft, writer))
      return true;
    size_t share = last * mt_draft_bits(draft) / mt_bits_count(writer);
    last = share == 0 && last > 1 ? 1 : share;
  }
}
