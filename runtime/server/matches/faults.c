#include "server/matches/faults.h"

#include "base/clock.h"
#include "server/context/json.h"
#include "server/matches/edit_report.h"
#include "server/matches/matches.h"
#include "server/matches/recording_file.h"
#include "system/file.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

enum {
  KEPT_FAULTS = 100,
  KEPT_RECORDINGS = 16,
  RECORDINGS_PER_MINUTE = 8,
  LONGEST_RECORDING = 32 << 20,
};

/* Adds `file` and `line` if the text starts with them, and counts the fields. */
static size_t pack_place(mt_bytes text, mt_buffer *out) {
  const char *start = (const char *)text.data, *suffix = memmem(start, text.size, ".lua:", 5);
  long line = suffix ? strtol(suffix + 5, NULL, 10) : 0;
  if (line <= 0)
    return 0;
  const char *label_end;
  while ((label_end = memmem(start, (size_t)(suffix - start), ": ", 2)))
    start = label_end + 2;
  mt_pack_text(out, "file");
  mt_pack_string(out, mt_bytes_of(start, (size_t)(suffix + 4 - start)));
  mt_pack_key_int(out, "line", line);
  return 2;
}

static void pack_notice(mt_level level, const char *text, const char *traceback, mt_buffer *out) {
  mt_bytes first_line = mt_bytes_of(text, strcspn(text, "\n"));
  bool refusal = level == MT_ERROR && !traceback;
  if (!traceback && text[first_line.size])
    traceback = text + first_line.size + 1;
  mt_pack_array(out, 2);
  mt_pack_text(out, "mt.notice");
  size_t start = out->size, count = 2 + (traceback != NULL) + refusal;
  mt_pack_key_text(out, "level", level == MT_ERROR ? "error" : level == MT_WARN ? "warn" : "info");
  mt_pack_text(out, "text");
  mt_pack_string(out, first_line);
  if (traceback)
    mt_pack_key_text(out, "traceback", traceback);
  if (refusal)
    mt_pack_key_bool(out, "refusal", true);
  count += pack_place(first_line, out);
  mt_pack_map_at(out, start, count);
}

/* Only an error that a running script raised has a `traceback` apart from its text. */
static void notify(mt_match *match, mt_level level, const char *text, const char *traceback) {
  if (!match->context->options->watch)
    return;
  /* Scripts' messages may hold any bytes, and clients take only UTF-8. */
  json_t *valid_text = mt_json_text(text), *valid_traceback = mt_json_text(traceback);
  mt_buffer *notice = mt_context_scratch(match->context);
  if (valid_text)
    pack_notice(level, json_string_value(valid_text), json_string_value(valid_traceback), notice);
  const mt_matches_handlers *handlers = &match->matches->handlers;
  if (valid_text && !notice->failed)
    handlers->notice(handlers->context, match, notice);
  json_decref(valid_text);
  json_decref(valid_traceback);
}

void mt_faults_notify(mt_match *match, mt_level level, const char *text) {
  notify(match, level, text, NULL);
}

void mt_faults_notify_edits(mt_match *match) {
  json_t *report = match->edits ? mt_edit_report_create() : NULL;
  mt_edit_report_add(report, match->edits);
  mt_buffer text = {0};
  mt_buffer_printf(&text, "Reloaded");
  mt_edit_report_print(report, "; ", &text);
  if (mt_edit_report_warns(report))
    mt_faults_notify(match, MT_WARN, mt_buffer_text(&text));
  mt_buffer_free(&text);
  json_decref(report);
}

/* The recording */

typedef struct fault_recording {
  mt_room_job room_job;
  mt_task task;
  mt_matches *matches;
  json_t *entry; /* the I/O thread's */
  mt_buffer recording;
  bool saved;
  mt_error error;
  const char *folder;
  char path[PATH_MAX];
} fault_recording;

static fault_recording *fault_recording_of(mt_task *task) {
  return (fault_recording *)((char *)task - offsetof(fault_recording, task));
}

static void take_recording(mt_room_job *room_job, mt_runner *runner) {
  fault_recording *it = (fault_recording *)room_job;
  if (!runner->recent || !mt_recorder_take(runner->recent, runner->room, true, &it->recording))
    mt_buffer_free(&it->recording);
}

static int is_recording(const struct dirent *entry) {
  const char *suffix = strrchr(entry->d_name, '.');
  return suffix && strcmp(suffix, MT_RECORDING_SUFFIX) == 0;
}

static void delete_oldest(const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_recording, alphasort);
  for (int i = 0; i < count; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
    if (count - i > KEPT_RECORDINGS)
      unlink(path);
    free(entries[i]);
  }
  if (count >= 0)
    free((void *)entries);
}

static void write_recording(mt_task *task) {
  fault_recording *it = fault_recording_of(task);
  if (it->recording.size == 0 || it->recording.size > LONGEST_RECORDING) {
    mt_error_set(&it->error, "the room's state can't be saved, or is too large");
    return;
  }
  it->saved = mt_file_make_private_folder(it->folder, &it->error) &&
              mt_file_write_private(it->path, mt_buffer_bytes(&it->recording), &it->error);
  delete_oldest(it->folder);
}

