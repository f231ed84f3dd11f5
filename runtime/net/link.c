#include "net/link.h"

/* A link that loses everything would otherwise resend a reliable message for ever. */
enum { MOST_RESENDS = 8 };

mt_link mt_link_of(mt_link_options options) {
  return (mt_link){.options = options, .random = {options.seed}, .reliable_due = INT64_MIN};
}

void mt_link_free(mt_link *link) {
  MT_EACH (delayed, &link->in_flight)
    free((void *)delayed->message.data);
  mt_array_free(&link->in_flight);
  free((void *)link->delivered.data);
  *link = mt_link_of(link->options);
}

static bool happens(mt_link *link, double chance) {
  return mt_random_unit(&link->random) < chance;
}

static int64_t travel_time(mt_link *link) {
  double jitter = (double)link->options.jitter;
  int64_t time = link->options.delay + (int64_t)mt_random_between(&link->random, -jitter, jitter);
  return time > 0 ? time : 0;
}

static bool enqueue(mt_link *link, int64_t due, mt_delivery delivery, mt_bytes message) {
  if (!mt_array_reserve(&link->in_flight, link->in_flight.count + 1))
    return false;
  char *copy = mt_bytes_copy(message);
  if (!copy)
    return false;
  mt_delayed_message *in_flight = link->in_flight.items;
  size_t at = link->in_flight.count++;
  for (; at > 0 && in_flight[at - 1].due > due; at--)
    in_flight[at] = in_flight[at - 1];
  in_flight[at] = (mt_delayed_message){due, delivery, mt_bytes_of(copy, message.size)};
  link->bytes += message.size;
  return true;
}

bool mt_link_send(mt_link *link, int64_t now, mt_delivery delivery, mt_bytes message) {
  int64_t due = now + travel_time(link);
  if (delivery == MT_RELIABLE) {
    for (int resends = 0; resends < MOST_RESENDS && happens(link, link->options.loss); resends++)
      due += 2 * link->options.delay + link->options.jitter;
    if (due > link->reliable_due)
      link->reliable_due = due;
    return enqueue(link, link->reliable_due, delivery, message);
  }
  if (happens(link, link->options.loss))
    return true;
  if (!enqueue(link, due, delivery, message))
    return false;
  return !happens(link, link->options.duplicates) ||
         enqueue(link, now + travel_time(link), delivery, message);
}

bool mt_link_take(mt_link *link, int64_t now, mt_delayed_message *delayed) {
  if (link->in_flight.count == 0 || link->in_flight.items[0].due > now)
    return false;
  *delayed = link->in_flight.items[0];
  mt_array_remove(&link->in_flight, 0);
  free((void *)link->delivered.data);
  link->delivered = delayed->message;
  link->bytes -= delayed->message.size;
  return true;
}

int64_t mt_link_next_due(const mt_link *link) {
  return link->in_flight.count > 0 ? link->in_flight.items[0].due : INT64_MAX;
}
