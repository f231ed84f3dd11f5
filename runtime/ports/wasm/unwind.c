#include "unwind.h"

#include "moontick_limits.h"

typedef struct mt_attempted {
  void (*function)(struct lua_State *, void *);
  struct lua_State *L;
  void *context;
} mt_attempted;

__attribute__((import_module("moontick"), import_name("attempt"))) void
mt_host_attempt(const mt_attempted *call);

MT_PUBLIC void mt_core_attempt(const mt_attempted *call) {
  call->function(call->L, call->context);
}

/* An exception leaves C's stack pointer where it was thrown. Since `call` is on that stack, this
 * function has a frame there, and so puts the pointer right as it returns. */
__attribute__((noinline)) void mt_attempt(void (*function)(struct lua_State *, void *),
                                          struct lua_State *L, void *context) {
  mt_attempted call = {function, L, context};
  mt_host_attempt(&call);
}
