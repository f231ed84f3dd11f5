/* What a bundle holds, and how it comes by it. first_load.c makes one. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"

static bool check_folder(const mt_script_set *set, const mt_folder_data *folder, mt_error *error) {
  const mt_folder *info = &folder->info;
  const mt_source *init = mt_sources_find_init(&folder->sources, info->name);
  MT_EACH (other, &set->folders) {
    if (*other != folder && folder->origin == MT_FOUND_GIVEN &&
        (*other)->origin == MT_FOUND_GIVEN && strcmp((*other)->info.name, info->name) == 0)
      return mt_fail(error, "%s", mt_script_set_find(set, info->name)->problem);
  }
  if (strcmp(info->name, "lib") == 0)
    return mt_fail(error, "%s: the name \"lib\" is the library's; rename the folder", info->path);
  if (!mt_text_is_utf8(mt_bytes_of_text(info->name)))
    return mt_fail(error, "%s: the folder's name isn't UTF-8; rename it", info->path);
  if (!init)
    return mt_fail(error, "%s: there is no init.lua in this folder", info->path);
  if (!init->problem && strspn((const char *)init->text.data, " \t\r\n") == init->text.size)
    return mt_fail(error, "%s:1: this file is empty", init->path);
  return true;
}

static bool fail_no_folder(const mt_script_set *set, const char *name, mt_error *error) {
  mt_suggestion near = {.word = name};
  for (size_t i = 0; set && i < mt_script_set_count(set); i++)
    mt_suggestion_offer(&near, mt_script_set_at(set, i)->name);
  return mt_fail(error, "there is no mode or mod named \"%s\"%s", name,
                 mt_suggestion_phrase(&near));
}

/* A mod's tests may ask for a mode or a mod that lies beside it. */
static const mt_folder_data *find_asker(const mt_bundle *bundle, const char *name,
                                        const char *from) {
  MT_EACH (folder, &bundle->folders) {
    if (from && strcmp((*folder)->info.name, from) == 0)
      return *folder;
  }
  if (from || !bundle->set || bundle->mods.count == 0 || mt_script_set_find(bundle->set, name))
    return NULL;
  MT_EACH (mod, &bundle->mods) {
    const mt_folder_data *folder = mt_script_set_resolve(bundle->set, *mod, NULL);
    if (folder && mt_script_set_resolve(bundle->set, name, folder))
      return folder;
  }
  return NULL;
}

bool mt_bundle_open_folder(mt_bundle *bundle, const char *name, const char *from, mt_error *error) {
  if (!strchr(name, '/') && mt_sources_find_init(&bundle->sources, name))
    return true;
  const mt_folder_data *asker = find_asker(bundle, name, from);
  const mt_folder_data *folder =
      bundle->set ? mt_script_set_resolve(bundle->set, name, asker) : NULL;
  if (!folder)
    return fail_no_folder(bundle->set, name, error);
  if (!check_folder(bundle->set, folder, error))
    return false;
  if (folder->twin && folder->is_trimmed) /* with a twin, the set is still one thread's */
    ((mt_folder_data *)folder)->is_missed = true;
  MT_EACH (source, &folder->sources) {
    if (!mt_source_is_test(*source) && !(*source)->is_asset &&
        !mt_sources_share(&bundle->sources, *source))
      return mt_fail_memory(error);
  }
  return mt_array_push(&bundle->folders, folder) || mt_fail_memory(error);
}

bool mt_bundle_open_file(mt_bundle *bundle, const char *name, const mt_source **source) {
  *source = mt_sources_find(&bundle->sources, name);
  if (*source || !bundle->set)
    return true;
  *source = mt_sources_find(&bundle->set->lib, name);
  return !*source || mt_sources_share(&bundle->sources, *source);
}

static bool take_if_lib_module(void *bundle, const char *module) {
  char name[256];
  if (strncmp(module, "lib.", 4) != 0)
    return true;
  snprintf(name, sizeof name, "%s.lua", module);
  for (size_t i = 0; module[i]; i++)
    name[i] = (char)(module[i] == '.' ? '/' : module[i]);
  const mt_source *source;
  return mt_bundle_open_file(bundle, name, &source);
}

/* With other settings, a script may require a library file that it didn't in its first load. */
static bool take_mentioned_files(mt_bundle *bundle) {
  for (size_t before = 0; bundle->set && before < bundle->sources.count;) {
    before = bundle->sources.count;
    for (size_t i = 0; i < bundle->sources.count; i++)
      if (!mt_source_each_quote(bundle->sources.items[i], take_if_lib_module, bundle))
        return false;
  }
  return true;
}

bool mt_bundle_seal(mt_bundle *bundle) {
  bool good = take_mentioned_files(bundle) && mt_bundle_take_quoted_assets(bundle);
  mt_buffer digest = {0};
  mt_buffer_sized(&digest, mt_bytes_of_text(bundle->mode));
  MT_EACH (mod, &bundle->mods) {
    mt_buffer_sized(&digest, mt_bytes_of_text(*mod));
  }
  mt_sources_digest(&bundle->sources, &digest);
  bundle->hash = mt_hash(mt_buffer_bytes(&digest));
  snprintf(bundle->version, sizeof bundle->version, "%012" PRIx64, bundle->hash >> 16);
  bundle->set = NULL;
  mt_array_free(&bundle->folders);
  good &= !digest.failed;
  mt_buffer_free(&digest);
  return good;
}

mt_bundle *mt_bundle_begin(mt_bytes mode, const mt_script_set *set) {
  mt_bundle *bundle = calloc(1, sizeof *bundle);
  if (!bundle)
    return NULL;
  bundle->references = 1;
  bundle->set = set;
  bundle->mode = mt_bytes_copy(mode);
  bundle->memo = mt_memo_create();
  if (bundle->mode && bundle->memo &&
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
  mt_array_free(&bundle->folders);
  mt_sources_free(&bundle->runtime);
  mt_sources_free(&bundle->sources);
  mt_schema_free(bundle->schema);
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
  return bundle->schema;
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
