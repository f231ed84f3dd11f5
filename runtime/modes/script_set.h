/* A script set is one reading of the script folders: every mode, mod and library file, compiled.
 * It never changes and never reads the disk again, so any thread may use it; to see edits, scan
 * anew. A folder with a problem is listed with that problem, and doesn't hold up the others. */
#ifndef MT_MODES_SCRIPT_SET_H
#define MT_MODES_SCRIPT_SET_H

#include "base/error.h"
#include "moontick_limits.h"

typedef struct mt_script_set mt_script_set;

typedef struct mt_script_set_options {
  const char *const *folders; /* each a mode's folder, or a folder of them */
  size_t folder_count;        /* with none, the bundled modes are the ones offered */
  const char *scripts;        /* holds lib/ and game/; NULL for neither */
  const mt_limits *limits;    /* NULL for the defaults */
  /* A scan with the same options, or NULL. What hasn't changed since isn't read or loaded again. */
  const mt_script_set *earlier;
} mt_script_set_options;

/* Blocks, and loads each folder once to learn what it is. NULL if one of `folders` can't be read
 * or holds no mode, if a first scan finds no folder at all in `scripts`, and when out of memory. */
mt_script_set *mt_script_set_scan(const mt_script_set_options *options, mt_error *error);

/* Sources only, in a versioned form. Loading gives the same hash and the same bundles, with no
 * directories to watch, and is safe on any bytes. */
void mt_script_set_save(const mt_script_set *set, mt_buffer *out);
mt_script_set *mt_script_set_load(mt_bytes saved, const mt_limits *limits, mt_error *error);

/* The same in pieces, for a store that keeps many versions: images, sounds and large files go in a
 * few packs, which stay the same through edits to other files. To load it, append each pack in turn
 * to the rest with mt_buffer_sized, empty ones too. A small set has no packs: save it whole. */
enum { MT_ASSET_PACKS = 16 };
uint64_t mt_script_set_pack_hash(const mt_script_set *set, size_t pack); /* 0 if it is empty */
void mt_script_set_save_pack(const mt_script_set *set, size_t pack, mt_buffer *out);
void mt_script_set_save_rest(const mt_script_set *set, mt_buffer *out);

/* A mode's *part* is the set without the other modes, but for those that it extends. It is good
 * only for saving. NULL when out of memory. */
mt_script_set *mt_script_set_part(const mt_script_set *set, const char *mode);
uint64_t mt_script_set_part_hash(const mt_script_set *set, const char *mode);

/* Whether the mode has changed since the earlier scan, and at most a few others have. */
bool mt_script_set_is_lone_edit(const mt_script_set *set, const char *mode);

mt_script_set *mt_script_set_retain(mt_script_set *set);
void mt_script_set_release(mt_script_set *set); /* NULL is fine */

/* One script, or one data file (modes/data/formats.h). */
typedef struct mt_source {
  const char *name;    /* "space/init.lua": the same on every machine */
  const char *path;    /* where a person finds it */
  mt_bytes text;       /* without a BOM */
  mt_bytes code;       /* compiled, or decoded; no bytes if there is a problem */
  const char *problem; /* `file:line: text` if it can't be read or compiled, else NULL */
  const char *id; /* of an image or a sound: the hash of its content, and its extension; or NULL */
  bool is_data, is_asset; /* an asset (modes/assets.h) is data too */
  uint64_t hash;          /* of its text */
} mt_source;

typedef struct mt_folder {
  const char *name, *path;
  const char *title;   /* its name, if it gives none */
  const char *problem; /* why it doesn't load, or NULL. A mod is only tried as far as `game.mod`. */
  /* Of a mod that is offered and has no problem, what it tells `game.mod`. A MessagePack map:
   * {title, about?, version?, modes?, conflicts?, needs?, needs_as_written?}. The last four are
   * lists of names, and the very last has the versions too. */
  mt_bytes manifest;
  bool is_mod;
  bool offered;                    /* false for a bundled one that is here only to be extended */
  const mt_source *const *sources; /* sorted by name, `*_test.lua` included */
  size_t source_count;
} mt_folder;

/* Sorted by name. All of this is good while the set lives. */
size_t mt_script_set_count(const mt_script_set *set);
const mt_folder *mt_script_set_at(const mt_script_set *set, size_t index);

/* An offered folder if there is one of that name, else a bundled one, else NULL. */
const mt_folder *mt_script_set_find(const mt_script_set *set, const char *name);

/* Every directory that the scan read, for a watcher. NULL once `index` is past the last. */
const char *mt_script_set_directory(const mt_script_set *set, size_t index);

/* Covers every file's name and text, tests too: equal hashes mean that nothing was edited. */
uint64_t mt_script_set_hash(const mt_script_set *set);

bool mt_source_is_test(const mt_source *source);

/* To keep a source for longer than its script set or bundle. */
void mt_source_retain(const mt_source *source);
void mt_source_release(const mt_source *source);

#endif
