#include "server/matches/recording_file.h"

#include "system/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { LONGEST_BACKLOG = 64 << 20 };

struct mt_recording_file {
  mt_task task;
  mt_context *context;
  mt_buffer waiting;
  bool busy, closed, broken;

  /* The job's, while `busy`. */
  mt_buffer writing;
  int failure;
  char path[PATH_MAX];
};

void mt_recording_file_name(const mt_match *match, const char *folder, char path[PATH_MAX]) {
  char date[32];
  struct tm fields;
  time_t now = time(NULL);
  strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&now, &fields));
  snprintf(path, PATH_MAX, "%s/%s-%s-%s-%" PRIu64 MT_RECORDING_SUFFIX, folder, date,
           match->options.mode, match->options.id, match->status.tick);
}

/* Opening it each time costs little, and a thousand rooms then hold no descriptors. */
static void append(mt_task *task) {
  mt_recording_file *file = (mt_recording_file *)task;
  file->failure =
      mt_file_append_private(file->path, mt_buffer_bytes(&file->writing), NULL) ? 0 : errno;
}

static void give_up(mt_recording_file *file, const char *why) {
  if (!file->broken)
    mt_log_write(&file->context->log, MT_ERROR, "record", "%s ends early: %s", file->path, why);
  file->broken = true;
  mt_buffer_free(&file->waiting);
}

static void advance(mt_recording_file *file) {
  if (file->busy)
    return;
  mt_buffer_free(&file->writing);
  if (file->waiting.size > 0) {
    file->writing = file->waiting;
    file->waiting = (mt_buffer){0};
    file->busy = true;
    mt_pool_add(file->context->jobs, &file->task);
  } else if (file->closed) {
    mt_buffer_free(&file->waiting);
    free(file);
  }
}

static void on_appended(mt_task *task) {
  mt_recording_file *file = (mt_recording_file *)task;
  file->busy = false;
  if (file->failure)
    give_up(file, uv_strerror(uv_translate_sys_error(file->failure)));
  advance(file);
}

mt_recording_file *mt_recording_file_for_match(const mt_match *match) {
  mt_recording_file *file = calloc(1, sizeof *file);
  if (!file)
    return NULL;
  file->task = (mt_task){.run = append, .done = on_appended};
  file->context = match->context;
  mt_recording_file_name(match, match->context->options->record, file->path);
  mt_log_write(&match->context->log, MT_INFO, "record", "recording room %s to %s",
               match->options.id, file->path);
  return file;
}

void mt_recording_file_write(mt_recording_file *file, mt_bytes bytes) {
  if (file->broken)
    return;
  mt_buffer_append(&file->waiting, bytes.data, bytes.size);
  if (file->waiting.failed || file->waiting.size > LONGEST_BACKLOG)
    give_up(file, "the disk can't keep up");
  advance(file);
}

void mt_recording_file_close(mt_recording_file *file) {
  file->closed = true;
  advance(file);
}
