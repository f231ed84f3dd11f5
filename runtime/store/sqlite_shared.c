#include "store/sqlite_shared.h"

#include "base/clock.h"

/* The first row that a statement gives, with only its numbers; or zeroes. */
static mt_row numbers_of(work *job, const char *sql, const mt_row *arguments) {
  mt_buffer found = {0};
  fetch(job, sql, arguments, &found);
  mt_row row = mt_row_first(mt_buffer_bytes(&found));
  mt_buffer_free(&found);
  return (mt_row){.version = row.version, .serial = row.serial};
}

static uint64_t weight(const char *key, uint64_t size) {
  return size > 0 ? strlen(key) + size + MT_STORE_VALUE_OVERHEAD : 0;
}

/* Fills in the outcome. The key "" has the space's weight as its data, and the highest version that
 * was deleted, from which new keys count, so that no key has the same version twice. */
static void write_value(work *job, mt_row value, mt_row *outcome) {
  const mt_row old = numbers_of(
      job,
      "SELECT version, length(data) AS serial FROM storage WHERE mode = :mode AND name = :name",
      &value);
  if (value.checked && old.version != value.version)
    return;
  mt_row space = numbers_of(
      job, "SELECT version, data AS serial FROM storage WHERE mode = :mode AND name = ''", &value);
  uint64_t before = weight(value.name, old.serial), after = weight(value.name, value.data.size);
  space.mode = value.mode;
  space.serial = (space.serial > before ? space.serial - before : 0) + after;
  if (value.quota && after > before && space.serial > value.quota) {
    outcome->quota = value.quota;
    return;
  }
  bool deletes = value.data.size == 0;
  uint64_t deleted = old.version == 0 || deletes ? space.version : 0;
  outcome->version = value.version = (old.version > deleted ? old.version : deleted) + 1;
  if (deletes)
    space.version = value.version;
  change(job,
         deletes ? "DELETE FROM storage WHERE mode = :mode AND name = :name"
                 : "INSERT INTO storage VALUES(:mode, :name, :version, :data)",
         &value);
  if (deletes || after != before)
    change(job, "INSERT INTO storage VALUES(:mode, '', :version, :serial)", &space);
}

static uint64_t publish(work *job, mt_row message) {
  uint64_t last =
      numbers_of(job, "SELECT serial FROM messages ORDER BY serial DESC LIMIT 1", &message).serial;
  message.serial = last > 0 ? last + 1 : (uint64_t)(mt_clock_wall() / MT_MICROSECOND);
  change(job, "INSERT INTO messages VALUES(:serial, :name, :data)", &message);
  change(job, "DELETE FROM messages WHERE serial = :serial",
         &(mt_row){.serial = message.serial - MT_STORE_MESSAGES_KEPT});
  return message.serial;
}

void mt_sqlite_commit_requests(work *job, mt_bytes rows, bool repeated, mt_buffer *output) {
  const mt_row room = mt_row_first(rows);
  mt_reader reader = mt_reader_of(rows);
  for (mt_row row; mt_row_read(&reader, &row);) {
    mt_row outcome = {.kind = MT_ROW_OUTCOME, .room = room.room, .serial = row.serial};
    if (row.kind == MT_ROW_OUTCOME && !repeated)
      change(job, "DELETE FROM outcomes WHERE room = :room AND serial < :serial", &outcome);
    if (row.kind != MT_ROW_VALUE && row.kind != MT_ROW_MESSAGE)
      continue;
    outcome.version =
        numbers_of(job, "SELECT version FROM outcomes WHERE room = :room AND serial = :serial",
                   &outcome)
            .version;
    if (outcome.version == 0 && !repeated) {
      if (row.kind == MT_ROW_VALUE)
        write_value(job, row, &outcome);
      else
        outcome.version = publish(job, row);
      if (outcome.version > 0)
        change(job, "INSERT INTO outcomes VALUES(:room, :serial, :version)", &outcome);
    }
    mt_row_write(output, &outcome);
  }
  job->failed |= output->failed; /* so that nothing is done that can't be told */
  if (room.data.size == 0 && !repeated)
    change(job, "DELETE FROM outcomes WHERE room = :room", &room);
}

static void write_for_operator(work *job, const mt_row *value, mt_buffer *output) {
  mt_row outcome = {.kind = MT_ROW_OUTCOME};
  write_value(job, *value, &outcome);
  mt_row_write(output, &outcome);
}

/* Steps from space to space through the index, since DISTINCT would read every key. */
static void list_spaces(work *job, mt_buffer *output) {
  mt_buffer found = {0};
  mt_row last = {.mode = ""};
  while (!output->failed &&
         fetch(job,
               VALUE "mode FROM storage WHERE mode > :mode AND name > '' ORDER BY mode LIMIT 1",
               &last, &found)) {
    size_t start = output->size;
    mt_buffer_append(output, found.data, found.size);
    mt_buffer_clear(&found);
    last = mt_row_first(mt_bytes_of(output->data + start, output->size - start));
  }
  mt_buffer_free(&found);
}

void mt_sqlite_perform_shared(work *job, mt_store_operation operation, const mt_row *arguments,
                              mt_buffer *output) {
  if (operation == MT_STORE_READ)
    fetch(job, VALUE "* FROM storage WHERE mode = :mode AND name = :name", arguments, output);
  else if (operation == MT_STORE_WRITE)
    write_for_operator(job, arguments, output);
  else if (operation == MT_STORE_KEYS)
    fetch(job,
          VALUE "mode, name, version FROM storage WHERE mode = :mode AND name > '' AND"
                "  name >= :name ORDER BY name LIMIT :serial",
          arguments, output);
  else if (operation == MT_STORE_SPACES)
    list_spaces(job, output);
  else if (operation == MT_STORE_LATEST_MESSAGE)
    fetch(job, MESSAGE "serial FROM messages ORDER BY serial DESC LIMIT 1", arguments, output);
  else
    fetch(job, MESSAGE "* FROM messages WHERE serial > :version ORDER BY serial LIMIT :serial",
          arguments, output);
}
