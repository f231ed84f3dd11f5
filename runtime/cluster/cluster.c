/* The loop's side of the cluster: each request is a call of cluster.lua. */
#include "cluster/cluster.h"

#include <sodium.h>
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "store/redis.h"
#include "system/work_queue.h"

enum { HEARTBEATS_PER_LEASE = 10, LONGEST_HEARTBEAT_MS = 500, AUDIT_EVERY_MS = 3000 };

extern const unsigned char mt_cluster_script[];

/* A connection with its thread. */
typedef struct channel {
  mt_redis *redis;
  mt_work_queue *queue;
} channel;

struct mt_cluster {
  channel requests;
  channel inbox; /* apart, since waiting for a message blocks */
  char node[MT_NODE_ID_SIZE];
  mt_buffer address, peers;
  uint32_t lease_ms;
  mt_cluster_handlers handlers;

  uv_timer_t timer;
  unsigned heartbeats_under_way;
  bool listening, leaving;
  int64_t steady_since; /* when the present run of good heartbeats began */
  int64_t last_heartbeat, audit_at;
  uint64_t release; /* the newest that this node has seen */
  mt_error problem;
};

typedef struct request {
  mt_work_item item;
  mt_cluster *cluster;
  mt_redis_arguments arguments;
  redisReply *reply;
  mt_error error;
  mt_cluster_done *done;
  void *context;
} request;

static void free_request(request *asked) {
  mt_buffer_free(&asked->arguments);
  freeReplyObject(asked->reply);
  free(asked);
}

static void run_request(mt_work_item *item, bool ends_batch) {
  (void)ends_batch;
  request *asked = (request *)item;
  asked->reply =
      mt_redis_run_script(asked->cluster->requests.redis, &asked->arguments, &asked->error);
}

static mt_cluster_owner read_owner(redisReply *const *field) {
  return (mt_cluster_owner){.room = field[0]->str,
                            .node = field[1]->str,
                            .fence = (uint64_t)field[2]->integer,
                            .data = mt_bytes_of(field[3]->str, field[3]->len),
                            .silent = field[4]->integer != 0};
}

static void finish_request(mt_work_item *item) {
  request *asked = (request *)item;
  MT_ARRAY(mt_cluster_owner) items = {0};
  mt_cluster_answer answer = {.error = asked->reply ? NULL : asked->error.text};
  for (size_t i = 0; !answer.error && i < asked->reply->elements; i++)
    if (!mt_array_push(&items, read_owner(asked->reply->element[i]->element)))
      answer.error = "out of memory";
  answer.items = items.items;
  answer.count = answer.error ? 0 : items.count;
  /* Whatever this request should have changed, the next good heartbeat has put right. */
  if (answer.error)
    asked->cluster->steady_since = 0;
  if (asked->done)
    asked->done(asked->context, &answer);
  mt_array_free(&items);
  free_request(asked);
}

static mt_redis_arguments operation(const mt_cluster *cluster, const char *name) {
  mt_redis_arguments arguments = {0};
  mt_redis_add_text(&arguments, name);
  mt_redis_add_text(&arguments, cluster->node);
  return arguments;
}

/* Takes the arguments, even on failure. */
static bool add_request(mt_cluster *cluster, const channel *to, mt_work_item item,
                        mt_redis_arguments *arguments, mt_cluster_done *done, void *context) {
  request *asked = arguments->failed ? NULL : malloc(sizeof *asked);
  if (!asked) {
    mt_buffer_free(arguments);
    return false;
  }
  item.bytes = arguments->capacity;
  *asked = (request){item, cluster, *arguments, .done = done, .context = context};
  if (to->queue && mt_work_queue_add(to->queue, &asked->item))
    return true;
  free_request(asked);
  return false;
}

static bool submit(mt_cluster *cluster, mt_redis_arguments *arguments, mt_cluster_done *done,
                   void *context) {
  mt_work_item item = {.run = run_request, .finish = finish_request};
  return add_request(cluster, &cluster->requests, item, arguments, done, context);
}

/* Messages */

static void await_message(mt_cluster *cluster);

static void run_wait(mt_work_item *item, bool ends_batch) {
  (void)ends_batch;
  request *asked = (request *)item;
  asked->reply = mt_redis_run_command(asked->cluster->inbox.redis, &asked->arguments, NULL);
}

