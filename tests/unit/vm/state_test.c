#include "vm/state.h"

#include <stdio.h>

#include "base/array.h"
#include "modes/loaded.h"
#include "support/script.h"

/* `build(seed)` makes a random graph. `alike(a, b)` checks that two have the same shape: the same
 * sharing and cycles, the same kinds of number, and the very same handles and defined tables. */
static const char graphs[] =
    "guns = game.define('guns', {rifle = {damage = 5, parts = {{}, {}}}, [2] = {}})\n"
    "Quest = game.define('Quest', {done = function() return 'done' end}) Quest.__index = Quest\n"
    "local known = {guns, guns.rifle, guns.rifle.parts[2], guns[2], Quest}\n"
    "local numbers = {0, 1, 1.0, -0.0, 0.1, -1, math.mininteger, 2^53, 2^63, 1/0, -1/0}\n"
    "local function pick(list) return list[math.random(#list)] end\n"
    "local function key()\n"
    "  return pick {pick(numbers), math.random(6), math.random(6), pick(known), math.random(2) == "
    "1,\n"
    "    ('k\\0\\xff'):rep(math.random(0, 20)), room.player(math.random(95, 105)),\n"
    "    room.entity(math.random(95, 105))}\n"
    "end\n"
    "function build(seed)\n"
    "  math.randomseed(seed)\n"
    "  local tables = {}\n"
    "  for i = 1, math.random(30) do tables[i] = {} end\n"
    "  for _ = 1, math.random(300) do\n"
    "    pick(tables)[key()] = pick {pick(tables), pick(tables), key(), key(), 0/0}\n"
    "  end\n"
    "  setmetatable(pick(tables), Quest)\n"
    "  setmetatable(pick(tables), pick(tables))\n"
    "  return tables[1], pick(tables)\n"
    "end\n"
    "function alike(a, b, twin)\n"
    "  for _, value in ipairs(known) do twin[value] = value end\n"
    "  if type(a) ~= 'table' then\n"
    "    return a ~= a and b ~= b or a == b and tostring(a) == tostring(b)\n"
    "  elseif twin[a] or twin[b] then\n"
    "    return twin[a] == b and twin[b] == a\n"
    "  end\n"
    "  twin[a], twin[b] = b, a\n"
    "  for k, v in pairs(a) do if not alike(v, rawget(b, k), twin) then return false end end\n"
    "  for k in pairs(b) do if rawget(a, k) == nil then return false end end\n"
    "  return a ~= b and alike(getmetatable(a), getmetatable(b), twin)\n"
    "end";

typedef struct rig {
  mt_test_script script;
  mt_buffer saved, reports;
} rig;

static void keep_report(void *context, const char *text) {
  mt_buffer_printf(&((rig *)context)->reports, "%s\n", text);
}

static void load_handle(lua_State *L, void *context, mt_handle header, mt_reader *in) {
  (void)context, (void)in;
  mt_test_script_push_handle(L, header);
}

static void load_defined(lua_State *L, void *context) {
  mt_loaded_push_member(((rig *)context)->script.program, "by_name");
  lua_insert(L, -2);
  lua_rawget(L, -2);
  lua_remove(L, -2);
}

/* save(roots...) gives the bytes. */
static int save(lua_State *L) {
  rig *test = lua_touserdata(L, lua_upvalueindex(1));
  int roots = lua_gettop(L);
  mt_buffer_clear(&test->saved);
  mt_state_writer *writer =
      mt_state_writer_open(L, &(mt_state_host){test, .report = keep_report}, &test->saved);
  for (int i = 1; i <= roots; i++)
    mt_state_write(writer, i,
                   (mt_state_root){i == 1 ? "room" : "player", (uint64_t)i - 1, "state"});
  lua_pushlstring(L, (const char *)test->saved.data, test->saved.size);
  return 1;
}

/* load(bytes) gives the first two roots, or the only one. */
static int load(lua_State *L) {
  mt_state_host host = {lua_touserdata(L, lua_upvalueindex(1)), .load_handle = load_handle,
                        .load_defined = load_defined};
  mt_reader in = mt_reader_of(mt_bytes_of(lua_tostring(L, 1), lua_rawlen(L, 1)));
  mt_state_reader *reader = mt_state_reader_open(L, &host, &in);
  int roots = 0;
  for (; roots == 0 || (roots < 2 && mt_reader_more(&in)); roots++)
    mt_state_read(reader);
  return roots;
}

