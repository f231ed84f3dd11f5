#include "cli/debug/launch.h"

#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <unistd.h>

#include "cli/ctl/remote.h"
#include "cli/tools/recording.h"
#include "cli/tools/simulation.h"
#include "cli/tools/workspace.h"
#include "modes/settings.h"
#include "wire/json.h"

/* Each of these leaves `*value` as it is if the argument is absent. Editors add arguments of their
 * own, so an unknown one is no error. */

static bool read_text(const json_t *arguments, const char *name, const char **value,
                      mt_error *error) {
  const json_t *given = json_object_get(arguments, name);
  if (json_is_string(given) && json_string_length(given) > 0)
    *value = json_string_value(given);
  return !given || json_is_string(given) || mt_fail(error, "\"%s\" must be text", name);
}

static bool read_number(const json_t *arguments, const char *name, double most, double *value,
                        mt_error *error) {
  const json_t *given = json_object_get(arguments, name);
  if (given)
    *value = json_number_value(given);
  return !given || (json_is_number(given) && *value >= 0 && *value <= most) ||
         mt_fail(error, "\"%s\" must be a number from 0 to %g", name, most);
}

static bool enter_folder(const json_t *arguments, mt_error *error) {
  const char *folder = NULL;
  return read_text(arguments, "cwd", &folder, error) &&
         (!folder || chdir(folder) == 0 || mt_fail(error, "%s: %s", folder, strerror(errno)));
}

static mt_target *open_recording(const json_t *arguments, mt_bytes recording, mt_error *error) {
  const char *scripts = NULL;
  double at = NAN;
  if (!read_text(arguments, "scripts", &scripts, error) ||
      !read_number(arguments, "at", 1e12, &at, error))
    return NULL;
  mt_bundle *edited = scripts ? mt_recording_edited_bundle(recording, scripts, error) : NULL;
  mt_target *target =
      edited || !scripts ? mt_target_of_recording(recording, edited, at, error) : NULL;
  mt_bundle_release(edited);
  return target;
}

/* The advice on choosing a mode is written for a command line. */
static void reword_advice(mt_error *error) {
  mt_error given = *error;
  const char *advice = strstr(given.text, "--mode") ? strrchr(given.text, ';') : NULL;
  if (advice)
    mt_error_set(error, "%.*s; in the launch configuration, give \"mode\", and any \"mods\"",
                 (int)(advice - given.text), given.text);
}

static mt_bundle *open_mode(const json_t *arguments, const char *folder, mt_error *error) {
  const json_t *mods = json_object_get(arguments, "mods");
  mt_choice choice = {0};
  bool good = read_text(arguments, "mode", &choice.mode, error) &&
              (!mods || json_is_array(mods) || mt_fail(error, "\"mods\" must be a list"));
  for (size_t i = 0; good && i < json_array_size(mods); i++) {
    const char *mod = json_string_value(json_array_get(mods, i));
    good = mod ? mt_array_push(&choice.mods, mod) || mt_fail_memory(error)
               : mt_fail(error, "\"mods\" must list names or folders");
  }
  mt_bundle *bundle = NULL;
  if (good && mt_choice_resolve(&choice, &folder, 1, true, error))
    bundle = mt_bundle_create(choice.script_set, choice.mode, choice.mods.items, choice.mods.count,
                              error);
  else if (good)
    reword_advice(error);
  mt_choice_close(&choice);
  return bundle;
}

/* Plays the match at full speed, so that what is debugged is a recording like any other. */
static bool simulate(const json_t *arguments, const char *folder, mt_buffer *recording,
                     mt_error *error) {
  double bots = -1, seconds = 60, ticks = 0, seed = 1;
  if (!read_number(arguments, "bots", 65535, &bots, error) ||
      !read_number(arguments, "seconds", 86400, &seconds, error) ||
      !read_number(arguments, "ticks", 1e7, &ticks, error) ||
      !read_number(arguments, "seed", 9e15, &seed, error))
    return false;
  mt_buffer settings = {0};
  if (json_object_get(arguments, "settings"))
    mt_json_pack(json_object_get(arguments, "settings"), &settings);
  mt_simulation_plan plan = {.bundle = open_mode(arguments, folder, error),
                             .settings = mt_buffer_bytes(&settings),
                             .seed = (uint64_t)seed,
                             .ticks = (uint64_t)ticks,
                             .seconds = seconds,
                             .bots = (int64_t)bots,
                             .recording = recording};
  mt_simulation match = {0};
  bool played =
      plan.bundle &&
      mt_settings_check(mt_bundle_schema(plan.bundle), plan.settings, MT_SET_BY_OPERATOR, error) &&
      mt_simulation_run(&match, &plan, error);
  mt_simulation_free(&match);
  mt_bundle_release(plan.bundle);
  mt_buffer_free(&settings);
  return played;
}

