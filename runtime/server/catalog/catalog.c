#include "server/catalog/catalog.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "modes/mods.h"
#include "room/edit_notes.h"
#include "server/catalog/overrides.h"
#include "wire/old_names.h"
#include "wire/pack.h"
#include "wire/unpack.h"

#include <inttypes.h>
#include <stdio.h>

enum { KEPT_VERSIONS = 16, KEPT_BLOCKS = 32 };

#define EXPECTED_FOR                                                                \
  (MT_ASIDE_SECONDS * MT_SECOND)      /* as long as rooms keep what an edit removed \
                                       */
#define LONGEST_SAVE (60 * MT_SECOND) /* a version that lived longer was played as it was */

mt_version *mt_mode_live(const mt_mode *mode) {
  mt_version *live = mode && mode->versions.count > 0 ? &mode->versions.items[mode->live] : NULL;
  return live && live->bundle ? live : NULL;
}

mt_version *mt_mode_offered(const mt_mode *mode) {
  return mode && !mode->removed ? mt_mode_live(mode) : NULL;
}

bool mt_mode_files_differ(const mt_mode *mode) {
  const mt_version *live = mt_mode_live(mode);
  return live && live->hash != mode->on_disk.hash;
}

mt_variant *mt_mode_variant(const mt_mode *mode, const mt_mods *mods) {
  MT_EACH (variant, &mode->variants) {
    if (mt_mods_equal(&variant->mods, mods))
      return variant;
  }
  return NULL;
}

mt_bundle *mt_mode_bundle(const mt_mode *mode, const mt_mods *mods) {
  const mt_version *live = mt_mode_live(mode);
  if (!live || mods->count == 0)
    return live ? live->bundle : NULL;
  const mt_variant *variant = mt_mode_variant(mode, mods);
  return variant ? variant->bundle : NULL;
}

static void free_version(mt_version *version) {
  mt_bundle_release(version->bundle);
  mt_script_set_release(version->script_set);
  mt_script_set_release(version->stored_set);
  free(version->files);
  mt_buffer_free(&version->whole.outline);
}

mt_version *mt_mode_version(const mt_mode *mode, uint64_t hash) {
  MT_EACH (version, &mode->versions) {
    if (version->hash == hash)
      return version;
  }
  return NULL;
}

/* Refused files may be the rest of the live version, however long ago they came. */
static bool expects_more(const mt_mode *mode) {
  const mt_version *live = mt_mode_live(mode);
  return live && live->whole.declarations > 0 &&
         (mode->error || mt_clock_wall() - live->time < EXPECTED_FOR);
}

mt_bytes mt_mode_expected_outline(const mt_mode *mode) {
  return expects_more(mode) ? mt_buffer_bytes(&mt_mode_live(mode)->whole.outline) : (mt_bytes){0};
}

/* A file may arrive in many parts, each longer than the last. */
static void note_last_whole(mt_version *version, const mt_bundle *bundle, const mt_mode *mode) {
  const mt_version *live = mt_mode_live(mode);
  mt_bytes outline = {0};
  if (expects_more(mode) && mt_bundle_declarations(bundle) < live->whole.declarations) {
    version->whole.declarations = live->whole.declarations;
    outline = mt_buffer_bytes(&live->whole.outline);
  } else if (live && mt_bundle_takes_away(live->bundle, bundle)) {
    version->whole.declarations = mt_bundle_declarations(live->bundle);
    outline = mt_bundle_outline(live->bundle);
  }
  mt_buffer_append(&version->whole.outline, outline.data, outline.size);
}

static bool is_first_part(const mt_version *version, const mt_bundle *bundle) {
  return version && version->whole.declarations > 0 &&
         mt_clock_wall() - version->time < LONGEST_SAVE &&
         mt_bundle_is_cut_from(version->bundle, bundle);
}

static void remove_version(mt_mode *mode, size_t index) {
  free_version(&mode->versions.items[index]);
  mt_array_remove(&mode->versions, index);
}

static mt_version *add_version(mt_mode *mode, const mt_bundle *bundle, const char *files) {
  mt_version version = {
      .hash = mt_bundle_hash(bundle), .time = mt_clock_wall(), .files = strdup(files)};
  mt_text_copy(version.name, sizeof version.name, mt_bytes_of_text(mt_bundle_version(bundle)));
  /* Their times are their order in the store, whatever the clock has done. */
  MT_EACH (older, &mode->versions)
    version.time = version.time > older->time ? version.time : older->time + 1;
  note_last_whole(&version, bundle, mode);
  if (!version.files || version.whole.outline.failed || !mt_array_push(&mode->versions, version)) {
    free_version(&version);
    return NULL;
  }
  return &mode->versions.items[mode->versions.count - 1];
}

