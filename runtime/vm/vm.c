/* A script is stopped for time or for memory by an error that its own pcall passes on. Both kinds
 * of stop, and the collection at the soft limit, go through one hook that is off until needed. */
#include "vm/vm.h"

#include <stdio.h>

#include "base/batch.h"
#include "lua/journal.h"
#include "vm/blame.h"
#include "vm/slabs.h"

enum { COUNTED_SLICE = 500 }; /* instructions between two calls of the hook, in a VM that counts */

/* A smaller heap stays in the caches anyway, and slabs would add much to its size. */
enum { LARGE_HEAP = 4 << 20 };

static void set_hook(mt_vm *vm);

static bool fits(const mt_vm *vm, size_t more) {
  size_t limit = vm->limits.room_memory_bytes, used = vm->memory + vm->outside;
  return used <= limit && more <= limit - used;
}

static const char *budget_name(const mt_vm *vm) {
  if (vm->phase == MT_PHASE_LOADING)
    return " (load_cpu_ms)";
  return vm->allowed_ms == vm->limits.tick_cpu_ms ? " (tick_cpu_ms)" : "";
}

static void describe_stop(mt_vm *vm, mt_outcome stop) {
  char text[160];
  if (vm->stop == stop || vm->stop == MT_OUTCOME_OVERRUN)
    return;
  if (stop == MT_OUTCOME_OVERRUN && vm->interrupt_reason)
    snprintf(text, sizeof text, "%s", vm->interrupt_reason);
  else if (stop == MT_OUTCOME_OVERRUN)
    snprintf(text, sizeof text, "stopped after %u ms of CPU time%s; is this loop endless?",
             vm->allowed_ms, budget_name(vm));
  else
    snprintf(text, sizeof text, "out of memory: a room may use %.4g MiB (room_memory_bytes)",
             vm->limits.room_memory_bytes / 1048576.0);
  vm->stop = stop;
  mt_blame_describe(vm->L, text, &vm->stop_text);
}

static void exceed_count(mt_vm *vm, const char *what) {
  snprintf(vm->count.reason, sizeof vm->count.reason, "%s was stopped, since it %s", vm->count.what,
           what);
  mt_vm_interrupt(vm, 0, vm->count.reason);
}

static void *resize(mt_vm *vm, void *block, size_t old_size, size_t size) {
  if (!vm->slabs && vm->memory > LARGE_HEAP && MT_SLABS_WANTED)
    vm->slabs = mt_slabs_create(vm->limits.room_memory_bytes / 4);
  if (vm->slabs)
    return mt_slabs_resize(vm->slabs, block, old_size, size);
  return block ? realloc(block, size) : malloc(size);
}

void *mt_vm_allocate(void *context, void *block, size_t old_size, size_t size) {
  mt_vm *vm = context;
  if (!block)
    old_size = 0; /* Lua passes a type here */
  if (size == 0) {
    if (vm->slabs)
      mt_slabs_free(vm->slabs, block, old_size);
    else
      free(block);
    vm->memory -= old_size;
    return NULL;
  }
  size_t more = size > old_size ? size - old_size : 0;
  bool allowed = more == 0 || vm->unmetered || fits(vm, more);
  void *moved = allowed ? resize(vm, block, old_size, size) : NULL;
  if (!moved) {
    /* A memory error skips the message handler, so this is the last chance to see the line. Lua
     * asks a second time, after a collection, only when its stack is fit to be read. */
    if (vm->refused_size == size && vm->L)
      describe_stop(vm, MT_OUTCOME_NO_MEMORY);
    if (vm->L) /* so that this collection frees what a reloaded room wouldn't have */
      mt_lua_drop_journals(vm->L);
    vm->refused_size = size;
    return NULL;
  }
  vm->refused_size = 0;
  vm->memory += size - old_size;
  vm->allocated += more;
  if (vm->count.what && vm->allocated > vm->count.allocated_until && vm->L && !vm->interrupted)
    exceed_count(vm, "made too many tables and strings");
  if (vm->memory + vm->outside > vm->collect_at && vm->L && !vm->wants_collection) {
    vm->wants_collection = true;
    if (!vm->count.what) /* else it is on, and setting it again would lose count */
      set_hook(vm);
  }
  return moved;
}

/* String buffers get no emergency collection, so garbage must not pile up to the hard limit. */
static void collect(mt_vm *vm) {
  mt_lua_drop_journals(vm->L);
  lua_gc(vm->L, LUA_GCCOLLECT);
  size_t limit = vm->limits.room_memory_bytes, used = vm->memory + vm->outside;
  size_t headroom = used < limit ? (limit - used) / 4 * 3 : 0;
  vm->collect_at = used + (headroom > limit / 16 ? headroom : limit / 16);
  vm->wants_collection = false;
}

