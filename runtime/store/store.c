/* The loop's side of a store: turns calls into work items, and their output into results. */
#include "store/store.h"

#include <sodium.h>

#include "base/array.h"
#include "store/backend.h"
#include "system/work_queue.h"

enum { PROBE_EVERY_MS = 1000, PROBE_AGAIN_MS = 100, KEY_BYTES = 32 };

struct mt_store {
  mt_backend *backend; /* the thread's own */
  mt_work_queue *queue;
  const mt_log *log;
  uv_timer_t probe;
  bool probing, blocking;
  uint8_t salt[MT_STORE_SALT_SIZE];
  mt_error problem; /* "" while there is none */
};

typedef struct request {
  mt_work_item item;
  mt_store *store;
  mt_store_operation operation;
  mt_store_done *done;
  void *context;
  mt_buffer input, output;
  mt_store_status status;
  char *error;
  bool settled;  /* it ended a batch, so `problem` is news */
  char *problem; /* NULL if there was none */
  char key[MT_STORE_KEY_SIZE];
} request;

static void free_request(request *asked) {
  mt_buffer_free(&asked->input);
  mt_buffer_free(&asked->output);
  free(asked->error);
  free(asked->problem);
  free(asked);
}

static void run_request(mt_work_item *item, bool ends_batch) {
  request *asked = (request *)item;
  mt_backend *backend = asked->store->backend;
  mt_error error = {"out of memory"};
  asked->status = backend->run(backend, asked->operation, mt_buffer_bytes(&asked->input),
                               &asked->output, &error);
  if (asked->status == MT_STORE_OK && asked->output.failed)
    asked->status = MT_STORE_FAILED;
  if (asked->status != MT_STORE_OK)
    asked->error = strdup(error.text);
  asked->settled = ends_batch;
  if (ends_batch && !backend->settle(backend, &error)) {
    asked->problem = strdup(error.text);
    asked->settled = asked->problem != NULL;
  }
}

static void note_problem(mt_store *store, const char *problem) {
  if (problem && !mt_store_problem(store))
    mt_log_write(store->log, MT_ERROR, "store", "%s. Play goes on meanwhile", problem);
  if (!problem && mt_store_problem(store))
    mt_log_write(store->log, MT_INFO, "store", "writing has resumed");
  mt_error_set(&store->problem, "%s", problem ? problem : "");
}

static void finish_request(mt_work_item *item) {
  request *asked = (request *)item;
  if (asked->settled)
    note_problem(asked->store, asked->problem);

  MT_ARRAY(mt_row) rows = {0};
  mt_reader output = mt_reader_of(mt_buffer_bytes(&asked->output));
  for (mt_row row; asked->status == MT_STORE_OK && mt_row_read(&output, &row);)
    if (!mt_array_push(&rows, row))
      asked->status = MT_STORE_FAILED;

  mt_store_result result = {.status = asked->status, .error = "", .key = ""};
  if (asked->status == MT_STORE_OK) {
    result.rows = rows.items;
    result.count = rows.count;
  } else {
    result.error = asked->error ? asked->error : "out of memory";
  }
  if (asked->operation == MT_STORE_IDENTIFY && result.count > 0 &&
      rows.items[0].kind == MT_ROW_PLAYER)
    result.key = asked->key;
  if (asked->done)
    asked->done(asked->context, &result);
  mt_array_free(&rows);
  free_request(asked);
}

static request *new_request(mt_store *store, mt_store_operation operation, mt_store_done *done,
                            void *context) {
  request *asked = malloc(sizeof *asked);
  if (asked)
    *asked = (request){.item = {.run = run_request, .finish = finish_request},
                       .store = store,
                       .operation = operation,
                       .done = done,
                       .context = context};
  return asked;
}

static void run_at_once(request *asked) {
  sigset_t signals = mt_write_signals_block();
  run_request(&asked->item, true);
  mt_write_signals_restore(&signals);
  finish_request(&asked->item);
}

static bool submit(request *asked) {
  if (asked->store->blocking && !asked->input.failed) {
    run_at_once(asked);
    return true;
  }
  asked->item.bytes = asked->input.capacity;
  if (!asked->input.failed && mt_work_queue_add(asked->store->queue, &asked->item))
    return true;
  free_request(asked);
  return false;
}

static bool ask(mt_store *store, mt_store_operation operation, mt_row arguments,
                mt_store_done *done, void *context) {
  request *asked = new_request(store, operation, done, context);
  if (!asked)
    return false;
  mt_row_write(&asked->input, &arguments);
  return submit(asked);
}

static bool ask_with_rows(mt_store *store, mt_store_operation operation, mt_bytes rows,
                          mt_store_done *done, void *context) {
  request *asked = new_request(store, operation, done, context);
  if (!asked)
    return false;
  mt_buffer_append(&asked->input, rows.data, rows.size);
  return submit(asked);
}

