/* Loads a program's Lua movers from its bundle. */
#include "modes/compiled.h"
#include "modes/loaded.h"

static bool find(lua_State *L, void *context, const char *name, mt_bytes *text) {
  const mt_program *program = context;
  const mt_source *source;
  if (!mt_bundle_open_file(program->bundle, name, &source))
    mt_vm_raise_memory(L);
  if (source && source->problem) {
    mt_loaded_push_problem(L, source);
    lua_error(L);
  }
  if (source)
    *text = source->text;
  return source != NULL;
}

static void write_path(void *context, mt_bytes name, char *out, size_t capacity) {
  mt_bundle_write_path(((const mt_program *)context)->bundle, name, out, capacity);
}

static void write_log(void *context, mt_level level, mt_bytes text) {
  const mt_vm_host *host = &((const mt_program *)context)->vm->host;
  if (host->log)
    host->log(host->owner, level, text);
}

bool mt_loaded_open_movers(mt_program *program, mt_error *error) {
  if (!program->schema->has_lua_movers)
    return true;
  program->movers = mt_movers_load(program->schema,
                                   &(mt_movers_host){program, find, write_path, write_log}, error);
  if (program->movers)
    mt_vm_debug(mt_movers_vm(program->movers), program->vm->debugger);
  return program->movers != NULL;
}
