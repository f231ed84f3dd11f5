/* What the files of this module share. Calls go down this list: load.c runs the modules, step.c
 * calls them, purity.c watches what they keep, and self.c, near.c and input.c, built on members.c,
 * are their arguments. */
#ifndef MT_MOVERS_INTERNAL_H
#define MT_MOVERS_INTERNAL_H

#include "movers/movers.h"
#include "world/query.h"

typedef struct mt_mover_file {
  char *name, *text;
  size_t size;
} mt_mover_file;

/* A file-level variable that a mover can reach. */
typedef struct mt_upvalue {
  int function, value; /* references into the registry */
  int index;           /* among that function's upvalues */
} mt_upvalue;

/* A table that a mover can reach, and the variable that leads to it. */
typedef struct mt_kept_table {
  int table;
  const char *variable, *file; /* held by the VM; NULL for one of the environment's own */
  uint64_t fingerprint;
} mt_kept_table;

/* A module, in the environment of its own. */
typedef struct mt_mover_code {
  const char *file;
  int function, globals; /* references */
  MT_ARRAY(mt_upvalue) upvalues;
  MT_ARRAY(mt_kept_table) tables;
} mt_mover_code;

typedef struct mt_mover_kind {
  const mt_mover_code *code; /* NULL for a kind with another sort of mover */
  int self;                  /* a reference to its handle */
} mt_mover_kind;

/* A predicted field's new value, which counts only once the step has ended well. */
typedef struct mt_staged {
  mt_value value;
  bool written;
  bool open; /* the step holds its table, and may change that */
} mt_staged;

/* Likewise a push of another body. */
typedef struct mt_staged_push {
  uint32_t body;
  mt_vec velocity;
} mt_staged_push;

/* The step that is running. */
typedef struct mt_running {
  mt_mover_subject subject; /* a copy, which the step changes */
  const mt_move_parameters *parameters;
  mt_mover_input input;
  mt_motion settled; /* as the step began, or as the last slide left it */
  mt_buffer *emits;
  unsigned emitted;
  bool staged_any;
  size_t push_count;
  mt_staged_push pushes[16];
} mt_running;

struct mt_movers {
  mt_vm_code code; /* first, so that it leads back here */
  mt_vm *vm;
  const mt_schema *schema;
  mt_movers_host host;
  MT_ARRAY(mt_mover_file) files;
  mt_buffer sources;
  uint16_t version;
  MT_ARRAY(mt_mover_code) modules; /* has room for one for each kind, so it never moves */
  mt_mover_kind *kinds;
  int input, settings, open_tables; /* references */

  mt_running now;
  mt_staged *staged; /* by field, for the kind with the most */
  mt_buffer scratch;
  mt_neighbors nearby;
};

static inline mt_movers *mt_movers_of(lua_State *L) {
  return mt_vm_owner(L);
}

static inline const mt_mover_file *mt_movers_file(const mt_movers *movers, const char *name) {
  MT_EACH (file, &movers->files)
    if (strcmp(file->name, name) == 0)
      return file;
  return NULL;
}

/* self.c and input.c. These may raise. */

void mt_mover_push_self(lua_State *L, const mt_kind *kind);
void mt_mover_push_input(lua_State *L);

/* Stages the tables of predicted fields that the step has held. */
void mt_mover_close_fields(lua_State *L);

/* near.c */

int mt_mover_near(lua_State *L);
void mt_mover_apply_pushes(const mt_running *now);

/* members.c. A table of members gives a method, a field's index, or -1 less a property's. */

typedef struct mt_mover_class {
  mt_handle_type type;
  const char *const *properties;
  const luaL_Reg *methods;
  lua_CFunction index, newindex; /* each gets the table of members as its upvalue */
} mt_mover_class;

void mt_mover_push_handle(lua_State *L, const mt_mover_class *class, const mt_record *record);

/* Pushes `; did you mean "x"?` for the nearest key of the table at `index`, or "". */
const char *mt_mover_suggest(lua_State *L, int index, const char *word);

/* The key at 2, as text. */
const char *mt_mover_key(lua_State *L);

/* Raises unless the first argument is a handle of that type. */
void mt_mover_check_self(lua_State *L, mt_handle_type type, const char *method);

double mt_mover_check_number(lua_State *L, int index, const char *owner, const char *name);

/* An axis that is left out is 0. */
mt_vec mt_mover_check_direction(lua_State *L, int index, const char *what);

/* purity.c */

/* Notes all that can be reached from the settings, and from the values on top of the stack, which
 * it pops. May raise. */
void mt_purity_watch(lua_State *L, mt_mover_code *code, int count);

/* Puts back the upvalues that a step has changed. False, with an error, if there were any. */
bool mt_purity_restore(mt_movers *movers, const mt_mover_code *code, mt_error *error);

#endif