static void probe(uv_timer_t *timer);

/* A Redis that comes back empty must hear soon which ids are taken. */
static void probed(void *context, const mt_store_result *result) {
  mt_store *store = context;
  store->probing = false;
  if (result->count > 0 && result->rows[0].data.size == sizeof store->salt)
    memcpy(store->salt, result->rows[0].data.data, sizeof store->salt);
  if (result->status != MT_STORE_OK)
    uv_timer_start(&store->probe, probe, PROBE_AGAIN_MS, PROBE_EVERY_MS);
}

/* Notices that trouble has begun or ended, even when nothing else is asked. */
static void probe(uv_timer_t *timer) {
  mt_store *store = timer->data;
  if (store->probing)
    return;
  store->probing = true;
  if (!ask(store, MT_STORE_PROBE, (mt_row){.data = {store->salt, sizeof store->salt}}, probed,
           store))
    store->probing = false;
}

mt_store *mt_store_open(uv_loop_t *loop, const mt_store_options *options, mt_error *error) {
  mt_store *store = sodium_init() < 0 ? NULL : calloc(1, sizeof *store);
  if (!store) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  store->log = options->log;
  sigset_t signals = mt_write_signals_block();
  store->backend = options->redis ? mt_redis_store_open(options->redis, options->folder, error)
                                  : mt_sqlite_store_open(options->folder, error);
  mt_write_signals_restore(&signals);
  store->queue = store->backend ? mt_work_queue_start(loop, error) : NULL;
  if (!store->queue) {
    if (store->backend)
      store->backend->close(store->backend, NULL);
    free(store);
    return NULL;
  }
  uv_timer_init(loop, &store->probe);
  store->probe.data = store;
  uv_timer_start(&store->probe, probe, PROBE_EVERY_MS, PROBE_EVERY_MS);
  randombytes_buf(store->salt, sizeof store->salt);
  store->blocking = true;
  probe(&store->probe);
  store->blocking = false;
  return store;
}

static void free_store(uv_handle_t *timer) {
  free(timer->data);
}

bool mt_store_close(mt_store *store, mt_error *error) {
  if (!store)
    return true;
  mt_work_queue_stop(store->queue);
  uv_close((uv_handle_t *)&store->probe, free_store);
  sigset_t signals = mt_write_signals_block();
  bool saved = store->backend->close(store->backend, error);
  mt_write_signals_restore(&signals);
  return saved;
}

void mt_store_set_blocking(mt_store *store, bool blocking) {
  store->blocking = blocking;
}

void mt_store_salt(const mt_store *store, uint8_t salt[MT_STORE_SALT_SIZE]) {
  memcpy(salt, store->salt, sizeof store->salt);
}

const char *mt_store_problem(const mt_store *store) {
  return store->problem.text[0] ? store->problem.text : NULL;
}

/* A key is 256 random bits, so a fast hash keeps it as safe as a slow one would. */
static void write_key_credential(mt_buffer *out, const char *key) {
  unsigned char hash[crypto_generichash_BYTES];
  char hex[2 * sizeof hash + 1];
  crypto_generichash(hash, sizeof hash, (const unsigned char *)key, strlen(key), NULL, 0);
  mt_buffer_printf(out, "key:%s", sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

/* Copies a key that some store may have made. For anything else it makes one, and gives false. */
static bool take_key(char key[MT_STORE_KEY_SIZE], mt_bytes offered) {
  enum { FORM = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
  unsigned char secret[KEY_BYTES];
  bool usable = offered.size == MT_STORE_KEY_SIZE - 1 &&
                sodium_base642bin(secret, sizeof secret, (const char *)offered.data, offered.size,
                                  NULL, NULL, NULL, FORM) == 0;
  if (!usable)
    randombytes_buf(secret, sizeof secret);
  sodium_bin2base64(key, MT_STORE_KEY_SIZE, secret, sizeof secret, FORM);
  return usable;
}

bool mt_store_identify(mt_store *store, const mt_store_caller *caller, mt_store_done *done,
                       void *context) {
  request *asked = new_request(store, MT_STORE_IDENTIFY, done, context);
  if (!asked)
    return false;
  mt_buffer sought = {0}, fresh = {0}, address = {0}, guest = {0}, network = {0};
  if (caller->subject) {
    mt_buffer_printf(&sought, "subject:%s", caller->subject);
    mt_buffer_printf(&fresh, "subject:%s", caller->subject);
    char key[MT_STORE_KEY_SIZE];
    if (caller->link && take_key(key, caller->key))
      write_key_credential(&guest, key);
  } else {
    if (take_key(asked->key, caller->key))
      write_key_credential(&sought, asked->key);
    if (!caller->known_only)
      write_key_credential(&fresh, asked->key);
  }
  if (caller->address)
    mt_buffer_printf(&address, "address:%s", caller->address);
  if (caller->network)
    mt_buffer_printf(&network, "address:%s", caller->network);
  mt_row_write(&asked->input, &(mt_row){.credential = mt_buffer_text(&sought),
                                        .target = mt_buffer_text(&address)});
  mt_row_write(&asked->input, &(mt_row){.credential = mt_buffer_text(&fresh),
                                        .name = mt_buffer_text(&guest),
                                        .target = mt_buffer_text(&network)});
  asked->input.failed |=
      sought.failed || fresh.failed || address.failed || guest.failed || network.failed;
  mt_buffer_free(&guest);
  mt_buffer_free(&sought);
  mt_buffer_free(&fresh);
  mt_buffer_free(&address);
  mt_buffer_free(&network);
  return submit(asked);
}

bool mt_store_export(mt_store *store, uint32_t player, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_EXPORT, (mt_row){.player = player}, done, context);
}

bool mt_store_erase(mt_store *store, uint32_t player, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_ERASE, (mt_row){.player = player}, done, context);
}

bool mt_store_profile(mt_store *store, uint32_t player, const char *mode, mt_store_done *done,
                      void *context) {
  return ask(store, MT_STORE_PROFILE, (mt_row){.player = player, .mode = mode}, done, context);
}

bool mt_store_sample(mt_store *store, const char *mode, uint32_t count, mt_store_done *done,
                     void *context) {
  return ask(store, MT_STORE_SAMPLE, (mt_row){.mode = mode, .serial = count}, done, context);
}

bool mt_store_ban(mt_store *store, const mt_row *ban, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_BAN, *ban, done, context);
}

