/* The store's operations as calls of the script in redis/; request.lua explains what travels. */
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/table.h"
#include "store/backend.h"
#include "store/database.h"
#include "store/redis.h"
#include "system/work_queue.h"

enum { MOST_REMEMBERED = 1 << 16, IMPORT_BATCH_BYTES = 256 << 10 };
enum { TOO_SOON_MS = 50, MOST_TOO_SOON = 20 };

extern const unsigned char mt_store_script[];

static const char *const operation_names[] = {
    [MT_STORE_PROBE] = "probe",
    [MT_STORE_IDENTIFY] = "identify",
    [MT_STORE_EXPORT] = "export",
    [MT_STORE_ERASE] = "erase",
    [MT_STORE_PROFILE] = "profile",
    [MT_STORE_BAN] = "ban",
    [MT_STORE_UNBAN] = "unban",
    [MT_STORE_BANS] = "bans",
    [MT_STORE_BOARD] = "board",
    [MT_STORE_BOARDS] = "boards",
    [MT_STORE_COMMIT] = "commit",
    [MT_STORE_ROOMS] = "rooms",
    [MT_STORE_ROOM] = "room",
    [MT_STORE_SET_ASIDE] = "set_aside",
    [MT_STORE_MODES] = "modes",
    [MT_STORE_PUT_MODES] = "put_modes",
    [MT_STORE_BUNDLE] = "bundle",
    [MT_STORE_SAMPLE] = "sample",
    [MT_STORE_READ] = "read",
    [MT_STORE_WRITE] = "write",
    [MT_STORE_KEYS] = "keys",
    [MT_STORE_SPACES] = "spaces",
    [MT_STORE_LATEST_MESSAGE] = "latest_message",
    [MT_STORE_MESSAGES] = "messages",
};

typedef struct sign_ins {
  mt_table players; /* by a keyed hash of the credential; 0 for one who is no longer let in */
  mt_buffer rows;   /* the credentials themselves */
} sign_ins;

typedef struct redis_store {
  mt_backend backend;
  mt_redis *redis;
  mt_error problem, write_problem; /* of the last probe, and of a commit since; "" for none */
  uint32_t last_player;            /* the highest counted id that it has heard of */
  uint64_t found_empty; /* when Redis last was, as of the last time that it had all of these: */
  /* Who signed in here lately, so that they can come back while Redis is away, or after it has lost
   * them. When the newer is full, it replaces the older. */
  sign_ins newer, older;
  unsigned char memory_key[crypto_shorthash_KEYBYTES];
} redis_store;

static void add_field(mt_redis_arguments *out, const mt_row *row, const mt_row_field *field) {
  double number = 0;
  mt_bytes bytes = {0};
  switch (field->type) {
  case MT_ROW_U32:
    number = MT_ROW_AT(uint32_t, row, field);
    break;
  case MT_ROW_U64:
    number = (double)MT_ROW_AT(uint64_t, row, field);
    break;
  case MT_ROW_REAL:
    number = MT_ROW_AT(double, row, field);
    break;
  case MT_ROW_TEXT:
    bytes = mt_bytes_of_text(MT_ROW_AT(const char *, row, field));
    break;
  case MT_ROW_BYTES:
    bytes = row->data;
    break;
  }
  if (number == 0 && bytes.size == 0)
    return;
  mt_redis_add_text(out, field->name);
  if (bytes.size > 0)
    mt_buffer_sized(out, bytes);
  else
    mt_redis_add_number(out, number);
}

static void add_row(mt_redis_arguments *out, const mt_row *row) {
  for (const mt_row_field *field = mt_row_fields; field->name; field++)
    add_field(out, row, field);
  mt_redis_add_text(out, "");
}

static mt_row read_row(const redisReply *pairs) {
  mt_row row = {0};
  for (size_t i = 0; i + 1 < pairs->elements; i += 2) {
    const mt_row_field *field = mt_row_field_named(pairs->element[i]->str);
    const redisReply *value = pairs->element[i + 1];
    if (!field || !value->str)
      continue;
    switch (field->type) {
    case MT_ROW_U32:
      MT_ROW_AT(uint32_t, &row, field) = (uint32_t)strtoul(value->str, NULL, 10);
      break;
    case MT_ROW_U64:
      MT_ROW_AT(uint64_t, &row, field) = strtoull(value->str, NULL, 10);
      break;
    case MT_ROW_REAL:
      MT_ROW_AT(double, &row, field) = strtod(value->str, NULL);
      break;
    case MT_ROW_TEXT:
      MT_ROW_AT(const char *, &row, field) = value->str;
      break;
    case MT_ROW_BYTES:
      row.data = mt_bytes_of(value->str, value->len);
      break;
    }
  }
  return row;
}

