#include "server/reload/audition.h"

#include "room/rehearsal.h"
#include "server/server.h"

enum { COPIES = 3 };

typedef struct audition audition;

typedef struct rehearsal {
  mt_task task;
  mt_visit visit;
  audition *audition;
  char id[MT_ROOM_ID_SIZE];
  mt_bundle *running;
  mt_buffer settings, saved, recent;
  bool copied, failed;
  mt_error error;
} rehearsal;

struct audition {
  mt_server *server;
  mt_bundle *candidate;
  void (*done)(void *context, const mt_error *error);
  void *context;
  size_t count, left;
  rehearsal rehearsals[1 + COPIES];
};

static void on_rehearsed(mt_task *task) {
  audition *all = ((rehearsal *)task)->audition;
  if (--all->left > 0)
    return;
  const mt_error *error = NULL;
  for (size_t i = all->count; i-- > 0;) {
    rehearsal *one = &all->rehearsals[i];
    error = one->failed ? &one->error : error;
    mt_bundle_release(one->running);
    mt_buffer_free(&one->settings);
    mt_buffer_free(&one->saved);
    mt_buffer_free(&one->recent);
  }
  all->done(all->context, error);
  mt_bundle_release(all->candidate);
  free(all);
}

static void rehearse(mt_task *task) {
  rehearsal *one = (rehearsal *)task;
  mt_room_options running = {.id = one->id,
                             .bundle = one->running,
                             .settings = mt_buffer_bytes(&one->settings),
                             .seed = 1,
                             .limits = one->audition->server->limits};
  mt_room_options candidate = running;
  candidate.bundle = one->audition->candidate;
  mt_rehearsal plan = {&running, &candidate, mt_buffer_bytes(&one->saved),
                       mt_buffer_bytes(&one->recent)};
  one->failed = !mt_rehearse(&plan, &one->error);
}

static rehearsal *rehearsal_of(mt_visit *visit) {
  return (rehearsal *)((char *)visit - offsetof(rehearsal, visit));
}

static void copy_room(mt_visit *visit, mt_stage *stage) {
  rehearsal *one = rehearsal_of(visit);
  mt_room_options options = mt_room_options_of(stage->room);
  one->running = mt_bundle_retain(options.bundle);
  mt_buffer_append(&one->settings, options.settings.data, options.settings.size);
  if (stage->recent)
    mt_recorder_recent_events(stage->recent, (size_t)mt_room_schema(stage->room)->tick_rate,
                              &one->recent);
  one->copied = mt_room_save(stage->room, &one->saved, &one->error) && !one->settings.failed &&
                !one->recent.failed;
}

/* A room that can't be copied has no say. Its own upgrade will fail, and list it with the reason.
 */
static void on_copied(mt_visit *visit, mt_match *match) {
  (void)match;
  rehearsal *one = rehearsal_of(visit);
  if (one->copied)
    mt_pool_add(one->audition->server->jobs, &one->task);
  else
    on_rehearsed(&one->task);
}

static rehearsal *add_rehearsal(audition *all, const char *id) {
  rehearsal *one = &all->rehearsals[all->count++];
  one->task = (mt_task){.run = rehearse, .done = on_rehearsed};
  one->visit = (mt_visit){.run = copy_room, .done = on_copied};
  one->audition = all;
  memcpy(one->id, id, strlen(id) + 1);
  all->left++;
  return one;
}

/* One that is already behind would refuse every reload, for everyone. */
static bool can_be_copied(const mt_match *match, const mt_audition *asked) {
  return mt_match_facts_are(&match->facts, asked->mode->name, asked->mods) && !match->opening &&
         !match->stale;
}

bool mt_audition_start(mt_server *server, const mt_audition *asked) {
  audition *all = calloc(1, sizeof *all);
  if (!all)
    return false;
  all->server = server;
  all->candidate = mt_bundle_retain(asked->candidate);
  all->done = asked->done;
  all->context = asked->context;

  rehearsal *fresh = add_rehearsal(all, "rehearsal");
  fresh->running = mt_bundle_retain(asked->running);
  mt_buffer_append(&fresh->settings, asked->mode->settings.data, asked->mode->settings.size);
  mt_pool_add(server->jobs, &fresh->task);

  /* Rooms with people come first: theirs are the packets that bots never send. */
  for (int with_people = 1; with_people >= 0; with_people--) {
    MT_EACH (match, &server->matches) {
      if (all->count <= COPIES && can_be_copied(*match, asked) &&
          ((*match)->status.connected > 0) == with_people)
        mt_match_visit(*match, &add_rehearsal(all, (*match)->facts.id)->visit);
    }
  }
  return true;
}
