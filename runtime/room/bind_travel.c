#include "room/bind_travel.h"

#include "room/argument.h"
#include "room/listing.h"
#include "room/request.h"
#include "room/seat.h"
#include "vm/convert.h"
#include "wire/pack.h"

enum { MOST_DATA_BYTES = 16 << 10, MOST_DEPTH = 24, MOST_MODS = 16, LONGEST_NAME = 63 };
enum { SELF = 1, PLAYERS, OPTIONS };
enum { MODE, ROOM, PRIVATE, SETTINGS, MODS, TAGS, DATA };

static const char *const names[] = {"mode", "room", "private", "settings",
                                    "mods", "tags", "data",    NULL};

/* Into `room->ids`, in the list's order. */
static void read_players(lua_State *L, mt_room *room) {
  static const char what[] = "whom room:travel sends";
  bool is_list = lua_istable(L, PLAYERS);
  lua_Integer count = is_list ? (lua_Integer)lua_rawlen(L, PLAYERS) : 1;
  room->ids.count = 0;
  for (lua_Integer i = 1; i <= count; i++, lua_pop(L, 1)) {
    if (is_list)
      lua_rawgeti(L, PLAYERS, i);
    else
      lua_pushvalue(L, PLAYERS);
    const mt_player *player = &mt_argument_player(L, -1, what)->player;
    MT_EACH (id, &room->ids) {
      if (*id == player->id)
        mt_vm_raise(L, "room:travel: %s is in the list twice", player->name);
    }
    if (!mt_array_push(&room->ids, player->id))
      mt_vm_raise_memory(L);
  }
  if (is_list && count == 0 && (lua_pushnil(L), lua_next(L, PLAYERS)))
    mt_vm_raise(L, "room:travel needs a player or a list of them, like { ada, bo }");
}

static void pack_name(lua_State *L, int index, const char *what, mt_buffer *out) {
  mt_pack_string(out, mt_argument_name(L, index, what, LONGEST_NAME));
}

static void pack_mods(lua_State *L, int index, mt_buffer *out) {
  size_t count = lua_istable(L, index) ? lua_rawlen(L, index) : 0;
  if (!lua_istable(L, index) || count > MOST_MODS)
    mt_vm_raise(L, "room:travel's mods must be a list of up to %d names", MOST_MODS);
  mt_pack_array(out, count);
  for (size_t i = 1; i <= count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, (lua_Integer)i);
    pack_name(L, -1, "a mod's name", out);
  }
}

static mt_bytes pack_table(lua_State *L, int index, const char *what) {
  mt_buffer *packed = &mt_room_of(L)->message;
  if (!lua_istable(L, index))
    mt_argument_refuse(L, index, what, "a table");
  mt_buffer_clear(packed);
  mt_convert_pack_any(L, index, what, MOST_DATA_BYTES, packed);
  if (!mt_unpack_scan(mt_buffer_bytes(packed), MOST_DEPTH, NULL))
    mt_vm_raise(L, "%s may have tables nested %d deep at most", what, MOST_DEPTH);
  return mt_buffer_bytes(packed);
}

static void pack_option(lua_State *L, int option, int index, mt_buffer *out) {
  mt_pack_text(out, names[option]);
  if (option == MODE || option == ROOM) {
    pack_name(L, index, option == MODE ? "room:travel's mode" : "room:travel's room", out);
  } else if (option == PRIVATE) {
    if (!lua_isboolean(L, index))
      mt_argument_refuse(L, index, "room:travel's private", "true or false");
    mt_pack_bool(out, lua_toboolean(L, index));
  } else if (option == MODS) {
    pack_mods(L, index, out);
  } else if (option == TAGS) {
    mt_tags tags = mt_listing_check_tags(L, index, "room:travel's tags");
    mt_pack_raw(out, mt_tags_bytes(&tags));
  } else if (option == SETTINGS) {
    mt_pack_raw(out, pack_table(L, index, "room:travel's settings"));
  } else {
    mt_pack_binary(out, pack_table(L, index, "room:travel's data")); /* only rooms look inside */
  }
}

static size_t pack_options(lua_State *L, int first, mt_buffer *out) {
  bool has_mode = !lua_isnil(L, first + MODE);
  if (!has_mode && lua_isnil(L, first + ROOM))
    mt_vm_raise(L, "room:travel needs a mode or a room, like { mode = \"dungeon\" }");
  size_t count = 0;
  for (int option = 0; names[option]; option++) {
    if (lua_isnil(L, first + option))
      continue;
    if (!has_mode && option != ROOM && option != DATA)
      mt_vm_raise(L, "room:travel: `%s` goes with `mode`, since that room is open already",
                  names[option]);
    pack_option(L, option, first + option, out);
    count++;
  }
  return count;
}

static void pack_players(const mt_room *room, mt_buffer *out) {
  mt_pack_text(out, "players");
  mt_pack_array(out, room->ids.count);
  MT_EACH (id, &room->ids) {
    const mt_seat *seat = mt_seat_find(room, *id);
    mt_pack_map(out, 3);
    mt_pack_key_int(out, "id", *id);
    mt_pack_key_int(out, "serial", seat->serial);
    mt_pack_key_text(out, "name", seat->player.name);
  }
}

/* What players can cause is no script error: it fails as any travel does. */
static bool may_set_out(lua_State *L, const mt_room *room, int first, mt_error *problem) {
  bool has_person = false;
  MT_EACH (id, &room->ids) {
    const mt_seat *seat = mt_seat_find(room, *id);
    has_person |= !seat->player.is_bot;
    if (seat->travelling)
      return mt_fail(problem, "%s is travelling already", seat->player.name);
  }
  if (lua_isnil(L, first + MODE) && strcmp(lua_tostring(L, first + ROOM), room->id) == 0)
    return mt_fail(problem, "they are in that room already");
  return has_person || mt_fail(problem, "bots travel only along with a person");
}

int mt_bind_travel(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, "room:travel");
  lua_settop(L, OPTIONS);
  int first = mt_argument_options(L, OPTIONS, "room:travel", names);
  mt_buffer *body = &room->scratch;
  mt_buffer_clear(body);
  size_t keys = pack_options(L, first, body);
  read_players(L, room);
  if (room->ids.count == 0)
    return 0;
  mt_error problem;
  bool sets_out = may_set_out(L, room, first, &problem);
  pack_players(room, body);
  mt_pack_key_text(body, "problem", sets_out ? NULL : problem.text);
  mt_pack_map_at(body, 0, keys + 2);
  if (body->failed)
    mt_vm_raise_memory(L);
  mt_request_send(L, &(mt_request_call){.kind = MT_REQUEST_TRAVEL,
                                        .body = mt_buffer_bytes(body),
                                        .refused = !sets_out});
  for (size_t i = 0; sets_out && !room->rehearsing && i < room->ids.count; i++)
    mt_seat_find(room, room->ids.items[i])->travelling = true;
  return 0;
}
