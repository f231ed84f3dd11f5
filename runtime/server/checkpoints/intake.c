#include "server/checkpoints/intake.h"

enum { HURRY_AT_BYTES = 256 << 10 };

static void add_request(mt_checkpointer *it, const mt_item *item) {
  mt_request_list_take(&it->requests, item, it->scores_taken);
  mt_checkpointer_serve_requests(it);
}

static void add_pending(mt_checkpointer *it, const mt_item *item) {
  if (!mt_batch_add(&it->pending.incoming, item->kind, item->id, item->data))
    mt_checkpointer_complain(it, "lost a profile", "out of memory");
}

static void add_score(mt_checkpointer *it, const mt_item *item) {
  if (!mt_pending_add_score(&it->pending, item))
    mt_checkpointer_complain(it, "lost a score", "out of memory");
  it->scores_taken++;
  mt_checkpointer_review_backlog(it);
  if (mt_pending_backlog(&it->pending) > HURRY_AT_BYTES)
    mt_checkpointer_hurry(it);
}

static void add_leaver(mt_checkpointer *it, uint32_t player) {
  for (size_t i = it->dismissed.count; i-- > 0;)
    if (it->dismissed.items[i] == player)
      mt_array_remove(&it->dismissed, i);
  if (mt_array_push(&it->leavers, player))
    mt_table_put(&it->checkpoints->unsaved, player);
  mt_checkpointer_hurry(it);
}

/* Travellers wait for each of these but a ticket's use, which only must not linger. */
static void add_travel(mt_checkpointer *it, const mt_item *item) {
  if (!mt_batch_add(&it->travel, item->kind, item->id, item->data))
    mt_checkpointer_complain(it, "lost a ticket", "out of memory");
  it->schedule.pressing |= item->kind == MT_EFFECT_RESERVED || item->data.size > 0;
  mt_checkpointer_hurry(it);
}

void mt_checkpointer_take(mt_checkpointer *it, const mt_item *item) {
  if (!it)
    return;
  bool is_person = item->id > 0 && item->id < MT_FIRST_BOT_ID;
  bool is_stored = is_person && !it->custom;
  if ((item->kind == MT_EFFECT_PROFILE || item->kind == MT_EFFECT_PARTIAL_PROFILE) && is_stored)
    add_pending(it, item);
  else if (item->kind == MT_EFFECT_LEFT && is_person)
    add_leaver(it, (uint32_t)item->id);
  else if (item->kind == MT_EFFECT_SUBMIT && is_stored)
    add_score(it, item);
  else if (item->kind == MT_EFFECT_REQUEST || item->kind == MT_EFFECT_OVERDUE)
    add_request(it, item);
  else if (item->kind == MT_EFFECT_TICKET || item->kind == MT_EFFECT_RESERVED)
    add_travel(it, item);
  else if (item->kind == MT_EFFECT_LISTEN && it->match)
    mt_topics_listen(&it->checkpoints->topics, it->match, item);
  else if (item->kind == MT_EFFECT_CLOSED)
    it->ended = it->schedule.wanted = true;
  else if (item->kind == MT_OUTBOX_SAVED)
    mt_checkpointer_commit_draft(it);
}
