#include "server/reload/watcher.h"

#include "base/clock.h"
#include "base/hash.h"
#include "modes/data/formats.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
  PATIENCE = 30,         /* times settle_ms, after which files that keep changing are read anyway */
  SURVEY_MS = 1000,      /* between looks at the files */
  BLIND_SURVEY_MS = 200, /* the same, when that is the only way to know */
  CHEAP_SURVEY_MS = 3,   /* of CPU; surveys that take longer are that much further apart */
};

typedef struct watch {
  uv_fs_event_t handle;
  char path[];
} watch;

typedef MT_ARRAY(watch *) watches;

struct mt_watcher {
  mt_task survey;
  mt_context *context;
  void (*changed)(void *listener);
  void *listener;
  watches watches;
  uv_timer_t quiet, clock, again;
  uint64_t busy_since; /* the loop's time at the first event that no scan has settled, or 0 */
  bool blind, lost;

  /* These are by mt_directory_key. */
  mt_table touched; /* since the last scan */
  bool doubtful;    /* others may have been too */
  mt_table heard;   /* the number of the survey that was next when each last had an event */

  mt_script_set *script_set;
  mt_script_set *surveyed; /* set while the survey is out */
  mt_table fingerprints;   /* the survey's own, like the next two */
  MT_ARRAY(uint64_t) differing;
  int64_t survey_took;
  uint64_t surveys;
  int references; /* the three timers, and the survey while it is out */
  bool closed;
};

static void release(mt_watcher *watcher) {
  if (--watcher->references > 0)
    return;
  mt_script_set_release(watcher->script_set);
  mt_table_free(&watcher->touched);
  mt_table_free(&watcher->heard);
  mt_table_free(&watcher->fingerprints);
  mt_array_free(&watcher->differing);
  free(watcher);
}

static bool is_source(const char *name) {
  size_t size = strlen(name);
  return (size > 4 && strcasecmp(name + size - 4, ".lua") == 0) || mt_data_format_of(name);
}

static void on_quiet(uv_timer_t *timer) {
  mt_watcher *watcher = timer->data;
  watcher->changed(watcher->listener);
}

static bool is_patient(const mt_watcher *watcher) {
  uint64_t patience = (uint64_t)watcher->context->options->settle_ms * PATIENCE;
  return uv_now(&watcher->context->loop) - watcher->busy_since < patience;
}

static void note_change(mt_watcher *watcher) {
  if (watcher->busy_since == 0)
    watcher->busy_since = uv_now(&watcher->context->loop);
  if (is_patient(watcher) || !uv_is_active((uv_handle_t *)&watcher->quiet))
    uv_timer_start(&watcher->quiet, on_quiet, (uint64_t)watcher->context->options->settle_ms, 0);
}

static void touch(mt_watcher *watcher, uint64_t directory) {
  watcher->doubtful |= !mt_table_put(&watcher->touched, directory);
}

/* Whether that is the directory itself or one inside it, which must then be watched anew. */
static bool is_watched(const mt_watcher *watcher, const char *directory, const char *name) {
  size_t size = strlen(directory);
  const char *own_name = strrchr(directory, '/');
  MT_EACH (other, &watcher->watches) {
    const char *path = (*other)->path;
    if (strncmp(path, directory, size) == 0 && path[size] == '/' &&
        strcmp(path + size + 1, name) == 0)
      return true;
  }
  return strcmp(own_name ? own_name + 1 : directory, name) == 0 || strcmp(directory, ".") == 0;
}

/* A name with no dot that comes or goes may be a folder. The survey finds those with one. */
static void on_event(uv_fs_event_t *handle, const char *name, int events, int status) {
  mt_watcher *watcher = handle->data;
  const char *path = ((watch *)handle)->path;
  bool is_vague = status < 0 || !name;
  bool may_be_folder = !is_vague && (events & UV_RENAME) && !strchr(name, '.');
  if (!is_vague && !may_be_folder && (name[0] == '.' || !is_source(name)))
    return;
  watcher->doubtful |= is_vague || (may_be_folder && is_watched(watcher, path, name));
  touch(watcher, mt_directory_key(path));
  mt_slot *heard = mt_table_put(&watcher->heard, mt_directory_key(path));
  if (heard)
    heard->number = watcher->surveys;
  note_change(watcher);
}

