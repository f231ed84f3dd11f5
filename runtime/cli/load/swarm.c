#include "cli/load/swarm.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>

#define ROUND_SECONDS 0.002 /* rounds any closer would spend their time on waking up */
#define LATE_ROUND_SECONDS 0.02
#define GAUGE_SECONDS 0.1

enum { MOST_ROUND_TRIPS = 1 << 22 };

void mt_load_complain(mt_load_complaints *complaints, const char *code, const char *example,
                      uint64_t count) {
  size_t index = 0;
  while (index < complaints->count && index + 1 < MT_COUNT(complaints->items) &&
         strcmp(complaints->items[index].code, code) != 0)
    index++;
  mt_load_complaint *complaint = &complaints->items[index];
  if (index == complaints->count) {
    complaints->count++;
    mt_text_copy(complaint->code, sizeof complaint->code, mt_bytes_of_text(code));
    mt_text_copy(complaint->example, sizeof complaint->example, mt_bytes_of_text(example));
  }
  complaint->count += count;
}

static void learn_schema(mt_swarm *swarm, mt_data schema) {
  mt_bytes description = mt_bytes_of(schema.packed, schema.size);
  if (swarm->schema && mt_bytes_equal(swarm->schema->description, description))
    return;
  mt_schema_free(swarm->schema);
  swarm->schema = mt_schema_parse(description, NULL);
}

static void on_message(void *context, const char *name, mt_data fields) {
  mt_swarm_member *member = context;
  mt_swarm *swarm = member->swarm;
  mt_client *client = member->puppet.client;
  char code[32], text[256];
  if (strcmp(name, "joined") == 0 || strcmp(name, "reloaded") == 0) {
    member->refused = false;
    learn_schema(swarm, mt_client_schema(client));
  } else if (strcmp(name, "error") == 0) {
    member->refused = mt_client_status_of(client).state != MT_CLIENT_PLAYING;
    mt_load_complain(&swarm->complaints,
                     mt_data_text(mt_data_get(fields, "code"), code, sizeof code),
                     mt_data_text(mt_data_get(fields, "message"), text, sizeof text), 1);
  } else if (strcmp(name, "left") == 0) {
    mt_load_complain(&swarm->complaints, "left",
                     mt_data_text(mt_data_get(fields, "reason"), text, sizeof text), 1);
    mt_client_join(client, &swarm->plan->request);
  }
}

static void add_member(mt_swarm *swarm, size_t number) {
  const mt_load_plan *plan = swarm->plan;
  mt_swarm_member *member = &swarm->members.items[swarm->members.count++];
  *member = (mt_swarm_member){.puppet.random = {plan->seed << 32 | number}, .swarm = swarm};
  char name[32], why[256];
  snprintf(name, sizeof name, "load %zu", number + 1);
  mt_client_options options = plan->options;
  options.name = name;
  options.detail = number < plan->decoding ? MT_CLIENT_LATEST : MT_CLIENT_BLIND;
  options.on_message = on_message;
  options.context = member;
  options.network = swarm->network;
  mt_client *client = member->puppet.client = mt_client_create(&options, why, sizeof why);
  if (client && mt_client_join(client, &plan->request))
    return;
  member->refused = true;
  mt_load_complain(&swarm->complaints, "setup", client ? mt_client_status_of(client).error : why,
                   1);
}

static mt_client_status status_of(const mt_swarm_member *member) {
  return member->puppet.client ? mt_client_status_of(member->puppet.client)
                               : (mt_client_status){MT_CLIENT_CLOSED, "", .room = ""};
}

static void play_round(mt_swarm *swarm, double now) {
  const mt_load_plan *plan = swarm->plan;
  for (size_t number;
       (number = swarm->number + swarm->members.count * plan->threads) < plan->clients &&
       (double)number <= (now - plan->began) * plan->ramp;)
    add_member(swarm, number);
  MT_EACH (member, &swarm->members) {
    mt_puppet *puppet = &member->puppet;
    if (!puppet->client)
      continue;
    bool due = now >= puppet->turn_at || (plan->actions > 0 && now >= puppet->act_at);
    if (due && swarm->schema && status_of(member).state == MT_CLIENT_PLAYING)
      mt_puppet_play(puppet, swarm->schema, plan->actions, now);
    mt_client_update(puppet->client, mt_client_now());
  }
}

