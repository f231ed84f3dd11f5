#include "server/match/faults.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/json.h"
#include "server/lobby/booking.h"
#include "server/match/edit_report.h"
#include "server/match/tape.h"
#include "server/server.h"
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
  if (!traceback && text[first_line.size])
    traceback = text + first_line.size + 1;
  mt_pack_array(out, 2);
  mt_pack_text(out, "mt.notice");
  size_t start = out->size, count = 2 + (traceback != NULL);
  mt_pack_key_text(out, "level", level == MT_ERROR ? "error" : level == MT_WARN ? "warn" : "info");
  mt_pack_text(out, "text");
  mt_pack_string(out, first_line);
  if (traceback)
    mt_pack_key_text(out, "traceback", traceback);
  count += pack_place(first_line, out);
  mt_pack_map_at(out, start, count);
}

void mt_faults_notify(mt_match *match, mt_level level, const char *text, const char *traceback) {
  if (!match->server->options->watch || match->seats.count == 0)
    return;
  /* Scripts' messages may hold any bytes, and clients take only UTF-8. */
  json_t *valid_text = mt_json_text(text), *valid_traceback = mt_json_text(traceback);
  mt_buffer *notice = mt_server_scratch(match->server);
  if (valid_text)
    pack_notice(level, json_string_value(valid_text), json_string_value(valid_traceback), notice);
  MT_EACH (seat, &match->seats) {
    if (valid_text && !notice->failed && (*seat)->attached)
      mt_session_send((*seat)->session, notice);
  }
  json_decref(valid_text);
  json_decref(valid_traceback);
}

void mt_faults_notify_edits(mt_match *match) {
  json_t *report = match->edits ? mt_edit_report_create() : NULL;
  mt_edit_report_add(report, match->edits);
  mt_buffer text = {0};
  mt_buffer_printf(&text, "Reloaded");
  mt_edit_report_print(report, "; ", &text);
  if (mt_edit_report_warns(report))
    mt_faults_notify(match, MT_WARN, mt_buffer_text(&text), NULL);
  mt_buffer_free(&text);
  json_decref(report);
}

/* The recording */

typedef struct evidence {
  mt_visit visit;
  mt_task task;
  mt_server *server;
  json_t *entry; /* the I/O thread's */
  mt_buffer recording;
  bool saved;
  mt_error error;
  const char *folder;
  char path[PATH_MAX];
} evidence;

static evidence *evidence_of(mt_task *task) {
  return (evidence *)((char *)task - offsetof(evidence, task));
}

static void take_recording(mt_visit *visit, mt_stage *stage) {
  evidence *it = (evidence *)visit;
  if (!stage->recent || !mt_recorder_take(stage->recent, stage->room, true, &it->recording))
    mt_buffer_free(&it->recording);
}

static int is_recording(const struct dirent *entry) {
  const char *suffix = strrchr(entry->d_name, '.');
  return suffix && strcmp(suffix, MT_TAPE_SUFFIX) == 0;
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
  evidence *it = evidence_of(task);
  if (it->recording.size == 0 || it->recording.size > LONGEST_RECORDING) {
    mt_error_set(&it->error, "the room's state can't be saved, or is too large");
    return;
  }
  it->saved = mt_file_make_private_folder(it->folder, &it->error) &&
              mt_file_write_private(it->path, mt_buffer_bytes(&it->recording), &it->error);
  delete_oldest(it->folder);
}

static void on_written(mt_task *task) {
  evidence *it = evidence_of(task);
  const char *quote = strpbrk(it->path, " \t()&;") ? "'" : "";
  if (it->saved) {
    json_object_set_new(it->entry, "recording", mt_json_text(it->path));
    mt_log_write(&it->server->log, MT_INFO, "record", "to reproduce it: moontick replay %s%s%s",
                 quote, it->path, quote);
  } else {
    mt_log_write(&it->server->log, MT_WARN, "record", "the error was not recorded: %s",
                 it->error.text);
  }
  json_decref(it->entry);
  mt_buffer_free(&it->recording);
  free(it);
}

static void on_taken(mt_visit *visit, mt_match *match) {
  (void)match;
  evidence *it = (evidence *)visit;
  mt_pool_add(it->server->jobs, &it->task);
}

static const char *recordings_folder(mt_server *server) {
  if (server->faults.folder)
    return server->faults.folder;
  char temporary[PATH_MAX / 2], path[PATH_MAX];
  size_t size = sizeof temporary;
  if (server->options->data) {
    snprintf(path, sizeof path, "%s/errors", server->options->data);
  } else {
    if (uv_os_tmpdir(temporary, &size) != 0)
      return NULL;
    snprintf(path, sizeof path, "%s/moontick-errors-XXXXXX", temporary);
    if (!mkdtemp(path))
      return NULL;
  }
  server->faults.folder = strdup(path);
  return server->faults.folder;
}

static void record(mt_match *match, json_t *entry) {
  mt_server *server = match->server;
  uint64_t bundle = mt_bundle_hash(match->bundle);
  if (match->recorded_fault == bundle ||
      !mt_rate_take(&server->faults.recordings, RECORDINGS_PER_MINUTE, 60 * MT_SECOND,
                    mt_clock_now()))
    return;
  match->recorded_fault = bundle;
  const char *folder = recordings_folder(server);
  evidence *it = folder ? calloc(1, sizeof *it) : NULL;
  if (!it)
    return;
  it->visit = (mt_visit){.run = take_recording, .done = on_taken};
  it->task = (mt_task){.run = write_recording, .done = on_written};
  it->server = server;
  it->entry = json_incref(entry);
  it->folder = folder;
  mt_tape_name(match, folder, it->path);
  mt_match_visit(match, &it->visit);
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
                   (json_int_t)(mt_clock_wall() / MT_SECOND), "room", match->facts.id, "mode",
                   mt_json_text(match->facts.mode), "version",
                   mt_bundle_version(mt_room_options_of(match->stage.room).bundle), "message",
                   mt_json_text(texts[0]), "traceback", mt_json_text(texts[1]), "handler",
                   mt_json_text(texts[2]), "rooms", 1, "recording");
}

void mt_faults_report(mt_match *match, mt_bytes packed) {
  mt_server *server = match->server;
  mt_faults *faults = &server->faults;
  server->metrics.script_errors++;
  json_t *entry = make_entry(match, packed);
  if (!entry)
    return;
  const char *message = text_of(entry, "message"), *traceback = text_of(entry, "traceback");
  mt_faults_notify(match, MT_ERROR, message, traceback);
  json_t *rooms = json_object_get(find_same(faults->latest, entry), "rooms");
  if (rooms) {
    json_integer_set(rooms, json_integer_value(rooms) + 1);
    json_decref(entry);
    return;
  }
  char source[MT_SOURCE_SIZE];
  mt_log_write(&server->log, MT_ERROR, mt_match_source(match, source), "%s (in %s, version %s)%s%s",
               message, text_of(entry, "handler"), text_of(entry, "version"),
               *traceback ? "\n" : "", traceback);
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