static redisReply *call(redis_store *store, const char *operation, mt_bytes input, bool bundles,
                        mt_error *error) {
  mt_redis_arguments arguments = {0};
  mt_redis_add_text(&arguments, operation);
  mt_redis_add_number(&arguments, store->last_player);
  mt_reader rows = mt_reader_of(input);
  for (mt_row row; mt_row_read(&rows, &row);)
    if (bundles || row.kind != MT_ROW_BUNDLE)
      add_row(&arguments, &row);
  redisReply *reply = mt_redis_run_script(store->redis, &arguments, error);
  mt_buffer_free(&arguments);
  return reply;
}

static bool says(const redisReply *reply, const char *word) {
  return reply && reply->str && strcmp(reply->str, word) == 0;
}

static mt_store_status perform(redis_store *store, const char *operation, mt_bytes input,
                               mt_buffer *output, mt_error *error) {
  redisReply *reply = call(store, operation, input, false, error);
  for (int tries = 0; says(reply, "too soon") && tries < MOST_TOO_SOON; tries++) {
    freeReplyObject(reply);
    uv_sleep(TOO_SOON_MS);
    reply = call(store, operation, input, false, error);
  }
  if (says(reply, "send the bundle")) {
    freeReplyObject(reply);
    reply = call(store, operation, input, true, error);
  }
  mt_store_status status = MT_STORE_FAILED;
  if (says(reply, "fenced")) {
    mt_error_set(error, "the room %s has a newer owner", mt_row_first(input).room);
    status = MT_STORE_FENCED;
  } else if (reply && reply->type == REDIS_REPLY_ARRAY) {
    for (size_t i = 0; output && i < reply->elements; i++) {
      mt_row row = read_row(reply->element[i]);
      if (row.player > store->last_player && row.player < MT_STORE_FIRST_UNCOUNTED_PLAYER &&
          (row.kind == MT_ROW_PLAYER || row.kind == MT_ROW_SALT))
        store->last_player = row.player;
      mt_row_write(output, &row);
    }
    status = MT_STORE_OK;
  } else if (reply) {
    mt_error_set(error, "a write needs its bundle, which Redis doesn't have");
  }
  freeReplyObject(reply);
  return status;
}

static uint64_t memory_slot(const redis_store *store, const char *credential) {
  uint64_t hash;
  crypto_shorthash((unsigned char *)&hash, (const unsigned char *)credential, strlen(credential),
                   store->memory_key);
  return hash ? hash : 1;
}

static uint32_t recall(const redis_store *store, const char *credential) {
  uint64_t key = memory_slot(store, credential);
  const mt_slot *slot = mt_table_find(&store->newer.players, key);
  slot = slot ? slot : mt_table_find(&store->older.players, key);
  return slot ? (uint32_t)slot->number : 0;
}

static void free_sign_ins(sign_ins *it) {
  mt_table_free(&it->players);
  mt_buffer_free(&it->rows);
}

static void remember(redis_store *store, const char *credential, uint32_t player) {
  if (store->newer.players.count >= MOST_REMEMBERED) {
    free_sign_ins(&store->older);
    store->older = store->newer;
    store->newer = (sign_ins){0};
  }
  uint64_t key = memory_slot(store, credential);
  if (!mt_table_find(&store->newer.players, key))
    mt_row_write(&store->newer.rows, &(mt_row){.kind = MT_ROW_PLAYER, .credential = credential});
  mt_slot *slot = mt_table_put(&store->newer.players, key);
  if (slot)
    slot->number = player;
}

static void forget_player(sign_ins *it, const redis_store *store, uint32_t player) {
  mt_reader rows = mt_reader_of(mt_buffer_bytes(&it->rows));
  for (mt_row row; mt_row_read(&rows, &row);) {
    mt_slot *slot = mt_table_find(&it->players, memory_slot(store, row.credential));
    if (slot && slot->number == player)
      slot->number = 0;
  }
}