static void open_rig(rig *test, const char *init) {
  *test = (rig){0};
  mt_test_script_of(&test->script, init);
  mt_test_script_offer(&test->script, "save", save, test);
  mt_test_script_offer(&test->script, "load", load, test);
}

static void close_rig(rig *test) {
  mt_test_script_close(&test->script);
  mt_buffer_free(&test->saved);
  mt_buffer_free(&test->reports);
}

static void assert_gives(const char *line, const char *answer, const char *reports) {
  rig test;
  open_rig(&test, graphs);
  assert_string_equal(mt_test_script_eval(&test.script, line), answer);
  if (reports)
    assert_string_equal(mt_buffer_text(&test.reports), reports);
  close_rig(&test);
}

TEST(a_random_graph_comes_back_alike_and_saves_to_the_same_bytes) {
  assert_gives(
      "for seed = 1, 300 do\n"
      "  local a, b = build(seed)\n"
      "  local bytes, twin = room.save(a, b), {}\n"
      "  local c, d = room.load(bytes)\n"
      "  if not (alike(a, c, twin) and alike(b, d, twin) and room.save(c, d) == bytes) then\n"
      "    return 'seed', seed\n"
      "  end\n"
      "end\n"
      "return alike({1}, {1.0}, {}), alike({guns}, {{}}, {})",
      "false, false", "");
}

TEST(the_bytes_do_not_depend_on_a_tables_history) {
  assert_gives("local a, b = {}, {}\n"
               "for i = 1, 50 do a[i], a['k' .. i] = i, i end\n"
               "for i = 500, 1, -1 do b[i], b['k' .. i] = i, i end\n"
               "for i = 51, 500 do b[i], b['k' .. i] = nil end\n"
               "return room.save(a) == room.save(b)",
               "true", "");
}

/* What was loaded is all new tables, so saving it encodes everything. */
TEST(every_way_to_change_a_saved_table_reaches_the_next_save) {
  assert_gives(
      "local changes = {\n"
      "  function(t, v) t.name = v end, function(t, v) t[1] = v end, function(t, v) t[v] = 1 end,\n"
      "  function(t, v) rawset(t, 2, v) end, table.insert, function(t) table.remove(t) end,\n"
      "  function(t) t.name = nil end, function(t) table.move(t, 1, 2, 2) end,\n"
      "  function(t) table.sort(t, function(a, b) return tostring(a) < tostring(b) end) end,\n"
      "  function(t) setmetatable(t, Quest) end, function(t) setmetatable(t, nil) end }\n"
      "for seed = 1, 30 do\n"
      "  math.randomseed(seed)\n"
      "  local tables = {{}, {}, {}, {}}\n"
      "  local root = {tables[1], tables[2]}\n"
      "  for step = 1, 60 do\n"
      "    local t, other = tables[math.random(4)], tables[math.random(4)]\n"
      "    pcall(changes[math.random(#changes)], t, math.random(3) == 1 and other or step)\n"
      "    t[other] = nil\n"
      "    if step % 9 == 0 then tables[math.random(4)], root[step % 2 + 1] = {}, other end\n"
      "    assert(alike(root, room.load(room.save(root)), {}), seed .. ' at ' .. step)\n"
      "  end\n"
      "end return 'alike'",
      "\"alike\"", NULL);
}

TEST(the_stored_form_stays_as_released) {
  assert_gives("local t = {true, -2, x = 0.5, [room.player(7)] = guns[2]} t.t = t\n"
               "return (room.save(t):gsub('.', function(c) return ('%02x'):format(c:byte()) end))",
               "\"06"                     /* a new table */
               "020300"                   /* 2 items, 3 pairs, no metatable */
               "020303"                   /* true, -2 */
               "0501740801"               /* t = table 1 */
               "05017804000000000000e03f" /* x = 0.5 */
               "07010700"                 /* player 7 */
               "090767756e735b325d\"",    /* guns[2] */
               "");
}

TEST(a_chain_of_any_depth_is_saved) {
  assert_gives("local t for _ = 1, 100000 do t = {t} end\n"
               "local depth = 0 t = room.load(room.save(t))\n"
               "while t do depth, t = depth + 1, t[1] end return depth",
               "100000", "");
}