static void on_written(mt_task *task) {
  fault_recording *it = fault_recording_of(task);
  const char *quote = strpbrk(it->path, " \t()&;") ? "'" : "";
  if (it->saved) {
    json_object_set_new(it->entry, "recording", mt_json_text(it->path));
    mt_log_write(&it->matches->context->log, MT_INFO, "record",
                 "to reproduce it: moontick replay %s%s%s", quote, it->path, quote);
  } else {
    mt_log_write(&it->matches->context->log, MT_WARN, "record", "the error was not recorded: %s",
                 it->error.text);
  }
  json_decref(it->entry);
  mt_buffer_free(&it->recording);
  free(it);
}

static void on_taken(mt_room_job *room_job, mt_match *match) {
  (void)match;
  fault_recording *it = (fault_recording *)room_job;
  mt_pool_add(it->matches->context->jobs, &it->task);
}

static const char *recordings_folder(mt_matches *matches) {
  if (matches->faults.folder)
    return matches->faults.folder;
  char temporary[PATH_MAX / 2], path[PATH_MAX];
  size_t size = sizeof temporary;
  if (matches->context->options->data) {
    snprintf(path, sizeof path, "%s/errors", matches->context->options->data);
  } else {
    if (uv_os_tmpdir(temporary, &size) != 0)
      return NULL;
    snprintf(path, sizeof path, "%s/moontick-errors-XXXXXX", temporary);
    if (!mkdtemp(path))
      return NULL;
  }
  matches->faults.folder = strdup(path);
  return matches->faults.folder;
}

static void record(mt_match *match, json_t *entry) {
  mt_matches *matches = match->matches;
  if (!mt_rate_take(&matches->faults.recordings, RECORDINGS_PER_MINUTE, 60 * MT_SECOND,
                    mt_clock_now()))
    return;
  const char *folder = recordings_folder(matches);
  fault_recording *it = folder ? calloc(1, sizeof *it) : NULL;
  if (!it)
    return;
  it->room_job = (mt_room_job){.run = take_recording, .done = on_taken};
  it->task = (mt_task){.run = write_recording, .done = on_written};
  it->matches = matches;
  it->entry = json_incref(entry);
  it->folder = folder;
  mt_recording_file_name(match, folder, it->path);
  mt_match_add_job(match, &it->room_job);
}

/* The list */

static const char *text_of(const json_t *entry, const char *key) {
  const char *text = json_string_value(json_object_get(entry, key));
  return text ? text : "";
}

static json_t *find_same(const json_t *latest, const json_t *entry) {
  for (size_t i = 0; i < json_array_size(latest); i++) {
    json_t *other = json_array_get(latest, i);
    if (strcmp(text_of(other, "message"), text_of(entry, "message")) == 0 &&
        strcmp(text_of(other, "version"), text_of(entry, "version")) == 0)
      return other;
  }
  return NULL;
}

static json_t *make_entry(const mt_match *match, mt_bytes packed) {
  mt_reader fault = mt_reader_of(packed);
  const char *texts[3];
  for (size_t i = 0; i < MT_COUNT(texts); i++)
    texts[i] = (const char *)mt_read_sized(&fault).data;
  return json_pack("{sI ss so ss so so so si sn}", "time",
                   (json_int_t)(mt_clock_wall() / MT_SECOND), "room", match->options.id, "mode",
                   mt_json_text(match->options.mode), "version",
                   mt_bundle_version(mt_room_options_of(match->runner.room).bundle), "message",
                   mt_json_text(texts[0]), "traceback", mt_json_text(texts[1]), "handler",
                   mt_json_text(texts[2]), "rooms", 1, "recording");
}

void mt_faults_report(mt_match *match, mt_bytes packed) {
  mt_matches *matches = match->matches;
  mt_faults *faults = &matches->faults;
  matches->context->metrics.script_errors++;
  json_t *entry = make_entry(match, packed);
  if (!entry)
    return;
  const char *message = text_of(entry, "message"), *traceback = text_of(entry, "traceback");
  notify(match, MT_ERROR, message, traceback);
  json_t *rooms = json_object_get(find_same(faults->latest, entry), "rooms");
  if (rooms) {
    json_integer_set(rooms, json_integer_value(rooms) + 1);
    json_decref(entry);
    return;
  }
  char source[MT_SOURCE_SIZE];
  mt_log_write(&matches->context->log, MT_ERROR, mt_match_source(match, source),
               "%s (in %s, version %s)%s%s", message, text_of(entry, "handler"),
               text_of(entry, "version"), *traceback ? "\n" : "", traceback);
  if (!match->gone)
    record(match, entry);
  if (!faults->latest)
    faults->latest = json_array();
  json_array_insert_new(faults->latest, 0, entry);
  json_array_remove(faults->latest, KEPT_FAULTS);
}

void mt_faults_free(mt_faults *faults) {
  json_decref(faults->latest);
  free(faults->folder);
}
