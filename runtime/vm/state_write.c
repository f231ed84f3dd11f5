#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/table.h"
#include "vm/blame.h"
#include "vm/keys.h"
#include "vm/state.h"
#include "vm/state_format.h"

enum { MAX_REPORTS = 8, PATH_SIZE = 256, STEPS_SHOWN = 12 };

/* The working value is a list: the two tables of mt_vm_code, the set of the defined names that were
 * written, then every object by number. */
enum { NAME_OF = -1, WATCHED = -2, NAMES_WRITTEN = -3 };

/* A table or a handle that has been given a number. Its parent is the table that it was first seen
 * in, which is all it takes to work out a path later, should a message need one. */
typedef struct object {
  uint32_t parent, root; /* 0 for no parent; an index into `roots` */
  size_t size;           /* of its body */
} object;

struct mt_state_writer {
  lua_State *L;
  mt_state_host host;
  mt_buffer *out;
  int work;
  bool watching;
  mt_table numbers;         /* by address */
  MT_ARRAY(object) objects; /* number n is at n - 1 */
  MT_ARRAY(mt_state_root) roots;
  uint32_t current; /* the table whose body is being written, or 0 */
  size_t total, reports;
};

void mt_state_writer_free(mt_state_writer *writer) {
  if (!writer)
    return;
  mt_table_free(&writer->numbers);
  mt_array_free(&writer->objects);
  mt_array_free(&writer->roots);
  free(writer);
}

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
  lua_rawgeti(L, writer->work, parent);
  lua_rawgeti(L, writer->work, child);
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

