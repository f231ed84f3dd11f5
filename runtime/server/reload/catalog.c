#include "server/reload/catalog.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "server/config/overrides.h"
#include "server/server.h"

#include <inttypes.h>
#include <stdio.h>

enum { KEPT_VERSIONS = 16, KEPT_HOLDS = 32 };

mt_version *mt_mode_live(const mt_mode *mode) {
  mt_version *live = mode && mode->versions.count > 0 ? &mode->versions.items[mode->live] : NULL;
  return live && live->bundle ? live : NULL;
}

mt_edition *mt_mode_edition(const mt_mode *mode, const mt_mods *mods) {
  MT_EACH (edition, &mode->editions) {
    if (mt_mods_equal(&edition->mods, mods))
      return edition;
  }
  return NULL;
}

mt_bundle *mt_mode_bundle(const mt_mode *mode, const mt_mods *mods) {
  const mt_version *live = mt_mode_live(mode);
  if (!live || mods->count == 0)
    return live ? live->bundle : NULL;
  const mt_edition *edition = mt_mode_edition(mode, mods);
  return edition ? edition->bundle : NULL;
}

static void free_version(mt_version *version) {
  mt_bundle_release(version->bundle);
  mt_script_set_release(version->library);
  free(version->files);
}

mt_version *mt_mode_version(const mt_mode *mode, uint64_t hash) {
  MT_EACH (version, &mode->versions) {
    if (version->hash == hash)
      return version;
  }
  return NULL;
}

static mt_version *add_version(mt_mode *mode, const mt_bundle *bundle, const char *files) {
  mt_version version = {
      .hash = mt_bundle_hash(bundle), .time = mt_clock_wall(), .files = strdup(files)};
  mt_text_copy(version.name, sizeof version.name, mt_bytes_of_text(mt_bundle_version(bundle)));
  /* Their times are their order in the store, whatever the clock has done. */
  MT_EACH (older, &mode->versions)
    version.time = version.time > older->time ? version.time : older->time + 1;
  if (!version.files || !mt_array_push(&mode->versions, version)) {
    free(version.files);
    return NULL;
  }
  while (mode->versions.count > KEPT_VERSIONS) {
    free_version(&mode->versions.items[0]);
    mt_array_remove(&mode->versions, 0);
  }
  return &mode->versions.items[mode->versions.count - 1];
}

bool mt_mode_publish(mt_mode *mode, mt_bundle *bundle, mt_script_set *library, const char *files) {
  mt_version *version = mt_mode_version(mode, mt_bundle_hash(bundle));
  if (!version && !(version = add_version(mode, bundle, files)))
    return false;
  if (!version->bundle)
    version->bundle = mt_bundle_retain(bundle);
  mt_script_set_retain(library);
  mt_script_set_release(version->library);
  version->library = library;
  snprintf(version->scripts, sizeof version->scripts, "scripts-%016" PRIx64,
           mt_script_set_hash(library));
  mode->live = (size_t)(version - mode->versions.items);
  mt_mode_release_hold(mode, version->hash);
  return true;
}

void mt_mode_forget_unloaded(mt_mode *mode) {
  for (size_t i = mode->versions.count; i-- > 0;) {
    if (mode->versions.items[i].bundle)
      continue;
    free_version(&mode->versions.items[i]);
    mt_array_remove(&mode->versions, i);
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

/* Holds */

mt_files_hash mt_files_hash_of(const mt_bundle *bundle, const mt_error *error) {
  if (!bundle) {
    uint64_t hash = mt_hash(mt_bytes_of_text(error->text));
    return (mt_files_hash){hash, hash};
  }
  mt_files_hash files = {.hash = mt_bundle_hash(bundle)};
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(bundle, i)); i++)
    if (strncmp(source->name, "lib/", strlen("lib/")) != 0)
      files.own =
          files.own * 31 + (mt_hash(mt_bytes_of_text(source->name)) ^ mt_hash(source->text));
  return files;
}

static void remove_hold(mt_mode *mode, size_t index) {
  free(mode->holds.items[index].error);
  mt_array_remove(&mode->holds, index);
}

bool mt_mode_hold(mt_mode *mode, mt_files_hash files, bool with_mods, const char *error) {
  MT_EACH (hold, &mode->holds) {
    if (hold->files.hash != files.hash)
      continue;
    if (error)
      mt_text_replace(&hold->error, error);
    return true;
  }
  mt_hold hold = {files, with_mods, error ? strdup(error) : NULL};
  if ((error && !hold.error) || !mt_array_push(&mode->holds, hold)) {
    free(hold.error);
    return false;
  }
  if (mode->holds.count > KEPT_HOLDS)
    remove_hold(mode, mode->holds.items[0].files.hash == mode->on_disk.hash ? 1 : 0);
  return true;
}

mt_hold *mt_mode_find_hold(const mt_mode *mode, mt_files_hash files) {
  MT_EACH (hold, &mode->holds) {
    if (hold->files.own == files.own)
      return hold;
  }
  return NULL;
}

