/* A guess at what running some functions will touch. A function reaches a table's field by a name
 * among its constants, so each table within its reach is searched for each of those. */
#include <lfunc.h>
#include <lobject.h>
#include <lstate.h>
#include <lstring.h>
#include <ltable.h>
#include <ltm.h>
#include <string.h>

#include "insides.h"

enum {
  MOST_CONSTANTS = 64,
  MOST_INSTRUCTIONS = 256,
  MOST_LOOKUPS = 2048,
  DEEPEST = 4,
  STACK_SLOTS = 40,
  CALLS = 6,
};

typedef struct walk {
  global_State *state;
  const mt_lua_roots *roots;
  mt_footprint *footprint;
  size_t first; /* of its own runs there */
  int lookups;
} walk;

static int at_most(int count, int most) {
  return count < most ? count : most;
}

/* False if it has been met before. */
static bool add(const walk *w, const void *start, size_t size) {
  return mt_footprint_add_once(w->footprint, w->first, start, size);
}

static const TValue *referred_to(const walk *w, int reference) {
  return luaH_getint(hvalue(&w->state->l_registry), reference);
}

/* In all of these, `user` is the function that has the thing within reach, or NULL. */
static void add_value(walk *w, const TValue *value, const Proto *user, int depth);

static void add_field(walk *w, const Table *table, const TString *key, const Proto *user,
                      int depth) {
  w->lookups++;
  const Node *first = gnode(table, lmod(key->hash, sizenode(table))), *node = first;
  while (!(keyisshrstr(node) && keystrval(node) == key)) {
    if (gnext(node) == 0)
      return; /* so that name is most likely meant for another table */
    node += gnext(node);
  }
  for (; first != node; first += gnext(first))
    add(w, first, sizeof *first);
  add(w, node, sizeof *node);
  add_value(w, gval(node), user, depth + 1);
}

static void add_metatable(walk *w, const Table *metatable, const Proto *user, int depth) {
  if (metatable && (add(w, metatable, sizeof *metatable) || user)) {
    add(w, w->state->tmname[TM_INDEX], sizeof(TString));
    add_field(w, metatable, w->state->tmname[TM_INDEX], user, depth);
  }
}

static void add_table(walk *w, const Table *table, const Proto *user, int depth) {
  add(w, table, sizeof *table);
  for (int i = 0; user && i < at_most(user->sizek, MOST_CONSTANTS); i++)
    if (ttisshrstring(&user->k[i]))
      add_field(w, table, tsvalue(&user->k[i]), user, depth);
  add_metatable(w, table->metatable, user, depth);
}

static void add_function(walk *w, const LClosure *function, int depth) {
  const Proto *proto = function->p;
  int constants = at_most(proto->sizek, MOST_CONSTANTS);
  add(w, function, sizeLclosure(function->nupvalues));
  if (!add(w, proto, sizeof *proto))
    return;
  add(w, proto->code, at_most(proto->sizecode, MOST_INSTRUCTIONS) * sizeof(Instruction));
  add(w, proto->k, constants * sizeof(TValue));
  for (int i = 0; i < constants; i++)
    add_value(w, &proto->k[i], NULL, depth);
  for (size_t i = 0; i < w->roots->count; i++) {
    const TValue *root = referred_to(w, w->roots->references[i]);
    if (ttistable(root))
      add_value(w, root, proto, depth + 1);
  }
  for (int i = 0; i < function->nupvalues; i++) {
    add(w, function->upvals[i], sizeof(UpVal));
    add_value(w, MT_LUA_SLOT(function->upvals[i]->v), proto, depth + 1);
  }
}

static void add_userdata(walk *w, const Udata *userdata, int depth) {
  add(w, userdata, udatamemoffset(userdata->nuvalue) + sizeof(TValue));
  add_metatable(w, userdata->metatable, NULL, depth);
}

static void add_value(walk *w, const TValue *value, const Proto *user, int depth) {
  if (depth > DEEPEST || w->lookups > MOST_LOOKUPS)
    return;
  if (ttistable(value))
    add_table(w, hvalue(value), user, depth);
  else if (ttisLclosure(value))
    add_function(w, clLvalue(value), depth);
  else if (ttisfulluserdata(value))
    add_userdata(w, uvalue(value), depth);
  else if (iscollectable(value))
    add(w, gcvalue(value), sizeof(TString));
}

static void add_name(const walk *w, const char *name) {
  const stringtable *strings = &w->state->strt;
  size_t size = strlen(name);
  const TString *string = strings->hash[lmod(luaS_hash(name, size, w->state->seed), strings->size)];
  while (string && strcmp(getstr(string), name) != 0)
    string = string->u.hnext;
  add(w, string, sizelstring(size));
}

static void add_thread(const walk *w, lua_State *L) {
  add(w, lua_getextraspace(L), LUA_EXTRASPACE + sizeof *L);
  add(w, MT_LUA_SLOT(L->stack), at_most(stacksize(L), STACK_SLOTS) * sizeof(StackValue));
  const CallInfo *call = L->base_ci.next;
  for (int i = 0; call && i < CALLS; i++, call = call->next)
    add(w, call, sizeof *call);
}

void mt_lua_add_footprint(lua_State *L, const mt_lua_roots *roots, mt_footprint *footprint) {
  walk w = {G(L), roots, footprint, footprint->count};
  add_thread(&w, L);
  add(&w, w.state, sizeof *w.state);
  add_value(&w, &w.state->l_registry, NULL, 0);
  for (size_t i = 0; i < roots->count; i++) {
    const TValue *root = referred_to(&w, roots->references[i]);
    add(&w, root, sizeof *root);
    add_value(&w, root, NULL, 0);
  }
  for (const char *const *name = roots->names; *name; name++)
    add_name(&w, *name);
}
