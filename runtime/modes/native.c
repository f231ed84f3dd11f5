/* What the runtime's own Lua needs from C. lua/native.lua documents each function. Scripts can't
 * reach any of this. */
#include <limits.h>

#include "base/hash.h"
#include "base/text.h"
#include "modes/compiled.h"
#include "modes/data/tiles.h"
#include "modes/loaded.h"
#include "modes/native.h"
#include "vm/blame.h"
#include "vm/convert.h"
#include "vm/keys.h"
#include "vm/lazy.h"
#include "vm/sandbox.h"
#include "vm/show.h"
#include "wire/builtin.h"
#include "world/map.h"

enum { DESCRIPTION_BYTES = 8 << 20 };

static int open_native(lua_State *L);

/* It changes only during its first load, when no other thread has it. */
static mt_bundle *bundle_of(lua_State *L) {
  return mt_program_of(mt_vm_of(L))->bundle;
}

static void push_chunk(lua_State *L, const mt_source *source) {
  if (source->problem) {
    mt_loaded_push_problem(L, source);
    lua_error(L);
  }
  if (luaL_loadbufferx(L, (const char *)source->code.data, source->code.size, "", "b") != LUA_OK)
    lua_error(L);
}

static int open_module(lua_State *L) {
  const mt_source *source = mt_sources_find(&bundle_of(L)->runtime, lua_tostring(L, 1));
  if (!source)
    mt_vm_raise(L, "the runtime has no module %s", lua_tostring(L, 1));
  push_chunk(L, source);
  lua_call(L, 0, 1);
  return 1;
}

static int require_module(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  luaL_requiref(L, name, strcmp(name, "lua.native") ? open_module : open_native, false);
  return 1;
}

void mt_loaded_push_module(lua_State *L, const char *name) {
  lua_register(L, "require", require_module);
  luaL_requiref(L, name, open_module, false);
}

void mt_loaded_push_module_names(lua_State *L) {
  lua_newtable(L);
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    lua_pushvalue(L, -2);
    lua_pushboolean(L, true);
    lua_rawset(L, -6);
  }
  lua_pop(L, 1);
}

void mt_loaded_forget_modules(lua_State *L, int index) {
  static const char *const staying[] = {"lua.environment", "lua.files", "lua.native", "lua.tasks",
                                        "lua.widgets"};
  for (size_t i = 0; i < MT_COUNT(staying); i++) {
    lua_pushboolean(L, true);
    lua_setfield(L, index, staying[i]);
  }
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
    if (lua_getfield(L, index, lua_tostring(L, -2)) == LUA_TNIL) {
      lua_pushnil(L);
      lua_setfield(L, -5, lua_tostring(L, -4));
    }
  }
  lua_pop(L, 1);
}

static int native_begin_pass(lua_State *L) {
  mt_vm *vm = mt_vm_of(L);
  vm->load_random = (mt_random){0};
  vm->load_may_vary = false;
  mt_buffer_clear(&vm->held_log);
  return 0;
}

static int native_load_may_vary(lua_State *L) {
  lua_pushboolean(L, mt_vm_of(L)->load_may_vary);
  return 1;
}

/* A first load sees the whole library, but only the folders that have loaded so far. Later loads
 * see the sealed bundle, and so may get another answer about a file that isn't there. */
static void note_search_of_files(lua_State *L) {
  mt_vm_of(L)->load_may_vary |= bundle_of(L)->set != NULL;
}

static int native_loading(lua_State *L) {
  lua_pushboolean(L, mt_vm_of(L)->phase == MT_PHASE_LOADING);
  return 1;
}

static int native_program(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_loaded_of(mt_vm_of(L))->table);
  return 1;
}

static int native_declared(lua_State *L) {
  static const char *const parts[] = {"description", "sites", NULL};
  const mt_declared *declared = mt_loaded_of(mt_vm_of(L))->declared;
  bool wants_sites = luaL_checkoption(L, 1, NULL, parts);
  mt_convert_push_packed_any(L, wants_sites ? declared->sites : declared->schema->description);
  mt_unpacker_free(&mt_vm_of(L)->unpacker);
  return 1;
}

static int native_open_folder(lua_State *L) {
  mt_error problem;
  if (mt_bundle_open_folder(bundle_of(L), luaL_checkstring(L, 1), lua_tostring(L, 2), &problem))
    return 0;
  lua_pushstring(L, problem.text);
  return 1;
}

static int native_found_mod(lua_State *L) {
  mt_bundle *bundle = bundle_of(L);
  mt_bytes manifest = mt_native_check_bytes(L, 1);
  if (bundle->set && bundle->manifest.size == 0) {
    mt_buffer_append(&bundle->manifest, manifest.data, manifest.size);
    if (bundle->manifest.failed)
      mt_vm_raise_memory(L);
  }
  return 0;
}

