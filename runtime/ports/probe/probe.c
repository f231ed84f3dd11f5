/* Lets a test ask any build of the core what it computes, so that they can be compared. */
#include "base/hash.h"
#include "base/text.h"
#include "vm/vm.h"
#include "wire/pack.h"
#include "world/mover.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct probe {
  mt_bytes source;
  char *out;
  size_t capacity;
} probe;

static mt_bytes check_bytes(lua_State *L, int index) {
  size_t size;
  const char *text = luaL_checklstring(L, index, &size);
  return mt_bytes_of(text, size);
}

static int push_hash(lua_State *L, mt_bytes bytes) {
  char text[17];
  snprintf(text, sizeof text, "%016" PRIx64, mt_hash(bytes));
  lua_pushstring(L, text);
  return 1;
}

static int hash(lua_State *L) {
  return push_hash(L, check_bytes(L, 1));
}

/* Sends a walker, a flyer and a seeker about at random, and writes down where they go. */
static void wander(const mt_map *map, mt_random *random, mt_buffer *trail) {
  enum { STEPS = 200 };
  mt_move_parameters walking = {
      .map = map, .half = {{0.4, 0.4, 0.9}}, .speed = 9, .gravity = 20, .dt = 1.0 / 30};
  mt_move_parameters flying = walking;
  flying.gravity = 0;
  mt_motion motions[3] = {0};
  for (int step = 0; step < STEPS; step++) {
    double drawn[6];
    for (size_t i = 0; i < MT_COUNT(drawn); i++)
      drawn[i] = mt_random_between(random, -4, 4);
    mt_vec move = mt_vec_facing(drawn[0], drawn[1]);
    mt_move_walk(&motions[0], &walking, move);
    mt_move_fly(&motions[1], &flying, move, drawn[2], drawn[3], drawn[4]);
    mt_move_seek(&motions[2], drawn[5] > 0 ? &walking : &flying, motions[1].position);
    for (size_t i = 0; i < MT_COUNT(motions); i++) {
      mt_pack_floats(trail, motions[i].position.at, 3);
      mt_pack_floats(trail, motions[i].velocity.at, 3);
    }
  }
}

static int hash_of_moves(lua_State *L) {
  mt_random random = {(uint64_t)luaL_checkinteger(L, 2)};
  mt_buffer *trail = &mt_vm_of(L)->scratch;
  mt_error error;
  mt_map *map = mt_map_parse(check_bytes(L, 1), &error);
  if (!map)
    mt_vm_raise(L, "%s", error.text);
  mt_buffer_clear(trail);
  wander(map, &random, trail);
  mt_map_free(map);
  return push_hash(L, mt_buffer_bytes(trail));
}

static int run(lua_State *L) {
  const probe *it = lua_touserdata(L, 1);
  if (luaL_loadbufferx(L, (const char *)it->source.data, it->source.size, "=probe", "t") != LUA_OK)
    return lua_error(L);
  lua_pushcfunction(L, hash);
  lua_pushcfunction(L, hash_of_moves);
  lua_call(L, 2, 1);
  mt_text_copy(it->out, it->capacity, check_bytes(L, -1));
  return 0;
}

/* Runs Lua that you trust in a fresh sandbox, with no bound on its time. It is passed
 * `hash(text)` and `hash_of_moves(packed_map, seed)`. Writes the string that it returns and gives
 * 1, or writes the error and gives 0. */
MT_PUBLIC int mt_core_probe(const char *source, char *out, size_t capacity) {
  probe it = {mt_bytes_of_text(source), out, capacity};
  mt_error error = {"out of memory"};
  mt_vm *vm = mt_vm_create(NULL, NULL);
  bool ran = vm && mt_vm_enter(vm, run, &it, &error) == MT_OUTCOME_OK;
  if (!ran)
    mt_text_copy(out, capacity, mt_bytes_of_text(error.text));
  mt_vm_destroy(vm);
  return ran;
}
