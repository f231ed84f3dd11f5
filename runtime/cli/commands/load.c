#include "base/clock.h"
#include "cli/command.h"
#include "cli/load/report.h"
#include "system/platform.h"
#include "wire/json.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define JOIN_SECONDS 30.0 /* after the last client has set out, or joined */

enum { MOST_THREADS = 64 };

static const mt_option options[] = {
    {"clients", MT_OPTION_INTEGER, "N", "how many clients", "100", .min = 1, .max = 1e6},
    {"seconds", MT_OPTION_NUMBER, "S", "how long to measure, once all have joined", "10", 0.1, 1e6},
    {"host", MT_OPTION_TEXT, "HOST", "your server's address", .fallback = "127.0.0.1"},
    {"port", MT_OPTION_INTEGER, "PORT", "its ENet port, or that of --tcp or --dtls", "7777", 1,
     65535},
    {.name = "tcp", .type = MT_OPTION_FLAG, .help = "connect over TCP"},
    {.name = "dtls", .type = MT_OPTION_FLAG, .help = "connect over ENet inside DTLS"},
    {"ca-file", MT_OPTION_TEXT, "FILE", .help = "trust these PEM certificates, not the system's"},
    {"room", MT_OPTION_TEXT, "ID", .help = "join this room, in place of a MODE"},
    {"password", MT_OPTION_TEXT, "TEXT", .help = "the room's password"},
    {"join-data", MT_OPTION_TEXT, "JSON", .help = "the mode's join fields"},
    {"ramp", MT_OPTION_NUMBER, "N", "clients that connect each second", "500", 0.1, 1e6},
    {"actions", MT_OPTION_NUMBER, "N", "packets that each sends a second, beside input", "1", 0,
     100},
    {"decode", MT_OPTION_INTEGER, "N",
     "clients that decode snapshots; the rest only acknowledge them", "200", 0, 1e6},
    {"threads", MT_OPTION_INTEGER, "N", "threads to share the clients", "1", 1, MOST_THREADS},
    {"seed", MT_OPTION_INTEGER, "S", "for what the clients do", "1", 0, UINT32_MAX},
    {.name = "json", .type = MT_OPTION_FLAG, .help = "print the report as one JSON object"},
    {0},
};

static mt_load_stats stats_of(const mt_load_plan *plan, mt_load_group *groups) {
  mt_load_stats total = {0};
  for (size_t i = 0; i < plan->threads; i++) {
    mt_load_stats stats = mt_load_group_stats(&groups[i]);
    total.playing += stats.playing;
    total.failed += stats.failed;
    total.errors += stats.errors;
    total.round_trips += stats.round_trips;
    total.counts.snapshots += stats.counts.snapshots;
    total.counts.bytes_in += stats.counts.bytes_in;
  }
  return total;
}

typedef struct progress {
  double at;
  mt_load_counts counts;
} progress;

/* Once a second. On a terminal, each line replaces the last. */
static void show_progress(const mt_load_plan *plan, mt_load_stats stats, progress *last) {
  double now = mt_client_now(), seconds = now - last->at;
  if (seconds < 1)
    return;
  double playing = stats.playing ? (double)stats.playing : 1;
  fprintf(stderr,
          "%4.0f s  %zu/%zu playing  %.1f updates/s  %.1f ms  %.0f KB/s in  %" PRIu64 " errors%s",
          now - plan->began, stats.playing, plan->clients,
          (double)(stats.counts.snapshots - last->counts.snapshots) / seconds / playing,
          stats.round_trips / playing * 1000,
          (double)(stats.counts.bytes_in - last->counts.bytes_in) / seconds / 1000, stats.errors,
          isatty(STDERR_FILENO) ? "\033[K\r" : "\n");
  *last = (progress){now, stats.counts};
}

/* Runs the phases, until the time is up or a signal comes. */
static void run_phases(mt_load_plan *plan, mt_load_group *groups, double seconds,
                       const sigset_t *signals) {
  double deadline = plan->began + (double)plan->clients / plan->ramp + JOIN_SECONDS;
  progress last = {.at = plan->began};
  size_t most_playing = 0;
  while (!mt_platform_take_signal(signals, 50 * MT_MILLISECOND)) {
    mt_load_stats stats = stats_of(plan, groups);
    double now = mt_client_now();
    show_progress(plan, stats, &last);
    if (stats.failed == plan->clients || (plan->phase == MT_LOAD_MEASURING && now >= deadline))
      break;
    /* Clients that wait their turn to dial set out later than the ramp says. */
    if (plan->phase == MT_LOAD_RAMPING && stats.playing > most_playing) {
      most_playing = stats.playing;
      if (deadline < now + JOIN_SECONDS)
        deadline = now + JOIN_SECONDS;
    }
    if (plan->phase == MT_LOAD_RAMPING &&
        (stats.playing + stats.failed >= plan->clients || now >= deadline)) {
      plan->phase = MT_LOAD_MEASURING;
      deadline = now + seconds;
    }
  }
  if (isatty(STDERR_FILENO))
    fputs("\033[K", stderr);
}