static int native_found_conflict(lua_State *L) {
  if (bundle_of(L)->set)
    bundle_of(L)->has_conflict = true;
  return 0;
}

static int native_purpose(lua_State *L) {
  static const char *const purposes[] = {[MT_REVIEW_NONE] = "bundle",
                                         [MT_REVIEW_FINDINGS] = "findings",
                                         [MT_REVIEW_HISTORY] = "history"};
  const mt_bundle *bundle = bundle_of(L);
  lua_pushstring(L, bundle->set ? purposes[bundle->review] : NULL);
  return 1;
}

static int native_report(lua_State *L) {
  mt_bytes text = mt_native_check_bytes(L, 1);
  mt_buffer *out = bundle_of(L)->review_text;
  mt_buffer_append(out, text.data, text.size);
  if (out->failed)
    mt_vm_raise_memory(L);
  return 0;
}

/* Tests may also use test files, and library files that the mode doesn't. */
static const mt_source *find_for_tests(const mt_vm *vm, const char *name) {
  const mt_script_set *set = mt_loaded_of(vm)->tests;
  if (!set || vm->phase == MT_PHASE_LOADING)
    return NULL;
  const mt_source *source = mt_sources_find(&set->lib, name);
  for (size_t i = 0; !source && i < set->listed.count; i++)
    source = mt_sources_find(&set->listed.items[i]->sources, name);
  return source;
}

static const mt_source *find_file(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  const mt_source *source;
  if (!mt_bundle_open_file(bundle_of(L), name, &source))
    mt_vm_raise_memory(L);
  return source ? source : find_for_tests(mt_vm_of(L), name);
}

static int native_load_file(lua_State *L) {
  const mt_source *source = find_file(L);
  if (!source)
    return 0;
  push_chunk(L, source);
  lua_pushvalue(L, 2);
  lua_setupvalue(L, -2, 1);
  return 1;
}

static int native_has_file(lua_State *L) {
  lua_pushboolean(L, find_file(L) != NULL);
  return 1;
}

static int native_file_text(lua_State *L) {
  const mt_source *source = find_file(L);
  if (!source)
    return 0;
  lua_pushlstring(L, (const char *)source->text.data, source->text.size);
  lua_pushlstring(L, (const char *)source->code.data, source->code.size);
  return 2;
}

static void add_names(lua_State *L, const mt_sources *sources) {
  MT_EACH (source, sources) {
    if ((*source)->is_data)
      continue;
    lua_pushboolean(L, true);
    lua_setfield(L, -2, (*source)->name);
  }
}

static int native_file_names(lua_State *L) {
  const mt_bundle *bundle = bundle_of(L);
  note_search_of_files(L);
  lua_newtable(L);
  add_names(L, &bundle->sources);
  if (bundle->set)
    add_names(L, &bundle->set->lib);
  return 1;
}

static int native_data_names(lua_State *L) {
  lua_Integer count = 0;
  lua_newtable(L);
  MT_EACH (source, &bundle_of(L)->sources) {
    if (!(*source)->is_data || (*source)->is_asset)
      continue;
    lua_pushstring(L, (*source)->name);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int return_problem(lua_State *L, const char *problem) {
  lua_pushnil(L);
  lua_pushstring(L, problem);
  return 2;
}

static int native_read_data(lua_State *L) {
  const mt_source *source = find_file(L);
  if (!source)
    note_search_of_files(L);
  if (!source || !source->is_data || source->is_asset)
    return 0;
  if (source->problem)
    return return_problem(L, source->problem);
  mt_convert_push_packed_any(L, source->code);
  return 1;
}

static int native_declare_asset(lua_State *L) {
  const mt_source *asset;
  mt_error problem;
  if (!mt_bundle_declare_asset(bundle_of(L), luaL_checkstring(L, 1), &asset, &problem))
    return return_problem(L, problem.text);
  if (!asset)
    return 0;
  mt_convert_push_packed_any(L, asset->code);
  lua_pushstring(L, asset->id);
  lua_setfield(L, -2, "id");
  lua_pushinteger(L, (lua_Integer)asset->text.size);
  lua_setfield(L, -2, "bytes");
  return 1;
}

static int native_asset_names(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  lua_newtable(L);
  MT_EACH (folder, &bundle_of(L)->folders) {
    MT_EACH (source, &(*folder)->sources) {
      if (!(*source)->is_asset || strcmp((*folder)->info.name, name) != 0)
        continue;
      lua_pushboolean(L, true);
      lua_setfield(L, -2, strchr((*source)->name, '/') ? strchr((*source)->name, '/') + 1 : "");
    }
  }
  return 1;
}

static int native_decode_tiles(lua_State *L) {
  lua_Integer cells = luaL_checkinteger(L, 3);
  if (cells < 0 || cells > MT_TILES_MOST_CELLS)
    return return_problem(L, lua_pushfstring(L, "it may have %d cells", MT_TILES_MOST_CELLS));
  mt_buffer *tiles = &mt_vm_of(L)->scratch;
  mt_buffer_clear(tiles);
  mt_error problem;
  if (!mt_tiles_decode(mt_native_check_bytes(L, 1), luaL_checkstring(L, 2), (size_t)cells, tiles,
                       &problem))
    return return_problem(L, problem.text);
  lua_pushlstring(L, (const char *)tiles->data, tiles->size);
  return 1;
}

static int native_calling_folder(lua_State *L) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame); level++) {
    if (frame.source[0] == '@' && strncmp(frame.source, "@lib/", strlen("@lib/")) != 0) {
      lua_pushlstring(L, frame.source + 1, strcspn(frame.source + 1, "/"));
      return 1;
    }
  }
  lua_pushstring(L, bundle_of(L)->mode);
  return 1;
}