mt_target *mt_launch(json_t *arguments, mt_error *error) {
  const char *test = NULL, *filter = NULL, *sim = NULL, *replay = NULL;
  if (!enter_folder(arguments, error) || !read_text(arguments, "test", &test, error) ||
      !read_text(arguments, "filter", &filter, error) ||
      !read_text(arguments, "sim", &sim, error) || !read_text(arguments, "replay", &replay, error))
    return NULL;
  if (!!test + !!sim + !!replay != 1) {
    mt_error_set(error, "give one of \"test\" (a folder), \"sim\" (a mode's folder or name) and "
                        "\"replay\" (a recording)");
    return NULL;
  }
  if (test)
    return mt_target_of_tests(test, filter, error);
  mt_buffer recording = {0};
  bool ready = sim ? simulate(arguments, sim, &recording, error)
                   : mt_recording_read(replay, &recording, error);
  mt_target *target = ready ? open_recording(arguments, mt_buffer_bytes(&recording), error) : NULL;
  mt_buffer_free(&recording);
  return target;
}

/* NULL, with the server's own words, unless it answers well. */
static json_t *get(const mt_remote *server, const char *path, mt_error *error) {
  json_t *reply = mt_remote_call(server, "GET", path, NULL, error);
  const char *refusal =
      json_string_value(json_object_get(json_object_get(reply, "error"), "message"));
  if (!refusal)
    return reply;
  mt_error_set(error, "%s", refusal);
  json_decref(reply);
  return NULL;
}

static bool append_only_room(const mt_remote *server, mt_buffer *path, mt_error *error) {
  json_t *reply = get(server, "/api/rooms", error);
  const json_t *rooms = json_object_get(reply, "rooms");
  mt_buffer names = {0};
  for (size_t i = 0; i < json_array_size(rooms); i++) {
    const char *id = "", *mode = "";
    json_unpack(json_array_get(rooms, i), "{ss ss}", "room", &id, "mode", &mode);
    mt_buffer_printf(&names, "%s%s (%s)", i > 0 ? ", " : "", id, mode);
    mt_remote_append_escaped(path, id);
  }
  bool found = json_array_size(rooms) == 1;
  if (reply && !found && names.size > 0)
    mt_error_set(error, "give \"room\" as one of %s", mt_buffer_text(&names));
  else if (reply && !found)
    mt_error_set(error, "the server has no rooms; join a game first");
  mt_buffer_free(&names);
  json_decref(reply);
  return found;
}

static bool fetch_recording(const mt_remote *server, const char *room, mt_buffer *recording,
                            mt_error *error) {
  mt_buffer path = {0};
  mt_buffer_printf(&path, "/api/rooms/");
  if (room)
    mt_remote_append_escaped(&path, room);
  bool named = room || append_only_room(server, &path, error);
  mt_buffer_printf(&path, "/recording");
  json_t *reply = named ? get(server, mt_buffer_text(&path), error) : NULL;
  const json_t *encoded = json_object_get(reply, "recording");
  size_t size = json_string_length(encoded);
  bool fetched =
      reply && ((size > 0 && mt_buffer_reserve(recording, size) &&
                 sodium_base642bin(recording->data, size, json_string_value(encoded), size, NULL,
                                   &recording->size, NULL, sodium_base64_VARIANT_ORIGINAL) == 0) ||
                mt_fail(error, "the server sent no recording"));
  json_decref(reply);
  mt_buffer_free(&path);
  return fetched;
}

static bool open_server(mt_remote *server, mt_error *error) {
  if (mt_remote_open(server, error))
    return true;
  if (strstr(error->text, "--")) /* its advice is for a command line */
    mt_error_set(error, "give \"url\" as the console's link that the server prints, token and "
                        "all; or give the token as \"token\", or in MOONTICK_ADMIN_TOKEN");
  return false;
}

mt_target *mt_attach(json_t *arguments, mt_error *error) {
  mt_remote server = {0};
  const char *room = NULL;
  mt_buffer recording = {0};
  bool fetched = enter_folder(arguments, error) &&
                 read_text(arguments, "url", &server.url, error) &&
                 read_text(arguments, "token", &server.admin_token, error) &&
                 read_text(arguments, "config", &server.config_path, error) &&
                 read_text(arguments, "ca", &server.authority, error) &&
                 read_text(arguments, "room", &room, error) && open_server(&server, error) &&
                 fetch_recording(&server, room, &recording, error);
  mt_remote_close(&server);
  mt_target *target =
      fetched ? open_recording(arguments, mt_buffer_bytes(&recording), error) : NULL;
  if (target)
    target->stays = true;
  mt_buffer_free(&recording);
  return target;
}
