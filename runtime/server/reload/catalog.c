#include "server/reload/catalog.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "server/config/overrides.h"
#include "server/server.h"

enum { KEPT_VERSIONS = 16 };

mt_version *mt_mode_live(const mt_mode *mode) {
  return mode && mode->versions.count > 0 ? &mode->versions.items[mode->live] : NULL;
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
  mt_library_release(version->library);
  free(version->files);
}

bool mt_mode_publish(mt_mode *mode, mt_bundle *bundle, mt_library *library, const char *files) {
  MT_EACH (known, &mode->versions) {
    if (mt_bundle_hash(known->bundle) != mt_bundle_hash(bundle))
      continue;
    mt_library_retain(library);
    mt_library_release(known->library);
    known->library = library;
    mode->live = (size_t)(known - mode->versions.items);
    return true;
  }
  mt_version version = {.time = mt_clock_wall() / MT_SECOND, .files = strdup(files)};
  if (!version.files || !mt_array_reserve(&mode->versions, mode->versions.count + 1)) {
    free(version.files);
    return false;
  }
  version.bundle = mt_bundle_retain(bundle);
  version.library = mt_library_retain(library);
  if (mode->versions.count == KEPT_VERSIONS) {
    free_version(&mode->versions.items[0]);
    mt_array_remove(&mode->versions, 0);
  }
  mode->live = mode->versions.count++;
  mode->versions.items[mode->live] = version;
  return true;
}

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
  edition->on_disk = mt_bundle_hash(bundle);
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

mt_mode *mt_catalog_find(const mt_catalog *catalog, mt_bytes name) {
  MT_EACH (mode, &catalog->modes) {
    if (mt_bytes_is(name, (*mode)->name))
      return *mode;
  }
  return NULL;
}

mt_mode *mt_catalog_add(mt_catalog *catalog, const char *name) {
  mt_mode *mode = mt_catalog_find(catalog, mt_bytes_of_text(name));
  if (mode || strlen(name) >= MT_NAME_SIZE ||
      !mt_array_reserve(&catalog->modes, catalog->modes.count + 1))
    return mode;
  mode = calloc(1, sizeof *mode);
  if (!mode)
    return NULL;
  memcpy(mode->name, name, strlen(name) + 1);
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

static void pack_mods(const mt_library *library, mt_buffer *out) {
  size_t start = out->size, count = 0;
  for (size_t i = 0; i < mt_library_count(library); i++) {
    const mt_folder *folder = mt_library_at(library, i);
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

mt_library_options mt_catalog_scan_options(const mt_server *server) {
  return (mt_library_options){.folders = server->options->folders.items,
                              .folder_count = server->options->folders.count,
                              .scripts = server->options->scripts,
                              .limits = server->limits};
}

static bool load_mode(mt_catalog *catalog, const mt_folder *folder, mt_error *error) {
  mt_mode *mode = mt_catalog_add(catalog, folder->name);
  if (!mode && strlen(folder->name) >= MT_NAME_SIZE)
    return mt_fail(error, "its name is over %d bytes; rename the folder", MT_NAME_SIZE - 1);
  if (!mode)
    return mt_fail_memory(error);
  mt_text_replace(&mode->path, folder->path);
  mt_bundle *bundle = mt_bundle_create(catalog->library, folder->name, NULL, 0, error);
  bool loaded =
      bundle && (mt_mode_publish(mode, bundle, catalog->library, "") || mt_fail_memory(error));
  mode->on_disk = loaded ? mt_bundle_hash(bundle) : mt_hash(mt_bytes_of_text(error->text));
  mt_text_replace(&mode->error, loaded ? NULL : error->text);
  mt_bundle_release(bundle);
  return loaded;
}

bool mt_catalog_open(mt_server *server, mt_error *error) {
  mt_catalog *catalog = &server->catalog;
  mt_library_options options = mt_catalog_scan_options(server);
  catalog->library = mt_library_scan(&options, error);
  if (!catalog->library)
    return false;

  size_t loaded = 0;
  mt_error first = {""};
  for (size_t i = 0; i < mt_library_count(catalog->library); i++) {
    const mt_folder *folder = mt_library_at(catalog->library, i);
    if (!folder->offered || folder->is_mod)
      continue;
    mt_error why;
    if (load_mode(catalog, folder, &why)) {
      loaded++;
      continue;
    }
    why.text[strcspn(why.text, "\n")] = '\0'; /* the console has the traceback */
    if (!first.text[0])
      mt_error_set(&first, "%s does not load: %s", folder->name, why.text);
    else
      mt_log_write(&server->log, MT_ERROR, "scripts", "%s does not load: %s", folder->name,
                   why.text);
  }
  if (loaded == 0)
    return mt_fail(error, "%s",
                   first.text[0] ? first.text : "these folders hold only mods; add a mode to run");
  if (first.text[0])
    mt_log_write(&server->log, MT_ERROR, "scripts", "%s", first.text);
  return mt_overrides_from_options(server, error);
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
    mt_buffer_free(&mode->settings);
    free(mode->error);
    free(mode->path);
    free(mode);
  }
  mt_array_free(&catalog->modes);
  mt_library_release(catalog->library);
}
