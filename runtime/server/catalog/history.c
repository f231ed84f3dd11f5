#include "server/catalog/history.h"

#include "base/hash.h"
#include "base/text.h"
#include "server/catalog/overrides.h"
#include "server/catalog/stored_scripts.h"
#include "wire/pack.h"
#include "wire/unpack.h"

#include <inttypes.h>
#include <stdio.h>

enum { RETRY_MS = 500 };

#define LIVE "live"
#define REFUSING "refusing"
#define VERSION "version/"
#define PACK "pack/"
#define BLOCK "hold/"
#define SETTING "setting/"

/* From a mode to its entries */

/* Takes the packed map out of `data`. */
static void add_entry(mt_buffer *rows, mt_row entry, mt_buffer *data) {
  entry.kind = MT_ROW_MODE;
  entry.data = mt_buffer_bytes(data);
  mt_row_write(rows, &entry);
  rows->failed |= data->failed;
  mt_buffer_free(data);
}

/* All zeroes if there is none. */
static mt_row find_entry(const mt_buffer *rows, const char *name) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(rows));
  for (mt_row row; mt_row_read(&reader, &row);)
    if (strcmp(row.name, name) == 0)
      return row;
  return (mt_row){0};
}

static void list_packs(const mt_mode *mode, const mt_version *version, mt_buffer *rows) {
  for (size_t i = 0; i < MT_ASSET_PACKS; i++) {
    if (!version->packs[i])
      continue;
    char name[32];
    snprintf(name, sizeof name, PACK "%016" PRIx64, version->packs[i]);
    if (find_entry(rows, name).kind)
      continue;
    mt_buffer data = {0};
    mt_pack_map(&data, 0);
    mt_pack_key key = mt_stored_scripts_pack_key(version->packs[i]);
    add_entry(rows, (mt_row){.mode = mode->name, .name = name, .bundle = key.text}, &data);
  }
}

static void list_version(const mt_mode *mode, const mt_version *version, mt_buffer *rows) {
  char name[32];
  snprintf(name, sizeof name, VERSION "%016" PRIx64, version->hash);
  mt_buffer data = {0};
  mt_pack_map(&data, 6);
  mt_pack_text(&data, "packs");
  mt_pack_array(&data, MT_ASSET_PACKS);
  for (size_t i = 0; i < MT_ASSET_PACKS; i++)
    mt_pack_int(&data, (int64_t)version->packs[i]);
  mt_pack_key_int(&data, "whole_declarations", (int64_t)version->whole.declarations);
  mt_pack_text(&data, "whole_outline");
  mt_pack_binary(&data, mt_buffer_bytes(&version->whole.outline));
  mt_pack_key_text(&data, "name", version->name);
  mt_pack_key_int(&data, "time", version->time);
  mt_pack_key_text(&data, "files", version->files);
  add_entry(rows, (mt_row){.mode = mode->name, .name = name, .bundle = version->scripts}, &data);
  list_packs(mode, version, rows);
}

static void list_block(const mt_mode *mode, const mt_block *block, mt_buffer *rows) {
  char name[32];
  snprintf(name, sizeof name, BLOCK "%016" PRIx64, block->files.hash);
  mt_buffer data = {0};
  mt_pack_map(&data, 3);
  mt_pack_key_int(&data, "own_files", (int64_t)block->files.own);
  mt_pack_key_bool(&data, "with_mods", block->with_mods);
  mt_pack_key_text(&data, "error", block->error ? block->error : "");
  add_entry(rows, (mt_row){.mode = mode->name, .name = name}, &data);
}

static void list_settings(const mt_mode *mode, mt_buffer *rows) {
  if (mode->from_api.size == 0)
    return;
  mt_unpacker unpacker = {0};
  const msgpack_object *map = mt_unpack(&unpacker, mt_buffer_bytes(&mode->from_api), NULL);
  rows->failed |= !map;
  for (size_t i = 0; map && i < map->via.map.size; i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    mt_bytes setting = mt_object_bytes(&pair->key);
    mt_buffer name = {0}, data = {0};
    mt_buffer_printf(&name, SETTING "%.*s", MT_BYTES_ARGS(setting));
    mt_pack_map(&data, 2);
    mt_pack_text(&data, "value");
    mt_pack_object(&data, &pair->val);
    mt_pack_text(&data, "configured");
    mt_overrides_pack_value(mt_buffer_bytes(&mode->from_options), setting, &data);
    add_entry(rows, (mt_row){.mode = mode->name, .name = mt_buffer_text(&name)}, &data);
    rows->failed |= name.failed;
    mt_buffer_free(&name);
  }
  mt_unpacker_free(&unpacker);
}