bool mt_watcher_take_touched(mt_watcher *watcher, mt_table *touched) {
  bool is_sure = !watcher->doubtful && !watcher->blind;
  *touched = watcher->touched;
  watcher->touched = (mt_table){0};
  watcher->doubtful = false;
  return is_sure;
}

void mt_watcher_doubt(mt_watcher *watcher) {
  watcher->doubtful = true;
}

/* The survey */

static uint64_t fingerprint_directory(const char *path) {
  DIR *directory = opendir(path);
  if (!directory)
    return 0;
  uint64_t sum = 1;
  for (const struct dirent *entry; (entry = readdir(directory));) {
    struct stat file;
    if (entry->d_name[0] == '.' || fstatat(dirfd(directory), entry->d_name, &file, 0) != 0 ||
        !(S_ISDIR(file.st_mode) || is_source(entry->d_name)))
      continue;
    uint64_t numbers[] = {mt_hash(mt_bytes_of_text(entry->d_name)), file.st_ino, 0, 0};
    if (!S_ISDIR(file.st_mode)) {
      numbers[2] = (uint64_t)file.st_size;
      numbers[3] = (uint64_t)(file.st_ctim.tv_sec * MT_SECOND + file.st_ctim.tv_nsec);
    }
    sum += mt_hash(mt_bytes_of(numbers, sizeof numbers));
  }
  closedir(directory);
  return sum;
}

/* A change that there is no memory to note is found again next time. */
static void survey(mt_task *task) {
  mt_watcher *watcher = (mt_watcher *)task;
  int64_t began = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_table found = {0};
  watcher->differing.count = 0;
  const char *path;
  for (size_t i = 0; (path = mt_script_set_directory(watcher->surveyed, i)); i++) {
    uint64_t key = mt_directory_key(path), fingerprint = fingerprint_directory(path);
    const mt_slot *known = mt_table_find(&watcher->fingerprints, key);
    bool is_noted =
        (known && known->number == fingerprint) || mt_array_push(&watcher->differing, key);
    mt_slot *slot = is_noted ? mt_table_put(&found, key) : NULL;
    if (slot)
      slot->number = fingerprint;
  }
  mt_table_free(&watcher->fingerprints);
  watcher->fingerprints = found;
  watcher->survey_took = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
}

static void on_clock(uv_timer_t *timer) {
  mt_watcher *watcher = timer->data;
  watcher->surveyed = mt_script_set_retain(watcher->script_set);
  watcher->references++;
  mt_pool_add(watcher->context->jobs, &watcher->survey);
}

/* A change that an event has told of is found here again. That costs one scan that changes nothing,
 * and in return no edit can slip in between a scan and a survey. After one that no event has told
 * of, there may be more anywhere. */
static void take_changes(mt_watcher *watcher) {
  MT_EACH (directory, &watcher->differing) {
    const mt_slot *heard = mt_table_find(&watcher->heard, *directory);
    watcher->doubtful |= !heard || heard->number + 1 < watcher->surveys;
    touch(watcher, *directory);
  }
  if (watcher->differing.count > 0)
    note_change(watcher);
  watcher->surveys++;
}

static void on_surveyed(mt_task *task) {
  mt_watcher *watcher = (mt_watcher *)task;
  mt_script_set_release(watcher->surveyed);
  if (!watcher->closed) {
    take_changes(watcher);
    int64_t usual = watcher->blind || watcher->lost ? BLIND_SURVEY_MS : SURVEY_MS;
    int64_t wait = usual * watcher->survey_took / (CHEAP_SURVEY_MS * MT_MILLISECOND);
    uv_timer_start(&watcher->clock, on_clock, (uint64_t)(wait > usual ? wait : usual), 0);
  }
  release(watcher);
}

/* Watches */

static void free_handle(uv_handle_t *handle) {
  free(handle);
}

static void close_watches(watches *list) {
  MT_EACH (each, list)
    uv_close((uv_handle_t *)*each, free_handle);
  mt_array_free(list);
}

