#include "cli/tools/recording.h"

#include "cli/tools/workspace.h"
#include "room/replay.h"
#include "system/file.h"

#define MOST_RECORDING_BYTES ((size_t)4 << 30)

bool mt_recording_read(const char *path, mt_buffer *out, mt_error *error) {
  return mt_file_read(path, MOST_RECORDING_BYTES, out, error);
}

static mt_bundle *open_edited(const char *folder, const mt_bundle *recorded, mt_error *error) {
  mt_script_set *script_set = mt_workspace_scan(&folder, 1, error);
  if (!script_set)
    return NULL;
  const char *mode = mt_bundle_mode(recorded), *other = NULL;
  const mt_folder *same = mt_script_set_find(script_set, mode);
  size_t mod_count, modes = 0;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *candidate = mt_script_set_at(script_set, i);
    if (candidate->offered && !candidate->is_mod && modes++ == 0)
      other = candidate->name;
  }
  const char *const *mods = mt_bundle_mods(recorded, &mod_count);
  mt_bundle *bundle = NULL;
  if (modes > 1 && !(same && same->offered))
    mt_error_set(error, "%s has no mode \"%s\", which is what was recorded", folder, mode);
  else
    bundle = mt_bundle_create(script_set, modes == 1 ? other : mode, mods, mod_count, error);
  mt_script_set_release(script_set);
  return bundle;
}

mt_bundle *mt_recording_edited_bundle(mt_bytes recording, const char *folder, mt_error *error) {
  mt_limits limits = mt_limits_defaults();
  mt_replay *replay = mt_replay_open(recording, NULL, &limits, error);
  mt_bundle *bundle =
      replay ? open_edited(folder, mt_room_options_of(mt_replay_room(replay)).bundle, error) : NULL;
  mt_replay_close(replay);
  return bundle;
}
