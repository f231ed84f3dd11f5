/* Puts a VM together. This is the one file that sees all the others. */
#include "vm/sandbox.h"
#include "vm/slabs.h"
#include "vm/state.h"

mt_vm *mt_vm_create(const mt_vm_host *host, const mt_limits *limits) {
  mt_vm *vm = calloc(1, sizeof *vm);
  if (!vm)
    return NULL;
  vm->host = host ? *host : (mt_vm_host){0};
  vm->limits = limits ? *limits : mt_limits_defaults();
  vm->phase = MT_PHASE_RUNNING;
  vm->collect_at = (size_t)vm->limits.room_memory_bytes / 4 * 3;
  vm->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  vm->L = vm->locale ? lua_newstate(mt_vm_allocate, vm) : NULL;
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
  if (!vm)
    return;
  lua_State *L = vm->L;
  vm->L = NULL;
  if (L)
    lua_close(L);
  mt_slabs_destroy(vm->slabs);
  if (vm->locale)
    freelocale(vm->locale);
  mt_buffer_free(&vm->held_log);
  mt_buffer_free(&vm->scratch);
  mt_array_free(&vm->keys);
  mt_array_free(&vm->order);
  mt_array_free(&vm->heads);
  mt_unpacker_free(&vm->unpacker);
  mt_state_writer_free(vm->writer);
  free(vm->reader);
  free(vm);
}