static int native_load_text(lua_State *L) {
  mt_bytes text = mt_native_check_bytes(L, 1);
  int status = luaL_loadbufferx(L, (const char *)text.data, text.size, "=[console]", "t");
  if (status == LUA_ERRMEM)
    mt_vm_raise_memory(L);
  if (status != LUA_OK) {
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
  }
  lua_pushvalue(L, 2);
  lua_setupvalue(L, -2, 1);
  return 1;
}

static int native_site(lua_State *L) {
  lua_Debug frame;
  if (!mt_blame_find(L, &frame))
    return 0;
  lua_pushstring(L, frame.source + 1);
  lua_pushinteger(L, frame.currentline);
  return 2;
}

static int native_site_in(lua_State *L) {
  mt_bytes folder = mt_native_check_bytes(L, 1);
  lua_Debug frame;
  for (int level = 0; lua_getstack(L, level, &frame) && lua_getinfo(L, "Sl", &frame); level++) {
    if (frame.source[0] == '@' && mt_bytes_start_with(mt_bytes_of_text(frame.source + 1), folder)) {
      lua_pushstring(L, frame.source + 1);
      lua_pushinteger(L, frame.currentline);
      return 2;
    }
  }
  return 0;
}

static int native_path(lua_State *L) {
  char path[PATH_MAX];
  mt_bundle_write_path(bundle_of(L), mt_native_check_bytes(L, 1), path, sizeof path);
  lua_pushstring(L, path);
  return 1;
}

static int native_fail(lua_State *L) {
  mt_vm_raise(L, "%s", luaL_checkstring(L, 1));
}

