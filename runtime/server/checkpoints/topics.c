#include "server/checkpoints/topics.h"

/* Alone, a server knows when there is news, and polls only for rooms that have been still. */
enum { CLUSTER_POLL_MS = 50, LONE_POLL_MS = 500 };

/* Messages wait for such a one in the store, rather than in its inbox. */
static bool is_ready(const mt_listener *listener) {
  return listener->last > 0 && !mt_match_is_still(listener->match) && !listener->match->frozen;
}

static bool wants(const mt_listener *listener, const char *topic) {
  mt_reader topics = mt_reader_of(mt_buffer_bytes(&listener->topics));
  while (mt_reader_more(&topics)) {
    if (mt_bytes_is(mt_read_sized(&topics), topic))
      return true;
  }
  return false;
}

static void serve(mt_listener *listener, const mt_store_result *result) {
  for (const mt_row *row = result->rows; row && row < result->rows + result->count; row++) {
    if (row->serial <= listener->last)
      continue;
    if (wants(listener, row->name) &&
        !mt_match_post(listener->match, MT_EVENT_TOPIC, row->serial, row->data))
      return;
    listener->last = row->serial;
  }
}

static void on_messages(void *context, const mt_store_result *result) {
  mt_topics *topics = context;
  topics->asking = false;
  MT_EACH (listener, &topics->listeners) {
    if (is_ready(listener) && listener->last >= topics->asked_after)
      serve(listener, result);
  }
  if (topics->has_news || result->count == MT_STORE_MESSAGES_AT_ONCE)
    mt_topics_poll(topics);
}

/* Tells the room too, so that a restored one knows where to go on from. */
static void start_at(mt_listener *listener, uint64_t last) {
  listener->last = last;
  mt_match_post(listener->match, MT_EVENT_TOPIC, last, (mt_bytes){0});
}

static void on_latest(void *context, const mt_store_result *result) {
  mt_topics *topics = context;
  MT_EACH (listener, &topics->listeners) {
    if (listener->last == 0 && result->status == MT_STORE_OK)
      start_at(listener, result->count > 0 ? result->rows[0].serial : 1);
  }
}

static void ask_latest(mt_topics *topics) {
  mt_store_latest_message(topics->context->store, on_latest, topics);
}

void mt_topics_poll(mt_topics *topics) {
  topics->has_news = topics->asking;
  if (topics->asking)
    return;
  uint64_t after = UINT64_MAX;
  MT_EACH (listener, &topics->listeners)
    after = is_ready(listener) && listener->last < after ? listener->last : after;
  topics->asked_after = after;
  topics->asking =
      after < UINT64_MAX && mt_store_messages(topics->context->store, after, on_messages, topics);
}

static void on_timer(uv_timer_t *timer) {
  mt_topics *topics = timer->data;
  bool has_new = false;
  MT_EACH (listener, &topics->listeners)
    has_new |= listener->last == 0;
  if (has_new && !mt_store_problem(topics->context->store))
    ask_latest(topics);
  mt_topics_poll(topics);
}

static mt_listener *find(const mt_topics *topics, const mt_match *match) {
  MT_EACH (listener, &topics->listeners) {
    if (listener->match == match)
      return listener;
  }
  return NULL;
}

void mt_topics_listen(mt_topics *topics, mt_match *match, const mt_item *effect) {
  mt_listener *listener = find(topics, match);
  if (listener && listener->last > 0)
    start_at(listener, listener->last); /* what came before a new topic's handler isn't for it */
  if (!listener && mt_array_push(&topics->listeners, (mt_listener){match, .last = effect->id}))
    listener = &topics->listeners.items[topics->listeners.count - 1];
  if (listener) {
    mt_buffer_clear(&listener->topics);
    mt_buffer_append(&listener->topics, effect->data.data, effect->data.size);
  }
  if (!listener || listener->topics.failed) {
    mt_log_write(&topics->context->log, MT_ERROR, "store",
                 "room %s won't hear its topics until its next reload: out of memory",
                 match->options.id);
    return;
  }
  if (listener->last == 0)
    ask_latest(topics); /* at once, so that it is ahead of the room's own first message */
  uint64_t every = topics->context->options->redis ? CLUSTER_POLL_MS : LONE_POLL_MS;
  if (!uv_is_active((uv_handle_t *)&topics->timer))
    uv_timer_start(&topics->timer, on_timer, 0, every);
}

void mt_topics_forget(mt_topics *topics, const mt_match *match) {
  mt_listener *listener = find(topics, match);
  if (!listener)
    return;
  mt_buffer_free(&listener->topics);
  mt_array_remove(&topics->listeners, (size_t)(listener - topics->listeners.items));
  if (topics->listeners.count == 0)
    uv_timer_stop(&topics->timer);
}

void mt_topics_open(mt_topics *topics, mt_context *context) {
  topics->context = context;
  uv_timer_init(&context->loop, &topics->timer);
  topics->timer.data = topics;
}

void mt_topics_close(mt_topics *topics) {
  MT_EACH (listener, &topics->listeners)
    mt_buffer_free(&listener->topics);
  mt_array_free(&topics->listeners);
}
