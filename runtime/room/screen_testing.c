#include "room/screen_testing.h"

#include "modes/screens.h"
#include "room/argument.h"
#include "room/packet.h"
#include "room/screen.h"
#include "room/screen_build.h"
#include "vm/convert.h"

enum { PLAYER = 1, SCREEN, WIDGET, EXTRA };

static mt_bytes bytes_on_top(lua_State *L) {
  mt_bytes bytes = {0};
  bytes.data = (const uint8_t *)lua_tolstring(L, -1, &bytes.size);
  return bytes;
}

/* Unpacked from the very bytes that a client would hold. */
static int push_tree(lua_State *L) {
  const mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room_acting(L, "player:screen");
  const mt_handler *screen = mt_screen_argument(L, SCREEN);
  if (!mt_screen_build(L, seat, screen, true))
    mt_vm_raise(L, "screen \"%s\" could not be built", mt_screen_name(screen));
  mt_convert_push_packed_any(L, bytes_on_top(L));
  return 1;
}

/* The Lua function gives the messages that a client would send. */
static int use_widget(lua_State *L, const char *function) {
  lua_settop(L, EXTRA);
  push_tree(L);
  mt_room *room = mt_room_of(L);
  int tree = lua_gettop(L);
  mt_screens_push_test_call(room->program, function);
  lua_pushvalue(L, tree);
  for (int argument = PLAYER; argument <= EXTRA; argument++)
    lua_pushvalue(L, argument);
  lua_call(L, 2 + EXTRA, 1);
  mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  bool accepted = true;
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TSTRING; i++, lua_pop(L, 1))
    accepted &= mt_packet_receive(room, seat, bytes_on_top(L));
  lua_pushboolean(L, accepted);
  return 1;
}

static int click(lua_State *L) {
  return use_widget(L, "click");
}

static int enter(lua_State *L) {
  return use_widget(L, "enter");
}

int mt_screen_push_test_method(lua_State *L, int index) {
  static const luaL_Reg methods[] = {{"screen", push_tree}, {"click", click}, {"enter", enter}};
  for (size_t i = 0; lua_type(L, index) == LUA_TSTRING && i < MT_COUNT(methods); i++) {
    if (strcmp(lua_tostring(L, index), methods[i].name) == 0) {
      lua_pushcfunction(L, methods[i].func);
      return 1;
    }
  }
  return 0;
}