static int call_upvalue(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static int native_wrap(lua_State *L) {
  lua_settop(L, 1);
  lua_pushcclosure(L, call_upvalue, 1);
  return 1;
}

static int native_suggest(lua_State *L) {
  mt_suggestion near = {.word = luaL_checkstring(L, 1)};
  luaL_checktype(L, 2, LUA_TTABLE);
  for (int count = mt_keys_push(L, 2, 0), i = count; i > 0; i--)
    if (lua_type(L, -i) == LUA_TSTRING)
      mt_suggestion_offer(&near, lua_tostring(L, -i));
  lua_pushstring(L, mt_suggestion_phrase(&near));
  return 1;
}

static int native_show(lua_State *L) {
  lua_settop(L, 1);
  mt_show_push(L, 1, NULL);
  return 1;
}

static int native_type(lua_State *L) {
  lua_pushstring(L, mt_handle_type_name(L, 1));
  return 1;
}

static int native_length(lua_State *L) {
  lua_Integer length = lua_istable(L, 1) ? mt_keys_sequence(L, 1) : -1;
  lua_pushinteger(L, length);
  return length >= 0;
}

static int native_pack(lua_State *L) {
  mt_buffer *packed = &mt_vm_of(L)->scratch;
  mt_buffer_clear(packed);
  mt_convert_pack_any(L, 1, luaL_checkstring(L, 2), DESCRIPTION_BYTES, packed);
  lua_pushlstring(L, (const char *)packed->data, packed->size);
  return 1;
}

static int native_is_reserved(lua_State *L) {
  lua_pushboolean(L, mt_builtin_is_reserved(mt_native_check_bytes(L, 1)));
  return 1;
}

static int native_schema_problem(lua_State *L) {
  mt_error problem;
  mt_schema *schema = mt_schema_parse(mt_native_check_bytes(L, 1), &problem);
  bool parsed = schema != NULL;
  mt_schema_free(schema);
  return !parsed && lua_pushstring(L, problem.text);
}

static int native_map_problem(lua_State *L) {
  mt_error problem;
  mt_map *map = mt_map_parse(mt_native_check_bytes(L, 1), &problem);
  bool parsed = map != NULL;
  mt_map_free(map);
  return !parsed && lua_pushstring(L, problem.text);
}

static int native_metatable(lua_State *L) {
  return lua_getmetatable(L, 1);
}

/* Looks at the table on top of the stack, and leaves that as it was unless it finds one. */
static bool find_metatable(lua_State *L, int seen, int depth) {
  enum { DEEPEST = 64 };
  int table = lua_gettop(L);
  luaL_checkstack(L, 4, NULL);
  lua_pushvalue(L, table);
  bool is_new = lua_rawget(L, seen) == LUA_TNIL;
  lua_pushvalue(L, table);
  lua_pushboolean(L, true);
  lua_rawset(L, seen);
  if (depth > DEEPEST || (lua_getmetatable(L, table) && !mt_lazy_is_marked(L, -1)))
    return true;
  lua_settop(L, table);
  for (lua_pushnil(L); is_new && lua_next(L, table); lua_pop(L, 1)) {
    if (lua_istable(L, -1) && find_metatable(L, seen, depth + 1))
      return true;
  }
  lua_settop(L, table);
  return false;
}

static int native_has_metatables(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_newtable(L);
  lua_pushvalue(L, 1);
  lua_pushboolean(L, find_metatable(L, lua_gettop(L) - 1, 0));
  return 1;
}

static int native_upvalue(lua_State *L) {
  int index = (int)luaL_checkinteger(L, 2);
  const char *name = lua_iscfunction(L, 1) ? NULL : lua_getupvalue(L, 1, index);
  if (!name)
    return 0;
  lua_pushstring(L, name);
  lua_insert(L, -2);
  lua_pushinteger(L, (lua_Integer)(uintptr_t)lua_upvalueid(L, 1, index));
  return 3;
}

static int native_variables(lua_State *L) {
  enum { INTO = 1, FUNCTION };
  lua_Debug frame;
  lua_settop(L, INTO);
  if (!mt_blame_find(L, &frame) || !lua_getinfo(L, "f", &frame))
    return 1;
  const char *name;
  for (int i = 1; (name = lua_getupvalue(L, FUNCTION, i)); i++)
    lua_setfield(L, INTO, name);
  for (int i = 1; (name = lua_getlocal(L, &frame, i)); i++)
    lua_setfield(L, INTO, name);
  lua_settop(L, INTO);
  return 1;
}

static int native_origin(lua_State *L) {
  lua_Debug function;
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_settop(L, 1);
  if (!lua_getinfo(L, ">S", &function) || function.source[0] != '@')
    return 0;
  lua_pushstring(L, function.source + 1);
  lua_pushinteger(L, function.linedefined);
  return 2;
}

static int native_hash(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)mt_hash(mt_native_check_bytes(L, 1)));
  return 1;
}

static int open_native(lua_State *L) {
  static const luaL_Reg functions[] = {{"asset_names", native_asset_names},
                                       {"begin_pass", native_begin_pass},
                                       {"calling_folder", native_calling_folder},
                                       {"data_names", native_data_names},
                                       {"declare_asset", native_declare_asset},
                                       {"declared", native_declared},
                                       {"decode_tiles", native_decode_tiles},
                                       {"fail", native_fail},
                                       {"file_names", native_file_names},
                                       {"file_text", native_file_text},
                                       {"found_conflict", native_found_conflict},
                                       {"found_mod", native_found_mod},
                                       {"has_file", native_has_file},
                                       {"has_metatables", native_has_metatables},
                                       {"hash", native_hash},
                                       {"is_reserved", native_is_reserved},
                                       {"length", native_length},
                                       {"load_file", native_load_file},
                                       {"load_may_vary", native_load_may_vary},
                                       {"load_text", native_load_text},
                                       {"loading", native_loading},
                                       {"map_problem", native_map_problem},
                                       {"metatable", native_metatable},
                                       {"open_folder", native_open_folder},
                                       {"origin", native_origin},
                                       {"pack", native_pack},
                                       {"pairs", mt_sandbox_raw_pairs},
                                       {"path", native_path},
                                       {"program", native_program},
                                       {"purpose", native_purpose},
                                       {"read_data", native_read_data},
                                       {"report", native_report},
                                       {"schema_problem", native_schema_problem},
                                       {"show", native_show},
                                       {"site", native_site},
                                       {"site_in", native_site_in},
                                       {"suggest", native_suggest},
                                       {"type", native_type},
                                       {"upvalue", native_upvalue},
                                       {"variables", native_variables},
                                       {"wrap", native_wrap},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  mt_native_open_build(L);
  return 1;
}
