#include "server/api/viewing.h"

#include "base/array.h"
#include "modes/assets.h"
#include "system/file.h"

#include <stdlib.h>

bool mt_viewing_open(mt_viewing *viewing, const char *path, mt_bundle *edited, mt_error *error) {
  if (viewing->path && strcmp(viewing->path, path) == 0)
    return true;
  mt_viewing_close(viewing);
  if (!mt_file_read(path, UINT32_MAX, &viewing->recording, error))
    return false;
  mt_bytes recording = mt_buffer_bytes(&viewing->recording);
  viewing->recorded = mt_timeline_open(recording, NULL, error);
  if (viewing->recorded && edited)
    viewing->edited = mt_timeline_open(recording, edited, error);
  if (!viewing->recorded || (edited && !viewing->edited))
    return false;
  viewing->path = strdup(path);
  return viewing->path || mt_fail_memory(error);
}

static void set_shown(mt_viewing *viewing, size_t course, mt_bundle *bundle) {
  pthread_mutex_lock(&viewing->shown_lock);
  mt_bundle *old = viewing->shown[course];
  viewing->shown[course] = bundle;
  pthread_mutex_unlock(&viewing->shown_lock);
  mt_bundle_release(old);
}

void mt_viewing_show(mt_viewing *viewing, const mt_timeline *course) {
  set_shown(viewing, course == viewing->edited,
            mt_bundle_retain(mt_room_options_of(mt_timeline_room(course)).bundle));
}

const mt_source *mt_viewing_find_asset(mt_viewing *viewing, const char *id) {
  const mt_source *asset = NULL;
  pthread_mutex_lock(&viewing->shown_lock);
  for (size_t i = 0; !asset && i < MT_COUNT(viewing->shown); i++)
    asset = viewing->shown[i] ? mt_bundle_find_asset(viewing->shown[i], id) : NULL;
  if (asset)
    mt_source_retain(asset);
  pthread_mutex_unlock(&viewing->shown_lock);
  return asset;
}

void mt_viewing_close(mt_viewing *viewing) {
  for (size_t i = 0; i < MT_COUNT(viewing->shown); i++)
    set_shown(viewing, i, NULL);
  mt_timeline_close(viewing->recorded);
  mt_timeline_close(viewing->edited);
  mt_buffer_free(&viewing->recording);
  free(viewing->path);
  viewing->recorded = viewing->edited = NULL;
  viewing->path = NULL;
}
