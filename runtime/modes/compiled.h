/* The insides of sources, script sets and bundles, for this module's own files. */
#ifndef MT_MODES_COMPILED_H
#define MT_MODES_COMPILED_H

#include <stdatomic.h>

#include "base/array.h"
#include "base/table.h"
#include "modes/bundle.h"
#include "modes/declared.h"
#include "modes/memo.h"
#include "modes/mods.h"

/* Sorted by name. It holds a reference to each, so script sets and bundles share their sources. */
typedef MT_ARRAY(const mt_source *) mt_sources;

/* These three are false when out of memory. A name that is already there is left as it is. */
bool mt_sources_share(mt_sources *sources, const mt_source *source);
bool mt_sources_share_all(mt_sources *sources, const mt_sources *from);

/* Compiles `text`, unless there is already a `problem`. */
bool mt_sources_add(mt_sources *sources, const char *name, const char *path, mt_bytes text,
                    const char *problem);

/* Adds an asset that is as `known` in an earlier set, and shares its bytes, but has yet to be
 * declared. */
bool mt_sources_add_again(mt_sources *sources, const mt_source *known);

/* The part of the runtime that is written in Lua (lua/), by module name. */
bool mt_sources_add_runtime(mt_sources *sources);

const mt_source *mt_sources_find(const mt_sources *sources, const char *name);
const mt_source *mt_sources_find_init(const mt_sources *sources, const char *folder);
void mt_sources_free(mt_sources *sources);

/* Appends each name with a hash of its text. */
void mt_sources_digest(const mt_sources *sources, mt_buffer *out);

/* Calls `visit` for each short quoted string in the text, until it returns false. */
bool mt_source_each_quote(const mt_source *source, bool (*visit)(void *context, const char *quote),
                          void *context);

/* Whether any load has named the asset in a declaration. Any thread may set it. */
bool mt_source_is_declared(const mt_source *source);
void mt_source_set_declared(const mt_source *source);

/* In rising order of precedence. */
typedef enum mt_folder_origin {
  MT_FOUND_BESIDE,
  MT_FOUND_BUNDLED,
  MT_FOUND_GIVEN
} mt_folder_origin;

typedef struct mt_folder_data {
  mt_folder info; /* its strings are owned */
  mt_sources sources;
  mt_folder_origin origin;
  char *real_path;
  mt_bundle *bundle; /* of an offered mode that loads */
  uint64_t version;  /* and its hash */
  uint64_t hash;     /* of its name and all its sources */
  bool is_reloaded;  /* there is an earlier set, and this bundle is not its */
  uint64_t stamp;    /* of its files on the disk; 0 if that says nothing about `sources` */
  bool is_trimmed;   /* it lacks the assets that nothing used */
  struct mt_folder_data *next_named;       /* whose name has the same hash */
  size_t first_directory, directory_count; /* among the set's */
  /* While the set is made: the same folder in the earlier one, if it has the very same sources. */
  const struct mt_folder_data *twin;
} mt_folder_data;

static inline bool mt_folder_is_offered_mode(const mt_folder_data *folder) {
  return folder->info.offered && !folder->info.is_mod;
}

typedef struct mt_mod_trial {
  const mt_folder_data *mod, *mode;
  uint64_t mod_hash;
  bool loads;
} mt_mod_trial;

struct mt_script_set {
  atomic_uint references;
  mt_limits limits;
  mt_sources runtime, lib;
  MT_ARRAY(mt_folder_data *) folders; /* all that were read; names may repeat */
  MT_ARRAY(mt_folder_data *) listed;  /* one of each name */
  mt_table by_name;                   /* the first folder whose name has that hash */
  MT_ARRAY(char *) directories;
  MT_ARRAY(mt_mod_trial) trials;
  bool offers_bundled;
  uint64_t hash, lib_stamp, pack_hashes[MT_ASSET_PACKS];
  uint64_t common_hash; /* of all that isn't an offered mode */
  size_t reloaded;      /* folders that have `is_reloaded` */
  bool missed_assets;   /* a load took a folder that came trimmed from the earlier set */
};

