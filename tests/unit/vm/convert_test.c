#include "vm/convert.h"

#include <stdio.h>

#include "base/array.h"
#include "support/script.h"

static const char declarations[] =
    "game.room_fields {\n"
    "  byte = {type = 'u8', max = 200, default = 7}, real = 'float', flag = 'bool',\n"
    "  word = {type = 'string', max = 4}, raw = 'bytes', spot = 'vec3', turn = 'quat',\n"
    "  side = {type = 'string', one_of = {'red', 'blue'}}, who = 'player', free = 'any',\n"
    "  crowd = {type = 'entity', list = true, max = 2},\n"
    "  cards = {list = true, fields = {rank = {type = 'u8', default = 2}, held = 'player'}},\n"
    "}";

/* through(name, value): what the field reads as after that is assigned. */
static int through(lua_State *L) {
  mt_value *value = lua_touserdata(L, lua_upvalueindex(1));
  const mt_field *field = mt_record_find(&mt_program_of(mt_vm_of(L))->schema->room_fields,
                                         mt_bytes_of_text(lua_tostring(L, 1)));
  mt_convert_to_value(L, 2, field, value);
  mt_convert_push_value(L, field, value);
  return 1;
}

static void check(const char *const cases[][2], size_t count) {
  mt_test_script script;
  mt_value value = {0};
  mt_test_script_of(&script, declarations);
  mt_test_script_offer(&script, "through", through, &value);
  for (size_t i = 0; i < count; i++) {
    char line[256];
    snprintf(line, sizeof line, "local t = {} t.t = t return room.through(%s)", cases[i][0]);
    assert_string_equal(mt_test_script_eval(&script, line), cases[i][1]);
  }
  mt_value_clear(&value);
  mt_test_script_close(&script);
}

TEST(a_scripts_value_is_made_to_fit) {
  static const char *const cases[][2] = {
      {"'byte', 3.6", "4"},
      {"'byte', 1e30", "200"},
      {"'byte', -1", "0"},
      {"'byte', nil", "7"},
      {"'real', 2", "2.0"},
      {"'flag', false", "false"},
      {"'word', 'abcé'", "\"abc\""},
      {"'raw', '\\0\\1'", "\"\\0\\1\""},
      {"'spot', {x = 1, y = 0.1, other = true}", "{ x = 1.0, y = 0.1, z = 0.0 }"},
      {"'turn', {1, 2, 3, 4}", "{ w = 4.0, x = 1.0, y = 2.0, z = 3.0 }"},
      {"'who', room.player(5)", "player 5"},
      {"'who', room.player(500)", "nil"},
      {"'crowd', {room.entity(500), room.entity(1), room.entity(2), room.entity(3)}",
       "{ entity 1, entity 2 }"},
      {"'cards', {{}, {rank = 9, held = room.player(1)}}",
       "{ { rank = 2 }, { held = player 1, rank = 9 } }"},
      {"'free', {1, 2.0, {a = math.mininteger, [0.5] = false}}",
       "{ 1, 2.0, { [0.5] = false, a = -9223372036854775808 } }"},
      {"'free', '\\xff') == ('\\xff'", "true"},
  };
  check(cases, MT_COUNT(cases));
}

TEST(what_cannot_fit_is_named_by_its_path) {
  static const char *const cases[][2] = {
      {"'byte', '3'", "byte must be a number, not a string"},
      {"'real', 0/0", "real must be a finite number, not NaN"},
      {"'flag', 1", "flag must be true or false, not a number"},
      {"'word', '\\xff'",
       "word must be UTF-8 text (string.sub can split a letter; see utf8.offset)"},
      {"'side', 'green'", "side must be one of [\"red\", \"blue\"]"},
      {"'spot', {x = 1}", "spot.y must be a number, not nil"},
      {"'spot', {x = 1, y = math.huge}", "spot.y must be a finite number, not infinity"},
      {"'who', room.entity(1)", "who must be a player, not an entity"},
      {"'crowd', {[2] = room.entity(1)}",
       "crowd must be a list with no holes and no named keys; remove with table.remove"},
      {"'cards', {{}, {rnak = 1}}", "cards[2] has no field \"rnak\"; did you mean \"rank\"?"},
      {"'cards', {{rank = {}}}", "cards[1].rank must be a number, not a table"},
      {"'free', {t}",
       "free[1].t leads back to a table that holds it; a cycle can't be sent or stored"},
      {"'free', {f = print}", "free.f must be plain data, not a function"},
      {"'free', {room.player(1)}", "free[1] must be plain data (such as an id), not a player"},
      {"'free', ('x'):rep(1 << 20)", "free is larger than its limit of 262144 bytes"},
      {"'free', (function() t = {} for _ = 1, 20 do t = {t, t, t, t} end return t end)()",
       "free is larger than its limit of 262144 bytes"},
  };
  check(cases, MT_COUNT(cases));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_scripts_value_is_made_to_fit),
      cmocka_unit_test(what_cannot_fit_is_named_by_its_path),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