static void update_gauge(mt_swarm *swarm, bool sampling) {
  mt_load_gauge gauge = {0};
  MT_EACH (member, &swarm->members) {
    mt_client_status status = status_of(member);
    if (status.state == MT_CLIENT_CLOSED && !member->refused) {
      member->refused = true;
      mt_load_complain(&swarm->complaints, "connection", status.error, 1);
    }
    gauge.failed += member->refused;
    gauge.resumes += status.resumes;
    gauge.counts.snapshots += status.snapshots;
    gauge.counts.bytes_in += status.bytes_in;
    gauge.counts.bytes_out += status.bytes_out;
    if (status.state != MT_CLIENT_PLAYING)
      continue;
    gauge.playing++;
    gauge.round_trips += status.round_trip;
    if (sampling && swarm->round_trips.count < MOST_ROUND_TRIPS)
      (void)mt_array_push(&swarm->round_trips, status.round_trip);
  }
  for (size_t i = 0; i < swarm->complaints.count; i++)
    gauge.errors += swarm->complaints.items[i].count;
  uv_mutex_lock(&swarm->lock);
  swarm->gauge = gauge;
  uv_mutex_unlock(&swarm->lock);
}

static void play_through(mt_swarm *swarm, mt_load_phase phase) {
  double gauge_at = 0;
  for (unsigned gauges = 0; swarm->plan->phase == phase;) {
    double now = mt_client_now();
    play_round(swarm, now);
    if (now >= gauge_at) {
      update_gauge(swarm, phase == MT_LOAD_MEASURING && gauges++ % 10 == 0);
      gauge_at = now + GAUGE_SECONDS;
    }
    /* It reads to the end of the round, so that a round trip isn't stretched by a sleep. */
    do
      mt_client_network_wait(swarm->network, now + ROUND_SECONDS - mt_client_now());
    while (mt_client_now() < now + ROUND_SECONDS);
    double took = mt_client_now() - now;
    if (phase == MT_LOAD_MEASURING && took > LATE_ROUND_SECONDS)
      swarm->late_seconds += took;
  }
}

/* The first call notes the counts, and the second turns them into what was added since. */
static void take_counts(mt_swarm *swarm) {
  MT_EACH (member, &swarm->members) {
    mt_client_status status = status_of(member);
    member->measured = (mt_load_counts){status.snapshots - member->measured.snapshots,
                                        status.bytes_in - member->measured.bytes_in,
                                        status.bytes_out - member->measured.bytes_out};
    member->playing = status.state == MT_CLIENT_PLAYING;
    member->input_delay = status.input_delay;
    mt_text_copy(member->room, sizeof member->room, mt_bytes_of_text(status.room));
  }
}

static void note_stragglers(mt_swarm *swarm) {
  MT_EACH (member, &swarm->members) {
    mt_client_status status = status_of(member);
    if (member->playing || member->refused || status.state == MT_CLIENT_CLOSED)
      continue;
    bool resuming = status.state == MT_CLIENT_RESUMING;
    mt_load_complain(&swarm->complaints, resuming ? "resuming" : "joining",
                     *status.error ? status.error : "it had no answer yet when the test ended", 1);
  }
}

/* Leaves the rooms, so that the server doesn't hold thousands of seats for a finished test. */
static void disband(mt_swarm *swarm) {
  MT_EACH (member, &swarm->members) {
    if (member->playing)
      mt_client_leave(member->puppet.client);
    mt_client_destroy(member->puppet.client);
  }
  for (double until = mt_client_now() + 0.25; mt_client_now() < until;)
    mt_client_network_wait(swarm->network, 0.01);
}

static void run(mt_task *task) {
  mt_swarm *swarm = (mt_swarm *)task;
  play_through(swarm, MT_LOAD_RAMPING);
  take_counts(swarm);
  double began = mt_client_now();
  int64_t cpu = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  play_through(swarm, MT_LOAD_MEASURING);
  swarm->seconds = mt_client_now() - began;
  swarm->cpu_seconds = (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu) / MT_SECOND;
  take_counts(swarm);
  note_stragglers(swarm);
  update_gauge(swarm, false);
  disband(swarm);
}

static void close_network(mt_task *task) {
  mt_client_network_destroy(((mt_swarm *)task)->network);
}

bool mt_swarm_start(mt_swarm *swarm, mt_pool *pool, mt_error *error) {
  if (uv_mutex_init(&swarm->lock) != 0)
    return mt_fail_memory(error);
  /* Clients point at their members, so the array never grows. */
  bool started =
      (mt_array_reserve(&swarm->members, swarm->plan->clients / swarm->plan->threads + 1) ||
       mt_fail_memory(error)) &&
      (swarm->network = mt_client_network_create(error->text, sizeof error->text));
  if (!started) {
    mt_swarm_free(swarm);
    return false;
  }
  swarm->task = (mt_task){.run = run, .done = close_network};
  mt_pool_add(pool, &swarm->task);
  mt_pool_release(pool);
  return true;
}

mt_load_gauge mt_swarm_gauge(mt_swarm *swarm) {
  uv_mutex_lock(&swarm->lock);
  mt_load_gauge gauge = swarm->gauge;
  uv_mutex_unlock(&swarm->lock);
  return gauge;
}

void mt_swarm_free(mt_swarm *swarm) {
  mt_schema_free(swarm->schema);
  mt_array_free(&swarm->members);
  mt_array_free(&swarm->round_trips);
  uv_mutex_destroy(&swarm->lock);
}
