#include "server/catalog/stored_scripts.h"

#include <inttypes.h>
#include <stdio.h>

mt_pack_key mt_stored_scripts_pack_key(uint64_t hash) {
  mt_pack_key key;
  snprintf(key.text, sizeof key.text, "assets-%016" PRIx64, hash);
  return key;
}

static bool has_packs(const uint64_t packs[MT_ASSET_PACKS]) {
  for (size_t i = 0; i < MT_ASSET_PACKS; i++)
    if (packs[i])
      return true;
  return false;
}

static bool save_piece(const mt_version *version, const char *key, mt_buffer *out) {
  if (strcmp(version->scripts, key) == 0) {
    if (has_packs(version->packs))
      mt_script_set_save_rest(version->stored_set, out);
    else
      mt_script_set_save(version->stored_set, out);
    return true;
  }
  for (size_t i = 0; i < MT_ASSET_PACKS; i++) {
    if (version->packs[i] && strcmp(mt_stored_scripts_pack_key(version->packs[i]).text, key) == 0) {
      mt_script_set_save_pack(version->stored_set, i, out);
      return true;
    }
  }
  return false;
}

bool mt_stored_scripts_write(const mt_version *version, const char *key, mt_buffer *rows) {
  mt_buffer piece = {0};
  if (!version->stored_set || !save_piece(version, key, &piece))
    return false;
  mt_row_write(rows,
               &(mt_row){.kind = MT_ROW_BUNDLE, .bundle = key, .data = mt_buffer_bytes(&piece)});
  rows->failed |= piece.failed;
  mt_buffer_free(&piece);
  return true;
}

typedef struct reading {
  mt_store *store;
  uint64_t packs[MT_ASSET_PACKS];
  size_t next; /* among those */
  mt_buffer joined;
  mt_store_done *done;
  void *context;
} reading;

static void finish(reading *it, const mt_store_result *result) {
  it->done(it->context, result);
  mt_buffer_free(&it->joined);
  free(it);
}

static void on_piece(void *context, const mt_store_result *result) {
  reading *it = context;
  if (result->count == 0) {
    finish(it, result);
    return;
  }
  mt_bytes piece = result->rows[0].data;
  if (it->next == 0)
    mt_buffer_append(&it->joined, piece.data, piece.size);
  else
    mt_buffer_sized(&it->joined, piece);
  for (; it->next < MT_ASSET_PACKS && !it->packs[it->next]; it->next++)
    mt_buffer_sized(&it->joined, (mt_bytes){0});

  if (it->joined.failed) {
    finish(it, &(mt_store_result){MT_STORE_FAILED, .error = "out of memory"});
  } else if (it->next == MT_ASSET_PACKS) {
    mt_row row = {.kind = MT_ROW_BUNDLE, .bundle = "", .data = mt_buffer_bytes(&it->joined)};
    finish(it, &(mt_store_result){MT_STORE_OK, .error = "", .rows = &row, .count = 1});
  } else {
    mt_pack_key key = mt_stored_scripts_pack_key(it->packs[it->next++]);
    if (!mt_store_bundle(it->store, key.text, on_piece, it))
      finish(it, &(mt_store_result){MT_STORE_FAILED, .error = "the store is too busy; try again"});
  }
}

bool mt_stored_scripts_read(mt_store *store, const mt_version *version, mt_store_done *done,
                            void *context) {
  if (!has_packs(version->packs))
    return mt_store_bundle(store, version->scripts, done, context);
  reading *it = malloc(sizeof *it);
  if (!it)
    return false;
  *it = (reading){store, .done = done, .context = context};
  memcpy(it->packs, version->packs, sizeof it->packs);
  if (mt_store_bundle(store, version->scripts, on_piece, it))
    return true;
  free(it);
  return false;
}
