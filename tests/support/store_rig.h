/* A store in a temporary folder, a redis-server of its own on a Unix socket there, and calls that
 * wait for the store's answer. */
#ifndef MT_TESTS_SUPPORT_STORE_RIG_H
#define MT_TESTS_SUPPORT_STORE_RIG_H

#include "store/store.h"
#include "support/test.h"

typedef struct mt_store_rig {
  uv_loop_t loop;
  char folder[64], data[96], url[128];
  pid_t redis; /* 0 while none runs */
  mt_log log;
  mt_buffer logged;
  mt_store_options options;
  mt_store *store;

  /* The last answer. */
  bool answered;
  mt_store_status status;
  char key[MT_STORE_KEY_SIZE];
  mt_error error;
  mt_buffer rows;
  mt_buffer text; /* its rows in brief, joined by "; " */
} mt_store_rig;

/* cmocka set-ups, which leave the store open, and the teardown for all of them. */
int mt_store_rig_in_memory(void **state);
int mt_store_rig_on_disk(void **state);
int mt_store_rig_on_redis(void **state);
int mt_store_rig_destroy(void **state);

void mt_store_rig_open(mt_store_rig *rig);
void mt_store_rig_close(mt_store_rig *rig);

/* Redis keeps its data across a stop and a start. It wants the password in `rig->url`. */
void mt_store_rig_start_redis(mt_store_rig *rig);
void mt_store_rig_stop_redis(mt_store_rig *rig);

/* Runs the loop until the store has a problem, or has none. */
void mt_store_rig_await_problem(mt_store_rig *rig, bool wanted);

/* ASK(rig, mt_store_bans) makes the request, waits, and gives the answer's text, or its error. */
#define ASK(rig, request, ...) \
  mt_store_rig_wait(rig, request((rig)->store, ##__VA_ARGS__, mt_store_rig_take, rig))

/* COMMIT(rig, {row}, {row}...) */
#define COMMIT(rig, ...) mt_store_rig_commit(rig, (mt_row[]){__VA_ARGS__, {0}})
#define TEXT_BYTES(text) \
  { (const uint8_t *)(text), sizeof(text) - 1 }
#define ROOM(id, fence_, serial_, bundle_, state)                                         \
  {.kind = MT_ROW_ROOM,                                                                   \
   .room = (id),                                                                          \
   .mode = "duel",                                                                        \
   .fence = (fence_),                                                                     \
   .serial = (serial_),                                                                   \
   .bundle = (bundle_),                                                                   \
   .data = TEXT_BYTES(state)},                                                            \
  {                                                                                       \
    .kind = MT_ROW_BUNDLE, .bundle = (bundle_), .data = TEXT_BYTES("sources of " bundle_) \
  }
#define PROFILE(id, text) \
  { .kind = MT_ROW_PROFILE, .player = (id), .mode = "duel", .data = TEXT_BYTES(text) }
#define SCORE(serial_, id, keep_, score_)                                                       \
  {                                                                                             \
    .kind = MT_ROW_SCORE, .serial = (serial_), .player = (id), .mode = "duel", .board = "wins", \
    .name = "Zoë", .keep = (keep_), .score = (score_)                                           \
  }

#define TOP(mode_, count_) ((mt_board_query){.mode = (mode_), .board = "wins", .count = (count_)})

/* Identifies with a key, or as someone new when it is NULL. */
const char *mt_store_rig_hello(mt_store_rig *rig, const char *key);

const char *mt_store_rig_commit(mt_store_rig *rig, const mt_row *rows);
void mt_store_rig_take(void *context, const mt_store_result *result);
const char *mt_store_rig_wait(mt_store_rig *rig, bool accepted);

#endif
