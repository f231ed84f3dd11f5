#include "server/reload/startup.h"

#include "base/text.h"
#include "server/catalog/overrides.h"
#include "server/catalog/stored_scripts.h"
#include "server/checkpoints/format.h"
#include "server/reload/rehearsals.h"
#include "system/file.h"
#include "system/listing.h"

enum { COPIES = 4 }; /* of saved rooms, for each mode */

typedef struct startup {
  mt_history *history;
  mt_catalog *catalog;
  const mt_server_options *options;
  const mt_log *log;
  mt_buffer rooms;      /* the store's list, as rows */
  mt_error first_error; /* of a mode with no version: told last, since it may end the start */
  bool can_serve;
} startup;

/* Reading the store, which blocks here */

typedef struct answer {
  mt_buffer *rows;
  mt_error *error;
  bool good;
} answer;

static void take_rows(void *context, const mt_store_result *result) {
  answer *it = context;
  for (size_t i = 0; i < result->count; i++)
    mt_row_write(it->rows, &result->rows[i]);
  it->good = result->status == MT_STORE_OK && !it->rows->failed;
  if (result->status != MT_STORE_OK)
    mt_error_set(it->error, "%s", result->error);
}

typedef struct restoring {
  mt_history *history;
  mt_error *error;
  bool good;
} restoring;

static void take_entries(void *context, const mt_store_result *result) {
  restoring *it = context;
  it->good = result->status == MT_STORE_OK && mt_history_restore(it->history, result);
  if (!it->good)
    mt_error_set(it->error, "can't read the modes' versions from the store: %s",
                 result->error[0] ? result->error : "they are damaged, or memory is short");
}

/* A list of rooms that can't be read is left to restoring, which keeps trying. */
static bool read_store(startup *it, mt_error *error) {
  mt_store *store = it->history->store;
  if (!store)
    return true;
  restoring entries = {it->history, error, false};
  if (!mt_store_modes(store, take_entries, &entries))
    return mt_fail_memory(error);
  if (!it->options->fresh)
    mt_store_rooms(store, take_rows, &(answer){.rows = &it->rooms});
  return entries.good;
}

static void load_stored_version(const startup *it, const mt_mode *mode, mt_version *version) {
  mt_error error = {"out of memory"};
  mt_buffer rows = {0};
  answer found = {&rows, &error, false};
  if (mt_stored_scripts_read(it->history->store, version, take_rows, &found) && found.good)
    version->script_set =
        mt_script_set_load(mt_row_first(mt_buffer_bytes(&rows)).data, &it->options->limits, &error);
  if (version->script_set)
    version->bundle = mt_bundle_create(version->script_set, mode->name, NULL, 0, &error);
  if (!version->bundle)
    mt_log_write(it->log, MT_WARN, "reload", "the stored version %s of %s does not load: %s",
                 version->name, mode->name, error.text);
  mt_buffer_free(&rows);
}

/* Rehearsing */

static bool is_saved_room_of(const mt_row *room, const mt_mode *mode) {
  return !room->reason[0] && strcmp(room->mode, mode->name) == 0;
}

typedef enum outcome { PASSED, FAILED, SKIPPED } outcome;

static outcome rehearse_checkpoint(const startup *it, const mt_mode *mode, mt_bundle *saved_under,
                                   const mt_checkpoint *checkpoint, mt_bundle *candidate,
                                   mt_error *error) {
  mt_buffer own = {0}, settings = {0};
  mt_bytes mode_wide = mt_buffer_bytes(&mode->settings);
  bool merged = mt_checkpoint_own_settings(checkpoint, mode_wide, &own) &&
                mt_overrides_merge(mode_wide, mt_buffer_bytes(&own), &settings);
  const mt_limits *limits = &it->options->limits;
  mt_code_change change = {checkpoint->options.id,
                           saved_under,
                           candidate,
                           mt_buffer_bytes(&settings),
                           checkpoint->state,
                           .recent = mt_buffer_bytes(&mode->refusing_messages)};
  outcome result = !merged ? SKIPPED : mt_rehearse_code(&change, limits, error) ? PASSED : FAILED;
  /* One that its own scripts can't load would refuse every edit. */
  change.candidate = saved_under;
  if (result == FAILED && !mt_rehearse_code(&change, limits, &(mt_error){""}))
    result = SKIPPED;
  mt_buffer_free(&own);
  mt_buffer_free(&settings);
  return result;
}

