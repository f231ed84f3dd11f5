/* Loading: each module runs once, with what it requires, in an environment of its own, which is
 * then frozen. The files that it asked for are all that clients are sent. */
#include "movers/internal.h"

#include "base/hash.h"
#include "vm/blame.h"
#include "vm/convert.h"
#include "vm/sandbox.h"
#include "wire/pack.h"

#include <stdio.h>

enum {
  MEMORY_BYTES = 16 << 20,
  SOURCE_BYTES = 1 << 20,
  LOAD_INSTRUCTIONS = 5000000,
  LOAD_BYTES = 64 << 20,
};

/* The upvalues of `require`. */
enum { GLOBALS = 1, RESULTS };

/* The environment */

static int refuse_random(lua_State *L) {
  mt_vm_raise(L, "a mover can't use random numbers, since its clients would draw others; have the "
                 "server put one in a field");
}

/* Its upvalue holds the globals. Libraries probe for names as they load, so then nil will do. */
static int index_missing(lua_State *L) {
  const char *name = mt_mover_key(L);
  if (strcmp(name, "room") == 0 || strcmp(name, "game") == 0 || strcmp(name, "state") == 0)
    mt_vm_raise(
        L,
        "a mover has no `%s`, since it also runs on its owner's client; it has self, input, "
        "dt and settings, and self:emit tells the server",
        name);
  if (mt_vm_of(L)->phase == MT_PHASE_LOADING)
    return 0;
  mt_vm_raise(L, "a mover has no global \"%.64s\"%s", name,
              mt_mover_suggest(L, lua_upvalueindex(1), name));
}

static int refuse_global(lua_State *L) {
  mt_vm_raise(L,
              "a mover can't set the global \"%.64s\": write \"local\" before it, or keep it in a "
              "field with predicted = true",
              mt_mover_key(L));
}

static int refuse_setting(lua_State *L) {
  mt_vm_raise(L, "settings.%.64s is read-only; a field with predicted = true holds what varies",
              mt_mover_key(L));
}

static void guard_missing(lua_State *L, int globals) {
  lua_createtable(L, 0, 2);
  lua_pushvalue(L, globals);
  lua_pushcclosure(L, index_missing, 1);
  lua_setfield(L, -2, "__index");
  lua_pushboolean(L, false);
  lua_setfield(L, -2, "__metatable");
  lua_setmetatable(L, globals);
}

/* Pushes a copy of the table at `from`, which is left empty if `move`. */
static int push_copy(lua_State *L, int from, bool move) {
  lua_newtable(L);
  int copy = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, from);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, copy);
    if (move) {
      lua_pushvalue(L, -1);
      lua_pushnil(L);
      lua_rawset(L, from);
    }
  }
  return copy;
}

/* Goes through a copy of its upvalue, since `pairs` hands the script the table that it walks. */
static int pairs_behind(lua_State *L) {
  lua_settop(L, 0);
  push_copy(L, lua_upvalueindex(1), false);
  return mt_sandbox_raw_pairs(L);
}

/* Makes the table at `front` show the one on top, and refuse to be written. Pops that one. */
static void put_behind(lua_State *L, int front, lua_CFunction refuse) {
  lua_createtable(L, 0, 4);
  lua_insert(L, -2);
  lua_pushvalue(L, -1);
  lua_pushcclosure(L, pairs_behind, 1);
  lua_setfield(L, -3, "__pairs");
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, refuse);
  lua_setfield(L, -2, "__newindex");
  lua_pushboolean(L, false);
  lua_setfield(L, -2, "__metatable");
  lua_setmetatable(L, front);
}

/* Lua sees a write only to a key that is absent, so the globals move to a table behind. */
static void freeze(lua_State *L, int globals) {
  guard_missing(L, push_copy(L, globals, true));
  put_behind(L, globals, refuse_global);
}

static void push_settings(lua_State *L, const mt_schema *schema) {
  lua_newtable(L);
  lua_createtable(L, 0, (int)schema->settings.count);
  MT_EACH (setting, &schema->settings) {
    mt_convert_push_packed_any(L, setting->value);
    lua_setfield(L, -2, setting->name);
  }
  put_behind(L, lua_gettop(L) - 1, refuse_setting);
}

/* Files */

static const mt_mover_file *open_file(lua_State *L, const char *name) {
  mt_movers *movers = mt_movers_of(L);
  const mt_mover_file *known = mt_movers_file(movers, name);
  mt_bytes text;
  if (known || !movers->host.find(L, movers->host.context, name, &text))
    return known;
  size_t total = text.size;
  MT_EACH (file, &movers->files)
    total += file->size;
  if (total > SOURCE_BYTES)
    mt_vm_raise(L, "with %s, the files of the movers take more than 1 MiB, which every client gets",
                name);
  mt_mover_file file = {mt_bytes_copy(mt_bytes_of_text(name)), mt_bytes_copy(text), text.size};
  if (!file.name || !file.text || !mt_array_push(&movers->files, file)) {
    free(file.name);
    free(file.text);
    mt_vm_raise_memory(L);
  }
  return &movers->files.items[movers->files.count - 1];
}

