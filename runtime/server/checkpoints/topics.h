/* Brings rooms the messages of the topics that they listen to.
 *
 * The store numbers all messages, and keeps the latest. A room's state has the number of the last
 * that it heard, so one that is restored, or was paused, goes on from there and hears each once. */
#ifndef MT_SERVER_CHECKPOINTS_TOPICS_H
#define MT_SERVER_CHECKPOINTS_TOPICS_H

#include "server/matches/match.h"

typedef struct mt_listener {
  mt_match *match;
  mt_buffer topics; /* each sized */
  uint64_t last;    /* the message up to which it has been served; 0 until that is known */
} mt_listener;

/* All zeroes is fine to close. */
typedef struct mt_topics {
  mt_context *context;
  MT_ARRAY(mt_listener) listeners;
  uv_timer_t timer;
  uint64_t asked_after;
  bool asking, has_news;
} mt_topics;

void mt_topics_open(mt_topics *topics, mt_context *context);
void mt_topics_close(mt_topics *topics); /* after the store */

/* Takes an MT_EFFECT_LISTEN. */
void mt_topics_listen(mt_topics *topics, mt_match *match, const mt_item *effect);
void mt_topics_forget(mt_topics *topics, const mt_match *match);

/* Looks for messages now, and not only at the next turn. */
void mt_topics_poll(mt_topics *topics);

#endif