static outcome rehearse_room(const startup *it, const mt_mode *mode, const char *id,
                             mt_bundle *candidate, mt_error *error) {
  mt_buffer rows = {0};
  answer found = {.rows = &rows};
  mt_store_room(it->history->store, id, take_rows, &found);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&rows));
  mt_row room, sources;
  mt_checkpoint checkpoint;
  mt_bundle *saved_under = NULL;
  if (found.good && mt_row_read(&reader, &room) && mt_row_read(&reader, &sources) &&
      mt_checkpoint_read(room.data, &checkpoint, error) && checkpoint.state.size > 0 &&
      checkpoint.options.mods.count == 0)
    saved_under = mt_bundle_load(sources.data, &it->options->limits, error);
  outcome result = saved_under
                       ? rehearse_checkpoint(it, mode, saved_under, &checkpoint, candidate, error)
                       : SKIPPED;
  mt_bundle_release(saved_under);
  mt_buffer_free(&rows);
  return result;
}

/* As at a reload, a room that is already behind is not rehearsed. With no stored version, any that
 * was saved under other scripts is. */
static bool is_worth_rehearsing(const mt_row *room, const mt_version *live,
                                const mt_bundle *candidate) {
  return live ? strcmp(room->bundle, mt_checkpoint_bundle_key(live->bundle).text) == 0
              : strcmp(room->bundle, mt_checkpoint_bundle_key(candidate).text) != 0;
}

static bool rehearse_profiles(const startup *it, mt_code_change change, mt_error *error) {
  mt_buffer rows = {0};
  mt_rehearsals_sample(it->history->store, change.candidate, take_rows, &(answer){.rows = &rows});
  change.profiles = mt_buffer_bytes(&rows);
  bool passed = rows.size == 0 || mt_rehearse_code(&change, &it->options->limits, error);
  mt_buffer_free(&rows);
  return passed;
}

static bool rehearse(const startup *it, const mt_mode *mode, mt_bundle *candidate,
                     mt_error *error) {
  const mt_version *live = mt_mode_live(mode);
  mt_code_change fresh = {"rehearsal", live ? live->bundle : NULL, candidate,
                          .settings = mt_buffer_bytes(&mode->settings),
                          .recent = mt_buffer_bytes(&mode->refusing_messages)};
  if (live && !(mt_rehearse_code(&fresh, &it->options->limits, error) &&
                rehearse_profiles(it, fresh, error)))
    return false;
  mt_reader rooms = mt_reader_of(mt_buffer_bytes(&it->rooms));
  size_t passed = 0;
  for (mt_row room; passed < COPIES && mt_row_read(&rooms, &room);) {
    if (!is_saved_room_of(&room, mode) || !is_worth_rehearsing(&room, live, candidate))
      continue;
    outcome result = rehearse_room(it, mode, room.room, candidate, error);
    if (result == FAILED)
      return false;
    passed += result == PASSED;
  }
  return true;
}

/* Choosing the version */

static void refuse(startup *it, mt_mode *mode, const char *error) {
  const mt_version *live = mt_mode_live(mode);
  int line = (int)strcspn(error, "\n"); /* the console has the traceback */
  mt_text_replace(&mode->error, error);
  if (live)
    mt_log_write(it->log, MT_ERROR, "reload", "%s refused, version %s goes on: %s", mode->name,
                 live->name, error);
  else if (it->first_error.text[0])
    mt_log_write(it->log, MT_ERROR, "scripts", "%s does not load: %.*s", mode->name, line, error);
  else
    mt_error_set(&it->first_error, "%s does not load: %.*s", mode->name, line, error);
}

