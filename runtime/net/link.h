/* A model of one direction of a bad network. Time is passed in and chance is seeded, so the same
 * calls give the same deliveries, on a real clock or a simulated one. */
#ifndef MT_NET_LINK_H
#define MT_NET_LINK_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/random.h"

typedef enum mt_delivery {
  MT_RELIABLE,   /* arrives once, in order */
  MT_UNRELIABLE, /* may be lost, and isn't sent to a reader that has fallen behind */
  MT_LATEST,     /* unreliable, and replaces the last such message if that is still waiting */
} mt_delivery;

/* Times are in nanoseconds and one way: half of a round trip's. */
typedef struct mt_link_options {
  int64_t delay;
  int64_t jitter;    /* a message takes up to this much more or less, so some overtake others */
  double loss;       /* 0 to 1. A reliable message is sent again a round trip later instead */
  double duplicates; /* 0 to 1; never of a reliable message */
  uint64_t seed;
} mt_link_options;

typedef struct mt_delayed_message {
  int64_t due;
  mt_delivery delivery;
  mt_bytes message;
} mt_delayed_message;

typedef struct mt_link {
  mt_link_options options;
  mt_random random;
  MT_ARRAY(mt_delayed_message) in_flight; /* soonest first */
  size_t bytes;                           /* in flight */
  int64_t reliable_due;                   /* no later reliable message arrives before this */
  mt_bytes delivered;                     /* the last one taken */
} mt_link;

mt_link mt_link_of(mt_link_options options);
void mt_link_free(mt_link *link);

/* Copies the message. False when out of memory. */
bool mt_link_send(mt_link *link, int64_t now, mt_delivery delivery, mt_bytes message);

/* Takes the next message that has arrived by `now`. Its bytes are good until the next take. */
bool mt_link_take(mt_link *link, int64_t now, mt_delayed_message *delayed);

/* When the next one arrives; INT64_MAX when none is in flight. */
int64_t mt_link_next_due(const mt_link *link);

#endif