static bool write_back(redis_store *store, const sign_ins *it, mt_error *error) {
  mt_buffer batch = {0};
  bool written = true;
  mt_reader rows = mt_reader_of(mt_buffer_bytes(&it->rows));
  for (mt_row row; written && mt_row_read(&rows, &row);) {
    row.player = recall(store, row.credential);
    if (row.player)
      mt_row_write(&batch, &row);
    if (batch.size < IMPORT_BATCH_BYTES && mt_reader_more(&rows))
      continue;
    written = !batch.failed &&
              perform(store, "reinstate", mt_buffer_bytes(&batch), NULL, error) == MT_STORE_OK;
    mt_buffer_clear(&batch);
  }
  mt_buffer_free(&batch);
  return written;
}

/* What fails is tried again at the next probe. */
static void reinstate_after_loss(redis_store *store, uint64_t found_empty) {
  mt_error error;
  if (found_empty != store->found_empty && write_back(store, &store->newer, &error) &&
      write_back(store, &store->older, &error))
    store->found_empty = found_empty;
}

static mt_store_status identify(redis_store *store, mt_bytes input, mt_buffer *output,
                                mt_error *error) {
  mt_reader rows = mt_reader_of(input);
  mt_row sought = {0};
  mt_row_read(&rows, &sought);
  const char *credential = sought.credential;
  uint32_t known = sought.player = recall(store, credential);
  mt_buffer asked = {0};
  mt_row_write(&asked, &sought);
  mt_buffer_append(&asked, rows.rest.data, rows.rest.size);
  bool answered = !asked.failed &&
                  perform(store, "identify", mt_buffer_bytes(&asked), output, error) == MT_STORE_OK;
  mt_buffer_free(&asked);
  if (!answered) {
    if (!known)
      return MT_STORE_FAILED;
    mt_row_write(output,
                 &(mt_row){.kind = MT_ROW_PLAYER, .player = known, .credential = credential});
    return MT_STORE_OK;
  }
  mt_row found = mt_row_first(mt_buffer_bytes(output));
  if (known)
    remember(store, credential, 0); /* it may have been banned or erased since */
  const char *guest = mt_row_first(rows.rest).name;
  if (found.kind == MT_ROW_PLAYER && guest[0] && recall(store, guest) == found.player)
    remember(store, guest, 0);
  if (found.kind == MT_ROW_PLAYER)
    remember(store, found.credential, found.player);
  return MT_STORE_OK;
}

static mt_store_status run(mt_backend *backend, mt_store_operation operation, mt_bytes input,
                           mt_buffer *output, mt_error *error) {
  redis_store *store = (redis_store *)backend;
  if (operation == MT_STORE_BACKUP) {
    mt_error_set(error, "this server keeps its data in Redis; back that up with "
                        "`redis-cli --rdb FILE`");
    return MT_STORE_FAILED;
  }
  if (operation == MT_STORE_IDENTIFY)
    return identify(store, input, output, error);
  mt_store_status status = perform(store, operation_names[operation], input, output, error);
  const char *failure = status == MT_STORE_FAILED ? error->text : NULL;
  if (operation == MT_STORE_PROBE) {
    mt_row found = mt_row_first(mt_buffer_bytes(output));
    mt_error_set(&store->problem, "%s", failure ? failure : found.reason ? found.reason : "");
    if (!failure)
      reinstate_after_loss(store, found.serial);
  }
  if (operation == MT_STORE_ERASE && !failure) {
    forget_player(&store->newer, store, mt_row_first(input).player);
    forget_player(&store->older, store, mt_row_first(input).player);
  }
  if (operation == MT_STORE_PROBE || operation == MT_STORE_COMMIT)
    mt_error_set(&store->write_problem, "%s", failure ? failure : "");
  return status;
}

static bool settle(mt_backend *backend, mt_error *error) {
  const redis_store *store = (redis_store *)backend;
  const char *problem =
      store->write_problem.text[0] ? store->write_problem.text : store->problem.text;
  return !problem[0] || mt_fail(error, "%s", problem);
}

static bool close_store(mt_backend *backend, mt_error *error) {
  (void)error;
  redis_store *store = (redis_store *)backend;
  mt_redis_close(store->redis);
  free_sign_ins(&store->newer);
  free_sign_ins(&store->older);
  free(store);
  return true;
}