/* Pushes what the file returns, running it only the first time. */
static void run_file(lua_State *L, mt_mover_file file, int globals, int results) {
  int type = lua_getfield(L, results, file.name);
  if (type == LUA_TLIGHTUSERDATA)
    mt_vm_raise(L, "require goes round in a circle: %s is still loading", file.name);
  if (type != LUA_TNIL)
    return;
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, results, file.name);
  size_t skipped = file.text[0] == '#' ? strcspn(file.text, "\r\n") : 0;
  const char *chunk = lua_pushfstring(L, "@%s", file.name);
  if (luaL_loadbufferx(L, file.text + skipped, file.size - skipped, chunk, "t") != LUA_OK)
    lua_error(L);
  lua_pushvalue(L, globals);
  lua_setupvalue(L, -2, 1);
  lua_call(L, 0, 1);
  if (lua_isnil(L, -1))
    lua_pushboolean(L, true);
  lua_pushvalue(L, -1);
  lua_setfield(L, results, file.name);
}

/* A name means the same file as it does to the mode's other scripts. */
static int require_file(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  lua_Debug caller;
  if (mt_vm_of(L)->phase != MT_PHASE_LOADING || !mt_blame_find(L, &caller))
    mt_vm_raise(L, "require \"%.100s\" belongs at the top level of a file, not in a step", name);
  const char *path = luaL_gsub(L, name, ".", "/");
  const char *owner = *path == '@' ? path + 1 : caller.source + 1; /* "@folder.file" */
  const char *folder = lua_pushlstring(L, owner, strcspn(owner, "/"));
  if (*path == '@')
    path = owner + strcspn(owner, "/") + (strchr(owner, '/') != NULL);
  const char *candidates[] = {lua_pushfstring(L, "%s/%s.lua", folder, path),
                              lua_pushfstring(L, "%s/%s/init.lua", folder, path),
                              strncmp(path, "lib/", 4) == 0 ? lua_pushfstring(L, "%s.lua", path)
                                                            : NULL};
  for (size_t i = 0; i < MT_COUNT(candidates) && candidates[i]; i++) {
    const mt_mover_file *file = open_file(L, candidates[i]);
    if (file) {
      run_file(L, *file, lua_upvalueindex(GLOBALS), lua_upvalueindex(RESULTS));
      return 1;
    }
  }
  mt_vm_raise(L,
              "require \"%.100s\": there is no such file; a mover can require those inside its own "
              "folder, and \"lib.<name>\"",
              name);
}

static const mt_mover_code *load_module(lua_State *L, const char *name) {
  mt_movers *movers = mt_movers_of(L);
  MT_EACH (code, &movers->modules)
    if (strcmp(code->file, name) == 0)
      return code;
  int top = lua_gettop(L);
  lua_pushglobaltable(L);
  int globals = push_copy(L, top + 1, false), results = globals + 1;
  lua_newtable(L);
  lua_pushvalue(L, globals);
  lua_setfield(L, globals, "_G");
  lua_pushvalue(L, globals);
  lua_pushvalue(L, results);
  lua_pushcclosure(L, require_file, 2);
  lua_setfield(L, globals, "require");
  guard_missing(L, globals);

  const mt_mover_file *file = open_file(L, name);
  if (!file)
    mt_vm_raise(L, "the mover's file %s is missing", name);
  run_file(L, *file, globals, results);
  if (!lua_isfunction(L, -1))
    mt_vm_raise(L,
                "%s:1: a mover's module must end with `return function(self, input, dt, "
                "settings) ... end`",
                name);
  mt_mover_code *code = &movers->modules.items[movers->modules.count++];
  *code = (mt_mover_code){.file = name, .function = luaL_ref(L, LUA_REGISTRYINDEX)};
  freeze(L, globals);
  lua_settop(L, globals);
  code->globals = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_settop(L, top);
  return code;
}