/* Modes that change together share one copy, and an edit to one doesn't store the others again. */
static void choose_stored_scripts(mt_version *version, const char *mode) {
  mt_script_set *set = version->script_set;
  uint64_t part_hash = mt_script_set_part_hash(set, mode);
  if (version->stored_set && version->part_hash == part_hash)
    return;
  mt_script_set *part =
      mt_script_set_is_lone_edit(set, mode) ? mt_script_set_part(set, mode) : NULL;
  mt_script_set_release(version->stored_set);
  version->stored_set = part ? part : mt_script_set_retain(set);
  version->part_hash = part_hash;
  snprintf(version->scripts, sizeof version->scripts, "scripts-%016" PRIx64,
           mt_script_set_hash(version->stored_set));
  for (size_t i = 0; i < MT_ASSET_PACKS; i++)
    version->packs[i] = mt_script_set_pack_hash(version->stored_set, i);
}

bool mt_mode_publish(mt_mode *mode, mt_bundle *bundle, mt_script_set *script_set,
                     const char *files) {
  uint64_t hash = mt_bundle_hash(bundle);
  bool completes = is_first_part(mt_mode_live(mode), bundle);
  if (!mt_mode_version(mode, hash) && !add_version(mode, bundle, files))
    return false;
  if (completes)
    remove_version(mode, mode->live);
  while (mode->versions.count > KEPT_VERSIONS && mode->versions.items[0].hash != hash)
    remove_version(mode, 0);
  mt_version *version = mt_mode_version(mode, hash);
  if (!version->bundle)
    version->bundle = mt_bundle_retain(bundle);
  mt_script_set_retain(script_set);
  mt_script_set_release(version->script_set);
  version->script_set = script_set;
  choose_stored_scripts(version, mode->name);
  mode->live = (size_t)(version - mode->versions.items);
  mt_mode_unblock(mode, version->hash);
  return true;
}

void mt_mode_forget_unloaded(mt_mode *mode) {
  for (size_t i = mode->versions.count; i-- > 0;) {
    if (mode->versions.items[i].bundle)
      continue;
    remove_version(mode, i);
    mode->live -= mode->live > 0 && i <= mode->live;
  }
}

bool mt_mode_set_from_api(mt_mode *mode, mt_bytes values) {
  mt_buffer from_api = {0}, settings = {0};
  bool merged = mt_overrides_apply(&from_api, values) &&
                mt_overrides_merge(mt_buffer_bytes(&mode->from_options), values, &settings);
  mt_buffer_free(merged ? &mode->from_api : &from_api);
  mt_buffer_free(merged ? &mode->settings : &settings);
  if (merged) {
    mode->from_api = from_api;
    mode->settings = settings;
  }
  return merged;
}

/* Blocked files */

mt_files_hash mt_files_hash_of(const mt_bundle *bundle, const mt_error *error) {
  if (!bundle) {
    uint64_t hash = mt_hash(mt_bytes_of_text(error->text));
    return (mt_files_hash){hash, hash};
  }
  mt_files_hash files = {.hash = mt_bundle_hash(bundle)};
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(bundle, i)); i++)
    if (strncmp(source->name, "lib/", strlen("lib/")) != 0)
      files.own = files.own * 31 + (mt_hash(mt_bytes_of_text(source->name)) ^ source->hash);
  return files;
}

static void remove_block(mt_mode *mode, size_t index) {
  free(mode->blocks.items[index].error);
  mt_array_remove(&mode->blocks, index);
}

bool mt_mode_block(mt_mode *mode, mt_files_hash files, bool with_mods, const char *error) {
  MT_EACH (block, &mode->blocks) {
    if (block->files.hash != files.hash)
      continue;
    if (error)
      mt_text_replace(&block->error, error);
    return true;
  }
  mt_block block = {files, with_mods, error ? strdup(error) : NULL};
  if ((error && !block.error) || !mt_array_push(&mode->blocks, block)) {
    free(block.error);
    return false;
  }
  if (mode->blocks.count > KEPT_BLOCKS)
    remove_block(mode, mode->blocks.items[0].files.hash == mode->on_disk.hash ? 1 : 0);
  return true;
}

