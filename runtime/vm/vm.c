/* A script is stopped for time or for memory by an error that its own pcall passes on. Both kinds
 * of stop, and the collection at the soft limit, go through one hook that is off until needed. */
#include <stdio.h>

#include "vm/machine.h"
#include "vm/sandbox.h"

enum { POLL_INSTRUCTIONS = 10000, POLL_CHECKS = 1024 };

static bool fits(const mt_vm *vm, size_t more) {
  size_t limit = vm->limits.room_memory_bytes, used = vm->memory + vm->outside;
  return used <= limit && more <= limit - used;
}

static const char *budget_name(const mt_machine *machine) {
  if (machine->vm.phase == MT_PHASE_LOADING)
    return " (load_cpu_ms)";
  return machine->allowed_ms == machine->vm.limits.tick_cpu_ms ? " (tick_cpu_ms)" : "";
}

static void describe_stop(mt_machine *machine, mt_outcome stop) {
  char text[160];
  if (machine->stop == stop || machine->stop == MT_OUTCOME_OVERRUN)
    return;
  if (stop == MT_OUTCOME_OVERRUN)
    snprintf(text, sizeof text, "stopped after %u ms of CPU time%s; is this loop endless?",
             machine->allowed_ms, budget_name(machine));
  else
    snprintf(text, sizeof text, "out of memory: a room may use %.4g MiB (room_memory_bytes)",
             machine->vm.limits.room_memory_bytes / 1048576.0);
  machine->stop = stop;
  mt_blame_describe(machine->vm.L, text, &machine->stop_text);
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  mt_machine *machine = context;
  mt_vm *vm = &machine->vm;
  if (!block)
    old_size = 0; /* Lua passes a type here */
  if (size == 0) {
    free(block);
    vm->memory -= old_size;
    return NULL;
  }
  size_t more = size > old_size ? size - old_size : 0;
  bool allowed = more == 0 || machine->unmetered || fits(vm, more);
  void *moved = !allowed ? NULL : block ? realloc(block, size) : malloc(size);
  if (!moved) {
    /* A memory error skips the message handler, so this is the last chance to see the line. Lua
     * asks a second time, after a collection, only when its stack is fit to be read. */
    if (machine->refused_size == size && vm->L)
      describe_stop(machine, MT_OUTCOME_NO_MEMORY);
    machine->refused_size = size;
    return NULL;
  }
  machine->refused_size = 0;
  vm->memory += size - old_size;
  vm->allocated += more;
  if (vm->memory + vm->outside > machine->collect_at && vm->L && !machine->wants_collection) {
    machine->wants_collection = true;
    mt_machine_set_hook(machine);
  }
  return moved;
}

/* String buffers get no emergency collection, so garbage must not pile up to the hard limit. */
static void collect(mt_machine *machine) {
  mt_vm *vm = &machine->vm;
  lua_gc(vm->L, LUA_GCCOLLECT);
  size_t limit = vm->limits.room_memory_bytes, used = vm->memory + vm->outside;
  size_t headroom = used < limit ? (limit - used) / 4 * 3 : 0;
  machine->collect_at = used + (headroom > limit / 16 ? headroom : limit / 16);
  machine->wants_collection = false;
}

static void raise_if_overdue(mt_machine *machine) {
  if (!machine->overdue)
    return;
  describe_stop(machine, MT_OUTCOME_OVERRUN);
  lua_pushboolean(machine->vm.L, false);
  lua_error(machine->vm.L);
}

static void hook(lua_State *L, lua_Debug *frame) {
  (void)frame;
  mt_machine *machine = mt_machine_of(L);
  if (machine->polled)
    mt_budget_poll();
  raise_if_overdue(machine);
  if (machine->wants_collection)
    collect(machine);
  mt_machine_set_hook(machine);
}

void mt_machine_set_hook(mt_machine *machine) {
  int count = machine->polled ? POLL_INSTRUCTIONS : 0;
  if (machine->overdue || machine->wants_collection)
    count = 1;
  lua_sethook(machine->vm.L, hook, count ? LUA_MASKCOUNT : 0, count);
}

void mt_vm_check_budget(lua_State *L) {
  mt_machine *machine = mt_machine_of(L);
  if (machine->polled && ++machine->polls % POLL_CHECKS == 0)
    mt_budget_poll();
  raise_if_overdue(machine);
}

void mt_vm_raise_memory(lua_State *L) {
  describe_stop(mt_machine_of(L), MT_OUTCOME_NO_MEMORY);
  lua_pushliteral(L, "not enough memory"); /* Lua knows this very string as LUA_ERRMEM */
  lua_error(L);
  abort();
}

void mt_vm_reserve(lua_State *L, size_t bytes) {
  mt_machine *machine = mt_machine_of(L);
  if (machine->unmetered || fits(&machine->vm, bytes))
    return;
  collect(machine);
  if (!fits(&machine->vm, bytes))
    mt_vm_raise_memory(L);
}

