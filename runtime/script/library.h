/* A library is one reading of the script folders: every mode, mod and library file, compiled.
 * It never changes and never reads the disk again, so any thread may use it; to see edits, scan
 * anew. A folder with a problem is listed with that problem, and doesn't hold up the others. */
#ifndef MT_SCRIPT_LIBRARY_H
#define MT_SCRIPT_LIBRARY_H

#include "base/error.h"
#include "moontick_limits.h"

typedef struct mt_library mt_library;

typedef struct mt_library_options {
  const char *const *folders; /* each a mode's folder, or a folder of them */
  size_t folder_count;        /* with none, the bundled modes are the ones offered */
  const char *scripts;        /* holds lib/ and game/; NULL for neither */
  const mt_limits *limits;    /* NULL for the defaults */
} mt_library_options;

/* Blocks, and loads each folder once to learn what it is. NULL if one of `folders` can't be read
 * or holds no mode, and when out of memory. */
mt_library *mt_library_scan(const mt_library_options *options, mt_error *error);

/* A file held in memory. Its name is "<folder>/<path>", as in "tag/init.lua" or "lib/vec.lua". */
typedef struct mt_library_file {
  const char *name, *text;
} mt_library_file;

/* As a scan of those files. `options` may be NULL, or add folders from the disk. */
mt_library *mt_library_of_files(const mt_library_file *files, size_t count,
                                const mt_library_options *options, mt_error *error);

/* Sources only, in a versioned form. Loading gives the same hash and the same bundles, with no
 * directories to watch, and is safe on any bytes. */
void mt_library_save(const mt_library *library, mt_buffer *out);
mt_library *mt_library_load(mt_bytes saved, const mt_limits *limits, mt_error *error);

mt_library *mt_library_retain(mt_library *library);
void mt_library_release(mt_library *library); /* NULL is fine */

/* One script file. */
typedef struct mt_source {
  const char *name;    /* "space/init.lua": the same on every machine */
  const char *path;    /* where a person finds it */
  mt_bytes text;       /* without a BOM */
  mt_bytes code;       /* compiled; no bytes if there is a problem */
  const char *problem; /* `file:line: text` if it can't be read or compiled, else NULL */
} mt_source;

typedef struct mt_folder {
  const char *name, *path;
  const char *title;   /* its name, if it gives none */
  const char *problem; /* why it doesn't load, or NULL. A mod is only tried as far as `game.mod`. */
  bool is_mod;
  bool offered;                    /* false for a bundled one that is here only to be extended */
  const mt_source *const *sources; /* sorted by name, `*_test.lua` included */
  size_t source_count;
} mt_folder;

/* Sorted by name. All of this is good while the library lives. */
size_t mt_library_count(const mt_library *library);
const mt_folder *mt_library_at(const mt_library *library, size_t index);

/* An offered folder if there is one of that name, else a bundled one, else NULL. */
const mt_folder *mt_library_find(const mt_library *library, const char *name);

/* Every directory that the scan read, for a watcher. NULL once `index` is past the last. */
const char *mt_library_directory(const mt_library *library, size_t index);

/* Covers every file's name and text, tests too: equal hashes mean that nothing was edited. */
uint64_t mt_library_hash(const mt_library *library);

bool mt_source_is_test(const mt_source *source);

#endif
