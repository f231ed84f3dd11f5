#include "cli/load/group.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>

#define ROUND_SECONDS 0.002 /* rounds any closer would spend their time on waking up */
#define LATE_ROUND_SECONDS 0.02
#define STATS_SECONDS 0.1

enum { MOST_ROUND_TRIPS = 1 << 22, MOST_HANDSHAKES = 32 };

void mt_load_note_problem(mt_load_problems *problems, const char *code, const char *example,
                          uint64_t count) {
  size_t index = 0;
  while (index < problems->count && index + 1 < MT_COUNT(problems->items) &&
         strcmp(problems->items[index].code, code) != 0)
    index++;
  mt_load_problem *problem = &problems->items[index];
  if (index == problems->count) {
    problems->count++;
    mt_text_copy(problem->code, sizeof problem->code, mt_bytes_of_text(code));
    mt_text_copy(problem->example, sizeof problem->example, mt_bytes_of_text(example));
  }
  problem->count += count;
}

static void learn_schema(mt_load_group *group, mt_data schema) {
  mt_bytes description = mt_bytes_of(schema.packed, schema.size);
  if (group->schema && mt_bytes_equal(group->schema->description, description))
    return;
  mt_schema_free(group->schema);
  group->schema = mt_schema_parse(description, NULL);
}

static void on_message(void *context, const char *name, mt_data fields) {
  mt_load_member *member = context;
  mt_load_group *group = member->group;
  mt_client *client = member->player.client;
  char code[32], text[256];
  if (strcmp(name, "joined") == 0 || strcmp(name, "reloaded") == 0) {
    member->refused = false;
    learn_schema(group, mt_client_schema(client));
  } else if (strcmp(name, "error") == 0) {
    if (strcmp(mt_data_text(mt_data_get(fields, "code"), code, sizeof code), "not_in_room") == 0)
      return; /* an input crossed `left`, which is no refusal of the player */
    member->refused = mt_client_status_of(client).state != MT_CLIENT_PLAYING;
    mt_load_note_problem(&group->problems, code,
                         mt_data_text(mt_data_get(fields, "message"), text, sizeof text), 1);
  } else if (strcmp(name, "left") == 0 &&
             !mt_data_get(mt_data_get(fields, "travel"), "room").size) {
    mt_load_note_problem(&group->problems, "left",
                         mt_data_text(mt_data_get(fields, "reason"), text, sizeof text), 1);
    mt_client_join(client, &group->plan->request);
  }
}

static void add_member(mt_load_group *group, size_t number) {
  const mt_load_plan *plan = group->plan;
  mt_load_member *member = &group->members.items[group->members.count++];
  *member = (mt_load_member){.player.random = {plan->seed << 32 | number}, .group = group};
  char name[32], why[256];
  snprintf(name, sizeof name, "load %zu", number + 1);
  mt_client_options options = plan->options;
  options.name = name;
  options.detail = number < plan->decoding ? MT_CLIENT_LATEST : MT_CLIENT_BLIND;
  options.on_message = on_message;
  options.context = member;
  options.network = group->network;
  mt_client *client = member->player.client = mt_client_create(&options, why, sizeof why);
  if (client && mt_client_join(client, &plan->request))
    return;
  member->refused = true;
  mt_load_note_problem(&group->problems, "setup", client ? mt_client_status_of(client).error : why,
                       1);
}

static mt_client_status status_of(const mt_load_member *member) {
  return member->player.client ? mt_client_status_of(member->player.client)
                               : (mt_client_status){MT_CLIENT_CLOSED, "", .room = ""};
}

/* A handshake costs each end up to milliseconds. Begun faster than they end, they would all share
 * the CPU, and all time out. */
static size_t room_to_dial(const mt_load_group *group) {
  if (!group->plan->options.dtls)
    return SIZE_MAX;
  size_t room = MOST_HANDSHAKES;
  MT_EACH (member, &group->members)
    room -= room > 0 && !member->refused && status_of(member).state == MT_CLIENT_CONNECTING;
  return room;
}

static void play_round(mt_load_group *group, double now) {
  const mt_load_plan *plan = group->plan;
  for (size_t number, room = room_to_dial(group);
       room > 0 &&
       (number = group->number + group->members.count * plan->threads) < plan->clients &&
       (double)number <= (now - plan->began) * plan->ramp;
       room--)
    add_member(group, number);
  MT_EACH (member, &group->members) {
    mt_load_player *player = &member->player;
    if (!player->client)
      continue;
    bool due = now >= player->turn_at || (plan->actions > 0 && now >= player->act_at);
    if (due && group->schema && status_of(member).state == MT_CLIENT_PLAYING)
      mt_load_player_play(player, group->schema, plan->actions, now);
    mt_client_update(player->client, mt_client_now());
  }
}

