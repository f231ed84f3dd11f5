#include "room/bind_path.h"

#include "room/argument.h"
#include "world/navigation/navigation.h"

#define USUAL_RADIUS 0.5 /* that of a kind which gives none */

int mt_path_find(lua_State *L) {
  enum { RADIUS, NEAREST };
  static const char *const names[] = {"radius", "nearest", NULL};
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_path_request request = {.radius = USUAL_RADIUS};
  request.from = mt_argument_point(L, 2, "a path's start");
  request.to = mt_argument_point(L, 3, "a path's end");
  lua_settop(L, 4);
  int options = mt_argument_options(L, 4, "room:path", names);
  if (!lua_isnil(L, options + RADIUS))
    request.radius = mt_argument_length(L, options + RADIUS, "a path's radius");
  request.nearest = lua_toboolean(L, options + NEAREST);

  mt_path path;
  if (!mt_navigation_path(mt_room_of(L)->world, &request, &path))
    mt_vm_raise_memory(L);
  if (path.count == 0) {
    lua_pushnil(L);
    return 1;
  }
  lua_createtable(L, (int)path.count, 0);
  for (size_t i = 0; i < path.count; i++) {
    mt_push_point(L, path.points[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}