static void finish_wait(mt_work_item *item) {
  request *asked = (request *)item;
  mt_cluster *cluster = asked->cluster;
  const redisReply *popped =
      asked->reply && asked->reply->elements == 2 ? asked->reply->element[1] : NULL;
  enum { FROM_SIZE = MT_NODE_ID_SIZE - 1 };
  if (popped && popped->len > FROM_SIZE && !cluster->leaving) {
    char from[MT_NODE_ID_SIZE] = {0};
    memcpy(from, popped->str, FROM_SIZE);
    cluster->handlers.message(cluster->handlers.context, from,
                              mt_bytes_of(popped->str + FROM_SIZE, popped->len - FROM_SIZE));
  }
  cluster->listening = false;
  if (asked->reply) /* after a failure, the next heartbeat tries again */
    await_message(cluster);
  free_request(asked);
}

static void await_message(mt_cluster *cluster) {
  if (cluster->listening || cluster->leaving)
    return;
  char key[64];
  snprintf(key, sizeof key, "mt:inbox:%s", cluster->node);
  mt_redis_arguments arguments = {0};
  mt_redis_add_text(&arguments, "BLPOP");
  mt_redis_add_text(&arguments, key);
  mt_redis_add_text(&arguments, "1");
  mt_work_item item = {.run = run_wait, .finish = finish_wait};
  cluster->listening = add_request(cluster, &cluster->inbox, item, &arguments, NULL, NULL);
}

/* The heartbeat. Its answer is a mixed list, in which `node` says what each item is. */

static void take_heartbeat_item(mt_cluster *cluster, const mt_cluster_owner *item) {
  const mt_cluster_handlers *handlers = &cluster->handlers;
  if (strcmp(item->node, "own") == 0) {
    handlers->owns(handlers->context, item->room, item->fence);
  } else if (strcmp(item->node, "release") == 0 && item->fence > cluster->release) {
    cluster->release = item->fence;
    if (item->data.size > 0)
      handlers->released(handlers->context, item->data);
  }
}

/* After an outage every lease looks spent, so an empty list is less use than the old one. */
static void take_peers(mt_cluster *cluster, const mt_cluster_answer *answer) {
  mt_buffer peers = {0};
  MT_EACH (item, answer) {
    if (strcmp(item->node, "peer") == 0)
      mt_buffer_sized(&peers, item->data);
  }
  if (peers.failed || peers.size == 0 ||
      mt_bytes_equal(mt_buffer_bytes(&peers), mt_buffer_bytes(&cluster->peers))) {
    mt_buffer_free(&peers);
    return;
  }
  mt_buffer_free(&cluster->peers);
  cluster->peers = peers;
  cluster->handlers.peers_changed(cluster->handlers.context);
}

static void on_heartbeat(void *context, const mt_cluster_answer *answer) {
  mt_cluster *cluster = context;
  cluster->heartbeats_under_way--;
  mt_error_set(&cluster->problem, "%s", answer->error ? answer->error : "");
  if (answer->error || cluster->leaving)
    return;
  cluster->last_heartbeat = mt_clock_now();
  bool lapsed = answer->count > 0 && strcmp(answer->items[0].node, "lapsed") == 0;
  if (lapsed || cluster->steady_since == 0) {
    cluster->steady_since = cluster->last_heartbeat;
    cluster->handlers.rejoined(cluster->handlers.context);
  }
  take_peers(cluster, answer);
  for (size_t i = 0; i < answer->count; i++)
    take_heartbeat_item(cluster, &answer->items[i]);
  await_message(cluster);
}

/* When Redis comes back, or this node does, every lease looks spent. Only after a whole lease of
 * good heartbeats is another node's silence its own. */
static bool can_judge_others(const mt_cluster *cluster, int64_t now) {
  int64_t lease = cluster->lease_ms * MT_MILLISECOND;
  return cluster->steady_since != 0 && now - cluster->steady_since >= lease &&
         now - cluster->last_heartbeat < lease / 2;
}