void mt_vm_spend(lua_State *L, uint32_t instructions) {
  mt_vm *vm = mt_vm_of(L);
  if (vm->count.what && !vm->interrupted && (vm->count.left -= instructions) < 0) {
    char what[80];
    snprintf(what, sizeof what, "ran past %u instructions; is this loop endless?",
             vm->count.instructions);
    exceed_count(vm, what);
  }
  if (!vm->interrupted)
    return;
  describe_stop(vm, MT_OUTCOME_OVERRUN);
  lua_pushboolean(L, false);
  lua_error(L);
}

void mt_vm_check_interrupt(lua_State *L) {
  mt_vm_spend(L, 1);
}

static void hook(lua_State *L, lua_Debug *frame) {
  mt_vm *vm = mt_vm_of(L);
  if (frame->event == LUA_HOOKLINE) {
    if (vm->debugger && frame->currentline > 0)
      vm->debugger->on_line(vm->debugger, vm, frame);
    return;
  }
  mt_vm_spend(L, COUNTED_SLICE);
  if (vm->wants_collection)
    collect(vm);
  set_hook(vm);
}

static void set_hook(mt_vm *vm) {
  int every = vm->interrupted ? 1 : vm->count.what ? COUNTED_SLICE : vm->wants_collection;
  lua_sethook(vm->L, hook, (every ? LUA_MASKCOUNT : 0) | (vm->debugger ? LUA_MASKLINE : 0), every);
}

void mt_vm_debug(mt_vm *vm, mt_vm_debugger *debugger) {
  vm->debugger = debugger;
  set_hook(vm);
}

void mt_vm_interrupt(mt_vm *vm, uint32_t allowed_ms, const char *reason) {
  vm->allowed_ms = allowed_ms;
  vm->interrupt_reason = reason;
  /* Lua can lose a hook that a signal sets while it looks at the last one, so once is not enough.
   * But setting one visits every frame, which in a runaway recursion can outlast the watchdog's
   * period and leave Lua no time to run. So the gaps between tries double. */
  unsigned times = ++vm->interrupted;
  if ((times & (times - 1)) == 0)
    set_hook(vm);
}

void mt_vm_resume(mt_vm *vm) {
  vm->interrupted = 0;
  vm->stop = MT_OUTCOME_OK;
  set_hook(vm);
}

void mt_vm_allow(mt_vm *vm, uint32_t instructions, size_t bytes, const char *what) {
  vm->count.what = what;
  vm->count.left = vm->count.instructions = instructions;
  vm->count.allocated_until = vm->allocated + bytes;
  mt_vm_resume(vm);
}

void mt_vm_release_log(mt_vm *vm) {
  mt_reader lines = mt_reader_of(mt_buffer_bytes(&vm->held_log));
  for (mt_item line; vm->host.log && mt_batch_next(&lines, &line);)
    vm->host.log(vm->host.owner, (mt_level)line.kind, line.data);
  mt_buffer_free(&vm->held_log);
}

void mt_vm_raise_memory(lua_State *L) {
  describe_stop(mt_vm_of(L), MT_OUTCOME_NO_MEMORY);
  lua_pushliteral(L, "not enough memory"); /* Lua knows this very string as LUA_ERRMEM */
  lua_error(L);
  abort();
}

void mt_vm_reserve(lua_State *L, size_t bytes) {
  mt_vm *vm = mt_vm_of(L);
  if (vm->unmetered || fits(vm, bytes))
    return;
  collect(vm);
  if (!fits(vm, bytes))
    mt_vm_raise_memory(L);
}

static int describe_error(lua_State *L) {
  mt_vm *vm = mt_vm_of(L);
  if (vm->interrupted) {
    describe_stop(vm, MT_OUTCOME_OVERRUN);
    if (vm->debugger)
      vm->debugger->on_error(vm->debugger, vm, vm->stop_text.text);
    return 1;
  }
  const char *text = lua_isstring(L, 1) ? lua_tostring(L, 1) : NULL;
  if (!text && luaL_callmeta(L, 1, "__tostring"))
    text = lua_tostring(L, -1);
  if (!text)
    text = lua_pushfstring(L, "error() was given a %s, not a message", mt_handle_type_name(L, 1));
  mt_blame_describe(L, text, &vm->failure);
  if (vm->debugger)
    vm->debugger->on_error(vm->debugger, vm, vm->failure.text);
  return 1;
}