static bool publish(const startup *it, mt_mode *mode, mt_bundle *candidate) {
  const mt_version *live = mt_mode_live(mode);
  mt_buffer files = {0};
  if (live && mt_bundle_differences(live->bundle, candidate, &files) > 0)
    mt_log_write(it->log, MT_INFO, "reload", "%s has changed since the last run (%s): version %s",
                 mode->name, mt_buffer_text(&files), mt_bundle_version(candidate));
  bool published =
      mt_mode_publish(mode, candidate, it->catalog->script_set, mt_buffer_text(&files));
  mt_buffer_free(&files);
  return published;
}

/* False when out of memory. */
static bool consider(startup *it, mt_mode *mode, mt_bundle *candidate, bool changed) {
  const mt_version *live = mt_mode_live(mode);
  mt_block *block = changed ? mt_mode_find_block(mode, mode->on_disk) : NULL;
  if (block && (live || block->error)) {
    block->files = mode->on_disk;
    if (block->error)
      refuse(it, mode, block->error);
    mt_log_write(
        it->log, MT_WARN, "reload",
        "%s: these files were %s before, and stay off until an edit or `moontick ctl reload`",
        mode->name, block->error ? "refused" : "rolled back");
    return true;
  }
  if (!it->options->redis) /* other nodes may still have the files that are blocked */
    mt_mode_unblock_all(mode, false);
  mt_error error;
  if (!changed)
    return publish(it, mode, candidate);
  if (rehearse(it, mode, candidate, &error)) {
    mt_buffer_free(&mode->refusing_messages);
    return publish(it, mode, candidate);
  }
  refuse(it, mode, error.text);
  return mt_mode_block(mode, mode->on_disk, false, error.text);
}

/* Settings */

/* Nobody could open a room, and the options may be the only way that the operator has in. */
static bool drop_rejected_values(const startup *it, mt_mode *mode, mt_bundle *bundle) {
  const mt_limits *limits = &it->options->limits;
  mt_error why;
  if (mode->from_api.size == 0 ||
      mt_overrides_try(bundle, mt_buffer_bytes(&mode->settings), limits, &why) ||
      !mt_overrides_try(bundle, mt_buffer_bytes(&mode->from_options), limits, &(mt_error){""}))
    return true;
  mt_log_write(it->log, MT_WARN, "reload",
               "%s rejects the settings that were made through the API, so they are dropped: %s",
               mode->name, why.text);
  return mt_mode_set_from_api(mode, (mt_bytes){0});
}

/* An edit that drops a setting must not keep the saved rooms from returning. */
static bool fitted_a_version(const startup *it, const mt_mode *mode, const char *problem) {
  for (size_t i = mode->versions.count; i-- > 0;) {
    mt_version *version = &mode->versions.items[i];
    if (!version->script_set)
      load_stored_version(it, mode, version);
    if (!version->bundle ||
        !mt_overrides_check_options(it->options, version->bundle, &(mt_error){""}))
      continue;
    if (i != mode->live)
      mt_log_write(it->log, MT_WARN, "reload", "%s; it fitted version %s, so the server starts",
                   problem, version->name);
    return true;
  }
  return false;
}

/* A name that only the files on the disk declare is fine, even while those are not live. */
static bool check_options(const startup *it, const mt_mode *mode, const mt_bundle *on_disk,
                          mt_error *error) {
  const mt_version *live = mt_mode_live(mode);
  if (on_disk && !mt_overrides_check_options(it->options, on_disk, error) &&
      !fitted_a_version(it, mode, error->text))
    return false;
  mt_error why;
  if (!live || mode->from_options.size == 0 ||
      mt_overrides_try(live->bundle, mt_buffer_bytes(&mode->settings), &it->options->limits, &why))
    return true;
  return mt_fail(error, "%s rejects its settings from --set or the configuration: %.*s", mode->name,
                 (int)strcspn(why.text, "\n"), why.text);
}

static bool has_saved_rooms(const startup *it, const mt_mode *mode) {
  mt_reader rooms = mt_reader_of(mt_buffer_bytes(&it->rooms));
  for (mt_row room; mt_row_read(&rooms, &room);)
    if (is_saved_room_of(&room, mode))
      return true;
  return false;
}

