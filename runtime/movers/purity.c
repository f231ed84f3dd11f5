/* A mover that kept anything between steps would not give the same result when a client takes a
 * step again. So all that a module can reach is noted as it loads. Its variables are few, and are
 * compared after every step. Its tables may be large, and are compared when an audit asks. */
#include "movers/internal.h"

#include "base/hash.h"

#include <stdio.h>

/* The stack of a walk: the set of what it has seen, and a queue of what it has yet to visit. */
typedef struct walk {
  mt_mover_code *code;
  int seen, queue;
  lua_Integer queued;
} walk;

typedef struct variable {
  const char *name, *file;
} variable;

/* Of the value at `index`. */
static uint64_t fingerprint_value(lua_State *L, int index) {
  uint64_t bits = (uintptr_t)lua_topointer(L, index);
  if (lua_type(L, index) == LUA_TSTRING) {
    bits = mt_hash(mt_bytes_of(lua_tostring(L, index), lua_rawlen(L, index)));
  } else if (lua_type(L, index) == LUA_TNUMBER) {
    lua_Number number = lua_tonumber(L, index);
    memcpy(&bits, &number, sizeof bits);
  } else if (lua_isboolean(L, index)) {
    bits = 1 + (uint64_t)lua_toboolean(L, index);
  }
  return mt_random_next(&(mt_random){bits});
}

/* Of the table on top, in any order of its keys. Never raises. */
static uint64_t fingerprint_table(lua_State *L) {
  uint64_t sum = 0;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
    sum += mt_random_next(&(mt_random){fingerprint_value(L, -2) + 3 * fingerprint_value(L, -1)});
  if (lua_getmetatable(L, -1)) {
    sum += fingerprint_value(L, -1);
    lua_pop(L, 1);
  }
  return sum;
}

/* Pops a key, and returns whether it is new to the walk. */
static bool first_sight(lua_State *L, const walk *walking) {
  lua_pushvalue(L, -1);
  bool is_new = lua_rawget(L, walking->seen) == LUA_TNIL;
  lua_pop(L, 1);
  lua_pushboolean(L, true);
  lua_rawset(L, walking->seen);
  return is_new;
}

static int reference_to(lua_State *L, int index) {
  lua_pushvalue(L, index);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

static void reach(lua_State *L, walk *walking, int index, variable through) {
  if (!lua_istable(L, index) && (!lua_isfunction(L, index) || lua_iscfunction(L, index)))
    return;
  lua_pushvalue(L, index);
  if (!first_sight(L, walking))
    return;
  lua_pushvalue(L, index);
  lua_rawseti(L, walking->queue, ++walking->queued);
  lua_pushlightuserdata(L, (void *)through.name);
  lua_rawseti(L, walking->queue, ++walking->queued);
  lua_pushlightuserdata(L, (void *)through.file);
  lua_rawseti(L, walking->queue, ++walking->queued);
}

static void visit_function(lua_State *L, walk *walking) {
  lua_Debug function;
  lua_pushvalue(L, -1);
  lua_getinfo(L, ">S", &function);
  const char *name;
  for (int index = 1; (name = lua_getupvalue(L, -1, index)); index++, lua_pop(L, 1)) {
    lua_pushlightuserdata(L, lua_upvalueid(L, -2, index));
    if (!first_sight(L, walking))
      continue;
    mt_upvalue upvalue = {.function = reference_to(L, -2), .index = index};
    upvalue.value = reference_to(L, -1);
    if (!mt_array_push(&walking->code->upvalues, upvalue))
      mt_vm_raise_memory(L);
    reach(L, walking, -1, (variable){name, function.source + 1});
  }
}

static void visit_table(lua_State *L, walk *walking, variable through) {
  mt_kept_table kept = {reference_to(L, -1), through.name, through.file, fingerprint_table(L)};
  if (!mt_array_push(&walking->code->tables, kept))
    mt_vm_raise_memory(L);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    variable inner = through;
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "__";
    if (!through.name && strncmp(key, "__", 2) != 0) /* a global */
      inner = (variable){key, walking->code->file};
    reach(L, walking, -2, inner);
    reach(L, walking, -1, inner);
  }
  if (lua_getmetatable(L, -1)) {
    reach(L, walking, -1, through);
    lua_pop(L, 1);
  }
}