void mt_cluster_heartbeat(mt_cluster *cluster) {
  mt_cluster_status status = {0};
  cluster->handlers.advertise(cluster->handlers.context, &status);
  int64_t now = mt_clock_now();
  bool audit = now >= cluster->audit_at;
  if (audit)
    cluster->audit_at = now + AUDIT_EVERY_MS * MT_MILLISECOND;

  mt_redis_arguments arguments = operation(cluster, "heartbeat");
  mt_buffer_sized(&arguments, mt_buffer_bytes(&cluster->address));
  mt_buffer_sized(&arguments, mt_buffer_bytes(&status.details));
  mt_redis_add_number(&arguments, cluster->lease_ms);
  mt_redis_add_number(&arguments, status.accepting ? (double)status.load : -1);
  mt_redis_add_number(&arguments, can_judge_others(cluster, now));
  mt_redis_add_number(&arguments, audit);
  mt_redis_add_number(&arguments, (double)cluster->release);
  arguments.failed |= status.details.failed;
  mt_buffer_free(&status.details);
  cluster->heartbeats_under_way += submit(cluster, &arguments, on_heartbeat, cluster);
}

static void heartbeat_when_due(uv_timer_t *timer) {
  mt_cluster *cluster = timer->data;
  if (cluster->heartbeats_under_way == 0)
    mt_cluster_heartbeat(cluster);
}

/* Joining and leaving */

static bool open_channel(channel *opened, uv_loop_t *loop, const char *url, mt_error *error) {
  opened->redis = mt_redis_open(url, (const char *)mt_cluster_script, error);
  opened->queue = opened->redis ? mt_work_queue_start(loop, error) : NULL;
  return opened->queue != NULL;
}

static void close_channel(channel *closed) {
  mt_work_queue_stop(closed->queue);
  mt_redis_close(closed->redis);
  *closed = (channel){0};
}

static bool enter(mt_cluster *cluster, mt_error *error) {
  mt_redis_arguments arguments = operation(cluster, "enter");
  mt_buffer_sized(&arguments, mt_buffer_bytes(&cluster->address));
  mt_redis_add_number(&arguments, cluster->lease_ms);
  redisReply *reply = mt_redis_run_script(cluster->requests.redis, &arguments, error);
  mt_buffer_free(&arguments);
  if (!reply)
    return false;
  cluster->release = (uint64_t)reply->integer;
  freeReplyObject(reply);
  return true;
}

mt_cluster *mt_cluster_join(uv_loop_t *loop, const mt_cluster_options *options, mt_error *error) {
  mt_cluster *cluster = sodium_init() < 0 ? NULL : calloc(1, sizeof *cluster);
  if (!cluster) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  unsigned char id[MT_NODE_ID_SIZE / 2];
  randombytes_buf(id, sizeof id);
  sodium_bin2hex(cluster->node, sizeof cluster->node, id, sizeof id);
  mt_buffer_append(&cluster->address, options->address.data, options->address.size);
  cluster->lease_ms = options->lease_ms;
  cluster->handlers = options->handlers;
  uv_timer_init(loop, &cluster->timer);
  cluster->timer.data = cluster;

  sigset_t signals = mt_write_signals_block();
  bool joined = (!cluster->address.failed || mt_fail_memory(error)) &&
                open_channel(&cluster->requests, loop, options->redis, error) &&
                open_channel(&cluster->inbox, loop, options->redis, error) && enter(cluster, error);
  mt_write_signals_restore(&signals);
  if (!joined) {
    mt_cluster_leave(cluster);
    return NULL;
  }
  uint64_t every = options->lease_ms / HEARTBEATS_PER_LEASE + 1;
  uv_timer_start(&cluster->timer, heartbeat_when_due, 0,
                 every < LONGEST_HEARTBEAT_MS ? every : LONGEST_HEARTBEAT_MS);
  return cluster;
}

static void free_cluster(uv_handle_t *timer) {
  mt_cluster *cluster = timer->data;
  mt_buffer_free(&cluster->address);
  mt_buffer_free(&cluster->peers);
  free(cluster);
}

void mt_cluster_leave(mt_cluster *cluster) {
  if (!cluster)
    return;
  cluster->leaving = true;
  mt_redis_arguments arguments = operation(cluster, "leave");
  submit(cluster, &arguments, NULL, NULL);
  close_channel(&cluster->requests);
  close_channel(&cluster->inbox);
  uv_close((uv_handle_t *)&cluster->timer, free_cluster);
}

const char *mt_cluster_node(const mt_cluster *cluster) {
  return cluster->node;
}

const char *mt_cluster_problem(const mt_cluster *cluster) {
  return cluster->problem.text[0] ? cluster->problem.text : NULL;
}

mt_bytes mt_cluster_peers(const mt_cluster *cluster) {
  return mt_buffer_bytes(&cluster->peers);
}

/* Requests */

