#include "modes/screens.h"

#include "modes/loaded.h"

const mt_handler *mt_screens_find(const mt_program *program, mt_bytes name) {
  MT_EACH (screen, &program->screens) {
    if (mt_bytes_is(name, mt_screen_name(screen)))
      return screen;
  }
  return NULL;
}

bool mt_screens_push_needed(const mt_program *program, const mt_packet *packet) {
  lua_State *L = program->vm->L;
  const char *const path[] = {"packets", packet->name, "screen"};
  mt_loaded_push_member(program, "draft");
  for (size_t i = 0; i < MT_COUNT(path) && lua_istable(L, -1); i++) {
    lua_getfield(L, -1, path[i]);
    lua_remove(L, -2);
  }
  return lua_istable(L, -1);
}

void mt_screens_push_test_call(const mt_program *program, const char *function) {
  mt_loaded_push_call(program, "lua.screen_testing", function);
}