static void list_refusing(const mt_mode *mode, mt_buffer *rows) {
  if (mode->refusing_messages.size == 0)
    return;
  mt_buffer data = {0};
  mt_pack_map(&data, 1);
  mt_pack_text(&data, "messages");
  mt_pack_binary(&data, mt_buffer_bytes(&mode->refusing_messages));
  add_entry(rows, (mt_row){.mode = mode->name, .name = REFUSING}, &data);
}

static void list_entries(const mt_mode *mode, mt_buffer *rows) {
  list_refusing(mode, rows);
  MT_EACH (version, &mode->versions)
    list_version(mode, version, rows);
  MT_EACH (block, &mode->blocks)
    list_block(mode, block, rows);
  list_settings(mode, rows);
  if (mode->versions.count == 0)
    return;
  mt_buffer data = {0};
  mt_pack_map(&data, 1);
  mt_pack_key_int(&data, "version", (int64_t)mode->versions.items[mode->live].hash);
  add_entry(rows, (mt_row){.mode = mode->name, .name = LIVE}, &data);
}

static uint64_t absorb(uint64_t digest, mt_bytes bytes) {
  return digest * 31 + mt_hash(bytes);
}

/* Covers all that list_entries reads, at a small part of its cost. */
static uint64_t digest_of(const mt_mode *mode) {
  uint64_t digest = absorb(mode->live, mt_buffer_bytes(&mode->refusing_messages));
  digest = absorb(digest, mt_buffer_bytes(&mode->from_api));
  digest = absorb(digest, mt_buffer_bytes(&mode->from_options));
  MT_EACH (version, &mode->versions) { /* the rest of one is fixed along with these */
    uint64_t numbers[] = {version->hash, (uint64_t)version->time};
    digest = absorb(digest, mt_bytes_of(numbers, sizeof numbers));
    digest = absorb(digest, mt_bytes_of_text(version->scripts));
  }
  MT_EACH (block, &mode->blocks) {
    uint64_t numbers[] = {block->files.hash, block->files.own, block->with_mods};
    digest = absorb(digest, mt_bytes_of(numbers, sizeof numbers));
    digest = absorb(digest, mt_bytes_of_text(block->error));
  }
  return digest | 1;
}

/* Saving */

static bool has_scripts(const mt_buffer *rows, const char *key) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(rows));
  for (mt_row row; mt_row_read(&reader, &row);)
    if (row.kind == MT_ROW_BUNDLE && strcmp(row.bundle, key) == 0)
      return true;
  return false;
}

/* Modes that were read together share their scripts, which are sent once. */
static void add_scripts(const mt_mode *mode, const char *key, mt_buffer *changes) {
  if (has_scripts(changes, key))
    return;
  MT_EACH (version, &mode->versions) {
    if (mt_stored_scripts_write(version, key, changes))
      return;
  }
}

static void list_changes(const mt_mode *mode, mt_buffer *changes) {
  if (mode->stored_digest == digest_of(mode))
    return;
  mt_buffer now = {0};
  list_entries(mode, &now);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&now));
  for (mt_row row; mt_row_read(&reader, &row);) {
    mt_row old = find_entry(&mode->stored, row.name);
    if (old.kind && mt_bytes_equal(old.data, row.data) && strcmp(old.bundle, row.bundle) == 0)
      continue;
    add_scripts(mode, row.bundle, changes);
    mt_row_write(changes, &row);
  }
  reader = mt_reader_of(mt_buffer_bytes(&mode->stored));
  for (mt_row old; mt_row_read(&reader, &old);)
    if (!find_entry(&now, old.name).kind)
      mt_row_write(changes, &(mt_row){.kind = MT_ROW_MODE, .mode = mode->name, .name = old.name});
  changes->failed |= now.failed;
  mt_buffer_free(&now);
}

void mt_history_mark_saved(mt_mode *mode) {
  uint64_t digest = digest_of(mode);
  if (mode->stored_digest == digest)
    return;
  mt_buffer now = {0};
  list_entries(mode, &now);
  mode->stored_digest = now.failed ? 0 : digest;
  mt_buffer_free(now.failed ? &now : &mode->stored);
  if (now.size > 0)
    mode->stored = now;
}