static mt_outcome report(mt_vm *vm, int status, mt_error *error) {
  if (!vm->interrupted && status != LUA_ERRMEM) {
    mt_error_set(error, "%s", status == LUA_ERRRUN ? vm->failure.text : "stack overflow");
    return MT_OUTCOME_ERROR;
  }
  /* Time ran out as an error unwound, and only that error still knows a line. */
  if (status == LUA_ERRRUN && vm->stop == MT_OUTCOME_OK)
    vm->stop_text = vm->failure;
  if (vm->interrupted && (status == LUA_ERRRUN || vm->stop == MT_OUTCOME_NO_MEMORY))
    vm->stop = MT_OUTCOME_OVERRUN;
  mt_outcome outcome = vm->interrupted ? MT_OUTCOME_OVERRUN : MT_OUTCOME_NO_MEMORY;
  describe_stop(vm, outcome);
  mt_error_set(error, "%s", vm->stop_text.text);
  if (outcome == MT_OUTCOME_NO_MEMORY)
    vm->stop = MT_OUTCOME_OK;
  return outcome;
}

/* Lua compares strings and reads numbers by the locale, which a program that embeds us may set. */
static int call_outermost(mt_vm *vm, int arguments, int results, int handler) {
  locale_t before = uselocale(vm->locale);
  int status = lua_pcall(vm->L, arguments, results, handler);
  uselocale(before);
  return status;
}

/* Needs a free slot. What `next` keeps in the registry would keep its tables alive. */
static void drop_cursors(mt_vm *vm) {
  if (!vm->has_cursors)
    return;
  vm->has_cursors = false;
  lua_pushnil(vm->L);
  lua_rawsetp(vm->L, LUA_REGISTRYINDEX, &vm->has_cursors);
}

mt_outcome mt_vm_call(mt_vm *vm, int arguments, int results, mt_error *error) {
  lua_State *L = vm->L;
  int handler = lua_gettop(L) - arguments;
  bool unmetered = vm->unmetered;
  lua_pushcfunction(L, describe_error);
  lua_insert(L, handler);
  if (vm->debugger)
    vm->debugger->on_call(vm->debugger, vm, true);
  int status = vm->depth++ ? lua_pcall(L, arguments, results, handler)
                           : call_outermost(vm, arguments, results, handler);
  vm->depth--;
  if (vm->debugger)
    vm->debugger->on_call(vm->debugger, vm, false);
  vm->unmetered = unmetered;
  if (status == LUA_OK)
    lua_remove(L, handler);
  else
    lua_settop(L, handler - 1);
  drop_cursors(vm);
  return status == LUA_OK ? MT_OUTCOME_OK : report(vm, status, error);
}

mt_outcome mt_vm_enter(mt_vm *vm, lua_CFunction function, void *context, mt_error *error) {
  if (!lua_checkstack(vm->L, 3))
    return report(vm, LUA_ERRMEM, error);
  lua_pushcfunction(vm->L, function);
  lua_pushlightuserdata(vm->L, context);
  return mt_vm_call(vm, 1, 0, error);
}

static int push_thread(lua_State *L) {
  lua_newthread(L);
  return 1;
}

/* Lua calls no hook from inside one, so on the waiting stack nothing could end an endless loop. */
mt_outcome mt_vm_enter_aside(mt_vm *vm, lua_CFunction function, void *context, mt_error *error) {
  enum { INSTRUCTIONS = 20000000, BYTES = 256 << 20 };
  const mt_vm before = *vm;
  lua_State *waiting = vm->L;
  int top = lua_gettop(waiting);
  bool has_room = lua_checkstack(waiting, LUA_MINSTACK);
  vm->count.what = NULL;
  if (has_room)
    lua_pushcfunction(waiting, push_thread);
  mt_outcome outcome = MT_OUTCOME_NO_MEMORY;
  if (has_room && lua_pcall(waiting, 0, 1, 0) == LUA_OK) {
    vm->L = lua_tothread(waiting, -1);
    mt_vm_allow(vm, INSTRUCTIONS, BYTES, "this");
    outcome = mt_vm_enter(vm, function, context, error);
  } else {
    mt_fail_memory(error);
  }
  lua_settop(waiting, top);
  vm->L = waiting;
  vm->random = before.random;
  vm->load_random = before.load_random;
  vm->count = before.count;
  vm->count.allocated_until += vm->allocated - before.allocated;
  vm->interrupted = before.interrupted;
  vm->allowed_ms = before.allowed_ms;
  vm->interrupt_reason = before.interrupt_reason;
  vm->stop = before.stop;
  vm->stop_text = before.stop_text;
  vm->failure = before.failure;
  return outcome;
}

const char *mt_handle_name(mt_handle_type type) {
  static const char *const names[] = {"userdata", "player", "entity", "input", "room"};
  return names[type < MT_COUNT(names) ? type : 0];
}

const char *mt_handle_type_name(lua_State *L, int index) {
  const mt_handle *handle = mt_handle_at(L, index);
  return handle ? mt_handle_name(handle->type) : luaL_typename(L, index);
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
