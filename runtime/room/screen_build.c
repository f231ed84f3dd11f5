#include "room/screen_build.h"

#include "modes/screens.h"
#include "room/dispatch.h"
#include "room/field.h"
#include "room/report.h"
#include "room/screen.h"

static void report_change(mt_room *room, const mt_handler *screen, const char *what) {
  mt_error error;
  mt_error_set(&error, "%s:%d: screen \"%s\" may only look, but it %s", screen->file, screen->line,
               mt_screen_name(screen), what);
  mt_report_fault(room, screen, error.text);
}

/* 0 if the state can't be saved, which is reported elsewhere. */
static uint64_t hash_state(mt_room *room) {
  uint64_t hash;
  uint32_t spent = mt_dispatch_time_spent(room);
  mt_room_hash(room, &hash, &(mt_error){0});
  mt_dispatch_discount(room, spent);
  return hash;
}

bool mt_screen_build(lua_State *L, const mt_seat *seat, const mt_handler *screen, bool checked) {
  mt_room *room = mt_room_of(L);
  if (!mt_screen_is_shown(L, seat, screen)) {
    lua_pushnil(L);
    return true;
  }
  mt_field_close_all(room);
  uint64_t hash = checked ? hash_state(room) : 0;
  mt_random random = room->vm->random;

  mt_subject_push_seat(L, seat, MT_HANDLE_PLAYER);
  mt_screen_push_data(L, seat, screen);
  lua_pushinteger(L, room->vm->limits.packet_bytes);
  lua_pushboolean(L, room->program->code.watched != LUA_NOREF);
  room->building_screen = true;
  bool built = mt_dispatch_call(L, screen, 4, 1);
  room->building_screen = false;
  mt_field_discard_all(L);

  if (room->vm->random.state != random.state)
    report_change(room, screen, "calls math.random; draw in a handler, and keep the result");
  room->vm->random = random;
  if (checked && hash != hash_state(room))
    report_change(room, screen,
                  "changes a table in a `state` or a profile; to sort a list, sort a copy");
  return built;
}
