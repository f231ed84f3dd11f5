#include "server/persistence/set_aside.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/server.h"

enum { RETRY_MS = 250 };

typedef struct note {
  mt_retry retry;
  mt_server *server;
  bool failed;
  char room[MT_ROOM_ID_SIZE];
  char reason[];
} note;

static void finish(note *pending) {
  pending->server->persistence.setting_aside--;
  free(pending);
}

static void retry_later(note *pending, const char *why) {
  if (!pending->failed)
    mt_log_write(&pending->server->log, MT_ERROR, "store", "can't set room %s aside yet: %s",
                 pending->room, why);
  pending->failed = true;
  pending->retry.not_before = mt_clock_now() + RETRY_MS * MT_MILLISECOND;
  mt_persistence_retry(pending->server, &pending->retry);
}

static void on_written(void *context, const mt_store_result *result) {
  if (result->status == MT_STORE_OK)
    finish(context);
  else
    retry_later(context, result->error);
}

static void write_note(mt_retry *retry) {
  note *pending = (note *)retry;
  mt_server *server = pending->server;
  if (server->ending) {
    mt_persistence_lose(server, "room %s could not be set aside, so the next start tries it again",
                        pending->room);
    finish(pending);
  } else if (!mt_store_set_aside(server->store, pending->room, pending->reason, on_written,
                                 pending)) {
    retry_later(pending, "the store is busy");
  }
}

bool mt_set_aside(mt_server *server, const char *room, const char *reason) {
  size_t size = strlen(reason) + 1;
  note *pending = malloc(sizeof *pending + size);
  if (!pending)
    return false;
  *pending = (note){.retry.again = write_note, .server = server};
  mt_text_copy(pending->room, sizeof pending->room, mt_bytes_of_text(room));
  memcpy(pending->reason, reason, size);
  server->persistence.setting_aside++;
  write_note(&pending->retry);
  return true;
}
