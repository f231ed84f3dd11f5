#include "script/testing.h"

#include "script/loaded.h"

void mt_testing_push_cases(mt_program *program, const mt_library *library, const mt_source *file) {
  ((mt_loaded *)program)->tests = library;
  mt_loaded_push_call(program, "lua.testing", "collect");
  lua_pushstring(program->vm->L, file->name);
  lua_call(program->vm->L, 2, 1);
}

static int begin(lua_State *L) {
  mt_loaded *loaded = lua_touserdata(L, 1);
  mt_loaded_push_call(&loaded->program, "lua.audit", "begin");
  lua_call(L, 1, 0);
  loaded->audited = true;
  return 0;
}

bool mt_audit_begin(mt_program *program, mt_error *error) {
  return mt_vm_enter(program->vm, begin, program, error) == MT_OUTCOME_OK;
}

typedef struct request {
  mt_program *program;
  mt_audit_depth depth;
  mt_buffer *out;
} request;

static int report(lua_State *L) {
  const request *job = lua_touserdata(L, 1);
  mt_loaded_push_call(job->program, "lua.audit", "report");
  lua_pushboolean(L, job->depth == MT_AUDIT_ALL);
  lua_call(L, 2, 1);
  mt_buffer_append(job->out, lua_tostring(L, -1), lua_rawlen(L, -1));
  return 0;
}

bool mt_audit_report(mt_program *program, mt_audit_depth depth, mt_buffer *out, mt_error *error) {
  return mt_vm_enter(program->vm, report, &(request){program, depth, out}, error) == MT_OUTCOME_OK;
}