TEST(what_cannot_be_saved_is_reported_by_its_path_and_left_out) {
  assert_gives("local a = {quests = {{}, {done = print}}, 1, print, 3}\n"
               "local bytes = room.save(a, {[{}] = 1, kept = 2})\n"
               "local b, c = room.load(bytes) return b, c, room.save(b, c) == bytes",
               "{ 1, [3] = 3, quests = { {}, {} } }, { kept = 2 }, true",
               "room.state[2] is a function, which a reload turns to nil; keep its name instead\n"
               "room.state.quests[2].done is a function, which a reload turns to nil; keep its "
               "name instead\n"
               "player[1].state has a table or a function as a key, which a reload drops; use a "
               "name or an id\n");
}

TEST(an_edit_changes_a_defined_table_or_takes_it_away) {
  rig old, new;
  open_rig(&old, graphs);
  open_rig(&new, "game.define('guns', {rifle = {damage = 9}})");
  char line[512];
  snprintf(line, sizeof line, "room.load(%s)",
           mt_test_script_eval(&old.script, "room.save {gun = guns.rifle, spare = guns[2]}"));
  assert_string_equal(mt_test_script_eval(&new.script, line), "{ gun = { damage = 9 } }");
  close_rig(&old);
  close_rig(&new);
}

TEST(too_much_state_names_its_largest_part) {
  rig test;
  open_rig(&test, "");
  test.script.vm->limits.state_bytes = 10000;
  assert_contains(
      mt_test_script_eval(&test.script,
                          "local log = {} for i = 1, 5000 do log[i] = {i} end\n"
                          "room.save({note = ('x'):rep(6000)}, {chat = {log = log}, {}})"),
      "past its limit of 10000 bytes (state_bytes); its largest part is player[1].state.chat.log,");
  assert_contains(mt_test_script_eval(&test.script, "room.save {a = 1, essay = ('x'):rep(20000)}"),
                  "room.state.essay, with 20000");
  close_rig(&test);
}

TEST(damaged_bytes_raise_or_load_as_something) {
  assert_gives(
      "local refused = 0\n"
      "for seed = 1, 100 do\n"
      "  local bytes = room.save(build(seed))\n"
      "  assert(not pcall(room.load, bytes:sub(1, 2)))\n"
      "  for _ = 1, 20 do\n"
      "    local at = math.random(#bytes)\n"
      "    local ok, why = pcall(room.load, bytes:sub(1, at - 1) .. '\\xfe' .. bytes:sub(at + 1))\n"
      "    assert(ok or why:find('damaged'), why)\n"
      "    refused = refused + (ok and 0 or 1)\n"
      "  end\n"
      "end return refused > 100",
      "true", NULL);
}

TEST(a_full_table_whose_keys_come_and_go_is_seldom_made_anew) {
  mt_test_script script;
  mt_test_script_of(&script, "set = {} for i = 1, 1023 do set['k' .. i] = true end");
  uint64_t before = script.vm->allocated;
  const char *churn = "for i = 1, 1000 do set['k' .. i] = nil set['k' .. i + 1023] = true end";
  assert_string_equal(mt_test_script_eval(&script, churn), "");
  assert_in_range(script.vm->allocated - before, 1, 512 << 10); /* each time takes 24 KiB or more */
  mt_test_script_close(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_random_graph_comes_back_alike_and_saves_to_the_same_bytes),
      cmocka_unit_test(the_bytes_do_not_depend_on_a_tables_history),
      cmocka_unit_test(every_way_to_change_a_saved_table_reaches_the_next_save),
      cmocka_unit_test(the_stored_form_stays_as_released),
      cmocka_unit_test(a_chain_of_any_depth_is_saved),
      cmocka_unit_test(what_cannot_be_saved_is_reported_by_its_path_and_left_out),
      cmocka_unit_test(an_edit_changes_a_defined_table_or_takes_it_away),
      cmocka_unit_test(too_much_state_names_its_largest_part),
      cmocka_unit_test(damaged_bytes_raise_or_load_as_something),
      cmocka_unit_test(a_full_table_whose_keys_come_and_go_is_seldom_made_anew),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
