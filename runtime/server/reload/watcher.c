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
};

typedef MT_ARRAY(uv_fs_event_t *) watches;

struct mt_watcher {
  mt_task survey;
  mt_context *context;
  void (*changed)(void *listener);
  void *listener;
  watches watches;
  uv_timer_t quiet, clock, again;
  uint64_t busy_since; /* the loop's time at the first event that no scan has settled, or 0 */
  bool blind, lost;

  mt_script_set *script_set;
  mt_script_set *surveyed; /* set while the survey is out */
  uint64_t fingerprint, found;
  int references; /* the three timers, and the survey while it is out */
  bool closed;
};

static void release(mt_watcher *watcher) {
  if (--watcher->references > 0)
    return;
  mt_script_set_release(watcher->script_set);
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

/* A name with no dot that comes or goes may be a folder. The survey finds those with one. */
static void on_event(uv_fs_event_t *watch, const char *name, int events, int status) {
  if (status < 0 || !name ||
      (name[0] != '.' && (is_source(name) || ((events & UV_RENAME) && !strchr(name, '.')))))
    note_change(watch->data);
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

static void survey(mt_task *task) {
  mt_watcher *watcher = (mt_watcher *)task;
  watcher->found = 0;
  const char *path;
  for (size_t i = 0; (path = mt_script_set_directory(watcher->surveyed, i)); i++)
    watcher->found = watcher->found * 31 + fingerprint_directory(path);
}

static void on_clock(uv_timer_t *timer) {
  mt_watcher *watcher = timer->data;
  watcher->surveyed = mt_script_set_retain(watcher->script_set);
  watcher->references++;
  mt_pool_add(watcher->context->jobs, &watcher->survey);
}

/* A change that an event has told of is found here again. That costs one scan that changes nothing,
 * and in return no edit can slip in between a scan and a survey. */
static void on_surveyed(mt_task *task) {
  mt_watcher *watcher = (mt_watcher *)task;
  mt_script_set_release(watcher->surveyed);
  if (!watcher->closed) {
    if (watcher->found != watcher->fingerprint)
      note_change(watcher);
    watcher->fingerprint = watcher->found;
    uv_timer_start(&watcher->clock, on_clock,
                   watcher->blind || watcher->lost ? BLIND_SURVEY_MS : SURVEY_MS, 0);
  }
  release(watcher);
}

/* Watches */

static void free_handle(uv_handle_t *handle) {
  free(handle);
}

static void close_watches(watches *list) {
  MT_EACH (watch, list)
    uv_close((uv_handle_t *)*watch, free_handle);
  mt_array_free(list);
}

static int watch_directory(mt_watcher *watcher, const char *path) {
  uv_fs_event_t *watch = malloc(sizeof *watch);
  if (!watch || !mt_array_push(&watcher->watches, watch)) {
    free(watch);
    return UV_ENOMEM;
  }
  uv_fs_event_init(&watcher->context->loop, watch);
  watch->data = watcher;
  return uv_fs_event_start(watch, on_event, path, 0);
}

bool mt_watcher_follow(mt_watcher *watcher, mt_script_set *script_set) {
  mt_script_set *retained = mt_script_set_retain(script_set);
  mt_script_set_release(watcher->script_set);
  watcher->script_set = retained;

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
                          .references = 3};
  uv_timer_init(&context->loop, &watcher->quiet);
  uv_timer_init(&context->loop, &watcher->clock);
  uv_timer_init(&context->loop, &watcher->again);
  watcher->quiet.data = watcher->clock.data = watcher->again.data = watcher;
  mt_watcher_follow(watcher, script_set);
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
