/* The insides of sources, libraries and bundles, for this module's own files. */
#ifndef MT_MODES_COMPILED_H
#define MT_MODES_COMPILED_H

#include <stdatomic.h>

#include "base/array.h"
#include "modes/bundle.h"

/* Sorted by name. It holds a reference to each, so libraries and bundles share their sources. */
typedef MT_ARRAY(const mt_source *) mt_sources;

/* These three are false when out of memory. A name that is already there is left as it is. */
bool mt_sources_share(mt_sources *sources, const mt_source *source);
bool mt_sources_share_all(mt_sources *sources, const mt_sources *from);

/* Compiles `text`, unless there is already a `problem`. */
bool mt_sources_add(mt_sources *sources, const char *name, const char *path, mt_bytes text,
                    const char *problem);

/* The part of the runtime that is written in Lua (lua/), by module name. */
bool mt_sources_add_runtime(mt_sources *sources);

const mt_source *mt_sources_find(const mt_sources *sources, const char *name);
void mt_sources_free(mt_sources *sources);

/* Part of the stored forms of bundles and libraries. Loading is false when out of memory. */
void mt_sources_save(const mt_sources *sources, mt_buffer *out);
bool mt_sources_load(mt_sources *sources, mt_reader *in);

/* Appends each name with a hash of its text. */
void mt_sources_digest(const mt_sources *sources, mt_buffer *out);

/* Calls `visit` for each short quoted string in the text, until it returns false. */
bool mt_source_each_quote(const mt_source *source, bool (*visit)(void *context, const char *quote),
                          void *context);

/* In rising order of precedence. */
typedef enum mt_provenance { MT_FOUND_BESIDE, MT_FOUND_BUNDLED, MT_FOUND_GIVEN } mt_provenance;

typedef struct mt_shelf {
  mt_folder folder; /* its strings are owned */
  mt_sources sources;
  mt_provenance origin;
  char *real_path;
} mt_shelf;

struct mt_script_set {
  atomic_uint references;
  mt_limits limits;
  mt_sources runtime, lib;
  MT_ARRAY(mt_shelf *) shelves; /* all that were read; names may repeat */
  MT_ARRAY(mt_shelf *) listed;  /* one of each name */
  MT_ARRAY(char *) directories;
  bool offers_bundled;
  uint64_t hash;
};

/* NULL when out of memory. */
mt_shelf *mt_script_set_add_shelf(mt_script_set *library, const char *name, const char *path,
                                  const char *real_path, mt_provenance origin);

/* Reads the disk (scan.c). */
bool mt_script_set_read(mt_script_set *library, const mt_script_set_options *options,
                        mt_error *error);

/* The folder that `name` means to a script in `from`, which may be NULL. */
const mt_shelf *mt_script_set_resolve(const mt_script_set *library, const char *name,
                                      const mt_shelf *from);

struct mt_bundle {
  atomic_uint references;
  char *mode;
  MT_ARRAY(char *) mods;
  mt_sources runtime, sources;
  mt_schema *schema; /* NULL during its trial load */
  uint64_t hash;
  char version[13];

  /* During the trial, what the scripts ask for is taken from here. */
  const mt_script_set *library;
  MT_ARRAY(const mt_shelf *) shelves;
  char *mod_title; /* set if the trial ended because the "mode" is a mod */
};

/* Whether the bundle has that folder, or can take it now. If not, the error says why. */
bool mt_bundle_open_folder(mt_bundle *bundle, const char *name, const char *from, mt_error *error);

/* Sets `*source` to that file, or to NULL. False when out of memory. */
bool mt_bundle_open_file(mt_bundle *bundle, const char *name, const mt_source **source);

/* Fills in the folder's title, `is_mod` and problem by loading it. False when out of memory. */
bool mt_bundle_examine(const mt_script_set *library, mt_shelf *shelf);

#endif
