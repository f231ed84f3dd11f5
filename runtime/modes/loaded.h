/* The inside of a program, for this module's own files.
 *
 * What the files declare is collected and checked by the Lua under lua/. Its result, the `Program`
 * table of lua/loader.lua, holds every string and function that a handler points to. */
#ifndef MT_MODES_LOADED_H
#define MT_MODES_LOADED_H

#include "modes/declared.h"

typedef struct mt_loaded {
  mt_program program;
  const mt_declared *declared;
  int table;                   /* a reference to the `Program` */
  mt_handlers events, packets; /* each sorted by name */
  const mt_script_set *tests;  /* where test files find what the bundle lacks, or NULL */
  bool audited;
  uint64_t fingerprint; /* of its file-level variables, when the audit began */
  bool reusable;        /* the next load may give this very program again */
  unsigned reuses;      /* how many more times it must be freed */
} mt_loaded;

static inline mt_loaded *mt_loaded_of(const mt_vm *vm) {
  return (mt_loaded *)mt_program_of(vm);
}

bool mt_loaded_open_movers(mt_program *program, mt_error *error);

/* These may raise. */

/* Pushes a source's problem. That starts with its path, but errors inside Lua go by the name. */
static inline void mt_loaded_push_problem(lua_State *L, const mt_source *source) {
  size_t path = strlen(source->path);
  if (strncmp(source->problem, source->path, path) == 0)
    lua_pushfstring(L, "%s%s", source->name, source->problem + path);
  else
    lua_pushstring(L, source->problem);
}

/* Pushes a module of the runtime's own Lua, such as "lua.loader". */
void mt_loaded_push_module(lua_State *L, const char *name);

/* Pushes the set of the modules that the VM has now. */
void mt_loaded_push_module_names(lua_State *L);

/* Lets those go that have come since the set at `index` was taken, but for the few that a running
 * program uses. They come back if they are asked for. */
void mt_loaded_forget_modules(lua_State *L, int index);

/* Pushes a member of the `Program`, and returns its type. */
int mt_loaded_push_member(const mt_program *program, const char *name);

/* Pushes a function of a module, and then the `Program` as its first argument. */
void mt_loaded_push_call(const mt_program *program, const char *module, const char *function);

#endif