static int describe_error(lua_State *L) {
  mt_machine *machine = mt_machine_of(L);
  if (machine->overdue) {
    describe_stop(machine, MT_OUTCOME_OVERRUN);
    return 1;
  }
  const char *text = lua_isstring(L, 1) ? lua_tostring(L, 1) : NULL;
  if (!text && luaL_callmeta(L, 1, "__tostring"))
    text = lua_tostring(L, -1);
  if (!text)
    text = lua_pushfstring(L, "error() was given a %s, not a message", mt_handle_type_name(L, 1));
  mt_blame_describe(L, text, &machine->failure);
  return 1;
}

static mt_outcome report(mt_machine *machine, int status, mt_error *error) {
  if (!machine->overdue && status != LUA_ERRMEM) {
    mt_error_set(error, "%s", status == LUA_ERRRUN ? machine->failure.text : "stack overflow");
    return MT_OUTCOME_ERROR;
  }
  mt_outcome outcome = machine->overdue ? MT_OUTCOME_OVERRUN : MT_OUTCOME_NO_MEMORY;
  describe_stop(machine, outcome);
  mt_error_set(error, "%s", machine->stop_text.text);
  if (outcome == MT_OUTCOME_NO_MEMORY)
    machine->stop = MT_OUTCOME_OK;
  return outcome;
}

/* Lua compares strings and reads numbers by the locale, which a program that embeds us may set. */
static int call_outermost(mt_machine *machine, int arguments, int results, int handler) {
  locale_t before = uselocale(machine->locale);
  int status = lua_pcall(machine->vm.L, arguments, results, handler);
  uselocale(before);
  return status;
}

mt_outcome mt_vm_call(mt_vm *vm, int arguments, int results, mt_error *error) {
  mt_machine *machine = (mt_machine *)vm;
  lua_State *L = vm->L;
  int handler = lua_gettop(L) - arguments;
  bool unmetered = machine->unmetered;
  lua_pushcfunction(L, describe_error);
  lua_insert(L, handler);
  int status = machine->depth++ ? lua_pcall(L, arguments, results, handler)
                                : call_outermost(machine, arguments, results, handler);
  machine->depth--;
  machine->unmetered = unmetered;
  machine->has_cursors = false;
  if (status == LUA_OK) {
    lua_remove(L, handler);
    return MT_OUTCOME_OK;
  }
  lua_settop(L, handler - 1);
  return report(machine, status, error);
}

mt_outcome mt_vm_enter(mt_vm *vm, lua_CFunction function, void *context, mt_error *error) {
  if (!lua_checkstack(vm->L, 3))
    return report((mt_machine *)vm, LUA_ERRMEM, error);
  lua_pushcfunction(vm->L, function);
  lua_pushlightuserdata(vm->L, context);
  return mt_vm_call(vm, 1, 0, error);
}

mt_vm *mt_vm_create(const mt_vm_host *host, const mt_limits *limits) {
  mt_machine *machine = calloc(1, sizeof *machine);
  if (!machine)
    return NULL;
  mt_vm *vm = &machine->vm;
  vm->host = host ? *host : (mt_vm_host){0};
  vm->limits = limits ? *limits : mt_limits_defaults();
  vm->phase = MT_PHASE_RUNNING;
  machine->collect_at = (size_t)vm->limits.room_memory_bytes / 4 * 3;
  machine->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  vm->L = machine->locale ? lua_newstate(allocate, machine) : NULL;
  if (vm->L) {
    *(mt_vm **)lua_getextraspace(vm->L) = vm;
    /* By default garbage grows as large as what is live, in each of a server's many rooms. */
    lua_gc(vm->L, LUA_GCINC, 140, 0, 0);
  }
  if (!vm->L || mt_vm_enter(vm, mt_sandbox_open, NULL, NULL) != MT_OUTCOME_OK) {
    mt_vm_destroy(vm);
    return NULL;
  }
  return vm;
}

void mt_vm_destroy(mt_vm *vm) {
  mt_machine *machine = (mt_machine *)vm;
  if (!vm)
    return;
  lua_State *L = vm->L;
  vm->L = NULL;
  if (L)
    lua_close(L);
  if (machine->locale)
    freelocale(machine->locale);
  mt_buffer_free(&machine->held_log);
  mt_buffer_free(&machine->scratch);
  mt_array_free(&machine->keys);
  mt_array_free(&machine->order);
  mt_unpacker_free(&machine->unpacker);
  mt_state_writer_free(machine->writer);
  free(machine->reader);
  free(machine);
}

const char *mt_handle_type_name(lua_State *L, int index) {
  static const char *const names[] = {"userdata", "player", "entity", "input", "room"};
  const mt_handle *handle = mt_handle_at(L, index);
  return handle && handle->type < MT_COUNT(names) ? names[handle->type] : luaL_typename(L, index);
}

const char *mt_vm_push_text(lua_State *L, int index, size_t *size) {
  index = lua_absindex(L, index);
  if (!lua_topointer(L, index) || lua_type(L, index) == LUA_TSTRING)
    return luaL_tolstring(L, index, size);
  if (luaL_getmetafield(L, index, "__tostring") != LUA_TNIL) {
    lua_pop(L, 1);
    return luaL_tolstring(L, index, size);
  }
  lua_pushstring(L, mt_handle_type_name(L, index));
  return lua_tolstring(L, -1, size);
}
