/* Which files a mode uses is known only by running it. So a new bundle starts empty and has a trial
 * load, during which it takes from the library whatever the scripts ask for. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"
#include "modes/program.h"

enum { FORMAT_VERSION = 1 };

static const mt_source *find_init(const mt_sources *sources, const char *folder) {
  char name[PATH_MAX];
  snprintf(name, sizeof name, "%s/init.lua", folder);
  return mt_sources_find(sources, name);
}

static bool check_shelf(const mt_script_set *library, const mt_shelf *shelf, mt_error *error) {
  const mt_folder *folder = &shelf->folder;
  const mt_source *init = find_init(&shelf->sources, folder->name);
  MT_EACH (other, &library->shelves) {
    if (*other != shelf && shelf->origin == MT_FOUND_GIVEN && (*other)->origin == MT_FOUND_GIVEN &&
        strcmp((*other)->folder.name, folder->name) == 0)
      return mt_fail(error, "%s", mt_script_set_find(library, folder->name)->problem);
  }
  if (strcmp(folder->name, "lib") == 0)
    return mt_fail(error, "%s: the name \"lib\" is the library's; rename the folder", folder->path);
  if (!mt_text_is_utf8(mt_bytes_of_text(folder->name)))
    return mt_fail(error, "%s: the folder's name isn't UTF-8; rename it", folder->path);
  if (!init)
    return mt_fail(error, "%s: there is no init.lua in this folder", folder->path);
  if (!init->problem && strspn((const char *)init->text.data, " \t\r\n") == init->text.size)
    return mt_fail(error, "%s:1: this file is empty", init->path);
  return true;
}

static bool fail_no_folder(const mt_script_set *library, const char *name, mt_error *error) {
  mt_suggestion near = {.word = name};
  for (size_t i = 0; library && i < mt_script_set_count(library); i++)
    mt_suggestion_offer(&near, mt_script_set_at(library, i)->name);
  return mt_fail(error, "there is no mode or mod named \"%s\"%s", name,
                 mt_suggestion_phrase(&near));
}

bool mt_bundle_open_folder(mt_bundle *bundle, const char *name, const char *from, mt_error *error) {
  if (!strchr(name, '/') && find_init(&bundle->sources, name))
    return true;
  const mt_shelf *asker = NULL;
  MT_EACH (shelf, &bundle->shelves) {
    if (from && strcmp((*shelf)->folder.name, from) == 0)
      asker = *shelf;
  }
  const mt_shelf *shelf =
      bundle->library ? mt_script_set_resolve(bundle->library, name, asker) : NULL;
  if (!shelf)
    return fail_no_folder(bundle->library, name, error);
  if (!check_shelf(bundle->library, shelf, error))
    return false;
  MT_EACH (source, &shelf->sources) {
    if (!mt_source_is_test(*source) && !mt_sources_share(&bundle->sources, *source))
      return mt_fail_memory(error);
  }
  return mt_array_push(&bundle->shelves, shelf) || mt_fail_memory(error);
}

bool mt_bundle_open_file(mt_bundle *bundle, const char *name, const mt_source **source) {
  *source = mt_sources_find(&bundle->sources, name);
  if (*source || !bundle->library)
    return true;
  *source = mt_sources_find(&bundle->library->lib, name);
  return !*source || mt_sources_share(&bundle->sources, *source);
}

static bool take_if_library_module(void *bundle, const char *module) {
  char name[256];
  if (strncmp(module, "lib.", 4) != 0)
    return true;
  snprintf(name, sizeof name, "%s.lua", module);
  for (size_t i = 0; module[i]; i++)
    name[i] = (char)(module[i] == '.' ? '/' : module[i]);
  const mt_source *source;
  return mt_bundle_open_file(bundle, name, &source);
}

/* With other settings, a script may require a library file that it didn't in the trial. */
static bool take_mentioned_files(mt_bundle *bundle) {
  for (size_t before = 0; bundle->library && before < bundle->sources.count;) {
    before = bundle->sources.count;
    for (size_t i = 0; i < bundle->sources.count; i++)
      if (!mt_source_each_quote(bundle->sources.items[i], take_if_library_module, bundle))
        return false;
  }
  return true;
}

static bool seal(mt_bundle *bundle) {
  bool good = take_mentioned_files(bundle);
  mt_buffer digest = {0};
  mt_buffer_sized(&digest, mt_bytes_of_text(bundle->mode));
  MT_EACH (mod, &bundle->mods) {
    mt_buffer_sized(&digest, mt_bytes_of_text(*mod));
  }
  mt_sources_digest(&bundle->sources, &digest);
  bundle->hash = mt_hash(mt_buffer_bytes(&digest));
  snprintf(bundle->version, sizeof bundle->version, "%012" PRIx64, bundle->hash >> 16);
  bundle->library = NULL;
  mt_array_free(&bundle->shelves);
  good &= !digest.failed;
  mt_buffer_free(&digest);
  return good;
}