/* Connects, and runs a first operation, which may refuse what it finds there. */
static redis_store *open_with(const char *url, const char *operation, mt_error *error) {
  redis_store *store = calloc(1, sizeof *store);
  if (!store) {
    mt_error_set(error, "out of memory");
    return NULL;
  }
  store->backend = (mt_backend){run, settle, close_store};
  crypto_shorthash_keygen(store->memory_key);
  store->redis = mt_redis_open(url, (const char *)mt_store_script, error);
  if (store->redis && perform(store, operation, (mt_bytes){0}, NULL, error) == MT_STORE_OK)
    return store;
  close_store(&store->backend, NULL);
  return NULL;
}

static bool has_database(const char *folder) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" MT_DATABASE_FILE, folder);
  return access(path, F_OK) == 0;
}

/* A folder's newest player stands for all of it: Redis has them only if the copy is up to date. */
static bool check_copied(redis_store *store, const char *folder, mt_error *error) {
  mt_buffer newest = {0}, found = {0};
  mt_backend *local = mt_sqlite_store_open(folder, error);
  bool checked = local && mt_sqlite_store_newest_player(local, &newest, error) &&
                 (newest.size == 0 || perform(store, "has_player", mt_buffer_bytes(&newest), &found,
                                              error) == MT_STORE_OK);
  if (checked && newest.size > 0 && found.size == 0)
    checked =
        mt_fail(error,
                "the data folder %s has players that Redis doesn't, who would lose their "
                "keys and profiles. Bring them along with `moontick copy-store %s REDIS_URL`, "
                "or give --data an empty folder to start without them",
                folder, folder);
  if (local)
    local->close(local, NULL);
  mt_buffer_free(&newest);
  mt_buffer_free(&found);
  return checked;
}

mt_backend *mt_redis_store_open(const char *url, const char *folder, mt_error *error) {
  redis_store *store = open_with(url, "check", error);
  if (!store)
    return NULL;
  if (!folder || !has_database(folder) || check_copied(store, folder, error))
    return &store->backend;
  close_store(&store->backend, NULL);
  return NULL;
}

bool mt_store_sample_redis(const char *url, const char *mode, uint32_t count, mt_buffer *rows,
                           mt_error *error) {
  if (sodium_init() < 0)
    return mt_fail_memory(error);
  mt_buffer asked = {0};
  mt_row_write(&asked, &(mt_row){.mode = mode, .serial = count});
  sigset_t signals = mt_write_signals_block();
  redis_store *store = open_with(url, "check", error);
  bool sampled = store &&
                 perform(store, "sample", mt_buffer_bytes(&asked), rows, error) == MT_STORE_OK &&
                 ((!asked.failed && !rows->failed) || mt_fail_memory(error));
  if (store)
    close_store(&store->backend, NULL);
  mt_write_signals_restore(&signals);
  mt_buffer_free(&asked);
  return sampled;
}

typedef struct copying {
  redis_store *to;
  mt_buffer batch;
  size_t count;
} copying;

static bool send_batch(copying *copy, const char *operation, mt_error *error) {
  if (copy->batch.failed)
    return mt_fail_memory(error);
  redisReply *reply = call(copy->to, operation, mt_buffer_bytes(&copy->batch), true, error);
  bool sent = reply != NULL;
  freeReplyObject(reply);
  mt_buffer_clear(&copy->batch);
  return sent;
}

static bool import_row(void *context, const mt_row *row, mt_error *error) {
  copying *copy = context;
  copy->count++;
  mt_row_write(&copy->batch, row);
  return copy->batch.size < IMPORT_BATCH_BYTES || send_batch(copy, "import", error);
}

bool mt_store_copy(const char *folder, const char *redis, size_t *count, mt_error *error) {
  if (!has_database(folder))
    return mt_fail(error, "there is no %s/%s; name the folder that the server had as --data",
                   folder, MT_DATABASE_FILE);
  if (sodium_init() < 0)
    return mt_fail_memory(error);
  sigset_t signals = mt_write_signals_block();
  mt_backend *from = mt_sqlite_store_open(folder, error);
  copying copy = {.to = from ? open_with(redis, "begin_import", error) : NULL};
  bool copied = copy.to && mt_sqlite_store_dump(from, import_row, &copy, error) &&
                send_batch(&copy, "import", error) && send_batch(&copy, "end_import", error);
  *count = copy.count;
  mt_buffer_free(&copy.batch);
  if (copy.to)
    close_store(&copy.to->backend, NULL);
  if (from)
    from->close(from, NULL);
  mt_write_signals_restore(&signals);
  return copied;
}