mt_block *mt_mode_find_block(const mt_mode *mode, mt_files_hash files) {
  MT_EACH (block, &mode->blocks) {
    if (block->files.own == files.own)
      return block;
  }
  return NULL;
}

void mt_mode_unblock(mt_mode *mode, uint64_t hash) {
  for (size_t i = mode->blocks.count; i-- > 0;)
    if (mode->blocks.items[i].files.hash == hash)
      remove_block(mode, i);
}

void mt_mode_unblock_all(mt_mode *mode, bool with_mods) {
  for (size_t i = mode->blocks.count; i-- > 0;)
    if (mode->blocks.items[i].with_mods == with_mods)
      remove_block(mode, i);
}

/* Variants */

void mt_mode_set_variant(mt_mode *mode, const mt_mods *mods, mt_bundle *bundle) {
  mt_variant *variant = mt_mode_variant(mode, mods);
  if (!variant) {
    if (!mt_array_push(&mode->variants, (mt_variant){.mods = *mods}))
      return;
    variant = &mode->variants.items[mode->variants.count - 1];
  }
  mt_bundle_retain(bundle);
  mt_bundle_release(variant->bundle);
  variant->bundle = bundle;
  variant->on_disk = mt_files_hash_of(bundle, NULL);
  mt_text_replace(&variant->error, NULL);
  mt_mode_unblock(mode, mt_bundle_hash(bundle));
}

static void free_variant(mt_variant *variant) {
  mt_bundle_release(variant->bundle);
  free(variant->error);
}

void mt_mode_prune_variants(mt_mode *mode, mt_is_played *is_played, void *context) {
  for (size_t i = mode->variants.count; i-- > 0;) {
    if (!is_played(context, mode, &mode->variants.items[i].mods)) {
      free_variant(&mode->variants.items[i]);
      mt_array_remove(&mode->variants, i);
    }
  }
}

/* The catalog */

mt_mode *mt_catalog_find(const mt_catalog *catalog, mt_bytes name) {
  char text[MT_NAME_SIZE];
  mt_text_copy(text, sizeof text, name);
  size_t at;
  MT_LOWER_BOUND(at, catalog->modes.count, strcmp(catalog->modes.items[at]->name, text) < 0);
  mt_mode *mode = at < catalog->modes.count ? catalog->modes.items[at] : NULL;
  return mode && mt_bytes_is(name, mode->name) ? mode : NULL;
}

mt_mode *mt_catalog_add(mt_catalog *catalog, const char *name) {
  size_t size = strlen(name);
  mt_mode *mode = mt_catalog_find(catalog, mt_bytes_of(name, size));
  if (mode || size >= MT_NAME_SIZE || !mt_array_reserve(&catalog->modes, catalog->modes.count + 1))
    return mode;
  mode = calloc(1, sizeof *mode);
  if (!mode)
    return NULL;
  memcpy(mode->name, name, size + 1);
  size_t at = catalog->modes.count++;
  for (; at > 0 && strcmp(catalog->modes.items[at - 1]->name, name) > 0; at--)
    catalog->modes.items[at] = catalog->modes.items[at - 1];
  catalog->modes.items[at] = mode;
  return mode;
}

static const mt_schema *offered_schema(const mt_mode *mode) {
  const mt_version *live = mt_mode_offered(mode);
  return live ? mt_bundle_schema(live->bundle) : NULL;
}

static mt_board_order order_in(const mt_bundle *bundle, const char *name) {
  const mt_board *board =
      bundle ? mt_schema_board(mt_bundle_schema(bundle), mt_bytes_of_text(name)) : NULL;
  if (!board)
    return MT_BOARD_AS_STORED;
  return board->low ? MT_BOARD_LOW : MT_BOARD_HIGH;
}

mt_board_order mt_catalog_board_order(const mt_catalog *catalog, const char *mode,
                                      const char *board) {
  const mt_mode *found = mt_catalog_find(catalog, mt_bytes_of_text(mode));
  const mt_version *live = found ? mt_mode_live(found) : NULL;
  if (!live)
    return MT_BOARD_AS_STORED;
  MT_EACH (variant, &found->variants) {
    if (order_in(variant->bundle, board) == MT_BOARD_LOW)
      return MT_BOARD_LOW;
  }
  return order_in(live->bundle, board);
}

bool mt_catalog_has_packet(const mt_catalog *catalog, mt_bytes name) {
  MT_EACH (mode, &catalog->modes) {
    const mt_schema *schema = offered_schema(*mode);
    const mt_packet *packet = schema ? mt_schema_packet_by_any_name(schema, name) : NULL;
    if (packet && packet->from_client)
      return true;
  }
  return false;
}

