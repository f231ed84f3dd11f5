#include "room/screen.h"

#include "base/text.h"
#include "modes/screens.h"
#include "room/argument.h"
#include "room/emit.h"

enum { NAME = 1, DATA }; /* in an item of the list; these numbers are in saved states */

const mt_handler *mt_screen_argument(lua_State *L, int index) {
  const mt_program *program = mt_room_of(L)->program;
  mt_bytes name = mt_argument_string(L, index, "a screen's name");
  const mt_handler *screen = mt_screens_find(program, name);
  if (screen)
    return screen;
  mt_suggestion suggestion = {.word = (const char *)name.data};
  MT_EACH (known, &program->screens)
    mt_suggestion_offer(&suggestion, mt_screen_name(known));
  mt_vm_raise(L, "unknown screen \"%.64s\"%s", suggestion.word,
              suggestion.best ? mt_suggestion_phrase(&suggestion)
                              : "; declare it with game.screen");
}

/* Pushes the list, or nil while it is empty. */
static bool push_list(lua_State *L, const mt_seat *seat) {
  mt_subject_push_seat(L, seat, MT_HANDLE_PLAYER);
  bool found = lua_getiuservalue(L, -1, MT_SLOT_SCREENS) == LUA_TTABLE;
  lua_remove(L, -2);
  return found;
}

bool mt_screen_at(lua_State *L, const mt_seat *seat, size_t place, const mt_handler **screen) {
  int top = lua_gettop(L);
  bool found = push_list(L, seat) && lua_rawgeti(L, -1, (lua_Integer)place + 1) == LUA_TTABLE &&
               lua_rawgeti(L, -1, NAME) == LUA_TSTRING;
  if (found)
    *screen = mt_screens_find(mt_room_of(L)->program, mt_bytes_of_text(lua_tostring(L, -1)));
  lua_settop(L, top);
  return found;
}

/* Its position in the list, or 0. */
static lua_Integer position_of(lua_State *L, const mt_seat *seat, const mt_handler *screen) {
  const mt_handler *open;
  for (size_t place = 0; mt_screen_at(L, seat, place, &open); place++) {
    if (open == screen)
      return (lua_Integer)place + 1;
  }
  return 0;
}

bool mt_screen_is_shown(lua_State *L, const mt_seat *seat, const mt_handler *screen) {
  return screen->always || position_of(L, seat, screen) > 0;
}

void mt_screen_push_data(lua_State *L, const mt_seat *seat, const mt_handler *screen) {
  lua_Integer position = position_of(L, seat, screen);
  if (position == 0) {
    lua_pushnil(L);
    return;
  }
  push_list(L, seat);
  lua_rawgeti(L, -1, position);
  lua_rawgeti(L, -1, DATA);
  lua_replace(L, -3);
  lua_pop(L, 1);
}

bool mt_screen_allows(lua_State *L, const mt_seat *seat, const mt_packet *packet, mt_error *error) {
  const mt_program *program = mt_room_of(L)->program;
  int top = lua_gettop(L);
  bool allowed = program->screens.count == 0 || !mt_screens_push_needed(program, packet);
  for (lua_Integer i = 1; !allowed && lua_rawgeti(L, top + 1, i) == LUA_TSTRING; i++) {
    allowed = mt_screen_is_shown(L, seat, mt_screen_argument(L, -1));
    mt_error_set(error, "\"%s\" needs the screen \"%s\" to be open", packet->name,
                 lua_tostring(L, -1));
    lua_pop(L, 1);
  }
  lua_settop(L, top);
  return allowed;
}

enum { PLAYER = 1, SCREEN, GIVEN, LIST }; /* the stack of player:open and player:close */

/* Pushes LIST, and returns the screen's position in it, or 0. */
static lua_Integer begin_change(lua_State *L, const char *binding) {
  mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room_acting(L, binding);
  const mt_handler *screen = mt_screen_argument(L, SCREEN);
  if (screen->always)
    mt_vm_raise(L, "%s: screen \"%s\" is always open; to hide it, have its function return nil",
                binding, mt_screen_name(screen));
  lua_settop(L, GIVEN);
  push_list(L, seat);
  seat->screens.due = true;
  return position_of(L, seat, screen);
}

static int announce(lua_State *L, const char *event) {
  lua_settop(L, SCREEN);
  lua_pushstring(L, event);
  lua_insert(L, 1);
  mt_emit_raise(L, 0);
  return 0;
}

int mt_screen_open(lua_State *L) {
  lua_Integer position = begin_change(L, "player:open");
  if (lua_isfunction(L, GIVEN))
    mt_argument_refuse(L, GIVEN, "what a screen is opened with", "data");
  if (lua_isnil(L, LIST)) {
    lua_newtable(L);
    lua_replace(L, LIST);
  }
  lua_createtable(L, DATA, 0);
  lua_pushvalue(L, SCREEN);
  lua_rawseti(L, -2, NAME);
  lua_pushvalue(L, GIVEN);
  lua_rawseti(L, -2, DATA);
  lua_rawseti(L, LIST, position > 0 ? position : (lua_Integer)lua_rawlen(L, LIST) + 1);
  lua_setiuservalue(L, PLAYER, MT_SLOT_SCREENS);
  return position > 0 ? 0 : announce(L, "screen.opened");
}

int mt_screen_close(lua_State *L) {
  lua_Integer position = begin_change(L, "player:close");
  if (position == 0)
    return 0;
  lua_Integer count = (lua_Integer)lua_rawlen(L, LIST);
  for (; position <= count; position++) {
    lua_rawgeti(L, LIST, position + 1);
    lua_rawseti(L, LIST, position);
  }
  if (count == 1) {
    lua_pushnil(L);
    lua_setiuservalue(L, PLAYER, MT_SLOT_SCREENS);
  }
  return announce(L, "screen.closed");
}

int mt_screen_is_open(lua_State *L) {
  const mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  lua_pushboolean(L, mt_screen_is_shown(L, seat, mt_screen_argument(L, SCREEN)));
  return 1;
}
