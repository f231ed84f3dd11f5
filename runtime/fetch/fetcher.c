#include "fetch/fetcher.h"

#include "base/text.h"
#include "fetch/transfer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MOST_UNDER_WAY = 2048, MOST_CONNECTIONS = 256, MOST_FOR_A_HOST = 64, IDLE_MS = 60000 };

typedef struct job {
  mt_transfer transfer;
  char room[16];
  uint64_t id;
  struct job *next;
} job;

struct mt_fetcher {
  mt_fetcher_options options;
  mt_fetch_access access;
  CURLM *multi; /* the thread's own, but for curl_multi_wakeup */
  uv_thread_t thread;
  uv_async_t wake;
  MT_ARRAY(job *) jobs;             /* the loop's list of all that it has not had back */
  _Atomic(job *) waiting, finished; /* the newest first */
  atomic_bool stopping;
};

static void push(_Atomic(job *) *stack, job *item) {
  item->next = atomic_load(stack);
  while (!atomic_compare_exchange_weak(stack, &item->next, item)) {
  }
}

/* The oldest first. */
static job *take_all(_Atomic(job *) *stack) {
  job *list = NULL;
  for (job *item = atomic_exchange(stack, NULL), *next; item; item = next) {
    next = item->next;
    item->next = list;
    list = item;
  }
  return list;
}

/* The thread */

static void go_on(mt_fetcher *fetcher, job *item, bool is_ready) {
  if (is_ready && mt_curl->multi_add_handle(fetcher->multi, item->transfer.curl) == CURLM_OK)
    return;
  if (is_ready)
    mt_transfer_performed(&item->transfer, CURLE_OUT_OF_MEMORY);
  mt_curl->easy_cleanup(item->transfer.curl);
  item->transfer.curl = NULL;
  push(&fetcher->finished, item);
  uv_async_send(&fetcher->wake);
}

static void run(void *context) {
  mt_fetcher *fetcher = context;
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, NULL); /* SIGPIPE above all */
  while (!atomic_load(&fetcher->stopping)) {
    for (job *item = take_all(&fetcher->waiting), *next; item; item = next) {
      next = item->next;
      go_on(fetcher, item, mt_transfer_begin(&item->transfer));
    }
    int count;
    mt_curl->multi_perform(fetcher->multi, &count);
    for (const CURLMsg *message; (message = mt_curl->multi_info_read(fetcher->multi, &count));) {
      CURLcode result = message->data.result;
      void *pointer = NULL;
      mt_curl->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &pointer);
      job *item = pointer;
      mt_curl->multi_remove_handle(fetcher->multi, item->transfer.curl);
      go_on(fetcher, item, mt_transfer_performed(&item->transfer, result));
    }
    mt_curl->multi_poll(fetcher->multi, NULL, 0, IDLE_MS, NULL);
  }
}

/* The loop */

static void free_job(job *item) {
  mt_transfer_free(&item->transfer);
  free(item);
}

static void collect(uv_async_t *wake) {
  mt_fetcher *fetcher = wake->data;
  for (job *item = take_all(&fetcher->finished), *next; item; item = next) {
    next = item->next;
    mt_array_remove_item(&fetcher->jobs, item);
    if (!item->transfer.answer.failed) /* the room's own timeout ends that one */
      fetcher->options.done(fetcher->options.context, item->room, item->id,
                            mt_buffer_bytes(&item->transfer.answer));
    free_job(item);
  }
}

mt_fetch_key mt_fetch_key_of(const char *room, uint64_t id) {
  mt_fetch_key key;
  snprintf(key.text, sizeof key.text, "%s-%" PRIu64, room, id);
  return key;
}

bool mt_fetcher_start(mt_fetcher *fetcher, const char *room, uint64_t id, mt_bytes request) {
  job *item = fetcher->jobs.count < MOST_UNDER_WAY ? malloc(sizeof *item) : NULL;
  if (!item)
    return false;
  *item = (job){{&fetcher->access, .most_bytes = fetcher->options.most_bytes}, .id = id};
  mt_text_copy(item->room, sizeof item->room, mt_bytes_of_text(room));
  mt_fetch_key key = mt_fetch_key_of(item->room, id);
  mt_text_copy(item->transfer.key, sizeof item->transfer.key, mt_bytes_of_text(key.text));
  mt_buffer_append(&item->transfer.request, request.data, request.size);
  if (item->transfer.request.failed || !mt_array_push(&fetcher->jobs, item)) {
    free_job(item);
    return false;
  }
  push(&fetcher->waiting, item);
  mt_curl->multi_wakeup(fetcher->multi);
  return true;
}

bool mt_fetcher_has(const mt_fetcher *fetcher, const char *key) {
  MT_EACH (item, &fetcher->jobs) {
    if (strcmp((*item)->transfer.key, key) == 0)
      return true;
  }
  return false;
}

void mt_fetcher_each_of(const mt_fetcher *fetcher, const char *room,
                        void (*visit)(void *context, const char *room, uint64_t id,
                                      mt_bytes request),
                        void *context) {
  MT_EACH (item, &fetcher->jobs) {
    if (strcmp((*item)->room, room) == 0)
      visit(context, room, (*item)->id, mt_buffer_bytes(&(*item)->transfer.request));
  }
}

static void free_fetcher(mt_fetcher *fetcher) {
  MT_EACH (item, &fetcher->jobs)
    free_job(*item);
  mt_array_free(&fetcher->jobs);
  mt_curl->multi_cleanup(fetcher->multi);
  mt_fetch_access_free(&fetcher->access);
  free(fetcher);
}

static void on_closed(uv_handle_t *wake) {
  free_fetcher(wake->data);
}

mt_fetcher *mt_fetcher_open(uv_loop_t *loop, const mt_fetcher_options *options, mt_error *error) {
  if (!mt_libcurl_load(error))
    return NULL;
  mt_fetcher *fetcher = calloc(1, sizeof *fetcher);
  if (!fetcher) {
    mt_fail_memory(error);
    return NULL;
  }
  fetcher->options = *options;
  fetcher->multi = mt_curl->multi_init();
  if (!mt_fetch_access_parse(&fetcher->access, options->prefixes, options->secrets, error) ||
      !((fetcher->multi && uv_async_init(loop, &fetcher->wake, collect) == 0) ||
        mt_fail(error, "can't start libcurl"))) {
    free_fetcher(fetcher);
    return NULL;
  }
  fetcher->wake.data = fetcher;
  mt_curl->multi_setopt(fetcher->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)MOST_CONNECTIONS);
  mt_curl->multi_setopt(fetcher->multi, CURLMOPT_MAX_HOST_CONNECTIONS, (long)MOST_FOR_A_HOST);
  if (uv_thread_create(&fetcher->thread, run, fetcher) == 0)
    return fetcher;
  uv_close((uv_handle_t *)&fetcher->wake, on_closed);
  mt_error_set(error, "can't start the thread that fetches");
  return NULL;
}

void mt_fetcher_close(mt_fetcher *fetcher) {
  if (!fetcher)
    return;
  atomic_store(&fetcher->stopping, true);
  mt_curl->multi_wakeup(fetcher->multi);
  uv_thread_join(&fetcher->thread);
  uv_close((uv_handle_t *)&fetcher->wake, on_closed);
}
