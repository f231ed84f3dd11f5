#include "support/store_rig.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/redis.h"

enum { PATIENCE_SECONDS = 60 };

static void keep_log(void *context, int level, const char *source, const char *text) {
  (void)level;
  mt_buffer_printf(context, "%s: %s\n", source, text);
}

static mt_store_rig *create(void **state) {
  mt_store_rig *rig = calloc(1, sizeof *rig);
  assert_non_null(rig);
  uv_loop_init(&rig->loop);
  snprintf(rig->folder, sizeof rig->folder, "/tmp/moontick-store-XXXXXX");
  assert_non_null(mkdtemp(rig->folder));
  snprintf(rig->data, sizeof rig->data, "%s/données 100%%?", rig->folder);
  snprintf(rig->url, sizeof rig->url, "unix://:p%%40ss@%s/redis.sock?db=2", rig->folder);
  rig->log = (mt_log){.sink = keep_log, .context = &rig->logged};
  rig->options.log = &rig->log;
  *state = rig;
  return rig;
}

int mt_store_rig_in_memory(void **state) {
  mt_store_rig_open(create(state));
  return 0;
}

int mt_store_rig_on_disk(void **state) {
  mt_store_rig *rig = create(state);
  rig->options.folder = rig->data;
  mt_store_rig_open(rig);
  return 0;
}

int mt_store_rig_on_redis(void **state) {
  mt_store_rig *rig = create(state);
  mt_store_rig_start_redis(rig);
  rig->options.redis = rig->url;
  mt_store_rig_open(rig);
  return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

int mt_store_rig_destroy(void **state) {
  mt_store_rig *rig = *state;
  mt_store_rig_close(rig);
  if (rig->redis)
    mt_store_rig_stop_redis(rig);
  uv_run(&rig->loop, UV_RUN_NOWAIT);
  assert_int_equal(uv_loop_close(&rig->loop), 0);
  nftw(rig->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  mt_buffer_free(&rig->logged);
  mt_buffer_free(&rig->rows);
  mt_buffer_free(&rig->text);
  free(rig);
  return 0;
}

void mt_store_rig_open(mt_store_rig *rig) {
  rig->store = mt_store_open(&rig->loop, &rig->options, &rig->error);
  assert_ok(rig->store, rig->error);
}

void mt_store_rig_close(mt_store_rig *rig) {
  assert_ok(mt_store_close(rig->store, &rig->error), rig->error);
  rig->store = NULL;
}

void mt_store_rig_start_redis(mt_store_rig *rig) {
  rig->redis = fork();
  if (rig->redis == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp("redis-server", "redis-server", "--dir", rig->folder, "--port", "0", "--unixsocket",
           "redis.sock", "--requirepass", "p@ss", "--appendonly", "yes", "--save", "", "--logfile",
           "redis.log", NULL);
    _exit(1);
  }
  mt_redis *redis;
  int64_t deadline = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND;
  /* So that it counts players from 1, as the other stores do, and not from the clock. */
  const char *script = "return redis.call('HSETNX', 'mt:meta', 'last_player', 0)";
  while (!(redis = mt_redis_open(rig->url, script, &rig->error)) && mt_clock_now() < deadline) {
    if (waitpid(rig->redis, NULL, WNOHANG) != 0)
      fail_msg("redis-server didn't start; is it installed?");
    uv_sleep(5);
  }
  assert_ok(redis, rig->error);
  freeReplyObject(mt_redis_run_script(redis, &(mt_redis_arguments){0}, NULL));
  mt_redis_close(redis);
}

void mt_store_rig_stop_redis(mt_store_rig *rig) {
  kill(rig->redis, SIGKILL);
  waitpid(rig->redis, NULL, 0);
  rig->redis = 0;
}

void mt_store_rig_await_problem(mt_store_rig *rig, bool wanted) {
  int64_t deadline = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND;
  while ((mt_store_problem(rig->store) != NULL) != wanted) {
    assert_true(mt_clock_now() < deadline);
    uv_run(&rig->loop, UV_RUN_ONCE);
  }
}

static void describe(mt_buffer *out, const mt_row *row) {
  mt_bytes data = mt_bytes_of(row->data.data, row->data.size < 64 ? row->data.size : 64);
  switch ((mt_row_kind)row->kind) {
  case MT_ROW_SALT:
    break;
  case MT_ROW_PLAYER:
    mt_buffer_printf(out, "player %u", row->player);
    break;
  case MT_ROW_BAN:
    mt_buffer_printf(out, "ban %s %s", row->target, row->reason);
    break;
  case MT_ROW_PROFILE:
    mt_buffer_printf(out, "profile %u %s %.*s", row->player, row->mode, MT_BYTES_ARGS(data));
    break;
  case MT_ROW_SCORE:
    mt_buffer_printf(out, "%s/%s %u %s %g", row->mode, row->board, row->player, row->name,
                     row->score);
    break;
  case MT_ROW_ROOM:
    mt_buffer_printf(out, "room %s %" PRIu64 ".%" PRIu64 " [%s%.*s]", row->room, row->fence,
                     row->serial, row->reason, MT_BYTES_ARGS(data));
    break;
  case MT_ROW_MODE:
    mt_buffer_printf(out, "%s/%s [%s] %.*s", row->mode, row->name, row->bundle,
                     MT_BYTES_ARGS(data));
    break;
  case MT_ROW_VALUE:
    mt_buffer_printf(out, "%s/%s v%" PRIu64 " [%.*s]", row->mode, row->name, row->version,
                     MT_BYTES_ARGS(data));
    break;
  case MT_ROW_OUTCOME:
    mt_buffer_printf(out, "%" PRIu64 " made %" PRIu64, row->serial, row->version);
    mt_buffer_printf(out, "%s", row->quota ? " (full)" : "");
    break;
  case MT_ROW_MESSAGE:
    mt_buffer_printf(out, "%s [%.*s]", row->name, MT_BYTES_ARGS(data));
    break;
  case MT_ROW_BUNDLE:
    mt_buffer_printf(out, "%.*s", MT_BYTES_ARGS(data));
    break;
  }
}

void mt_store_rig_take(void *context, const mt_store_result *result) {
  mt_store_rig *rig = context;
  rig->answered = true;
  rig->status = result->status;
  snprintf(rig->key, sizeof rig->key, "%s", result->key);
  mt_buffer_clear(&rig->rows);
  mt_buffer_clear(&rig->text);
  mt_buffer_printf(&rig->text, "%s", result->error);
  for (size_t i = 0; i < result->count; i++) {
    mt_buffer_printf(&rig->text, "%s", i ? "; " : "");
    describe(&rig->text, &result->rows[i]);
    mt_row_write(&rig->rows, &result->rows[i]);
  }
}

const char *mt_store_rig_wait(mt_store_rig *rig, bool accepted) {
  assert_true(accepted);
  for (rig->answered = false; !rig->answered;)
    uv_run(&rig->loop, UV_RUN_ONCE);
  return mt_buffer_text(&rig->text);
}

const char *mt_store_rig_hello(mt_store_rig *rig, const char *key) {
  mt_store_caller caller = {.key = mt_bytes_of_text(key), .address = "192.0.2.1"};
  return ASK(rig, mt_store_identify, &caller);
}

const char *mt_store_rig_commit(mt_store_rig *rig, const mt_row *rows) {
  mt_buffer list = {0};
  for (; rows->kind; rows++)
    mt_row_write(&list, rows);
  const char *answer = ASK(rig, mt_store_commit, mt_buffer_bytes(&list));
  mt_buffer_free(&list);
  return answer;
}