static void ignore_wake(void *context) {
  (void)context; /* the groups are collected once, when the pool stops */
}

static int carry_out(const mt_call *call, mt_load_plan *plan, mt_load_group *groups) {
  /* Blocked before the threads start, so that an interrupt ends the test with its report. */
  sigset_t signals = mt_command_block_stop_signals();

  mt_pool *pool =
      mt_pool_create(&(mt_pool_options){.threads = (int)plan->threads, .wake = ignore_wake});
  if (!pool)
    return mt_call_fail(call, "can't start a thread");
  mt_error error;
  size_t started = 0;
  for (; started < plan->threads; started++) {
    groups[started] = (mt_load_group){.plan = plan, .number = started};
    if (!mt_load_group_start(&groups[started], pool, &error))
      break;
  }
  if (started == plan->threads)
    run_phases(plan, groups, mt_call_number(call, "seconds"), &signals);
  plan->phase = MT_LOAD_OVER;
  mt_pool_stop(pool);
  mt_pool_destroy(pool);

  int status = MT_EXIT_DONE;
  if (started < plan->threads)
    status = mt_call_fail(call, "%s", error.text);
  else if (!mt_load_report(plan, groups, mt_call_has(call, "json")))
    status = mt_call_fail(call, "out of memory");
  else if (stats_of(plan, groups).playing < plan->clients)
    status = mt_call_fail(call, "not every client was playing at the end; the report says why");
  for (size_t i = 0; i < started; i++)
    mt_load_group_free(&groups[i]);
  return status;
}

static bool is_json(const char *text, mt_error *error) {
  mt_buffer packed = {0};
  bool parsed = mt_json_parse(mt_bytes_of_text(text), &packed, error);
  mt_buffer_free(&packed);
  return parsed;
}

static int run(const mt_call *call) {
  mt_load_plan plan = {.options = mt_client_options_defaults(),
                       .request = {.room = mt_call_text(call, "room"),
                                   .mode = call->operands.count ? call->operands.items[0] : NULL,
                                   .password = mt_call_text(call, "password"),
                                   .data = mt_call_text(call, "join-data")},
                       .clients = (size_t)mt_call_integer(call, "clients"),
                       .decoding = (size_t)mt_call_integer(call, "decode"),
                       .threads = (size_t)mt_call_integer(call, "threads"),
                       .ramp = mt_call_number(call, "ramp"),
                       .actions = mt_call_number(call, "actions"),
                       .began = mt_client_now(),
                       .seed = (uint64_t)mt_call_integer(call, "seed")};
  plan.options.host = mt_call_text(call, "host");
  plan.options.port = (int)mt_call_integer(call, "port");
  plan.options.tcp = mt_call_has(call, "tcp");
  plan.options.dtls = mt_call_has(call, "dtls");
  plan.options.ca_file = mt_call_text(call, "ca-file");
  mt_error error;
  if (!plan.request.room == !plan.request.mode)
    return mt_call_wrong(call, "name either a mode, as in `moontick load space`, or a --room");
  if (plan.request.data && !is_json(plan.request.data, &error))
    return mt_call_wrong(call, "--join-data: %s", error.text);
  mt_load_group *groups = calloc(plan.threads, sizeof *groups);
  int status = groups ? carry_out(call, &plan, groups) : mt_call_fail(call, "out of memory");
  free(groups);
  return status;
}

const mt_command mt_command_load = {
    .name = "load",
    .summary = "put a running server under the load of many clients",
    .operands = "[MODE]",
    .max_operands = 1,
    .description =
        "Connects real clients to a server of yours. Each joins the mode, wanders about, "
        "presses its buttons and sends its packets. The report gives the update rate, "
        "round trip, bytes and errors. Ctrl-C ends the test early, with its report.",
    .options = options,
    .examples = (const char *const[]){"moontick load space --clients 1000",
                                      "fill 100 rooms of space, and measure for 10 seconds", NULL},
    .run = run,
};
