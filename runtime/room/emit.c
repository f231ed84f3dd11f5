#include "room/emit.h"

#include "room/argument.h"
#include "room/dispatch.h"
#include "room/task.h"
#include "room/task_index.h"

void mt_emit_raise(lua_State *L, int needed) {
  const mt_room *room = mt_room_of(L);
  mt_handlers handlers = mt_program_event(room->program, mt_dispatch_check_event(L, 1));
  int count = lua_gettop(L) - 1;
  if (!mt_task_index_has(L, 1)) {
    mt_dispatch(L, handlers, count, needed);
    return;
  }
  uint64_t waits_before = room->waits_made;
  luaL_checkstack(L, count, "too many arguments for an event");
  for (int i = 1; i <= count; i++)
    lua_pushvalue(L, 1 + i);
  mt_dispatch(L, handlers, count, needed);
  mt_task_notify(L, 1, count, waits_before);
}

int mt_emit(lua_State *L) {
  mt_room_acting(L, "game.emit");
  mt_emit_raise(L, 0);
  return 0;
}