static int watch_directory(mt_watcher *watcher, const char *path) {
  size_t size = strlen(path) + 1;
  watch *added = malloc(sizeof *added + size);
  if (!added || !mt_array_push(&watcher->watches, added)) {
    free(added);
    return UV_ENOMEM;
  }
  memcpy(added->path, path, size);
  uv_fs_event_init(&watcher->context->loop, &added->handle);
  added->handle.data = watcher;
  return uv_fs_event_start(&added->handle, on_event, path, 0);
}

static bool watches_all(const mt_watcher *watcher, const mt_script_set *script_set) {
  for (size_t i = 0; i < watcher->watches.count; i++) {
    const char *path = mt_script_set_directory(script_set, i);
    if (!path || strcmp(path, watcher->watches.items[i]->path) != 0)
      return false;
  }
  return !mt_script_set_directory(script_set, watcher->watches.count);
}

static void watch_anew(mt_watcher *watcher, const mt_script_set *script_set) {
  /* The new watches start before the old ones stop, so that no event falls between. */
  watches old = watcher->watches;
  watcher->watches = (watches){0};
  bool was_blind = watcher->blind;
  watcher->blind = false;
  const char *path;
  for (size_t i = 0; !watcher->blind && (path = mt_script_set_directory(script_set, i)); i++) {
    int status = watch_directory(watcher, path);
    watcher->blind = status != 0 && status != UV_ENOENT;
    if (watcher->blind && !was_blind)
      mt_log_write(&watcher->context->log, MT_WARN, "reload",
                   "can't watch %s (%s), so polling for changes; on Linux, raise "
                   "fs.inotify.max_user_watches and max_user_instances",
                   path, uv_strerror(status));
  }
  close_watches(&old);
}

bool mt_watcher_follow(mt_watcher *watcher, mt_script_set *script_set, bool anew) {
  mt_script_set *retained = mt_script_set_retain(script_set);
  mt_script_set_release(watcher->script_set);
  watcher->script_set = retained;
  if (anew || !watches_all(watcher, script_set))
    watch_anew(watcher, script_set);

  bool changing = uv_is_active((uv_handle_t *)&watcher->quiet) && is_patient(watcher);
  if (!changing)
    watcher->busy_since = 0;
  return changing;
}

void mt_watcher_look_again(mt_watcher *watcher, uint64_t milliseconds) {
  if (!uv_is_active((uv_handle_t *)&watcher->again) ||
      milliseconds < uv_timer_get_due_in(&watcher->again))
    uv_timer_start(&watcher->again, on_quiet, milliseconds, 0);
}

void mt_watcher_set_lost(mt_watcher *watcher, bool lost) {
  watcher->lost = lost;
}

mt_watcher *mt_watcher_create(mt_context *context, mt_script_set *script_set,
                              void (*changed)(void *listener), void *listener) {
  mt_watcher *watcher = malloc(sizeof *watcher);
  if (!watcher)
    return NULL;
  *watcher = (mt_watcher){.survey = {.run = survey, .done = on_surveyed},
                          .context = context,
                          .changed = changed,
                          .listener = listener,
                          .doubtful = true,
                          .references = 3};
  uv_timer_init(&context->loop, &watcher->quiet);
  uv_timer_init(&context->loop, &watcher->clock);
  uv_timer_init(&context->loop, &watcher->again);
  watcher->quiet.data = watcher->clock.data = watcher->again.data = watcher;
  mt_watcher_follow(watcher, script_set, true);
  uv_timer_start(&watcher->clock, on_clock, BLIND_SURVEY_MS, 0);
  return watcher;
}

static void on_timer_closed(uv_handle_t *timer) {
  release(timer->data);
}

void mt_watcher_close(mt_watcher *watcher) {
  if (!watcher)
    return;
  watcher->closed = true;
  close_watches(&watcher->watches);
  uv_close((uv_handle_t *)&watcher->quiet, on_timer_closed);
  uv_close((uv_handle_t *)&watcher->clock, on_timer_closed);
  uv_close((uv_handle_t *)&watcher->again, on_timer_closed);
}