/* Making one: begin, add folders or read them, then finish, which lists them and loads each once.
 * All but reading fail only when out of memory. */
mt_script_set *mt_script_set_begin(const mt_limits *limits, mt_error *error);
mt_folder_data *mt_script_set_add_folder(mt_script_set *set, const char *name, const char *path,
                                         const char *real_path, mt_folder_origin origin);
bool mt_script_set_read(mt_script_set *set, const mt_script_set_options *options, mt_error *error);
bool mt_script_set_list(mt_script_set *set);
bool mt_script_set_finish(mt_script_set *set, const mt_script_set *earlier);

/* Once its folders have all their sources, and no others. The first includes the second, and is
 * false when out of memory. */
bool mt_script_set_take_hashes(mt_script_set *set);
void mt_script_set_hash_packs(mt_script_set *set);

/* Every folder of that name is this one, or follows it by `next_named`. */
const mt_folder_data *mt_script_set_first_named(const mt_script_set *set, const char *name);

/* Whether the two have the same folders of that name, so that it means the same to any script. */
bool mt_script_sets_agree_on(const mt_script_set *a, const mt_script_set *b, const char *name);

/* The folder that `name` means to a script in `from`, which may be NULL. */
const mt_folder_data *mt_script_set_resolve(const mt_script_set *set, const char *name,
                                            const mt_folder_data *from);

struct mt_bundle {
  atomic_uint references;
  char *mode;
  MT_ARRAY(char *) mods;
  mt_sources runtime, sources;
  const mt_declared *declared; /* with no setting overridden; NULL during its first load */
  mt_declared_cache *declared_cache;
  mt_buffer outline;
  size_t declarations;
  uint64_t hash;
  char version[13];
  mt_memo *memo;
  MT_ARRAY(char *) sought; /* the folder names that its first load asked for, found or not */

  /* During the first load, what the scripts ask for is taken from here. */
  const mt_script_set *set;
  MT_ARRAY(const mt_folder_data *) folders;
  mt_buffer manifest; /* set if that load ended because the "mode" is a mod */
  bool has_conflict;  /* or because a mod names another in `conflicts` */
  bool took_trimmed;  /* one of `folders` lacks its unused assets */
  mt_review_kind review;
  mt_buffer *review_text;
};

/* Whether the bundle has that folder, or can take it now. If not, the error says why. */
bool mt_bundle_open_folder(mt_bundle *bundle, const char *name, const char *from, mt_error *error);

/* Sets `*source` to that file, or to NULL. False when out of memory. */
bool mt_bundle_open_file(mt_bundle *bundle, const char *name, const mt_source **source);

/* Sets `*asset` to the asset that a declaration names, or to NULL if there is no such file. False
 * if it is broken, or too large. */
bool mt_bundle_declare_asset(mt_bundle *bundle, const char *name, const mt_source **asset,
                             mt_error *error);

/* With other settings, a script may declare an asset that it didn't in its first load. So those
 * whose paths stand in quotes are taken too. False when out of memory. */
bool mt_bundle_take_quoted_assets(mt_bundle *bundle);

/* For a mode that has loaded, and so has shown which it uses. */
void mt_folder_drop_unused_assets(mt_folder_data *folder);

/* Where a person finds the file that scripts know by `name`. */
void mt_bundle_write_path(const mt_bundle *bundle, mt_bytes name, char *out, size_t capacity);

/* Making one: begin, add mods (and sources, if there is no set), then finish, which is the first
 * load and ends by sealing it. The first three fail only when out of memory. */
mt_bundle *mt_bundle_begin(mt_bytes mode, const mt_script_set *set);
bool mt_bundle_add_mod(mt_bundle *bundle, mt_bytes name);
bool mt_bundle_seal(mt_bundle *bundle);
bool mt_bundle_finish(mt_bundle *bundle, const mt_limits *limits, mt_error *error);

#endif