static int load_all(lua_State *L) {
  mt_movers *movers = lua_touserdata(L, 1);
  const mt_schema *schema = movers->schema;
  lua_getglobal(L, "math");
  luaL_setfuncs(
      L, (const luaL_Reg[]){{"random", refuse_random}, {"randomseed", refuse_random}, {0}}, 0);
  push_settings(L, schema);
  movers->settings = luaL_ref(L, LUA_REGISTRYINDEX);
  mt_mover_push_input(L);
  movers->input = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_newtable(L);
  movers->open_tables = luaL_ref(L, LUA_REGISTRYINDEX);
  for (size_t i = 0; i < schema->kinds.count; i++) {
    const mt_kind *kind = &schema->kinds.items[i];
    if (kind->mover != MT_MOVER_LUA)
      continue;
    movers->kinds[i].code = load_module(L, kind->lua_file);
    mt_mover_push_self(L, kind);
    movers->kinds[i].self = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  /* Only now, since one module may add to a library table that another reaches too. */
  MT_EACH (code, &movers->modules) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, code->globals);
    lua_rawgeti(L, LUA_REGISTRYINDEX, code->function);
    mt_purity_watch(L, code, 2);
  }
  return 0;
}

static void write_path(const mt_vm_code *code, mt_bytes name, char *out, size_t capacity) {
  const mt_movers_host *host = &((const mt_movers *)code)->host;
  if (host->write_path)
    host->write_path(host->context, name, out, capacity);
  else
    snprintf(out, capacity, "%.*s", MT_BYTES_ARGS(name));
}

static void pass_on_log(void *owner, mt_level level, mt_bytes text) {
  const mt_movers_host *host = &((const mt_movers *)owner)->host;
  if (host->log)
    host->log(host->context, level, text);
}

static bool pack_sources(mt_movers *movers) {
  mt_pack_map(&movers->sources, movers->files.count);
  MT_EACH (file, &movers->files) {
    mt_pack_text(&movers->sources, file->name);
    mt_pack_binary(&movers->sources, mt_bytes_of(file->text, file->size));
  }
  movers->version = (uint16_t)mt_hash(mt_buffer_bytes(&movers->sources));
  return !movers->sources.failed;
}

static bool build(mt_movers *movers, mt_error *error) {
  const mt_schema *schema = movers->schema;
  mt_limits limits = mt_limits_defaults();
  limits.room_memory_bytes = MEMORY_BYTES;
  size_t most_fields = 0;
  MT_EACH (kind, &schema->kinds)
    most_fields = kind->fields.count > most_fields ? kind->fields.count : most_fields;
  movers->vm = mt_vm_create(&(mt_vm_host){.owner = movers, .log = pass_on_log}, &limits);
  movers->kinds = calloc(schema->kinds.count + 1, sizeof *movers->kinds);
  movers->staged = calloc(most_fields + 1, sizeof *movers->staged);
  if (!movers->vm || !movers->kinds || !movers->staged ||
      !mt_array_reserve(&movers->modules, schema->kinds.count))
    return mt_fail_memory(error);
  mt_vm *vm = movers->vm;
  vm->code = &movers->code;
  vm->phase = MT_PHASE_LOADING;
  mt_vm_allow(vm, LOAD_INSTRUCTIONS, LOAD_BYTES, "loading the movers");
  if (mt_vm_enter(vm, load_all, movers, error) != MT_OUTCOME_OK)
    return false;
  vm->phase = MT_PHASE_RUNNING;
  mt_vm_release_log(vm);
  return pack_sources(movers) || mt_fail_memory(error);
}

mt_movers *mt_movers_load(const mt_schema *schema, const mt_movers_host *host, mt_error *error) {
  mt_movers *movers = calloc(1, sizeof *movers);
  if (movers)
    *movers = (mt_movers){
        .code = {write_path, LUA_NOREF, LUA_NOREF, NULL}, .schema = schema, .host = *host};
  if (movers ? build(movers, error) : mt_fail_memory(error))
    return movers;
  mt_movers_free(movers);
  return NULL;
}

static bool find_sent(lua_State *L, void *files, const char *name, mt_bytes *text) {
  (void)L;
  *text = mt_map_bytes(files, name);
  return text->data != NULL;
}

mt_movers *mt_movers_load_sources(const mt_schema *schema, const msgpack_object *sources,
                                  mt_error *error) {
  return mt_movers_load(schema, &(mt_movers_host){.context = (void *)sources, .find = find_sent},
                        error);
}

void mt_movers_free(mt_movers *movers) {
  if (!movers)
    return;
  mt_vm_destroy(movers->vm);
  MT_EACH (file, &movers->files) {
    free(file->name);
    free(file->text);
  }
  MT_EACH (code, &movers->modules) {
    mt_array_free(&code->upvalues);
    mt_array_free(&code->tables);
  }
  mt_array_free(&movers->files);
  mt_array_free(&movers->modules);
  mt_buffer_free(&movers->sources);
  mt_buffer_free(&movers->scratch);
  mt_array_free(&movers->nearby);
  free(movers->kinds);
  free(movers->staged);
  free(movers);
}

mt_bytes mt_movers_sources(const mt_movers *movers) {
  return mt_buffer_bytes(&movers->sources);
}

uint16_t mt_movers_version(const mt_movers *movers) {
  return movers->version;
}