static bool run_trial(mt_bundle *bundle, const mt_limits *limits, mt_error *error) {
  mt_vm *vm = mt_vm_create(NULL, limits);
  if (!vm)
    return mt_fail_memory(error);
  mt_program *program = mt_program_load(vm, &(mt_program_options){.bundle = bundle}, error);
  if (program) {
    bundle->schema = program->schema;
    program->schema = NULL;
  }
  mt_program_free(program);
  mt_vm_destroy(vm);
  return bundle->schema && (seal(bundle) || mt_fail_memory(error));
}

static mt_bundle *begin(mt_bytes mode, const mt_script_set *library) {
  mt_bundle *bundle = calloc(1, sizeof *bundle);
  if (!bundle)
    return NULL;
  bundle->references = 1;
  bundle->library = library;
  bundle->mode = mt_bytes_copy(mode);
  if (bundle->mode && (library ? mt_sources_share_all(&bundle->runtime, &library->runtime)
                               : mt_sources_add_runtime(&bundle->runtime)))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}

static bool add_mod(mt_bundle *bundle, mt_bytes name) {
  char *copy = mt_bytes_copy(name);
  if (copy && mt_array_push(&bundle->mods, copy))
    return true;
  free(copy);
  return false;
}

mt_bundle *mt_bundle_create(const mt_script_set *library, const char *mode, const char *const *mods,
                            size_t mod_count, mt_error *error) {
  mt_bundle *bundle = begin(mt_bytes_of_text(mode), library);
  bool good = bundle != NULL;
  for (size_t i = 0; good && i < mod_count; i++)
    good = add_mod(bundle, mt_bytes_of_text(mods[i]));
  if ((good || mt_fail_memory(error)) && run_trial(bundle, &library->limits, error))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}

static bool mentions_game_mod(const mt_source *init) {
  for (const char *at = init ? (const char *)init->text.data : ""; (at = strstr(at, "game.mod"));)
    if ((at += strlen("game.mod"))[0] != 'e')
      return true;
  return false;
}

bool mt_bundle_examine(const mt_script_set *library, mt_shelf *shelf) {
  mt_folder *folder = &shelf->folder;
  const mt_source *init = find_init(&shelf->sources, folder->name);
  folder->is_mod = mentions_game_mod(init); /* a guess, for when it doesn't get that far */
  if (!folder->offered)
    return true;
  mt_bundle *bundle = begin(mt_bytes_of_text(folder->name), library);
  if (!bundle)
    return false;
  mt_error problem;
  bool good, loads = run_trial(bundle, &library->limits, &problem);
  if (loads || bundle->mod_title) {
    folder->is_mod = !loads;
    free((void *)folder->title);
    folder->title = strdup(loads ? bundle->schema->title : bundle->mod_title);
    good = folder->title != NULL;
  } else {
    folder->problem = strdup(problem.text);
    good = folder->problem != NULL;
  }
  mt_bundle_release(bundle);
  return good;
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
  mt_array_free(&bundle->shelves);
  mt_sources_free(&bundle->runtime);
  mt_sources_free(&bundle->sources);
  mt_schema_free(bundle->schema);
  free(bundle->mode);
  free(bundle->mod_title);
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

void mt_bundle_save(const mt_bundle *bundle, mt_buffer *out) {
  mt_buffer_u8(out, FORMAT_VERSION);
  mt_buffer_sized(out, mt_bytes_of_text(bundle->mode));
  mt_buffer_varint(out, bundle->mods.count);
  MT_EACH (mod, &bundle->mods) {
    mt_buffer_sized(out, mt_bytes_of_text(*mod));
  }
  mt_sources_save(&bundle->sources, out);
}

mt_bundle *mt_bundle_load(mt_bytes saved, const mt_limits *limits, mt_error *error) {
  mt_reader in = mt_reader_of(saved);
  if (mt_read_u8(&in) != FORMAT_VERSION) {
    mt_error_set(error, "the saved scripts are damaged, or from a newer Moontick");
    return NULL;
  }
  mt_bundle *bundle = begin(mt_read_sized(&in), NULL);
  bool good = bundle != NULL;
  for (size_t left = mt_read_count(&in); good && left > 0 && !in.failed; left--)
    good = add_mod(bundle, mt_read_sized(&in));
  if (!good || !mt_sources_load(&bundle->sources, &in))
    mt_fail_memory(error);
  else if (in.failed || in.rest.size > 0)
    mt_error_set(error, "the saved scripts are damaged");
  else if (run_trial(bundle, limits, error))
    return bundle;
  mt_bundle_release(bundle);
  return NULL;
}
