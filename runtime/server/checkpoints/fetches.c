#include "server/checkpoints/fetches.h"

#include "base/clock.h"
#include "base/text.h"
#include "fetch/fetcher.h"
#include "wire/pack.h"

enum { SWEEP_MS = 5000, SWEPT_AT_ONCE = 64, GRACE_SECONDS = 5 };

static double date(void) {
  return (double)mt_clock_wall() / MT_SECOND;
}

static bool answer(const mt_fetches *fetches, const char *room, uint64_t id, mt_bytes results) {
  mt_match *match = mt_match_find(fetches->matches, mt_bytes_of_text(room));
  if (match)
    mt_match_post(match, MT_EVENT_ANSWER, id, results);
  return match != NULL;
}

static void on_fetched(void *context, const char *room, uint64_t id, mt_bytes results) {
  const mt_fetches *fetches = context;
  if (answer(fetches, room, id, results))
    return;
  mt_fetch_key key = mt_fetch_key_of(room, id);
  mt_row deletion = {.kind = MT_ROW_VALUE, .mode = MT_FETCHES_SPACE, .name = key.text};
  mt_store_write(fetches->matches->context->store, &deletion, NULL, NULL);
}

void mt_fetches_start(mt_fetches *fetches, const char *room, uint64_t id, mt_bytes request) {
  if (fetches->fetcher && mt_fetcher_start(fetches->fetcher, room, id, request))
    return;
  mt_buffer *results = mt_context_scratch(fetches->matches->context);
  mt_pack_array(results, 2);
  mt_pack_nil(results);
  mt_pack_text(results, fetches->fetcher
                            ? "the server has too many fetches under way"
                            : "fetching is off; start the server with --allow-fetch PREFIX");
  if (!results->failed)
    answer(fetches, room, id, mt_buffer_bytes(results));
}

/* Those of closed rooms */

static void write_row(void *context, const char *room, uint64_t id, mt_bytes request) {
  mt_buffer *rows = context, kept = {0};
  mt_unpacker unpacker = {0};
  double timeout = mt_map_number(mt_unpack(&unpacker, request, NULL), "timeout", 0);
  mt_unpacker_free(&unpacker);
  mt_pack_map(&kept, 4);
  mt_pack_key_text(&kept, "room", room);
  mt_pack_key_int(&kept, "id", (int64_t)id);
  mt_pack_key_number(&kept, "over_by", date() + timeout + GRACE_SECONDS);
  mt_pack_text(&kept, "request");
  mt_pack_binary(&kept, request);
  mt_fetch_key key = mt_fetch_key_of(room, id);
  mt_row_write(rows, &(mt_row){.kind = MT_ROW_VALUE,
                               .serial = id,
                               .mode = MT_FETCHES_SPACE,
                               .name = key.text,
                               .data = mt_buffer_bytes(&kept)});
  rows->failed |= kept.failed;
  mt_buffer_free(&kept);
}

void mt_fetches_keep(const mt_fetches *fetches, const char *room, uint64_t id, mt_bytes request,
                     mt_buffer *rows) {
  if (fetches->fetcher)
    write_row(rows, room, id, request);
}

void mt_fetches_keep_started(const mt_fetches *fetches, const char *room, mt_buffer *rows) {
  if (fetches->fetcher)
    mt_fetcher_each_of(fetches->fetcher, room, write_row, rows);
}

/* In a cluster, another node may be making it until its time is over. */
static void on_kept(void *context, const mt_store_result *result) {
  mt_fetches *fetches = context;
  if (result->count == 0 || mt_fetcher_has(fetches->fetcher, result->rows[0].name))
    return;
  mt_unpacker unpacker = {0};
  const msgpack_object *kept = mt_unpack(&unpacker, result->rows[0].data, NULL);
  char room[MT_ROOM_ID_SIZE];
  mt_text_copy(room, sizeof room, mt_map_bytes(kept, "room"));
  bool is_alone = !fetches->matches->context->options->redis;
  if (kept && (is_alone || mt_map_number(kept, "over_by", 0) < date()))
    mt_fetcher_start(fetches->fetcher, room, (uint64_t)mt_map_int(kept, "id", 0),
                     mt_map_bytes(kept, "request"));
  mt_unpacker_free(&unpacker);
}

/* One that has just been made is deleted before this reads it, since a store keeps the order. */
static void on_keys(void *context, const mt_store_result *result) {
  mt_fetches *fetches = context;
  for (size_t i = 0; i < result->count; i++) {
    const char *key = result->rows[i].name;
    if (!mt_fetcher_has(fetches->fetcher, key))
      mt_store_read(fetches->matches->context->store, MT_FETCHES_SPACE, key, on_kept, fetches);
  }
}

static void sweep(uv_timer_t *timer) {
  mt_fetches *fetches = timer->data;
  mt_store_keys(fetches->matches->context->store, MT_FETCHES_SPACE, "", SWEPT_AT_ONCE, on_keys,
                fetches);
}

/* Their life */

bool mt_fetches_open(mt_fetches *fetches, mt_matches *matches, mt_error *error) {
  mt_context *context = matches->context;
  mt_fetcher_options options = {context->options->allow_fetch, context->options->fetch_header,
                                context->limits->fetch_bytes, on_fetched, fetches};
  fetches->matches = matches;
  if (!options.prefixes && !options.secrets)
    return true;
  fetches->fetcher = mt_fetcher_open(&context->loop, &options, error);
  if (!fetches->fetcher)
    return false;
  uv_timer_init(&context->loop, &fetches->sweep);
  fetches->sweep.data = fetches;
  uv_timer_start(&fetches->sweep, sweep, 0, SWEEP_MS);
  return true;
}

void mt_fetches_close(mt_fetches *fetches) {
  if (fetches->fetcher)
    uv_timer_stop(&fetches->sweep);
  mt_fetcher_close(fetches->fetcher);
  fetches->fetcher = NULL;
}