static void update_stats(mt_load_group *group, bool sampling) {
  mt_load_stats stats = {0};
  MT_EACH (member, &group->members) {
    mt_client_status status = status_of(member);
    if (status.state == MT_CLIENT_CLOSED && !member->refused) {
      member->refused = true;
      mt_load_note_problem(&group->problems, "connection", status.error, 1);
    }
    stats.failed += member->refused;
    stats.resumes += status.resumes;
    stats.counts.snapshots += status.snapshots;
    stats.counts.bytes_in += status.bytes_in;
    stats.counts.bytes_out += status.bytes_out;
    if (status.state != MT_CLIENT_PLAYING)
      continue;
    stats.playing++;
    stats.round_trips += status.round_trip;
    if (sampling && group->round_trips.count < MOST_ROUND_TRIPS)
      (void)mt_array_push(&group->round_trips, status.round_trip);
  }
  for (size_t i = 0; i < group->problems.count; i++)
    stats.errors += group->problems.items[i].count;
  uv_mutex_lock(&group->lock);
  group->stats = stats;
  uv_mutex_unlock(&group->lock);
}

static void play_through(mt_load_group *group, mt_load_phase phase) {
  double stats_at = 0;
  for (unsigned updates = 0; group->plan->phase == phase;) {
    double now = mt_client_now();
    play_round(group, now);
    if (now >= stats_at) {
      update_stats(group, phase == MT_LOAD_MEASURING && updates++ % 10 == 0);
      stats_at = now + STATS_SECONDS;
    }
    /* It reads to the end of the round, so that a round trip isn't stretched by a sleep. */
    do
      mt_client_network_wait(group->network, now + ROUND_SECONDS - mt_client_now());
    while (mt_client_now() < now + ROUND_SECONDS);
    double took = mt_client_now() - now;
    if (phase == MT_LOAD_MEASURING && took > LATE_ROUND_SECONDS)
      group->late_seconds += took;
  }
}

/* The first call notes the counts, and the second turns them into what was added since. */
static void take_counts(mt_load_group *group) {
  MT_EACH (member, &group->members) {
    mt_client_status status = status_of(member);
    member->measured = (mt_load_counts){status.snapshots - member->measured.snapshots,
                                        status.bytes_in - member->measured.bytes_in,
                                        status.bytes_out - member->measured.bytes_out};
    member->playing = status.state == MT_CLIENT_PLAYING;
    member->input_delay = status.input_delay;
    mt_text_copy(member->room, sizeof member->room, mt_bytes_of_text(status.room));
  }
}

static void note_unjoined(mt_load_group *group) {
  MT_EACH (member, &group->members) {
    mt_client_status status = status_of(member);
    if (member->playing || member->refused || status.state == MT_CLIENT_CLOSED)
      continue;
    bool resuming = status.state == MT_CLIENT_RESUMING;
    mt_load_note_problem(&group->problems, resuming ? "resuming" : "joining",
                         *status.error ? status.error : "it had no answer yet when the test ended",
                         1);
  }
}

/* Leaves the rooms, so that the server doesn't hold thousands of seats for a finished test. */
static void leave_all(mt_load_group *group) {
  MT_EACH (member, &group->members) {
    if (member->playing)
      mt_client_leave(member->player.client);
    mt_client_destroy(member->player.client);
  }
  for (double until = mt_client_now() + 0.25; mt_client_now() < until;)
    mt_client_network_wait(group->network, 0.01);
}

static void run(mt_task *task) {
  mt_load_group *group = (mt_load_group *)task;
  play_through(group, MT_LOAD_RAMPING);
  take_counts(group);
  double began = mt_client_now();
  int64_t cpu = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  play_through(group, MT_LOAD_MEASURING);
  group->seconds = mt_client_now() - began;
  group->cpu_seconds = (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu) / MT_SECOND;
  take_counts(group);
  note_unjoined(group);
  update_stats(group, false);
  leave_all(group);
}

static void close_network(mt_task *task) {
  mt_client_network_destroy(((mt_load_group *)task)->network);
}

bool mt_load_group_start(mt_load_group *group, mt_pool *pool, mt_error *error) {
  if (uv_mutex_init(&group->lock) != 0)
    return mt_fail_memory(error);
  /* Clients point at their members, so the array never grows. */
  bool started =
      (mt_array_reserve(&group->members, group->plan->clients / group->plan->threads + 1) ||
       mt_fail_memory(error)) &&
      (group->network = mt_client_network_create(error->text, sizeof error->text));
  if (!started) {
    mt_load_group_free(group);
    return false;
  }
  group->task = (mt_task){.run = run, .done = close_network};
  mt_pool_add(pool, &group->task);
  mt_pool_release(pool);
  return true;
}

mt_load_stats mt_load_group_stats(mt_load_group *group) {
  uv_mutex_lock(&group->lock);
  mt_load_stats stats = group->stats;
  uv_mutex_unlock(&group->lock);
  return stats;
}

void mt_load_group_free(mt_load_group *group) {
  mt_schema_free(group->schema);
  mt_array_free(&group->members);
  mt_array_free(&group->round_trips);
  uv_mutex_destroy(&group->lock);
}
