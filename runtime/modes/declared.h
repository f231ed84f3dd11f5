/* The data that a bundle's files declare under one choice of settings. A full load works it out,
 * and every program with the same two shares it: see lua/cached.lua. It never changes. */
#ifndef MT_MODES_DECLARED_H
#define MT_MODES_DECLARED_H

#include "modes/program.h"

/* The `Declared` of lua/declarations.lua. */
typedef struct mt_declared {
  mt_schema *schema;
  mt_program_maps maps;
  mt_bytes sites, notes;
} mt_declared;

/* Finds those of one bundle by their settings, for as long as something holds them. So players who
 * choose settings can't make it grow. Any thread may use it. */
typedef struct mt_declared_cache mt_declared_cache;

mt_declared_cache *mt_declared_cache_create(void);        /* NULL when out of memory */
void mt_declared_cache_destroy(mt_declared_cache *cache); /* after all that were made in it */

/* Takes the schema over, and copies the rest. It can be found if it has notes. NULL when out of
 * memory. */
const mt_declared *mt_declared_create(mt_declared_cache *cache, mt_bytes settings,
                                      const mt_declared *from);

const mt_declared *mt_declared_find(mt_declared_cache *cache, mt_bytes settings); /* or NULL */
void mt_declared_release(const mt_declared *declared); /* what either gave; NULL is fine */

#endif
