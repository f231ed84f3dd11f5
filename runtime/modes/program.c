#include "modes/budget.h"
#include "modes/compiled.h"
#include "modes/debugging.h"
#include "modes/loaded.h"
#include "vm/convert.h"
#include "vm/key_cache.h"

static const char *const core_events[] = {
#define CORE_EVENT_NAME(constant, name) name,
    MT_CORE_EVENTS(CORE_EVENT_NAME)
#undef CORE_EVENT_NAME
};

typedef struct loading {
  mt_loaded *loaded;
  const mt_program_options *options;
} loading;

int mt_loaded_push_member(const mt_program *program, const char *name) {
  lua_State *L = program->vm->L;
  lua_rawgeti(L, LUA_REGISTRYINDEX, ((const mt_loaded *)program)->table);
  int type = lua_getfield(L, -1, name);
  lua_remove(L, -2);
  return type;
}

void mt_loaded_push_call(const mt_program *program, const char *module, const char *function) {
  lua_State *L = program->vm->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  mt_loaded_push_module(L, module);
  lua_getfield(L, -1, function);
  lua_remove(L, -2);
  lua_rawgeti(L, LUA_REGISTRYINDEX, ((const mt_loaded *)program)->table);
}

/* These two read the table on top of the stack, which keeps the string alive. */

static mt_bytes text_member(lua_State *L, const char *name) {
  mt_bytes text = {0};
  if (lua_getfield(L, -1, name) == LUA_TSTRING)
    text.data = (const uint8_t *)lua_tolstring(L, -1, &text.size);
  lua_pop(L, 1);
  return text;
}

static double number_member(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  double number = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return number;
}

static mt_handler read_handler(lua_State *L) {
  mt_handler handler = {
      .kind = (mt_handler_kind)number_member(L, "kind"),
      .event = (const char *)text_member(L, "event").data,
      .id = (const char *)text_member(L, "id").data,
      .file = (const char *)text_member(L, "file").data,
      .line = (int)number_member(L, "line"),
      .order = number_member(L, "order"),
      .interval = number_member(L, "interval"),
  };
  lua_getfield(L, -1, "catch_up");
  handler.catch_up = lua_toboolean(L, -1);
  lua_getfield(L, -2, "wakes_tasks");
  handler.wakes_tasks = lua_toboolean(L, -1);
  lua_getfield(L, -3, "always");
  handler.always = lua_toboolean(L, -1);
  lua_getfield(L, -4, "fn");
  handler.function = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_pop(L, 3);
  return handler;
}

/* Pushes a list of the `Program`, and returns zeroed memory for as many items. */
static void *allocate_for(mt_program *program, const char *list, size_t item_size) {
  mt_loaded_push_member(program, list);
  void *items = calloc(lua_rawlen(program->vm->L, -1) + 1, item_size);
  if (!items)
    mt_vm_raise_memory(program->vm->L);
  return items;
}

/* They come sorted by kind, then event, then the order of calling. */
static void read_handlers(lua_State *L, mt_loaded *loaded) {
  mt_program *program = &loaded->program;
  mt_handlers *runs[] = {[MT_HANDLER_EVENT] = &loaded->events,
                         [MT_HANDLER_PACKET] = &loaded->packets,
                         [MT_HANDLER_EVERY] = &program->every,
                         [MT_HANDLER_BOT] = &program->bots,
                         [MT_HANDLER_MIGRATION] = &program->migrations,
                         [MT_HANDLER_VISIBLE] = &program->visibility,
                         [MT_HANDLER_SCREEN] = &program->screens,
                         [MT_HANDLER_TASK] = &(mt_handlers){0}}; /* these are found by name */
  mt_handler *items = allocate_for(program, "handlers", sizeof *items);
  program->handlers.items = items;
  for (size_t i = 0; lua_rawgeti(L, -1, (lua_Integer)i + 1) != LUA_TNIL; i++, lua_pop(L, 1)) {
    items[i] = read_handler(L);
    program->handlers.count++;
    if (runs[items[i].kind]->count++ == 0)
      runs[items[i].kind]->items = &items[i];
  }
  for (size_t i = 0; i < MT_CORE_EVENT_COUNT; i++)
    program->on[i] = mt_program_event(program, mt_bytes_of_text(core_events[i]));
}

