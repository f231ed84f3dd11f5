#include "server/reload/rehearsals.h"

#include "room/rehearsal.h"

enum { COPIES = 3, PROFILES = 64 };

typedef struct rehearsal_set rehearsal_set;

typedef struct rehearsal {
  mt_task task;
  mt_room_job room_job;
  rehearsal_set *all;
  char id[MT_ROOM_ID_SIZE];
  mt_bundle *running;
  mt_buffer settings, saved, recent, profiles;
  bool copied, failed;
  mt_error error;
} rehearsal;

struct rehearsal_set {
  mt_reloader *reloader;
  mt_mode *mode;
  mt_bundle *candidate;
  void (*done)(void *context, const mt_error *error);
  void *context;
  size_t count, left;
  rehearsal rehearsals[2 + COPIES];
};

static void keep_messages(mt_mode *mode, const rehearsal *failed) {
  mt_buffer_free(&mode->refusing_messages);
  mt_rehearsal_keep_messages(mt_buffer_bytes(&failed->recent), &mode->refusing_messages);
}

static void on_rehearsed(mt_task *task) {
  rehearsal_set *all = ((rehearsal *)task)->all;
  if (--all->left > 0)
    return;
  const mt_error *error = NULL;
  for (size_t i = all->count; i-- > 0;) {
    rehearsal *one = &all->rehearsals[i];
    if (one->failed && !error) /* the last is a live room's, if any of those failed */
      keep_messages(all->mode, one);
    error = one->failed ? &one->error : error;
    mt_bundle_release(one->running);
    mt_buffer_free(&one->settings);
    mt_buffer_free(&one->saved);
    mt_buffer_free(&one->recent);
    mt_buffer_free(&one->profiles);
  }
  all->done(all->context, error);
  mt_bundle_release(all->candidate);
  free(all);
}

bool mt_rehearse_code(const mt_code_change *change, const mt_limits *limits, mt_error *error) {
  mt_room_options running = {.id = change->room,
                             .bundle = change->running,
                             .settings = change->settings,
                             .seed = 1,
                             .limits = limits};
  mt_room_options candidate = running;
  candidate.bundle = change->candidate;
  if (change->profiles.size == 0)
    return mt_rehearse(&(mt_rehearsal){&running, &candidate, change->saved, change->recent}, error);
  mt_buffer profiles = {0};
  mt_row_batch_by_player(change->profiles, &profiles);
  bool passed = mt_rehearse_profiles(&running, &candidate, mt_buffer_bytes(&profiles), error);
  mt_buffer_free(&profiles);
  return passed;
}

bool mt_rehearsals_sample(mt_store *store, const mt_bundle *candidate, mt_store_done *done,
                          void *context) {
  return mt_store_sample(store, mt_bundle_schema(candidate)->profile, PROFILES, done, context);
}

static void rehearse(mt_task *task) {
  rehearsal *one = (rehearsal *)task;
  mt_code_change change = {one->id,
                           one->running,
                           one->all->candidate,
                           mt_buffer_bytes(&one->settings),
                           mt_buffer_bytes(&one->saved),
                           mt_buffer_bytes(&one->recent),
                           mt_buffer_bytes(&one->profiles)};
  one->failed = !mt_rehearse_code(&change, one->all->reloader->context->limits, &one->error);
}

static void start_rehearsal(rehearsal *one) {
  const mt_buffer *earlier = &one->all->mode->refusing_messages;
  mt_buffer_append(&one->recent, earlier->data, earlier->size);
  mt_pool_add(one->all->reloader->context->jobs, &one->task);
}

/* A store that is away holds up no edit. */
static void on_sampled(void *context, const mt_store_result *result) {
  rehearsal *one = context;
  for (size_t i = 0; i < result->count; i++)
    mt_row_write(&one->profiles, &result->rows[i]);
  if (one->profiles.size > 0 && !one->profiles.failed)
    start_rehearsal(one);
  else
    on_rehearsed(&one->task);
}

static rehearsal *rehearsal_of(mt_room_job *room_job) {
  return (rehearsal *)((char *)room_job - offsetof(rehearsal, room_job));
}

static void copy_room(mt_room_job *room_job, mt_runner *runner) {
  rehearsal *one = rehearsal_of(room_job);
  mt_room_options options = mt_room_options_of(runner->room);
  one->running = mt_bundle_retain(options.bundle);
  mt_buffer_append(&one->settings, options.settings.data, options.settings.size);
  if (runner->recent)
    mt_recorder_recent_events(runner->recent, (size_t)mt_room_schema(runner->room)->tick_rate,
                              &one->recent);
  one->copied = mt_room_save(runner->room, &one->saved, &one->error) && !one->settings.failed &&
                !one->recent.failed;
}

/* A room that can't be copied is not rehearsed. Its own upgrade will fail, and list it with the
 * reason. */
static void on_copied(mt_room_job *room_job, mt_match *match) {
  (void)match;
  rehearsal *one = rehearsal_of(room_job);
  if (one->copied)
    start_rehearsal(one);
  else
    on_rehearsed(&one->task);
}

static rehearsal *add_rehearsal(rehearsal_set *all, const char *id) {
  rehearsal *one = &all->rehearsals[all->count++];
  one->task = (mt_task){.run = rehearse, .done = on_rehearsed};
  one->room_job = (mt_room_job){.run = copy_room, .done = on_copied};
  one->all = all;
  memcpy(one->id, id, strlen(id) + 1);
  all->left++;
  return one;
}

static rehearsal *add_fresh_rehearsal(rehearsal_set *all, const mt_rehearsals *asked) {
  rehearsal *one = add_rehearsal(all, "rehearsal");
  one->running = mt_bundle_retain(asked->running);
  mt_buffer_append(&one->settings, asked->mode->settings.data, asked->mode->settings.size);
  return one;
}

/* One that is already behind would refuse every reload, for everyone. */
static bool can_be_copied(const mt_match *match, const mt_rehearsals *asked) {
  return mt_match_options_are(&match->options, asked->mode->name, asked->mods) && !match->opening &&
         !match->stale;
}

bool mt_rehearsals_start(mt_reloader *reloader, const mt_rehearsals *asked) {
  rehearsal_set *all = calloc(1, sizeof *all);
  if (!all)
    return false;
  all->reloader = reloader;
  all->mode = asked->mode;
  all->candidate = mt_bundle_retain(asked->candidate);
  all->done = asked->done;
  all->context = asked->context;

  start_rehearsal(add_fresh_rehearsal(all, asked));
  rehearsal *sampled = add_fresh_rehearsal(all, asked);
  if (!mt_rehearsals_sample(reloader->context->store, all->candidate, on_sampled, sampled))
    on_rehearsed(&sampled->task);

  /* Rooms with people come first: theirs are the packets that bots never send. */
  for (int with_people = 1; with_people >= 0; with_people--) {
    MT_EACH (match, &reloader->matches->list) {
      if (all->count < MT_COUNT(all->rehearsals) && can_be_copied(*match, asked) &&
          ((*match)->status.connected > 0) == with_people)
        mt_match_add_job(*match, &add_rehearsal(all, (*match)->options.id)->room_job);
    }
  }
  return true;
}
