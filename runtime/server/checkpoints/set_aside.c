#include "server/checkpoints/set_aside.h"

#include "base/clock.h"
#include "base/text.h"

enum { RETRY_MS = 250 };

typedef struct note {
  mt_retry retry;
  mt_checkpoints *checkpoints;
  bool failed;
  char room[MT_ROOM_ID_SIZE];
  char reason[];
} note;

static void finish(note *pending) {
  pending->checkpoints->setting_aside--;
  free(pending);
}

static void retry_later(note *pending, const char *why) {
  if (!pending->failed)
    mt_log_write(&pending->checkpoints->context->log, MT_ERROR, "store",
                 "can't set room %s aside yet: %s", pending->room, why);
  pending->failed = true;
  pending->retry.not_before = mt_clock_now() + RETRY_MS * MT_MILLISECOND;
  mt_retry_later(pending->checkpoints->context, &pending->retry);
}

static void on_written(void *context, const mt_store_result *result) {
  if (result->status == MT_STORE_OK)
    finish(context);
  else
    retry_later(context, result->error);
}

static void write_note(mt_retry *retry) {
  note *pending = (note *)retry;
  mt_checkpoints *checkpoints = pending->checkpoints;
  if (checkpoints->context->ending) {
    mt_context_lose(checkpoints->context,
                    "room %s could not be set aside, so the next start tries it again",
                    pending->room);
    finish(pending);
  } else if (!mt_store_set_aside(checkpoints->context->store, pending->room, pending->reason,
                                 on_written, pending)) {
    retry_later(pending, "the store is busy");
  }
}

bool mt_set_aside(mt_checkpoints *checkpoints, const char *room, const char *reason) {
  size_t size = strlen(reason) + 1;
  note *pending = malloc(sizeof *pending + size);
  if (!pending)
    return false;
  *pending = (note){.retry.again = write_note, .checkpoints = checkpoints};
  mt_text_copy(pending->room, sizeof pending->room, mt_bytes_of_text(room));
  memcpy(pending->reason, reason, size);
  checkpoints->setting_aside++;
  write_note(&pending->retry);
  return true;
}
