#include "vm/show.h"

#include <stdio.h>

#include "base/text.h"
#include "vm/sandbox.h"

enum { DEEPEST = 4, MOST_ITEMS = 200, LONGEST_TEXT = 400 };

typedef struct walk {
  int items_left;
  const void *path[DEEPEST];
} walk;

void mt_show_begin_pairs(lua_State *L, int table) {
  table = lua_absindex(L, table);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (luaL_getmetafield(L, table, "__pairs") == LUA_TNIL)
    lua_pushcfunction(L, mt_sandbox_raw_pairs);
  lua_pushvalue(L, table);
  lua_call(L, 1, 3);
}

bool mt_show_next_pair(lua_State *L) {
  for (int i = 0; i < 3; i++)
    lua_pushvalue(L, -3);
  lua_call(L, 2, 2);
  lua_copy(L, -2, -3);
  if (!lua_isnil(L, -2))
    return true;
  lua_pop(L, 5);
  return false;
}

static void push_quoted(lua_State *L, int index) {
  mt_bytes whole;
  whole.data = (const uint8_t *)lua_tolstring(L, index, &whole.size);
  mt_bytes shown = mt_text_cut(whole, LONGEST_TEXT);
  bool is_utf8 = mt_text_is_utf8(shown);
  char text[4 * LONGEST_TEXT + 1], *end = text;
  for (size_t i = 0; i < shown.size; i++) {
    uint8_t byte = shown.data[i];
    bool before_digit = i + 1 < shown.size && shown.data[i + 1] >= '0' && shown.data[i + 1] <= '9';
    size_t room = (size_t)(text + sizeof text - end);
    if (byte == '"' || byte == '\\' || byte == '\n')
      end += snprintf(end, room, "\\%c", byte == '\n' ? 'n' : byte);
    else if (byte < ' ' || byte == 0x7f)
      end += snprintf(end, room, before_digit ? "\\%03d" : "\\%d", byte);
    else
      end += snprintf(end, room, byte < 0x80 || is_utf8 ? "%c" : "\\x%02x", byte);
  }
  *end = '\0';
  if (shown.size < whole.size)
    lua_pushfstring(L, "\"%s\"... (%I bytes)", text, (lua_Integer)whole.size);
  else
    lua_pushfstring(L, "\"%s\"", text);
}

static bool is_name(lua_State *L, int index) {
  static const char characters[] =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  size_t size = 0;
  const char *text = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &size) : NULL;
  return size > 0 && size <= LONGEST_TEXT && strspn(text, characters) == size && text[0] > '9';
}

static void push_value(lua_State *L, int index, walk *seen, int depth);

/* What goes before a value that is no part of the table's list. */
static void push_label(lua_State *L, int key, walk *seen, int depth) {
  bool bare = is_name(L, key);
  lua_pushstring(L, bare ? "" : "[");
  if (bare)
    lua_pushvalue(L, key);
  else
    push_value(L, key, seen, depth);
  lua_pushstring(L, bare ? " = " : "] = ");
  lua_concat(L, 3);
}

static void push_table(lua_State *L, int table, walk *seen, int depth) {
  seen->path[depth] = lua_topointer(L, table);
  lua_pushliteral(L, "{");
  int text = lua_gettop(L), key = text + 4, count = 0;
  lua_Integer position = 1;
  for (mt_show_begin_pairs(L, table); mt_show_next_pair(L); lua_settop(L, key - 1)) {
    bool is_cut = seen->items_left <= 0;
    lua_pushvalue(L, text);
    lua_pushstring(L, count++ > 0 ? ", " : " ");
    if (is_cut)
      lua_pushliteral(L, "...");
    else if (lua_isinteger(L, key) && lua_tointeger(L, key) == position)
      position++;
    else
      push_label(L, key, seen, depth + 1);
    if (!is_cut)
      push_value(L, key + 1, seen, depth + 1);
    lua_concat(L, lua_gettop(L) - key - 1);
    lua_replace(L, text);
    if (is_cut)
      break;
  }
  lua_settop(L, text);
  lua_pushstring(L, count > 0 ? " }" : "}");
  lua_concat(L, 2);
}

static bool is_plain_table(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return false;
  if (luaL_getmetafield(L, index, "__tostring") == LUA_TNIL)
    return true;
  lua_pop(L, 1);
  return false;
}

static bool is_on_path(const walk *seen, int depth, const void *table) {
  for (int i = 0; i < depth; i++) {
    if (seen->path[i] == table)
      return true;
  }
  return false;
}

static void push_value(lua_State *L, int index, walk *seen, int depth) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  mt_vm_check_interrupt(L);
  seen->items_left--;
  if (lua_type(L, index) == LUA_TSTRING)
    push_quoted(L, index);
  else if (!is_plain_table(L, index))
    mt_vm_push_text(L, index, NULL);
  else if (is_on_path(seen, depth, lua_topointer(L, index)))
    lua_pushliteral(L, "<cycle>");
  else if (depth == DEEPEST)
    lua_pushliteral(L, "{...}");
  else
    push_table(L, index, seen, depth);
}

const char *mt_show_push(lua_State *L, int index, size_t *size) {
  push_value(L, lua_absindex(L, index), &(walk){.items_left = MOST_ITEMS}, 0);
  return lua_tolstring(L, -1, size);
}
