/* Messages about a state that is being written. */
#include <inttypes.h>
#include <stdio.h>

#include "lua/insides.h"
#include "vm/blame.h"
#include "vm/keys.h"
#include "vm/state_writer.h"

enum { MAX_REPORTS = 8, PATH_SIZE = MT_STATE_PATH_SIZE, STEPS_SHOWN = 12 };

MT_PRINTF(2) static void extend(char path[PATH_SIZE], const char *format, ...) {
  size_t size = strlen(path);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(path + size, PATH_SIZE - size, format, arguments);
  va_end(arguments);
}

static void extend_by_key(lua_State *L, int key, char path[PATH_SIZE]) {
  const mt_handle *handle = mt_handle_at(L, key);
  if (lua_type(L, key) == LUA_TSTRING)
    extend(path, strpbrk(lua_tostring(L, key), " .-") ? "[\"%.40s\"]" : ".%.40s",
           lua_tostring(L, key));
  else if (lua_type(L, key) == LUA_TNUMBER)
    extend(path, "[%.14g]", lua_tonumber(L, key));
  else if (handle)
    extend(path, "[%s %" PRIu32 "]", mt_handle_type_name(L, key), handle->id);
  else if (lua_isboolean(L, key))
    extend(path, "[%s]", lua_toboolean(L, key) ? "true" : "false");
  else
    extend(path, "[%s]", luaL_typename(L, key));
}

static void extend_by_child(const mt_state_writer *writer, uint32_t parent, uint32_t child,
                            char path[PATH_SIZE]) {
  lua_State *L = writer->L;
  int top = lua_gettop(L), table = top + 1, value = top + 2;
  mt_lua_push_table(L, mt_state_node_of(writer, parent)->object);
  mt_lua_push_table(L, mt_state_node_of(writer, child)->object);
  int key = value + 1, end = key + mt_keys_push(L, table, 0);
  for (; key < end; key++, lua_pop(L, 1)) {
    lua_pushvalue(L, key);
    lua_rawget(L, table);
    if (lua_rawequal(L, -1, value))
      break;
  }
  if (key < end)
    extend_by_key(L, key, path);
  else
    extend(path, "'s metatable");
  lua_settop(L, top);
}

void mt_state_path(const mt_state_writer *writer, uint32_t number, char path[PATH_SIZE]) {
  const mt_state_object *objects = writer->objects.items;
  mt_state_root root =
      writer->roots.items[number ? objects[number - 1].root : writer->roots.count - 1];
  snprintf(path, PATH_SIZE, "%s", root.owner);
  if (root.id)
    extend(path, "[%" PRIu64 "]", root.id);
  if (root.member)
    extend(path, ".%s", root.member);
  uint32_t chain[STEPS_SHOWN], depth = 0; /* keeps the steps nearest to the root */
  for (uint32_t at = number; at; at = objects[at - 1].parent)
    chain[depth++ % STEPS_SHOWN] = at;
  for (uint32_t step = 1; step < depth && step < STEPS_SHOWN; step++)
    extend_by_child(writer, chain[(depth - step) % STEPS_SHOWN],
                    chain[(depth - step - 1) % STEPS_SHOWN], path);
  if (depth > STEPS_SHOWN)
    extend(path, "...");
}

void mt_state_report(mt_state_writer *writer, int key, const char *trouble) {
  if (!writer->host.report || writer->reports++ >= MAX_REPORTS)
    return;
  char place[2 * PATH_SIZE], path[PATH_SIZE], text[4 * PATH_SIZE];
  mt_blame_function(writer->L, -1, place, sizeof place);
  mt_state_path(writer, writer->current, path);
  if (key)
    extend_by_key(writer->L, key, path);
  snprintf(text, sizeof text, "%s%s%s %s", place, place[0] ? ": " : "", path, trouble);
  writer->host.report(writer->host.context, text);
}

/* The largest root, and within it the deepest table that holds most of it. */
static uint32_t find_largest_part(mt_state_writer *writer) {
  mt_state_object *objects = writer->objects.items;
  uint32_t count = (uint32_t)writer->objects.count, largest = 0;
  for (uint32_t number = count; number > 0; number--) {
    const mt_state_object *child = &objects[number - 1];
    if (child->parent)
      objects[child->parent - 1].size += child->size;
    else if (!largest || child->size >= objects[largest - 1].size)
      largest = number;
  }
  size_t whole = largest ? objects[largest - 1].size : 0;
  for (uint32_t number = largest + 1; largest && number <= count; number++)
    if (objects[number - 1].parent == largest && objects[number - 1].size > whole / 2)
      largest = number;
  return largest;
}

void mt_state_refuse_size(mt_state_writer *writer) {
  lua_State *L = writer->L;
  char path[PATH_SIZE];
  uint32_t largest = find_largest_part(writer);
  size_t size = largest ? writer->objects.items[largest - 1].size : writer->total;
  mt_state_path(writer, largest, path);
  if (largest && mt_state_node_of(writer, largest)->tag == MT_STATE_TABLE) {
    mt_lua_push_table(L, mt_state_node_of(writer, largest)->object);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      if (lua_type(L, -1) == LUA_TSTRING && lua_rawlen(L, -1) > size / 2) {
        extend_by_key(L, -2, path);
        size = lua_rawlen(L, -1);
        break;
      }
  }
  mt_vm_raise(
      L, "the state is past its limit of %u bytes (state_bytes); its largest part is %s, with %zu",
      mt_vm_of(L)->limits.state_bytes, path, size);
}