bool mt_store_unban(mt_store *store, const char *target, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_UNBAN, (mt_row){.target = target}, done, context);
}

bool mt_store_bans(mt_store *store, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_BANS, (mt_row){0}, done, context);
}

bool mt_store_board(mt_store *store, mt_board_query query, mt_store_done *done, void *context) {
  static const char *const orders[] = {
      [MT_BOARD_HIGH] = "high", [MT_BOARD_LOW] = "low", [MT_BOARD_AS_STORED] = ""};
  mt_row row = {.mode = query.mode,
                .board = query.board,
                .serial = query.count,
                .order = orders[query.order],
                .player = query.around};
  return ask(store, MT_STORE_BOARD, row, done, context);
}

bool mt_store_boards(mt_store *store, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_BOARDS, (mt_row){0}, done, context);
}

bool mt_store_commit(mt_store *store, mt_bytes rows, mt_store_done *done, void *context) {
  return ask_with_rows(store, MT_STORE_COMMIT, rows, done, context);
}

bool mt_store_rooms(mt_store *store, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_ROOMS, (mt_row){0}, done, context);
}

bool mt_store_room(mt_store *store, const char *room, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_ROOM, (mt_row){.room = room}, done, context);
}

bool mt_store_set_aside(mt_store *store, const char *room, const char *reason, mt_store_done *done,
                        void *context) {
  return ask(store, MT_STORE_SET_ASIDE, (mt_row){.room = room, .reason = reason}, done, context);
}

bool mt_store_put_modes(mt_store *store, mt_bytes rows, mt_store_done *done, void *context) {
  return ask_with_rows(store, MT_STORE_PUT_MODES, rows, done, context);
}

bool mt_store_modes(mt_store *store, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_MODES, (mt_row){0}, done, context);
}

bool mt_store_bundle(mt_store *store, const char *bundle, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_BUNDLE, (mt_row){.bundle = bundle}, done, context);
}

bool mt_store_read(mt_store *store, const char *space, const char *key, mt_store_done *done,
                   void *context) {
  return ask(store, MT_STORE_READ, (mt_row){.mode = space, .name = key}, done, context);
}

bool mt_store_write(mt_store *store, const mt_row *value, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_WRITE, *value, done, context);
}

bool mt_store_keys(mt_store *store, const char *space, const char *from, uint32_t count,
                   mt_store_done *done, void *context) {
  return ask(store, MT_STORE_KEYS, (mt_row){.mode = space, .name = from, .serial = count}, done,
             context);
}

bool mt_store_spaces(mt_store *store, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_SPACES, (mt_row){0}, done, context);
}

bool mt_store_latest_message(mt_store *store, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_LATEST_MESSAGE, (mt_row){0}, done, context);
}

bool mt_store_messages(mt_store *store, uint64_t after, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_MESSAGES,
             (mt_row){.version = after, .serial = MT_STORE_MESSAGES_AT_ONCE}, done, context);
}

bool mt_store_backup(mt_store *store, const char *path, mt_store_done *done, void *context) {
  return ask(store, MT_STORE_BACKUP, (mt_row){.name = path}, done, context);
}