void mt_purity_watch(lua_State *L, mt_mover_code *code, int count) {
  int first = lua_gettop(L) - count + 1;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  lua_newtable(L);
  walk walking = {code, first + count, first + count + 1, 0};
  for (int i = 0; i < count; i++)
    reach(L, &walking, first + i, (variable){0});
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_movers_of(L)->settings); /* rawset gets past its guard */
  reach(L, &walking, -1, (variable){"settings", code->file});
  lua_pop(L, 1);
  for (lua_Integer at = 1; at < walking.queued; at += 3, lua_settop(L, walking.queue)) {
    lua_rawgeti(L, walking.queue, at + 1);
    lua_rawgeti(L, walking.queue, at + 2);
    variable through = {lua_touserdata(L, -2), lua_touserdata(L, -1)};
    if (lua_rawgeti(L, walking.queue, at) == LUA_TTABLE)
      visit_table(L, &walking, through);
    else
      visit_function(L, &walking);
  }
  lua_settop(L, first - 1);
}

static bool is_in_name(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* Whether the line has that name before its first `=`. */
static bool sets(const char *line, const char *name) {
  size_t end = strcspn(line, "=\n"), size = strlen(name);
  if (line[end] != '=' || line[end + 1] == '=' || (end > 0 && strchr("<>~", line[end - 1])))
    return false;
  for (size_t at = 0; at + size <= end; at++)
    if (memcmp(line + at, name, size) == 0 && !is_in_name(line[at + size]) &&
        (at == 0 || (!is_in_name(line[at - 1]) && line[at - 1] != '.')))
      return true;
  return false;
}

/* Writes `file:line` of where the variable is declared, or else assigned, as far as the text tells.
 */
static void write_place(const mt_movers *movers, variable wanted, bool declared, char *out,
                        size_t capacity) {
  const mt_mover_file *file = mt_movers_file(movers, wanted.file);
  int number = 1, found = 0;
  for (const char *line = file ? file->text : ""; *line; number++) {
    line += strspn(line, " \t");
    if (strncmp(line, "--", 2) != 0 && sets(line, wanted.name)) {
      bool is_wanted = (strncmp(line, "local ", 6) == 0) == declared;
      found = is_wanted || !found ? number : found;
      if (is_wanted)
        break;
    }
    line += strcspn(line, "\n");
    line += *line != '\0';
  }
  movers->code.write_path(&movers->code, mt_bytes_of_text(wanted.file), out, capacity);
  size_t size = strlen(out);
  snprintf(out + size, capacity - size, ":%d", found ? found : 1);
}

static bool is_nan(lua_State *L, int index) {
  return !lua_rawequal(L, index, index);
}

bool mt_purity_restore(mt_movers *movers, const mt_mover_code *code, mt_error *error) {
  lua_State *L = movers->vm->L;
  bool pure = true;
  MT_EACH (upvalue, &code->upvalues) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, upvalue->function);
    const char *name = lua_getupvalue(L, 1, upvalue->index);
    lua_rawgeti(L, LUA_REGISTRYINDEX, upvalue->value);
    if (!lua_rawequal(L, 2, 3) && !(is_nan(L, 2) && is_nan(L, 3))) {
      lua_setupvalue(L, 1, upvalue->index);
      lua_Debug function;
      lua_settop(L, 1);
      lua_getinfo(L, ">S", &function);
      char place[512];
      write_place(movers, (variable){name, function.source + 1}, false, place, sizeof place);
      mt_error_set(pure ? error : NULL,
                   "%s: a mover can't change the file-level variable \"%s\", since clients take "
                   "its steps again; keep it in a field with predicted = true",
                   place, name);
      pure = false;
    }
    lua_settop(L, 0);
  }
  return pure;
}

void mt_movers_audit(mt_movers *movers, mt_buffer *out) {
  lua_State *L = movers->vm->L;
  MT_EACH (code, &movers->modules) {
    const char *reported = NULL;
    MT_EACH (kept, &code->tables) {
      lua_rawgeti(L, LUA_REGISTRYINDEX, kept->table);
      bool changed = fingerprint_table(L) != kept->fingerprint;
      lua_pop(L, 1);
      variable through =
          kept->variable ? (variable){kept->variable, kept->file} : (variable){"_G", code->file};
      if (!changed || through.name == reported)
        continue;
      char place[512];
      write_place(movers, through, true, place, sizeof place);
      mt_buffer_printf(out,
                       "%s: a mover changes the file-level table \"%s\", which its clients and a "
                       "reload would not have; keep it in a field with predicted = true\n",
                       place, through.name);
      reported = through.name;
    }
  }
}
