#include "server/checkpoints/checkpoints.h"

#include "base/clock.h"
#include "server/checkpoints/checkpointer.h"

enum { STOP_SECONDS = 10 };

bool mt_checkpoints_open(mt_checkpoints *checkpoints, mt_error *error) {
  mt_topics_open(&checkpoints->topics, checkpoints->context);
  return mt_fetches_open(&checkpoints->fetches, checkpoints->matches, error);
}

static void report_unsaved(mt_checkpoints *checkpoints, const mt_checkpointer *checkpointer) {
  const char *problem = mt_store_problem(checkpoints->context->store);
  if (!checkpointer->suspended)
    mt_context_lose(checkpoints->context,
                    "room %s of %s could not be saved (%s). Lost: its play since its last "
                    "checkpoint, with the changes to its players' profiles and scores",
                    checkpointer->room, checkpointer->mode, problem ? problem : "it took too long");
  else if (checkpointer->failing)
    mt_context_lose(checkpoints->context,
                    "room %s of %s could not be saved, for the reason logged earlier. Lost: its "
                    "play since its last good checkpoint, or all of it if it is set aside",
                    checkpointer->room, checkpointer->mode);
}

static void go_on_stopping(mt_retry *retry) {
  mt_checkpoints *checkpoints = (mt_checkpoints *)((char *)retry - offsetof(mt_checkpoints, stop));
  size_t unsaved = 0;
  MT_EACH (each, &checkpoints->checkpointers) {
    mt_checkpointer *checkpointer = *each;
    if (checkpointer->match && !checkpointer->match->opening)
      mt_checkpointer_suspend(checkpointer);
    unsaved += !checkpointer->suspended;
  }
  if (unsaved + checkpoints->restorations.count + checkpoints->setting_aside > 0 &&
      mt_clock_now() < checkpoints->stop_by) {
    mt_retry_later(checkpoints->context, retry);
    return;
  }
  MT_EACH (checkpointer, &checkpoints->checkpointers)
    report_unsaved(checkpoints, *checkpointer);
  checkpoints->handlers.stopped(checkpoints->handlers.context);
}

void mt_checkpoints_stop(mt_checkpoints *checkpoints) {
  checkpoints->stop_by = mt_clock_now() + STOP_SECONDS * MT_SECOND;
  checkpoints->stop.again = go_on_stopping;
  go_on_stopping(&checkpoints->stop);
}

void mt_checkpoints_close(mt_checkpoints *checkpoints) {
  while (checkpoints->checkpointers.count > 0)
    mt_checkpointer_destroy(checkpoints->checkpointers.items[checkpoints->checkpointers.count - 1]);
  mt_topics_close(&checkpoints->topics);
  mt_fetches_close(&checkpoints->fetches);
  mt_array_free(&checkpoints->checkpointers);
  mt_array_free(&checkpoints->groups);
  mt_array_free(&checkpoints->restorations);
  mt_table_free(&checkpoints->by_match);
  mt_table_free(&checkpoints->unsaved);
  mt_table_free(&checkpoints->senders);
}

bool mt_checkpoints_is_unsaved(const mt_checkpoints *checkpoints, uint32_t player) {
  return mt_table_find(&checkpoints->unsaved, player) != NULL;
}