static void pack_modes_of_mod(const mt_script_set *script_set, const mt_folder *mod,
                              mt_buffer *out) {
  size_t start = out->size, count = 0;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *mode = mt_script_set_at(script_set, i);
    /* While an edit has broken a mode, its last version is served, and no mod can be ruled out. */
    if ((mode->offered && mode->problem && !mode->is_mod) ||
        mt_script_set_mod_loads(script_set, mod, mode)) {
      mt_pack_text(out, mode->name);
      count++;
    }
  }
  mt_pack_array_at(out, start, count);
}

static void pack_mod(const mt_script_set *script_set, const mt_folder *mod, mt_buffer *out) {
  static const char *const optional[] = {"about", "version", "needs", "conflicts"};
  mt_unpacker unpacker = {0};
  const msgpack_object *manifest = mt_unpack(&unpacker, mod->manifest, NULL);
  size_t start = out->size, count = 3;
  mt_pack_key_text(out, "mod", mod->name);
  mt_pack_key_text(out, "title", mod->title);
  mt_pack_text(out, "modes");
  pack_modes_of_mod(script_set, mod, out);
  for (size_t i = 0; i < MT_COUNT(optional); i++) {
    const msgpack_object *value = mt_map_get(manifest, optional[i]);
    if (!value)
      continue;
    mt_pack_text(out, optional[i]);
    mt_pack_object(out, value);
    count++;
  }
  mt_pack_map_at(out, start, count);
  mt_unpacker_free(&unpacker);
}

static void pack_mods(const mt_script_set *script_set, mt_buffer *out) {
  size_t start = out->size, count = 0;
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *folder = mt_script_set_at(script_set, i);
    if (!folder->offered || !folder->is_mod || folder->problem)
      continue;
    pack_mod(script_set, folder, out);
    count++;
  }
  mt_pack_array_at(out, start, count);
}

static const mt_schema *listed_schema(const mt_mode *mode) {
  const mt_schema *schema = offered_schema(mode);
  return schema && schema->listed ? schema : NULL;
}

void mt_catalog_pack(const mt_catalog *catalog, mt_buffer *out) {
  size_t count = 0;
  MT_EACH (mode, &catalog->modes)
    count += listed_schema(*mode) != NULL;
  mt_pack_text(out, "modes");
  mt_pack_array(out, count);
  MT_EACH (mode, &catalog->modes) {
    if (listed_schema(*mode))
      mt_pack_text(out, (*mode)->name);
  }
  mt_pack_text(out, "catalog");
  mt_pack_array(out, count);
  MT_EACH (mode, &catalog->modes) {
    if (listed_schema(*mode))
      mt_pack_raw(out, listed_schema(*mode)->published);
  }
  mt_pack_text(out, "mods");
  pack_mods(catalog->script_set, out);
}

mt_script_set_options mt_catalog_scan_options(const mt_server_options *options) {
  return (mt_script_set_options){.folders = options->folders.items,
                                 .folder_count = options->folders.count,
                                 .scripts = options->scripts,
                                 .limits = &options->limits};
}

bool mt_catalog_open(mt_catalog *catalog, const mt_server_options *options, mt_error *error) {
  mt_script_set_options scan = mt_catalog_scan_options(options);
  catalog->script_set = mt_script_set_scan(&scan, error);
  return catalog->script_set &&
         (mt_script_set_try_mods(catalog->script_set, NULL) || mt_fail_memory(error));
}

void mt_catalog_close(mt_catalog *catalog) {
  MT_EACH (each, &catalog->modes) {
    mt_mode *mode = *each;
    MT_EACH (version, &mode->versions)
      free_version(version);
    MT_EACH (variant, &mode->variants)
      free_variant(variant);
    mt_array_free(&mode->versions);
    mt_array_free(&mode->variants);
    MT_EACH (block, &mode->blocks)
      free(block->error);
    mt_array_free(&mode->blocks);
    mt_buffer_free(&mode->from_options);
    mt_buffer_free(&mode->from_api);
    mt_buffer_free(&mode->settings);
    mt_buffer_free(&mode->refusing_messages);
    mt_buffer_free(&mode->stored);
    free(mode->error);
    free(mode->path);
    free(mode);
  }
  mt_array_free(&catalog->modes);
  mt_script_set_release(catalog->script_set);
}