/* Of an object, or with 0 of the root that is being written. */
static void write_path(const mt_state_writer *writer, uint32_t number, char path[PATH_SIZE]) {
  const object *objects = writer->objects.items;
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

/* `key` is where in the current table the trouble is, or 0 for that table itself. The value on top
 * of the stack is the culprit: if it is a script's function, the report starts with its line. */
static void report(mt_state_writer *writer, int key, const char *trouble) {
  if (!writer->host.report || writer->reports++ >= MAX_REPORTS)
    return;
  char place[2 * PATH_SIZE], path[PATH_SIZE], text[4 * PATH_SIZE];
  mt_blame_function(writer->L, -1, place, sizeof place);
  write_path(writer, writer->current, path);
  if (key)
    extend_by_key(writer->L, key, path);
  snprintf(text, sizeof text, "%s%s%s %s", place, place[0] ? ": " : "", path, trouble);
  writer->host.report(writer->host.context, text);
}

static void report_function(mt_state_writer *writer, int key) {
  report(writer, key, "is a function, which a reload turns to nil; keep its name instead");
}

/* Pushes what one of the code's tables has under the value at `index`, and returns its type. */
static int look_up(const mt_state_writer *writer, int which, int index) {
  lua_State *L = writer->L;
  if (lua_rawgeti(L, writer->work, which) == LUA_TNIL)
    return LUA_TNIL;
  lua_pushvalue(L, index);
  int type = lua_rawget(L, -2);
  lua_remove(L, -2);
  return type;
}

static void check_watched(const mt_state_writer *writer, int index, uint32_t number) {
  lua_State *L = writer->L;
  if (look_up(writer, WATCHED, index) != LUA_TNIL) {
    char path[PATH_SIZE];
    write_path(writer, number, path);
    mt_vm_of(L)->code->found_watched(L, index, path);
  }
  lua_pop(L, 1);
}

/* Gives the object a number and returns true, unless it has one: then it writes that. */
static bool introduce(mt_state_writer *writer, int index) {
  lua_State *L = writer->L;
  mt_slot *slot = mt_table_put(&writer->numbers, (uintptr_t)lua_topointer(L, index));
  if (slot && slot->number) {
    mt_buffer_u8(writer->out, MT_STATE_AGAIN);
    mt_buffer_varint(writer->out, slot->number);
    return false;
  }
  object added = {writer->current, (uint32_t)writer->roots.count - 1, 0};
  if (!slot || !mt_array_push(&writer->objects, added))
    mt_vm_raise_memory(L);
  slot->number = writer->objects.count;
  lua_pushvalue(L, index);
  lua_rawseti(L, writer->work, (lua_Integer)slot->number);
  return true;
}

static void write_text(mt_state_writer *writer, mt_state_tag tag, int index) {
  mt_bytes text;
  text.data = (const uint8_t *)lua_tolstring(writer->L, index, &text.size);
  mt_buffer_u8(writer->out, tag);
  mt_buffer_sized(writer->out, text);
}

void mt_state_push_defined_names(const mt_state_writer *writer) {
  lua_rawgeti(writer->L, writer->work, NAMES_WRITTEN);
}

/* Of the name on top. */
static void write_defined(mt_state_writer *writer) {
  lua_State *L = writer->L;
  write_text(writer, MT_STATE_DEFINED, -1);
  mt_state_push_defined_names(writer);
  lua_pushvalue(L, -2);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

static void write_table(mt_state_writer *writer, int index) {
  if (look_up(writer, NAME_OF, index) == LUA_TSTRING) {
    write_defined(writer);
  } else if (introduce(writer, index)) {
    mt_buffer_u8(writer->out, MT_STATE_TABLE);
    if (writer->watching)
      check_watched(writer, index, (uint32_t)writer->objects.count);
  }
  lua_pop(writer->L, 1);
}

static void write_handle(mt_state_writer *writer, int index) {
  const mt_handle *handle = mt_handle_at(writer->L, index);
  if (!introduce(writer, index))
    return;
  mt_buffer_u8(writer->out, MT_STATE_HANDLE);
  mt_buffer_u8(writer->out, (uint8_t)handle->type);
  mt_buffer_varint(writer->out, handle->id);
  mt_buffer_varint(writer->out, handle->serial);
  if (writer->host.save_handle)
    writer->host.save_handle(writer->host.context, handle, writer->out);
}

static void write_value(mt_state_writer *writer, int index) {
  lua_State *L = writer->L;
  mt_buffer *out = writer->out;
  size_t start = out->size, size = 0;
  int type = lua_type(L, index);
  bool over = writer->total > mt_vm_of(L)->limits.state_bytes; /* from then on, only measure */
  if (type == LUA_TSTRING && over) {
    size = lua_rawlen(L, index);
  } else if (type == LUA_TSTRING) {
    write_text(writer, MT_STATE_STRING, index);
  } else if (lua_isinteger(L, index)) {
    mt_buffer_u8(out, MT_STATE_INTEGER);
    mt_buffer_signed(out, lua_tointeger(L, index));
  } else if (type == LUA_TNUMBER) {
    double number = lua_tonumber(L, index);
    mt_buffer_u8(out, MT_STATE_FLOAT);
    mt_buffer_f64(out, isnan(number) ? NAN : number); /* a NaN's sign depends on the processor */
  } else if (type == LUA_TBOOLEAN) {
    mt_buffer_u8(out, lua_toboolean(L, index) ? MT_STATE_TRUE : MT_STATE_FALSE);
  } else if (type == LUA_TTABLE) {
    write_table(writer, index);
  } else if (type == LUA_TUSERDATA) {
    write_handle(writer, index);
  } else {
    mt_buffer_u8(out, MT_STATE_NIL);
  }
  size += out->size - start;
  writer->total += size;
  if (writer->current)
    writer->objects.items[writer->current - 1].size += size;
  if (over)
    out->size = start;
}

static bool can_save_pair(mt_state_writer *writer, int table, int key) {
  lua_State *L = writer->L;
  int top = lua_gettop(L);
  bool good_key =
      lua_istable(L, key) ? look_up(writer, NAME_OF, key) == LUA_TSTRING : !lua_isfunction(L, key);
  lua_pushvalue(L, key);
  bool good_value = lua_rawget(L, table) != LUA_TFUNCTION;
  if (!good_key)
    report(writer, 0,
           "has a table or a function as a key, which a reload drops; use a name or an id");
  else if (!good_value)
    report_function(writer, key);
  lua_settop(L, top);
  return good_key && good_value;
}

/* What can't be saved is left out before anything is counted, so that a state gives the same bytes
 * before and after a reload. */
static void write_body(mt_state_writer *writer, int table) {
  lua_State *L = writer->L;
  lua_Integer length = 0;
  for (int type; (type = lua_rawgeti(L, table, length + 1)) != LUA_TNIL && type != LUA_TFUNCTION;
       length++)
    lua_pop(L, 1);
  lua_settop(L, table);
  int first = table + 1, end = first;
  for (int key = first, last = table + mt_keys_push(L, table, length); key <= last; key++)
    if (can_save_pair(writer, table, key))
      lua_copy(L, key, end++);
  lua_settop(L, end - 1);

  mt_buffer_varint(writer->out, (uint64_t)length);
  mt_buffer_varint(writer->out, (uint64_t)(end - first));
  writer->total += 2;
  if (!lua_getmetatable(L, table))
    lua_pushnil(L);
  write_value(writer, end);
  for (lua_Integer i = 1; i <= length; i++) {
    lua_pop(L, 1);
    lua_rawgeti(L, table, i);
    write_value(writer, end);
  }
  for (int key = first; key < end; key++) {
    write_value(writer, key);
    lua_copy(L, key, end);
    lua_rawget(L, table);
    write_value(writer, end);
  }
}

/* The largest root, and within it the deepest table that holds most of it. */
static uint32_t find_largest_part(mt_state_writer *writer) {
  object *objects = writer->objects.items;
  uint32_t count = (uint32_t)writer->objects.count, largest = 0;
  for (uint32_t number = count; number > 0; number--) {
    const object *child = &objects[number - 1];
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

static void refuse_size(mt_state_writer *writer) {
  lua_State *L = writer->L;
  char path[PATH_SIZE];
  uint32_t largest = find_largest_part(writer);
  size_t size = largest ? writer->objects.items[largest - 1].size : writer->total;
  write_path(writer, largest, path);
  if (largest && lua_rawgeti(L, writer->work, largest) == LUA_TTABLE)
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      if (lua_type(L, -1) == LUA_TSTRING && lua_rawlen(L, -1) > size / 2) {
        extend_by_key(L, -2, path);
        size = lua_rawlen(L, -1);
        break;
      }
  mt_vm_raise(
      L, "the state is past its limit of %u bytes (state_bytes); its largest part is %s, with %zu",
      mt_vm_of(L)->limits.state_bytes, path, size);
}

void mt_state_write(mt_state_writer *writer, int index, mt_state_root root) {
  lua_State *L = writer->L;
  int top = lua_gettop(L);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  if (!mt_array_push(&writer->roots, root))
    mt_vm_raise_memory(L);
  uint32_t next = (uint32_t)writer->objects.count + 1;
  writer->current = 0;
  lua_pushvalue(L, index);
  if (lua_isfunction(L, -1))
    report_function(writer, 0);
  write_value(writer, top + 1);
  lua_settop(L, top);
  for (; next <= writer->objects.count; next++, lua_settop(L, top)) {
    writer->current = next;
    if (lua_rawgeti(L, writer->work, next) == LUA_TTABLE)
      write_body(writer, top + 1);
  }
  if (writer->total > mt_vm_of(L)->limits.state_bytes)
    refuse_size(writer);
  if (writer->out->failed)
    mt_vm_raise_memory(L);
}

mt_state_writer *mt_state_writer_open(lua_State *L, const mt_state_host *host, mt_buffer *out) {
  mt_vm *vm = mt_vm_of(L);
  if (!vm->writer)
    vm->writer = calloc(1, sizeof *vm->writer);
  mt_state_writer *writer = vm->writer;
  if (!writer)
    mt_vm_raise_memory(L);
  vm->unmetered = true; /* a room at its limit must still be saved */
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_createtable(L, (int)writer->objects.count, 3);
  writer->L = L;
  writer->host = host ? *host : (mt_state_host){0};
  writer->out = out;
  writer->work = lua_gettop(L);
  writer->watching = false;
  writer->objects.count = writer->roots.count = writer->total = writer->reports = 0;
  mt_table_clear(&writer->numbers);
  lua_newtable(L);
  lua_rawseti(L, -2, NAMES_WRITTEN);
  if (vm->code) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, vm->code->name_of);
    lua_rawseti(L, -2, NAME_OF);
    writer->watching = lua_rawgeti(L, LUA_REGISTRYINDEX, vm->code->watched) != LUA_TNIL;
    lua_rawseti(L, -2, WATCHED);
  }
  return writer;
}