/* False when out of memory, and then nothing has changed. */
static bool queue_changes(mt_history *history) {
  mt_buffer rows = {0}, changes = {0};
  MT_EACH (mode, &history->catalog->modes)
    list_changes(*mode, &changes);
  mt_buffer_append(&rows, history->unsaved.data, history->unsaved.size);
  mt_buffer_append(&rows, changes.data, changes.size);
  bool queued = !rows.failed && !changes.failed;
  mt_buffer_free(&changes);
  mt_buffer_free(queued ? &history->unsaved : &rows);
  if (!queued)
    return false;
  history->unsaved = rows;
  MT_EACH (mode, &history->catalog->modes)
    mt_history_mark_saved(*mode);
  return true;
}

typedef struct saving {
  mt_history *history;
  uint64_t end; /* what `saved` is once this is written */
  void (*done)(void *context);
  void *context;
} saving;

static void on_retry(uv_timer_t *timer) {
  mt_history_save(timer->data, NULL, NULL);
}

static void on_saved(void *context, const mt_store_result *result) {
  saving *it = context;
  mt_history *history = it->history;
  if (result->status != MT_STORE_OK) {
    uv_timer_start(&history->retry, on_retry, RETRY_MS, 0); /* the store logs why */
  } else if (it->end > history->saved) {
    size_t written = (size_t)(it->end - history->saved);
    history->unsaved.size -= written;
    memmove(history->unsaved.data, history->unsaved.data + written, history->unsaved.size);
    history->saved = it->end;
  }
  bool was_failing = history->failing;
  history->failing = result->status != MT_STORE_OK;
  if (was_failing && !history->failing && history->recovered)
    history->recovered(history->context);
  if (it->done)
    it->done(it->context);
  free(it);
}

void mt_history_save(mt_history *history, void (*done)(void *context), void *context) {
  if (history->store && (!queue_changes(history) || history->unsaved.size > 0)) {
    saving *it = history->unsaved.size > 0 ? malloc(sizeof *it) : NULL;
    if (it) {
      *it = (saving){history, history->saved + history->unsaved.size, done, context};
      if (mt_store_put_modes(history->store, mt_buffer_bytes(&history->unsaved), on_saved, it))
        return;
    }
    free(it);
    uv_timer_start(&history->retry, on_retry, RETRY_MS, 0);
  }
  if (done)
    done(context);
}

/* From entries to a mode */

/* What follows the prefix in the entry's name, or NULL. */
static const char *name_after(const mt_row *entry, const char *prefix) {
  return strncmp(entry->name, prefix, strlen(prefix)) == 0 ? entry->name + strlen(prefix) : NULL;
}

static bool read_bytes(const msgpack_object *map, const char *key, mt_buffer *out) {
  mt_bytes bytes = mt_map_bytes(map, key);
  mt_buffer_append(out, bytes.data, bytes.size);
  return !out->failed;
}

static bool read_version(mt_mode *mode, const mt_row *entry, const msgpack_object *map) {
  mt_version version = {.hash = strtoull(name_after(entry, VERSION), NULL, 16),
                        .time = mt_map_int(map, "time", 0),
                        .files = mt_bytes_copy(mt_map_bytes(map, "files"))};
  mt_text_copy(version.name, sizeof version.name, mt_map_bytes(map, "name"));
  mt_text_copy(version.scripts, sizeof version.scripts, mt_bytes_of_text(entry->bundle));
  const msgpack_object *packs = mt_map_get(map, "packs");
  for (size_t i = 0; i < mt_list_count(packs) && i < MT_ASSET_PACKS; i++)
    version.packs[i] = mt_list_at(packs, i)->via.u64;
  version.whole.declarations = (size_t)mt_map_int(map, "whole_declarations", 0);
  if (!version.files || !read_bytes(map, "whole_outline", &version.whole.outline) ||
      !mt_array_push(&mode->versions, version)) {
    mt_buffer_free(&version.whole.outline);
    free(version.files);
    return false;
  }
  mt_version *versions = mode->versions.items;
  size_t at = mode->versions.count - 1;
  for (; at > 0 && versions[at - 1].time > version.time; at--)
    versions[at] = versions[at - 1];
  versions[at] = version;
  return true;
}

static bool read_block(mt_mode *mode, const mt_row *entry, const msgpack_object *map) {
  mt_files_hash files = {strtoull(name_after(entry, BLOCK), NULL, 16),
                         (uint64_t)mt_map_int(map, "own_files", 0)};
  mt_error error;
  mt_text_copy(error.text, sizeof error.text, mt_map_bytes(map, "error"));
  return mt_mode_block(mode, files, mt_map_bool(map, "with_mods", false),
                       error.text[0] ? error.text : NULL);
}