/* Of the `Declared` on top of the stack. What it pushes keeps them alive. */
static mt_program_maps push_maps(lua_State *L, mt_memo *memo) {
  lua_getfield(L, -1, "maps");
  mt_program_maps maps = {.count = lua_rawlen(L, -1)};
  maps.items = lua_newuserdatauv(L, maps.count * sizeof *maps.items, 0);
  for (size_t i = 0; i < maps.count; i++, lua_pop(L, 1)) {
    mt_program_map *map = &maps.items[i];
    lua_rawgeti(L, -2, (lua_Integer)i + 1);
    map->name = (const char *)text_member(L, "name").data;
    map->number = (size_t)number_member(L, "number");
    map->description =
        map->number ? mt_memo_bytes(memo, map->number) : text_member(L, "description");
  }
  return maps;
}

/* After a full load. */
static const mt_declared *take_declared(lua_State *L, const mt_program *program,
                                        mt_bytes settings) {
  mt_loaded_push_member(program, "declared");
  mt_bytes description = text_member(L, "description");
  mt_declared parts = {.sites = text_member(L, "sites"), .notes = text_member(L, "notes")};
  parts.maps = push_maps(L, program->bundle->memo);
  lua_rawgeti(L, LUA_REGISTRYINDEX, ((const mt_loaded *)program)->table);
  lua_pushnil(L);
  lua_setfield(L, -2, "declared");
  mt_error problem;
  parts.schema = mt_schema_parse(description, &problem);
  if (!parts.schema) {
    mt_loaded_push_call(program, "lua.describe", "blame");
    lua_pushstring(L, problem.text);
    lua_call(L, 2, 0);
  }
  const mt_declared *declared =
      mt_declared_create(program->bundle->declared_cache, settings, &parts);
  if (!declared)
    mt_vm_raise_memory(L);
  lua_pop(L, 4);
  return declared;
}

