#include "modes/assets.h"

#include "modes/compiled.h"

const mt_source *mt_bundle_find_asset(const mt_bundle *bundle, const char *id) {
  MT_EACH (source, &bundle->sources) {
    if ((*source)->id && strcmp((*source)->id, id) == 0 && mt_source_is_declared(*source))
      return *source;
  }
  return NULL;
}

size_t mt_bundle_asset_bytes(const mt_bundle *bundle) {
  size_t bytes = 0;
  MT_EACH (source, &bundle->sources) {
    bytes += (*source)->is_asset ? (*source)->text.size : 0;
  }
  return bytes;
}

static const mt_source *find_in_folders(const mt_bundle *bundle, const char *name) {
  MT_EACH (folder, &bundle->folders) {
    const mt_source *source = mt_sources_find(&(*folder)->sources, name);
    if (source)
      return source;
  }
  return NULL;
}

static bool has_room_for(const mt_bundle *bundle, const mt_source *asset) {
  return mt_bundle_asset_bytes(bundle) + asset->text.size <= bundle->set->limits.asset_bytes;
}

bool mt_bundle_declare_asset(mt_bundle *bundle, const char *name, const mt_source **asset,
                             mt_error *error) {
  const mt_source *held = mt_sources_find(&bundle->sources, name);
  *asset = held ? held : find_in_folders(bundle, name);
  if (!*asset || !(*asset)->is_asset) {
    *asset = NULL;
    return true;
  }
  if ((*asset)->problem)
    return mt_fail(error, "%s", (*asset)->problem);
  if (!held && !has_room_for(bundle, *asset))
    return mt_fail(error,
                   "with %s, the images and sounds pass the %u bytes that asset_bytes allows",
                   (*asset)->path, bundle->set->limits.asset_bytes);
  if (!held && !mt_sources_share(&bundle->sources, *asset))
    return mt_fail_memory(error);
  mt_source_set_declared(*asset);
  return true;
}

static bool is_quoted(const mt_sources *sources, const mt_source *asset) {
  const char *path = strchr(asset->name, '/');
  MT_EACH (source, sources) {
    const char *text = (const char *)(*source)->text.data;
    for (const char *at = text; path && !(*source)->is_data && (at = strstr(at, path + 1)); at++)
      if (at > text && (at[-1] == '"' || at[-1] == '\'') && at[strlen(path + 1)] == at[-1])
        return true;
  }
  return false;
}

bool mt_bundle_take_quoted_assets(mt_bundle *bundle) {
  MT_EACH (folder, &bundle->folders) {
    MT_EACH (source, &(*folder)->sources) {
      if ((*source)->is_asset && !mt_sources_find(&bundle->sources, (*source)->name) &&
          is_quoted(&(*folder)->sources, *source) && has_room_for(bundle, *source) &&
          !mt_sources_share(&bundle->sources, *source))
        return false;
    }
  }
  return true;
}

void mt_folder_drop_unused_assets(mt_folder_data *folder) {
  mt_sources *sources = &folder->sources;
  for (size_t i = sources->count; i-- > 0;) {
    const mt_source *source = sources->items[i];
    if (source->is_asset && !mt_source_is_declared(source) && !is_quoted(sources, source)) {
      mt_array_remove(sources, i);
      mt_source_release(source);
      folder->is_trimmed = true;
    }
  }
  folder->info.source_count = sources->count;
}