static bool read_setting(const mt_row *entry, const msgpack_object *map, mt_buffer *values) {
  const msgpack_object *value = mt_map_get(map, "value");
  if (!value)
    return true;
  mt_buffer patch = {0};
  mt_pack_map(&patch, 1);
  mt_pack_text(&patch, name_after(entry, SETTING));
  mt_pack_object(&patch, value);
  bool read = !patch.failed && mt_overrides_apply(values, mt_buffer_bytes(&patch));
  mt_buffer_free(&patch);
  return read;
}

/* Of the options and the API, the one that changed a setting last has its way. */
static bool is_superseded(const mt_mode *mode, const mt_row *entry, const msgpack_object *map) {
  mt_buffer now = {0}, then = {0};
  const msgpack_object *configured = mt_map_get(map, "configured");
  if (configured)
    mt_pack_object(&then, configured);
  bool is_set = mt_overrides_pack_value(mt_buffer_bytes(&mode->from_options),
                                        mt_bytes_of_text(name_after(entry, SETTING)), &now);
  bool changed =
      !now.failed && !then.failed && !mt_bytes_equal(mt_buffer_bytes(&now), mt_buffer_bytes(&then));
  mt_buffer_free(&now);
  mt_buffer_free(&then);
  return is_set && changed;
}

static bool read_entry(mt_mode *mode, const mt_row *entry, const msgpack_object *map) {
  if (name_after(entry, VERSION))
    return read_version(mode, entry, map);
  if (strcmp(entry->name, REFUSING) == 0)
    return read_bytes(map, "messages", &mode->refusing_messages);
  if (name_after(entry, BLOCK))
    return read_block(mode, entry, map);
  if (name_after(entry, SETTING))
    return is_superseded(mode, entry, map) || read_setting(entry, map, &mode->from_api);
  return true;
}

static bool choose_live(mt_mode *mode, mt_unpacker *unpacker) {
  mt_row entry = find_entry(&mode->stored, LIVE);
  const msgpack_object *map = entry.kind ? mt_unpack(unpacker, entry.data, NULL) : NULL;
  mode->live = mode->versions.count > 0 ? mode->versions.count - 1 : 0;
  for (size_t i = 0; i < mode->versions.count; i++)
    if (mode->versions.items[i].hash == (uint64_t)mt_map_int(map, "version", 0))
      mode->live = i;
  return map || !entry.kind;
}

bool mt_history_restore(mt_history *history, const mt_store_result *entries) {
  mt_unpacker unpacker = {0};
  bool good = true;
  for (size_t i = 0; good && i < entries->count; i++) {
    const mt_row *entry = &entries->rows[i];
    mt_mode *mode = mt_catalog_add(history->catalog, entry->mode);
    const msgpack_object *map = mode ? mt_unpack(&unpacker, entry->data, NULL) : NULL;
    good = map && read_entry(mode, entry, map);
    if (good)
      mt_row_write(&mode->stored, entry);
  }
  MT_EACH (mode, &history->catalog->modes)
    good = good && !(*mode)->stored.failed && choose_live(*mode, &unpacker);
  mt_unpacker_free(&unpacker);
  return good;
}

bool mt_history_read_settings(mt_mode *mode, const mt_store_result *entries, mt_buffer *out) {
  mt_unpacker unpacker = {0};
  bool known = false;
  for (size_t i = 0; i < entries->count; i++) {
    const mt_row *entry = &entries->rows[i];
    if (strcmp(entry->mode, mode->name) != 0)
      continue;
    known = true;
    if (name_after(entry, SETTING)) {
      const msgpack_object *map = mt_unpack(&unpacker, entry->data, NULL);
      out->failed |= !map || !read_setting(entry, map, out);
    }
  }
  mt_unpacker_free(&unpacker);
  if (!known) {
    mt_buffer_free(&mode->stored);
    mode->stored_digest = 0;
    mt_mode_forget_unloaded(mode);
  }
  return known;
}

void mt_history_open(mt_history *history, uv_loop_t *loop, mt_catalog *catalog, mt_store *store) {
  *history = (mt_history){.catalog = catalog, .store = store};
  uv_timer_init(loop, &history->retry);
  history->retry.data = history;
}

void mt_history_free(mt_history *history) {
  mt_buffer_free(&history->unsaved);
}