static void set_texts(lua_State *L, const char *name, const char *const *texts, size_t count) {
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushstring(L, texts[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, name);
}

/* The `Request` of lua/loader.lua. */
static void push_request(lua_State *L, const mt_program_options *options,
                         const mt_declared *known) {
  size_t mod_count;
  const char *const *mods = mt_bundle_mods(options->bundle, &mod_count);
  lua_createtable(L, 0, 8);
  lua_pushstring(L, options->bundle->mode);
  lua_setfield(L, -2, "mode");
  set_texts(L, "mods", mods, mod_count);
  set_texts(L, "events", core_events, MT_CORE_EVENT_COUNT);
  mt_convert_push_packed_any(L, options->settings);
  lua_setfield(L, -2, "overrides");
  mt_convert_push_packed_any(L, known ? known->notes : (mt_bytes){0});
  lua_setfield(L, -2, "notes");
  mt_unpacker_free(&mt_vm_of(L)->unpacker);
  lua_pushboolean(L, options->bundle->declared == NULL);
  lua_setfield(L, -2, "first_load");
  if (options->push_room) {
    lua_pushcfunction(L, options->push_room);
    lua_setfield(L, -2, "get_room");
  }
  if (options->emit) {
    lua_pushcfunction(L, options->emit);
    lua_setfield(L, -2, "emit");
  }
  if (options->open_waits) {
    lua_pushcfunction(L, options->open_waits);
    lua_setfield(L, -2, "open_waits");
  }
}

static int load(lua_State *L) {
  const loading *job = lua_touserdata(L, 1);
  mt_loaded *loaded = job->loaded;
  mt_program *program = &loaded->program;
  mt_loaded_push_module_names(L);
  int modules_before = lua_gettop(L);
  mt_loaded_push_module(L, "lua.loader");
  lua_getfield(L, -1, "load");
  push_request(L, job->options, loaded->declared);
  lua_call(L, 1, 1);
  loaded->table = luaL_ref(L, LUA_REGISTRYINDEX);
  if (!loaded->declared)
    loaded->declared = take_declared(L, program, job->options->settings);
  program->schema = loaded->declared->schema;
  program->maps = loaded->declared->maps;
  read_handlers(L, loaded);
  mt_loaded_push_member(program, "name_of");
  program->code.name_of = luaL_ref(L, LUA_REGISTRYINDEX);
  mt_loaded_push_member(program, "tasks");
  program->tasks = luaL_ref(L, LUA_REGISTRYINDEX);
  mt_loaded_forget_modules(L, modules_before);
  mt_key_cache_forget(L); /* defined tables have their names now, and so another order */
  return 0;
}

static void write_path(const mt_vm_code *code, mt_bytes name, char *out, size_t capacity) {
  mt_bundle_write_path(((const mt_program *)code)->bundle, name, out, capacity);
}

mt_program *mt_program_load(mt_vm *vm, const mt_program_options *options, mt_error *error) {
  mt_loaded *earlier = mt_loaded_of(vm);
  if (earlier && earlier->reusable) {
    earlier->reusable = false;
    earlier->reuses++;
    return &earlier->program;
  }
  mt_loaded *loaded = calloc(1, sizeof *loaded);
  if (!loaded) {
    mt_fail_memory(error);
    return NULL;
  }
  loaded->program = (mt_program){.code = {write_path, LUA_NOREF, LUA_NOREF, NULL},
                                 .vm = vm,
                                 .tasks = LUA_NOREF,
                                 .bundle = mt_bundle_retain(options->bundle)};
  loaded->table = LUA_NOREF;
  if (!options->full_load)
    loaded->declared = mt_declared_find(options->bundle->declared_cache, options->settings);
  loaded->tests = earlier ? earlier->tests : NULL;
  vm->code = &loaded->program.code;
  vm->phase = MT_PHASE_LOADING;
  if (options->push_room && vm->depth == 0)
    mt_vm_debug(vm, mt_debugging_current());

  mt_budget budget;
  mt_budget_begin(&budget, vm, vm->limits.load_cpu_ms);
  /* The heap grows tenfold here, and would be marked again at each step of the way. The soft limit
   * still collects for a file that makes a lot of garbage. */
  lua_gc(vm->L, LUA_GCSTOP);
  mt_outcome outcome = mt_vm_enter(vm, load, &(loading){loaded, options}, error);
  mt_budget_end(&budget);
  lua_gc(vm->L, LUA_GCRESTART);

  vm->phase = MT_PHASE_RUNNING;
  mt_vm_release_log(vm);
  if (outcome == MT_OUTCOME_OK && mt_loaded_open_movers(&loaded->program, error))
    return &loaded->program;
  vm->code = earlier ? &earlier->program.code : NULL;
  mt_program_free(&loaded->program);
  return NULL;
}

void mt_program_free(mt_program *program) {
  if (!program || ((mt_loaded *)program)->reuses-- > 0)
    return;
  mt_vm *vm = program->vm;
  if (vm->code == &program->code)
    vm->code = NULL;
  if (lua_checkstack(vm->L, 2)) {
    for (size_t i = 0; i < program->handlers.count; i++)
      luaL_unref(vm->L, LUA_REGISTRYINDEX, program->handlers.items[i].function);
    luaL_unref(vm->L, LUA_REGISTRYINDEX, ((mt_loaded *)program)->table);
    luaL_unref(vm->L, LUA_REGISTRYINDEX, program->code.name_of);
    luaL_unref(vm->L, LUA_REGISTRYINDEX, program->code.watched);
    luaL_unref(vm->L, LUA_REGISTRYINDEX, program->tasks);
  }
  free((void *)program->handlers.items);
  mt_movers_free(program->movers);
  mt_declared_release(((mt_loaded *)program)->declared);
  mt_bundle_release(program->bundle);
  free(program);
}

static mt_handlers find_run(mt_handlers sorted, mt_bytes name) {
  if (!name.data)
    return (mt_handlers){0};
  size_t low;
  MT_LOWER_BOUND(low, sorted.count,
                 strncmp(sorted.items[low].event, (const char *)name.data, name.size) < 0);
  size_t high = low;
  while (high < sorted.count && mt_bytes_is(name, sorted.items[high].event))
    high++;
  return high > low ? (mt_handlers){sorted.items + low, high - low} : (mt_handlers){0};
}

mt_handlers mt_program_event(const mt_program *program, mt_bytes name) {
  return find_run(((const mt_loaded *)program)->events, name);
}

mt_handlers mt_program_packet(const mt_program *program, const mt_packet *packet) {
  return find_run(((const mt_loaded *)program)->packets, mt_bytes_of_text(packet->name));
}

const mt_handler *mt_program_find_handler(const mt_program *program, mt_bytes id) {
  MT_EACH (handler, &program->handlers) {
    if (handler->id && handler->kind != MT_HANDLER_MIGRATION && mt_bytes_is(id, handler->id))
      return handler;
  }
  return NULL;
}

const mt_program_map *mt_program_find_map(const mt_program *program, mt_bytes name) {
  MT_EACH (map, &program->maps) {
    if (mt_bytes_is(name, map->name))
      return map;
  }
  return NULL;
}

mt_map *mt_program_open_map(const mt_program *program, const mt_program_map *map, mt_error *error) {
  return map->number ? mt_memo_open_map(program->bundle->memo, map->number, error)
                     : mt_map_parse(map->description, error);
}

int mt_program_push_rule(const mt_program *program, const char *name) {
  lua_State *L = program->vm->L;
  mt_loaded_push_member(program, "rules");
  int type = lua_getfield(L, -1, name);
  lua_remove(L, -2);
  return type;
}

void mt_program_describe_map(const mt_program *program, int index, mt_buffer *out) {
  lua_State *L = program->vm->L;
  index = lua_absindex(L, index);
  if (program->schema->up == MT_UP_Y && lua_istable(L, index)) {
    if (lua_getfield(L, index, "heights") != LUA_TNIL)
      mt_vm_raise(L, "a mode with up = \"y\" can't have heights; make its ground of walls");
    lua_pop(L, 1);
  }
  mt_loaded_push_call(program, "lua.maps", "describe_custom");
  lua_pushvalue(L, index);
  lua_pushboolean(L, program->schema->up == MT_UP_Y);
  lua_call(L, 3, 1);
  mt_buffer_append(out, lua_tostring(L, -1), lua_rawlen(L, -1));
  lua_pop(L, 1);
  if (out->failed)
    mt_vm_raise_memory(L);
}

typedef struct field_fault {
  const mt_program *program;
  const char *owner, *field;
  const mt_error *error;
} field_fault;

static int blame_field(lua_State *L) {
  const field_fault *fault = lua_touserdata(L, 1);
  mt_loaded_push_call(fault->program, "lua.cached", "blame_field");
  lua_pushstring(L, fault->owner);
  lua_pushstring(L, fault->field);
  lua_pushstring(L, fault->error->text);
  lua_call(L, 4, 0);
  return 0;
}

void mt_program_blame_field(const mt_program *program, const char *owner, const char *field,
                            mt_error *error) {
  mt_error placed;
  if (error && mt_vm_enter(program->vm, blame_field, &(field_fault){program, owner, field, error},
                           &placed) == MT_OUTCOME_ERROR)
    *error = placed;
}

typedef struct evaluation {
  mt_program *program;
  mt_bytes source;
  mt_buffer *out;
} evaluation;

static int evaluate(lua_State *L) {
  const evaluation *job = lua_touserdata(L, 1);
  mt_loaded_push_call(job->program, "lua.inspect", "evaluate");
  lua_pushlstring(L, job->source.size ? (const char *)job->source.data : "", job->source.size);
  lua_call(L, 2, 1);
  mt_buffer_append(job->out, lua_tostring(L, -1), lua_rawlen(L, -1));
  return 0;
}

mt_outcome mt_program_eval(mt_program *program, mt_bytes source, mt_buffer *out, mt_error *error) {
  return mt_vm_enter(program->vm, evaluate, &(evaluation){program, source, out}, error);
}