static bool start_mode(startup *it, mt_mode *mode, mt_error *error) {
  mt_error why;
  mt_bundle *candidate = mt_bundle_create(it->catalog->script_set, mode->name, NULL, 0, &why);
  mode->on_disk = mt_files_hash_of(candidate, &why);
  const mt_version *stored = mode->versions.count > 0 ? &mode->versions.items[mode->live] : NULL;
  bool changed = !stored || !candidate || stored->hash != mt_bundle_hash(candidate);
  if (stored && changed)
    load_stored_version(it, mode, &mode->versions.items[mode->live]);
  mt_bundle *running = stored && stored->bundle ? stored->bundle : candidate;
  bool good = (!running || drop_rejected_values(it, mode, running)) &&
              (!candidate || consider(it, mode, candidate, changed));
  if (!candidate)
    refuse(it, mode, why.text);
  good = good ? check_options(it, mode, candidate, error) : mt_fail_memory(error);
  it->can_serve |= mt_mode_live(mode) || has_saved_rooms(it, mode);
  mt_bundle_release(candidate);
  return good;
}

static bool add_offered_modes(startup *it, mt_error *error) {
  const mt_script_set *script_set = it->catalog->script_set;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *folder = mt_script_set_at(script_set, i);
    if (!folder->offered || folder->is_mod)
      continue;
    if (strlen(folder->name) >= MT_NAME_SIZE) {
      mt_error_set(&it->first_error,
                   "%s does not load: its name is over %d bytes; rename the folder", folder->name,
                   MT_NAME_SIZE - 1);
      continue;
    }
    mt_mode *mode = mt_catalog_add(it->catalog, folder->name);
    if (!mode || !(mode->path = strdup(folder->path)) ||
        !mt_overrides_from_options(it->options, mode->name, &mode->from_options))
      return mt_fail_memory(error);
  }
  return true;
}

static bool is_offered(void *catalog, mt_bytes name) {
  const mt_mode *mode = mt_catalog_find(catalog, name);
  return mode && mode->path;
}

static bool start_modes(startup *it, mt_error *error) {
  if (!add_offered_modes(it, error) || !read_store(it, error))
    return false;
  MT_EACH (each, &it->catalog->modes) {
    mt_mode *mode = *each;
    if (!mt_overrides_merge(mt_buffer_bytes(&mode->from_options), mt_buffer_bytes(&mode->from_api),
                            &mode->settings))
      return mt_fail_memory(error);
    mode->removed = !mode->path;
    if (mode->path && !start_mode(it, mode, error))
      return false;
  }
  const char *first = it->first_error.text;
  if (!it->can_serve)
    return mt_fail(error, "%s", *first ? first : "these folders hold only mods; add a mode to run");
  if (*first)
    mt_log_write(it->log, MT_ERROR, "scripts", "%s", first);
  return mt_overrides_check_modes(it->options, it->catalog->script_set, is_offered, it->catalog,
                                  error);
}

/* Modes that need no library run all the same, so this is no error. */
static void warn_of_empty_scripts(const char *scripts, const mt_log *log) {
  char path[PATH_MAX];
  if (scripts && !(mt_path_join(path, scripts, "lib") && mt_file_is_folder(path)) &&
      !(mt_path_join(path, scripts, "game") && mt_file_is_folder(path)))
    mt_log_write(log, MT_WARN, "scripts",
                 "%s has neither lib/ nor game/, so modes get no library and no bundled mode to "
                 "extend; leave the option \"scripts\" out to have the usual ones",
                 scripts);
}

bool mt_startup_load_modes(mt_history *history, const mt_server_options *options, const mt_log *log,
                           mt_error *error) {
  startup it = {.history = history, .catalog = history->catalog, .options = options, .log = log};
  warn_of_empty_scripts(options->scripts, log);
  if (history->store)
    mt_store_set_blocking(history->store, true);
  bool started = start_modes(&it, error);
  if (started)
    mt_history_save(history, NULL, NULL);
  if (history->store)
    mt_store_set_blocking(history->store, false);
  mt_buffer_free(&it.rooms);
  return started;
}
