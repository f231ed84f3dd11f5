#include "server/match/tape.h"

#include "server/server.h"
#include "system/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { LONGEST_BACKLOG = 64 << 20 };

struct mt_tape {
  mt_task task;
  mt_server *server;
  mt_buffer waiting;
  bool busy, closed, broken;

  /* The job's, while `busy`. */
  mt_buffer writing;
  int failure;
  char path[PATH_MAX];
};

void mt_tape_name(const mt_match *match, const char *folder, char path[PATH_MAX]) {
  char date[32];
  struct tm fields;
  time_t now = time(NULL);
  strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&now, &fields));
  snprintf(path, PATH_MAX, "%s/%s-%s-%s-%" PRIu64 MT_TAPE_SUFFIX, folder, date, match->facts.mode,
           match->facts.id, match->status.tick);
}

/* Opening it each time costs little, and a thousand rooms then hold no descriptors. */
static void append(mt_task *task) {
  mt_tape *tape = (mt_tape *)task;
  tape->failure =
      mt_file_append_private(tape->path, mt_buffer_bytes(&tape->writing), NULL) ? 0 : errno;
}

static void give_up(mt_tape *tape, const char *why) {
  if (!tape->broken)
    mt_log_write(&tape->server->log, MT_ERROR, "record", "%s ends early: %s", tape->path, why);
  tape->broken = true;
  mt_buffer_free(&tape->waiting);
}

static void advance(mt_tape *tape) {
  if (tape->busy)
    return;
  mt_buffer_free(&tape->writing);
  if (tape->waiting.size > 0) {
    tape->writing = tape->waiting;
    tape->waiting = (mt_buffer){0};
    tape->busy = true;
    mt_pool_add(tape->server->jobs, &tape->task);
  } else if (tape->closed) {
    mt_buffer_free(&tape->waiting);
    free(tape);
  }
}

static void on_appended(mt_task *task) {
  mt_tape *tape = (mt_tape *)task;
  tape->busy = false;
  if (tape->failure)
    give_up(tape, uv_strerror(uv_translate_sys_error(tape->failure)));
  advance(tape);
}

mt_tape *mt_tape_for_match(const mt_match *match) {
  mt_tape *tape = calloc(1, sizeof *tape);
  if (!tape)
    return NULL;
  tape->task = (mt_task){.run = append, .done = on_appended};
  tape->server = match->server;
  mt_tape_name(match, match->server->options->record, tape->path);
  mt_log_write(&match->server->log, MT_INFO, "record", "recording room %s to %s", match->facts.id,
               tape->path);
  return tape;
}

void mt_tape_write(mt_tape *tape, mt_bytes bytes) {
  if (tape->broken)
    return;
  mt_buffer_append(&tape->waiting, bytes.data, bytes.size);
  if (tape->waiting.failed || tape->waiting.size > LONGEST_BACKLOG)
    give_up(tape, "the disk can't keep up");
  advance(tape);
}

void mt_tape_close(mt_tape *tape) {
  tape->closed = true;
  advance(tape);
}