bool mt_cluster_nodes(mt_cluster *cluster, mt_cluster_done *done, void *context) {
  mt_redis_arguments arguments = operation(cluster, "nodes");
  return submit(cluster, &arguments, done, context);
}

static void add_listing(mt_redis_arguments *arguments, const mt_listing *listing) {
  mt_redis_add_text(arguments, listing->room);
  mt_redis_add_number(arguments, (double)listing->fence);
  mt_redis_add_text(arguments, listing->pool);
  mt_redis_add_number(arguments, listing->capacity);
  mt_buffer_sized(arguments, listing->entry);
  mt_buffer_sized(arguments, listing->tags);
}

bool mt_cluster_list(mt_cluster *cluster, const mt_listing *listing, mt_cluster_done *done,
                     void *context) {
  mt_redis_arguments arguments = operation(cluster, "list");
  add_listing(&arguments, listing);
  mt_redis_add_number(&arguments, listing->with_seats);
  for (size_t i = 0; i < listing->seat_count; i++)
    mt_redis_add_number(&arguments, listing->seats[i]);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_unlist(mt_cluster *cluster, const char *room) {
  mt_redis_arguments arguments = operation(cluster, "unlist");
  mt_redis_add_text(&arguments, room);
  return submit(cluster, &arguments, NULL, NULL);
}

bool mt_cluster_rooms(mt_cluster *cluster, mt_cluster_done *done, void *context) {
  mt_redis_arguments arguments = operation(cluster, "rooms");
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_find_room(mt_cluster *cluster, const char *room, mt_cluster_done *done,
                          void *context) {
  mt_redis_arguments arguments = operation(cluster, "find_room");
  mt_redis_add_text(&arguments, room);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_find_seat(mt_cluster *cluster, uint32_t player, mt_cluster_done *done,
                          void *context) {
  mt_redis_arguments arguments = operation(cluster, "find_seat");
  mt_redis_add_number(&arguments, player);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_place(mt_cluster *cluster, const mt_placement *placement,
                      const mt_listing *new_room, mt_bytes message, mt_cluster_done *done,
                      void *context) {
  mt_redis_arguments arguments = operation(cluster, "place");
  add_listing(&arguments, new_room);
  mt_redis_add_number(&arguments, placement->player);
  mt_buffer_sized(&arguments, message);
  mt_redis_add_text(&arguments, placement->refused_by);
  mt_redis_add_number(&arguments, placement->was_seated);
  mt_redis_add_number(&arguments, placement->most_rooms);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_place_party(mt_cluster *cluster, uint32_t seats, const char *passed,
                            const mt_listing *new_room, mt_cluster_done *done, void *context) {
  mt_redis_arguments arguments = operation(cluster, "place_party");
  add_listing(&arguments, new_room);
  mt_redis_add_number(&arguments, seats);
  mt_redis_add_text(&arguments, passed);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_seat(mt_cluster *cluster, uint32_t player, const char *room, mt_cluster_done *done,
                     void *context) {
  mt_redis_arguments arguments = operation(cluster, "seat");
  mt_redis_add_number(&arguments, player);
  mt_redis_add_text(&arguments, room);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_unseat(mt_cluster *cluster, uint32_t player, const char *room) {
  mt_redis_arguments arguments = operation(cluster, "unseat");
  mt_redis_add_number(&arguments, player);
  mt_redis_add_text(&arguments, room);
  return submit(cluster, &arguments, NULL, NULL);
}

bool mt_cluster_transfer(mt_cluster *cluster, const char *room, const char *node, mt_bytes message,
                         mt_cluster_done *done, void *context) {
  mt_redis_arguments arguments = operation(cluster, "transfer");
  mt_redis_add_text(&arguments, room);
  mt_redis_add_text(&arguments, node);
  mt_buffer_sized(&arguments, message);
  return submit(cluster, &arguments, done, context);
}

bool mt_cluster_send(mt_cluster *cluster, const char *node, mt_bytes message) {
  mt_redis_arguments arguments = operation(cluster, "send");
  mt_redis_add_text(&arguments, node);
  mt_buffer_sized(&arguments, message);
  return submit(cluster, &arguments, NULL, NULL);
}

bool mt_cluster_release(mt_cluster *cluster, mt_bytes release, mt_cluster_done *done,
                        void *context) {
  mt_redis_arguments arguments = operation(cluster, "release");
  mt_buffer_sized(&arguments, release);
  return submit(cluster, &arguments, done, context);
}
