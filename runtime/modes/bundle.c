/* What a bundle holds. first_load.c makes one. */
#include <stdio.h>

#include "base/text.h"
#include "modes/compiled.h"

mt_bundle *mt_bundle_begin(mt_bytes mode, const mt_script_set *set) {
  mt_bundle *bundle = calloc(1, sizeof *bundle);
  if (!bundle)
    return NULL;
  bundle->references = 1;
  bundle->set = set;
  bundle->mode = mt_bytes_copy(mode);
  bundle->memo = mt_memo_create();
  bundle->declared_cache = mt_declared_cache_create();
  if (bundle->mode && bundle->memo && bundle->declared_cache &&
      (set ? mt_sources_share_all(&bundle->runtime, &set->runtime)
           : mt_sources_add_runtime(&bundle->runtime)))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}

bool mt_bundle_add_mod(mt_bundle *bundle, mt_bytes name) {
  char *copy = mt_bytes_copy(name);
  if (copy && mt_array_push(&bundle->mods, copy))
    return true;
  free(copy);
  return false;
}

mt_bundle *mt_bundle_retain(mt_bundle *bundle) {
  atomic_fetch_add(&bundle->references, 1);
  return bundle;
}

void mt_bundle_release(mt_bundle *bundle) {
  if (!bundle || atomic_fetch_sub(&bundle->references, 1) > 1)
    return;
  MT_EACH (mod, &bundle->mods) {
    free(*mod);
  }
  mt_array_free(&bundle->mods);
  MT_EACH (name, &bundle->sought) {
    free(*name);
  }
  mt_array_free(&bundle->sought);
  mt_array_free(&bundle->folders);
  mt_sources_free(&bundle->runtime);
  mt_sources_free(&bundle->sources);
  mt_declared_release(bundle->declared);
  mt_declared_cache_destroy(bundle->declared_cache);
  mt_memo_destroy(bundle->memo);
  mt_buffer_free(&bundle->outline);
  free(bundle->mode);
  mt_buffer_free(&bundle->manifest);
  free(bundle);
}

uint64_t mt_bundle_hash(const mt_bundle *bundle) {
  return bundle->hash;
}

const char *mt_bundle_version(const mt_bundle *bundle) {
  return bundle->version;
}

const char *mt_bundle_mode(const mt_bundle *bundle) {
  return bundle->mode;
}

const char *const *mt_bundle_mods(const mt_bundle *bundle, size_t *count) {
  *count = bundle->mods.count;
  return (const char *const *)bundle->mods.items;
}

const mt_schema *mt_bundle_schema(const mt_bundle *bundle) {
  return bundle->declared->schema;
}

const mt_source *mt_bundle_source(const mt_bundle *bundle, size_t index) {
  return index < bundle->sources.count ? bundle->sources.items[index] : NULL;
}

/* Lua cuts a long name down to "...tail". */
static mt_bytes uncut(const mt_bundle *bundle, mt_bytes name) {
  if (name.size < 4 || memcmp(name.data, "...", 3) != 0)
    return name;
  size_t tail = name.size - 3;
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(bundle, i)); i++) {
    mt_bytes whole = mt_bytes_of_text(source->name);
    if (whole.size > tail && memcmp(whole.data + whole.size - tail, name.data + 3, tail) == 0)
      return whole;
  }
  return name;
}

/* Goes by the folder, since a test file isn't in the bundle but its neighbours are. */
void mt_bundle_write_path(const mt_bundle *bundle, mt_bytes name, char *out, size_t capacity) {
  name = uncut(bundle, name);
  const uint8_t *slash = memchr(name.data, '/', name.size);
  const mt_source *source;
  for (size_t i = 0; slash && (source = mt_bundle_source(bundle, i)); i++) {
    size_t folder = (size_t)(slash + 1 - name.data), path = strlen(source->path);
    if (strncmp(source->name, (const char *)name.data, folder) != 0)
      continue;
    size_t inside = strlen(source->name) - folder;
    if (path < inside)
      break;
    snprintf(out, capacity, "%.*s%.*s", (int)(path - inside), source->path,
             (int)(name.size - folder), (const char *)slash + 1);
    return;
  }
  snprintf(out, capacity, "%.*s", MT_BYTES_ARGS(name));
}

mt_bytes mt_bundle_outline(const mt_bundle *bundle) {
  return mt_buffer_bytes(&bundle->outline);
}

size_t mt_bundle_declarations(const mt_bundle *bundle) {
  return bundle->declarations;
}

bool mt_bundle_is_cut_from(const mt_bundle *part, const mt_bundle *whole) {
  bool shorter = part->sources.count < whole->sources.count;
  MT_EACH (source, &part->sources) {
    const mt_source *full = mt_sources_find(&whole->sources, (*source)->name);
    if (!full || !mt_bytes_start_with(full->text, (*source)->text))
      return false;
    size_t kept = (*source)->text.size;
    shorter |= kept + strspn((const char *)full->text.data + kept, " \t\r\n") < full->text.size;
  }
  return shorter;
}

bool mt_bundle_takes_away(const mt_bundle *before, const mt_bundle *after) {
  return after->declarations < before->declarations || mt_bundle_is_cut_from(after, before);
}

size_t mt_bundle_differences(const mt_bundle *a, const mt_bundle *b, mt_buffer *out) {
  size_t count = 0;
  MT_EACH (source, &b->sources) {
    const mt_source *old = mt_sources_find(&a->sources, (*source)->name);
    if (!old || !mt_bytes_equal(old->text, (*source)->text))
      mt_buffer_printf(out, "%s%s", count++ ? ", " : "", (*source)->name);
  }
  MT_EACH (source, &a->sources) {
    if (!mt_sources_find(&b->sources, (*source)->name))
      mt_buffer_printf(out, "%s%s", count++ ? ", " : "", (*source)->name);
  }
  return count;
}
