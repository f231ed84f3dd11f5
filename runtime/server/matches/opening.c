#include "server/matches/opening.h"

#include "base/text.h"
#include "server/matches/custom.h"

typedef struct pending_opening {
  mt_build build;
  void (*done)(void *context, mt_match *match, const mt_refusal *refusal);
  void *context;
} pending_opening;

bool mt_opening_has_space(const mt_matches *matches, mt_refusal *refusal) {
  const mt_limits *limits = matches->context->limits;
  if (matches->context->stopping)
    return mt_refuse(refusal, "unavailable", "the server is stopping");
  if (matches->list.count >= limits->rooms)
    return mt_refuse(refusal, "overloaded", "the server has its %u rooms (rooms)", limits->rooms);
  double percent = mt_meter_sample(&matches->context->metrics.meter, 0).load * 100.0;
  if (percent > limits->overload_percent)
    return mt_refuse(refusal, "overloaded",
                     "the server is %.0f%% busy, and opens no rooms above %u%% (overload_percent)",
                     percent, limits->overload_percent);
  return true;
}

static bool refuse_mode(const mt_catalog *catalog, mt_bytes name, mt_refusal *refusal) {
  char word[MT_NAME_SIZE];
  mt_text_copy(word, sizeof word, name);
  const mt_mode *found = mt_catalog_find(catalog, name);
  if (found && !found->removed)
    return mt_refuse(refusal, "no_such_mode", "%s does not load; see the server's log", word);
  mt_suggestion nearest = {.word = word};
  MT_EACH (mode, &catalog->modes) {
    if (mt_mode_offered(*mode) && mt_bundle_schema(mt_mode_live(*mode)->bundle)->listed)
      mt_suggestion_offer(&nearest, (*mode)->name);
  }
  return mt_refuse(refusal, "no_such_mode", "there is no mode \"%s\"%s", word,
                   mt_suggestion_phrase(&nearest));
}

static bool read_mods(const mt_script_set *script_set, const msgpack_object *list, mt_mods *mods,
                      mt_refusal *refusal) {
  mods->count = mt_list_count(list);
  if (mods->count > MT_MODS_MAX)
    return mt_refuse(refusal, "refused", "a room takes %d mods at most", MT_MODS_MAX);
  for (size_t i = 0; i < mods->count; i++) {
    mt_text_copy(mods->names[i], MT_NAME_SIZE, mt_object_bytes(mt_list_at(list, i)));
    const mt_folder *folder = mt_script_set_find(script_set, mods->names[i]);
    if (!folder || !folder->offered || (!folder->is_mod && !folder->problem))
      return mt_refuse(refusal, "no_such_mode", "there is no mod \"%s\"", mods->names[i]);
  }
  return true;
}

/* With mods that no room has yet, the full check has to wait for the build. */
static bool check_settings(mt_matches *matches, const mt_bundle *bundle, const mt_opening *opening,
                           mt_refusal *refusal) {
  if (!opening->settings)
    return true;
  if (!mt_object_is_map(opening->settings))
    return mt_refuse(refusal, "bad_settings", "settings must be a map from names to values");
  mt_buffer *packed = mt_context_scratch(matches->context);
  mt_pack_object(packed, opening->settings);
  refusal->code = "bad_settings";
  return !bundle || packed->failed ||
         mt_settings_check(mt_bundle_schema(bundle), mt_buffer_bytes(packed), opening->setter,
                           &refusal->error);
}

/* The mode's own scripts decide, so that a mod can't vouch for itself. */
static bool check_custom(const mt_mode *mode, mt_opening *opening, mt_refusal *refusal) {
  const mt_schema *schema = mt_bundle_schema(mt_mode_live(mode)->bundle);
  if (opening->setter != MT_SET_BY_PLAYER || schema->custom_rooms == MT_CUSTOM_ROOMS_SAVED)
    return true;
  opening->options.custom = mt_custom_is_asked(schema, mt_buffer_bytes(&mode->settings),
                                               &opening->options.mods, opening->settings);
  /* A room that counts must follow the mode, not keep today's values as its own. */
  if (!opening->options.custom)
    opening->settings = NULL;
  return !opening->options.custom || schema->custom_rooms != MT_CUSTOM_ROOMS_NONE ||
         mt_refuse(refusal, "refused", "%s has no custom rooms: leave its settings and mods alone",
                   schema->title);
}

bool mt_opening_read(mt_matches *matches, const msgpack_object *fields, mt_opening *opening,
                     mt_refusal *refusal) {
  mt_match_options *options = &opening->options;
  mt_bytes name = mt_map_bytes(fields, "mode");
  const mt_mode *mode = mt_catalog_find(matches->catalog, name);
  const mt_version *live = mt_mode_offered(mode);
  if (!live)
    return refuse_mode(matches->catalog, name, refusal);
  const mt_schema *schema = mt_bundle_schema(live->bundle);
  if (!schema->listed && opening->setter == MT_SET_BY_PLAYER)
    return mt_refuse(refusal, "refused", "%s is not listed: the game sends players there",
                     schema->title);
  if (!mt_tags_read(mt_map_get(fields, "tags"), &options->tags, &refusal->error)) {
    refusal->code = "bad_packet";
    return false;
  }
  mt_text_copy(options->mode, sizeof options->mode, name);
  mt_text_copy(options->name, sizeof options->name, mt_map_bytes(fields, "name"));
  if (mt_map_bytes(fields, "password").size > 0 && !options->password.set)
    return mt_refuse(refusal, "unavailable", "its password has not been hashed");
  opening->settings = mt_map_get(fields, "settings");
  return read_mods(live->script_set, mt_map_get(fields, "mods"), &options->mods, refusal) &&
         check_settings(matches, mt_mode_bundle(mode, &options->mods), opening, refusal) &&
         check_custom(mode, opening, refusal) &&
         (matches->context->options->redis || mt_opening_has_space(matches, refusal));
}