void mt_mode_release_hold(mt_mode *mode, uint64_t hash) {
  for (size_t i = mode->holds.count; i-- > 0;)
    if (mode->holds.items[i].files.hash == hash)
      remove_hold(mode, i);
}

void mt_mode_release_holds(mt_mode *mode, bool with_mods) {
  for (size_t i = mode->holds.count; i-- > 0;)
    if (mode->holds.items[i].with_mods == with_mods)
      remove_hold(mode, i);
}

/* Editions */

void mt_mode_set_edition(mt_mode *mode, const mt_mods *mods, mt_bundle *bundle) {
  mt_edition *edition = mt_mode_edition(mode, mods);
  if (!edition) {
    if (!mt_array_push(&mode->editions, (mt_edition){.mods = *mods}))
      return;
    edition = &mode->editions.items[mode->editions.count - 1];
  }
  mt_bundle_retain(bundle);
  mt_bundle_release(edition->bundle);
  edition->bundle = bundle;
  edition->on_disk = mt_files_hash_of(bundle, NULL);
  mt_mode_release_hold(mode, mt_bundle_hash(bundle));
}

static bool is_played(const mt_server *server, const mt_mode *mode, const mt_mods *mods) {
  MT_EACH (match, &server->matches) {
    if (mt_match_facts_are(&(*match)->facts, mode->name, mods))
      return true;
  }
  return false;
}

void mt_mode_prune_editions(mt_mode *mode, const mt_server *server) {
  for (size_t i = mode->editions.count; i-- > 0;) {
    if (!is_played(server, mode, &mode->editions.items[i].mods)) {
      mt_bundle_release(mode->editions.items[i].bundle);
      mt_array_remove(&mode->editions, i);
    }
  }
}

/* The catalog */

mt_mode *mt_catalog_find(const mt_catalog *catalog, mt_bytes name) {
  MT_EACH (mode, &catalog->modes) {
    if (mt_bytes_equal(name, mt_bytes_of((*mode)->name, strlen((*mode)->name))))
      return *mode;
  }
  return NULL;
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
  const mt_version *live = mt_mode_live(mode);
  return live && !mode->removed ? mt_bundle_schema(live->bundle) : NULL;
}

bool mt_catalog_has_packet(const mt_catalog *catalog, mt_bytes name) {
  MT_EACH (mode, &catalog->modes) {
    const mt_schema *schema = offered_schema(*mode);
    const mt_packet *packet = schema ? mt_schema_packet(schema, name) : NULL;
    if (packet && packet->from_client)
      return true;
  }
  return false;
}

static void pack_mods(const mt_script_set *library, mt_buffer *out) {
  size_t start = out->size, count = 0;
  for (size_t i = 0; i < mt_script_set_count(library); i++) {
    const mt_folder *folder = mt_script_set_at(library, i);
    if (!folder->offered || !folder->is_mod || folder->problem)
      continue;
    mt_pack_map(out, 2);
    mt_pack_key_text(out, "mod", folder->name);
    mt_pack_key_text(out, "title", folder->title);
    count++;
  }
  mt_pack_array_at(out, start, count);
}

void mt_catalog_pack(const mt_catalog *catalog, mt_buffer *out) {
  size_t count = 0;
  MT_EACH (mode, &catalog->modes)
    count += offered_schema(*mode) != NULL;
  mt_pack_text(out, "modes");
  mt_pack_array(out, count);
  MT_EACH (mode, &catalog->modes) {
    if (offered_schema(*mode))
      mt_pack_text(out, (*mode)->name);
  }
  mt_pack_text(out, "catalog");
  mt_pack_array(out, count);
  MT_EACH (mode, &catalog->modes) {
    if (offered_schema(*mode))
      mt_pack_raw(out, offered_schema(*mode)->published);
  }
  mt_pack_text(out, "mods");
  pack_mods(catalog->library, out);
}

mt_script_set_options mt_catalog_scan_options(const mt_server *server) {
  return (mt_script_set_options){.folders = server->options->folders.items,
                                 .folder_count = server->options->folders.count,
                                 .scripts = server->options->scripts,
                                 .limits = server->limits};
}

bool mt_catalog_open(mt_server *server, mt_error *error) {
  mt_script_set_options options = mt_catalog_scan_options(server);
  server->catalog.library = mt_script_set_scan(&options, error);
  return server->catalog.library != NULL;
}

void mt_catalog_close(mt_catalog *catalog) {
  MT_EACH (each, &catalog->modes) {
    mt_mode *mode = *each;
    MT_EACH (version, &mode->versions)
      free_version(version);
    MT_EACH (edition, &mode->editions)
      mt_bundle_release(edition->bundle);
    mt_array_free(&mode->versions);
    mt_array_free(&mode->editions);
    MT_EACH (hold, &mode->holds)
      free(hold->error);
    mt_array_free(&mode->holds);
    mt_buffer_free(&mode->from_options);
    mt_buffer_free(&mode->from_api);
    mt_buffer_free(&mode->settings);
    mt_buffer_free(&mode->stored);
    free(mode->error);
    free(mode->path);
    free(mode);
  }
  mt_array_free(&catalog->modes);
  mt_script_set_release(catalog->library);
}
