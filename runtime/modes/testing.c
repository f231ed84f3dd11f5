#include "modes/testing.h"

#include "modes/loaded.h"
#include "vm/convert.h"

void mt_testing_push_cases(mt_program *program, const mt_script_set *set, const mt_source *file) {
  ((mt_loaded *)program)->tests = set;
  mt_loaded_push_call(program, "lua.testing", "collect");
  lua_pushstring(program->vm->L, file->name);
  lua_call(program->vm->L, 2, 1);
}

/* Adds the value on top of the stack to a running hash, and pops it. The audit holds on to every
 * value that was there at first, so an address can't come to stand for another. */
static void absorb(lua_State *L, mt_random *hash) {
  uint64_t bits = (uintptr_t)lua_topointer(L, -1);
  if (lua_isinteger(L, -1)) {
    bits = (uint64_t)lua_tointeger(L, -1);
  } else if (lua_type(L, -1) == LUA_TNUMBER) {
    lua_Number number = lua_tonumber(L, -1);
    memcpy(&bits, &number, sizeof bits);
  } else if (lua_isboolean(L, -1)) {
    bits = (uint64_t)lua_toboolean(L, -1);
  }
  hash->state = (mt_random_next(hash) ^ bits) + ((uint64_t)lua_type(L, -1) << 56);
  lua_pop(L, 1);
}

/* Of all the tables and functions that the audit reached. Needs 6 free slots, and never raises. */
static uint64_t fingerprint(const mt_program *program) {
  lua_State *L = program->vm->L;
  mt_random hash = {0};
  mt_loaded_push_member(program, "reached");
  int reached = lua_gettop(L), value = reached + 1;
  for (lua_Integer i = 1; lua_rawgeti(L, reached, i) != LUA_TNIL; i++, lua_settop(L, reached)) {
    if (lua_isfunction(L, value)) {
      for (int upvalue = 1; lua_getupvalue(L, value, upvalue); upvalue++)
        absorb(L, &hash);
      continue;
    }
    for (lua_pushnil(L); lua_next(L, value);) {
      absorb(L, &hash);
      lua_pushvalue(L, -1);
      absorb(L, &hash);
    }
    if (lua_getmetatable(L, value))
      absorb(L, &hash);
  }
  lua_settop(L, reached - 1);
  return hash.state;
}

bool mt_audit_allow_reuse(mt_program *program) {
  mt_loaded *loaded = (mt_loaded *)program;
  loaded->reusable = loaded->audited && lua_checkstack(program->vm->L, LUA_MINSTACK) &&
                     fingerprint(program) == loaded->fingerprint;
  return loaded->reusable;
}

static void found_in_state(lua_State *L, int index, const char *path) {
  mt_loaded_push_call(mt_program_of(mt_vm_of(L)), "lua.audit", "found_in_state");
  lua_pushvalue(L, index);
  lua_pushstring(L, path);
  lua_call(L, 3, 0);
}

static int begin(lua_State *L) {
  mt_loaded *loaded = lua_touserdata(L, 1);
  mt_loaded_push_call(&loaded->program, "lua.audit", "begin");
  lua_call(L, 1, 0);
  mt_loaded_push_member(&loaded->program, "file_level");
  loaded->program.code.watched = luaL_ref(L, LUA_REGISTRYINDEX);
  loaded->program.code.found_watched = found_in_state;
  loaded->audited = true;
  loaded->fingerprint = fingerprint(&loaded->program);
  return 0;
}

bool mt_audit_begin(mt_program *program, mt_error *error) {
  return ((mt_loaded *)program)->audited ||
         mt_vm_enter(program->vm, begin, program, error) == MT_OUTCOME_OK;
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
  const mt_movers *movers = job->program->movers;
  mt_convert_push_packed_any(L, movers ? mt_movers_sources(movers) : (mt_bytes){0});
  lua_call(L, 3, 1);
  mt_buffer_append(job->out, lua_tostring(L, -1), lua_rawlen(L, -1));
  if (job->program->movers)
    mt_movers_audit(job->program->movers, job->out);
  return 0;
}

bool mt_audit_report(mt_program *program, mt_audit_depth depth, mt_buffer *out, mt_error *error) {
  return mt_vm_enter(program->vm, report, &(request){program, depth, out}, error) == MT_OUTCOME_OK;
}
