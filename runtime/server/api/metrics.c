/* /metrics, in Prometheus's text format. */
#include "base/clock.h"
#include "server/api/call.h"

#include <inttypes.h>

static void print_heading(mt_buffer *out, const char *name, const char *type, const char *help) {
  mt_buffer_printf(out, "# HELP moontick_%s %s\n# TYPE moontick_%s %s\n", name, help, name, type);
}

/* By convention, the name of a counter ends in _total. */
static void print_value(mt_buffer *out, const char *name, double value, const char *help) {
  print_heading(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
  mt_buffer_printf(out, "moontick_%s %.15g\n", name, value);
}

static void print_labelled(mt_buffer *out, const char *name, const char *label, const char *text,
                           uint64_t value) {
  mt_buffer_printf(out, "moontick_%s{%s=\"", name, label);
  for (; *text; text++) {
    if (strchr("\\\"\n", *text))
      mt_buffer_u8(out, '\\');
    mt_buffer_u8(out, (uint8_t)(*text == '\n' ? 'n' : *text));
  }
  mt_buffer_printf(out, "\"} %" PRIu64 "\n", value);
}

static void print_histogram(mt_buffer *out, const char *name, const mt_histogram *histogram,
                            const char *help) {
  print_heading(out, name, "histogram", help);
  uint64_t count = 0;
  for (size_t i = 0; i < MT_HISTOGRAM_BOUNDS; i++) {
    count += histogram->counts[i];
    mt_buffer_printf(out, "moontick_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                     mt_histogram_bounds_ms[i] / 1000, count);
  }
  count += histogram->counts[MT_HISTOGRAM_BOUNDS];
  mt_buffer_printf(out, "moontick_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
  mt_buffer_printf(out, "moontick_%s_sum %.9f\nmoontick_%s_count %" PRIu64 "\n", name,
                   (double)histogram->sum / MT_SECOND, name, count);
}

typedef enum census { ROOMS, PLAYERS, BOTS, STALE } census;

static void print_census(const mt_api *api, mt_buffer *out, const char *name, census what,
                         const char *help) {
  print_heading(out, name, "gauge", help);
  MT_EACH (mode, &api->catalog->modes) {
    uint64_t total = 0;
    MT_EACH (each, &api->matches->list) {
      const mt_match *match = *each;
      uint64_t counts[] = {1, match->status.people, match->status.bots, match->stale != NULL};
      total += strcmp(match->options.mode, (*mode)->name) == 0 ? counts[what] : 0;
    }
    if (mt_mode_live(*mode))
      print_labelled(out, name, "mode", (*mode)->name, total);
  }
}

static void print_counters(const mt_api *api, const mt_net_counters *net, mt_buffer *out) {
  const mt_metrics *metrics = &api->context->metrics;
  const struct {
    const char *name;
    uint64_t value;
    const char *help;
  } counters[] = {
      {"ticks_skipped_total", metrics->meter.skipped, "Ticks that late rooms left out."},
      {"rooms_opened_total", metrics->rooms_opened, "Rooms opened or restored."},
      {"reloads_total", metrics->reloads, "Versions that went live."},
      {"reloads_refused_total", metrics->reloads_refused, "Versions that were refused."},
      {"script_errors_total", metrics->script_errors, "Script errors, each once for a room."},
      {"script_overruns_total", metrics->overruns, "Ticks in which a script ran out of time."},
      {"refusals_total", metrics->refusals, "Clients' messages that were refused."},
      {"received_messages_total", net->messages_in, "Messages from clients."},
      {"received_bytes_total", net->bytes_in, "Their bytes."},
      {"sent_messages_total", net->messages_out, "Messages to clients."},
      {"sent_bytes_total", net->bytes_out, "Their bytes."},
      {"shed_messages_total", net->messages_shed, "Unreliable messages not sent to slow readers."},
      {"connections_refused_total", net->refused, "Connections turned away at a limit."},
      {"slow_readers_dropped_total", net->backlog_drops, "Connections dropped for their backlog."},
      {"half_open_dropped_total", net->half_open_drops, "ENet connects that were never finished."},
      {"bad_datagrams_total", net->bad_datagrams, "Datagrams too short or too long for ENet."},
      {"http_requests_total", net->http_requests, "HTTP requests."},
      {"log_lines_dropped_total", mt_log_dropped(&api->context->log),
       "Lines that standard error missed."},
  };
  for (size_t i = 0; i < MT_COUNT(counters); i++)
    print_value(out, counters[i].name, (double)counters[i].value, counters[i].help);
}

void mt_api_print_metrics(const mt_api *api, mt_buffer *out) {
  const mt_metrics *metrics = &api->context->metrics;
  mt_net_counters net = mt_net_counters_of(api->context->net);
  size_t resident = 0;
  uv_resident_set_memory(&resident);
  print_value(out, "healthy", !mt_api_problem(api), "1 when /healthz answers 200.");
  print_value(out, "uptime_seconds", (double)(mt_clock_now() - metrics->started) / MT_SECOND,
              "Time since the server started.");
  print_value(out, "load", mt_meter_sample(&metrics->meter, 0).load, "How busy it is, 0 to 1.");
  print_value(out, "cpu_seconds_total", (double)mt_clock_read(CLOCK_PROCESS_CPUTIME_ID) / MT_SECOND,
              "CPU time of the process.");
  print_value(out, "io_cpu_seconds_total",
              (double)mt_clock_read(CLOCK_THREAD_CPUTIME_ID) / MT_SECOND,
              "CPU time of the I/O thread, which does all the networking.");
  print_value(out, "resident_memory_bytes", (double)resident, "Memory of the process.");
  print_census(api, out, "rooms", ROOMS, "Open rooms.");
  print_census(api, out, "players", PLAYERS, "People in rooms, held seats included.");
  print_census(api, out, "bots", BOTS, "Bots in rooms.");
  print_census(api, out, "stale_rooms", STALE, "Rooms that could not take the live version.");
  print_heading(out, "connections", "gauge", "Open connections.");
  for (size_t i = 0; i < MT_COUNT(net.connections); i++)
    print_labelled(out, "connections", "transport", mt_transport_name((mt_transport)i),
                   net.connections[i]);
  print_value(out, "udp_buffer_bytes", (double)net.udp_buffer_bytes,
              "What the kernel granted each ENet socket.");
  print_histogram(out, "tick_seconds", &metrics->tick_time, "A room's tick, with its snapshots.");
  print_histogram(out, "tick_delay_seconds", &metrics->tick_delay, "How late a tick started.");
  print_histogram(out, "reload_pause_seconds", &metrics->reload_pause, "A room's swap of code.");
  print_counters(api, &net, out);
}