static void give_up(mt_match *match, const mt_build *build) {
  mt_matches *matches = match->matches;
  bool creators_fault = strcmp(build->refusal.code, "bad_settings") == 0;
  if (!creators_fault)
    mt_log_write(&matches->context->log, MT_ERROR, "lobby", "a room of %s failed to open: %s",
                 match->options.mode, build->refusal.error.text);
  if (match->options.bot_room && build->bundle)
    mt_catalog_find(matches->catalog, mt_bytes_of_text(match->options.mode))->bot_room_failure =
        mt_bundle_hash(build->bundle);
  const char *cause = build->refusal.error.text;
  matches->handlers.failed(matches->handlers.context, match, build->refusal.code,
                           creators_fault ? cause : "the room failed to open; see the server's log",
                           matches->context->options->watch ? cause : NULL);
  mt_match_discard(match, (mt_bytes){0});
}

static bool start_match(mt_match *match, mt_build *build) {
  mt_room *room = build->room;
  build->room = NULL;
  match->runner.own_settings = build->own;
  build->own = (mt_buffer){0};
  if (room && mt_match_start(match, room, &build->refusal.error)) {
    mt_log_write(&match->context->log, MT_INFO, "lobby", "room %s of %s opened", match->options.id,
                 match->options.mode);
    return true;
  }
  if (room)
    build->refusal.code = "overloaded";
  give_up(match, build);
  return false;
}

static void on_built(mt_task *task) {
  pending_opening *pending = (pending_opening *)task;
  mt_build *build = &pending->build;
  mt_match *match = mt_match_find(build->matches, mt_bytes_of_text(build->options.id));
  if (!match)
    (void)mt_refuse(&build->refusal, "unavailable", "the room was closed as it opened");
  else if (!start_match(match, build))
    match = NULL;
  if (pending->done)
    pending->done(pending->context, match, &build->refusal);
  mt_build_free(build);
  free(pending);
  if (match)
    match->matches->handlers.opened(match->matches->handlers.context, match);
}

mt_match *mt_opening_start(mt_matches *matches, const mt_opening *opening, mt_refusal *refusal) {
  if (!mt_opening_has_space(matches, refusal))
    return NULL;
  mt_buffer *settings = mt_context_scratch(matches->context);
  if (opening->settings)
    mt_pack_object(settings, opening->settings);
  pending_opening *pending = settings->failed ? NULL : calloc(1, sizeof *pending);
  mt_match_options options = opening->options;
  const mt_mode *mode = mt_catalog_find(matches->catalog, mt_bytes_of_text(options.mode));
  mt_text_copy(options.realm, sizeof options.realm,
               mt_bytes_of_text(mt_bundle_schema(mt_mode_live(mode)->bundle)->profile));
  mt_match *match = pending ? mt_match_create(matches, &options) : NULL;
  if (!match) {
    free(pending);
    (void)mt_refuse(refusal, "overloaded", "the server is out of memory");
    return NULL;
  }
  if (!mt_build_plan(&pending->build, match, mt_buffer_bytes(settings), opening->setter)) {
    *refusal = pending->build.refusal;
    mt_build_free(&pending->build);
    free(pending);
    mt_match_discard(match, (mt_bytes){0});
    return NULL;
  }
  const mt_schema *schema =
      mt_bundle_schema(pending->build.bundle ? pending->build.bundle : mt_mode_live(mode)->bundle);
  match->max_players = schema->max_players;
  if (!match->options.name[0])
    mt_text_copy(match->options.name, sizeof match->options.name, mt_bytes_of_text(schema->title));
  pending->done = opening->done;
  pending->context = opening->context;
  mt_build_start(&pending->build, on_built);
  return match;
}

bool mt_opening_has_bot_room(const mt_matches *matches, const char *mode) {
  MT_EACH (match, &matches->list) {
    if ((*match)->options.bot_room && strcmp((*match)->options.mode, mode) == 0)
      return true;
  }
  return false;
}

void mt_opening_keep_bot_rooms(mt_matches *matches) {
  mt_refusal refusal;
  if (matches->context->options->bots == 0)
    return;
  MT_EACH (each, &matches->catalog->modes) {
    const mt_mode *mode = *each;
    const mt_version *live = mt_mode_offered(mode);
    if (!live || !mt_bundle_schema(live->bundle)->listed ||
        mode->bot_room_failure == mt_bundle_hash(live->bundle) ||
        mt_opening_has_bot_room(matches, mode->name) || !mt_opening_has_space(matches, &refusal))
      continue;
    mt_opening opening = {
        .options = {.keep_bots = (uint32_t)matches->context->options->bots, .bot_room = true}};
    memcpy(opening.options.mode, mode->name, sizeof mode->name);
    mt_opening_start(matches, &opening, &refusal);
  }
}
