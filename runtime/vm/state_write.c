/* A table is first encoded, if it has changed, and then copied out with its references numbered. */
#include <math.h>

#include "lua/insides.h"
#include "vm/keys.h"
#include "vm/state_writer.h"

enum { DRAFT_WORTH_KEEPING = 16 << 10 };

/* The working value is a list: the two tables of mt_vm_code, the set of the defined names that were
 * written, then the roots, which keep every object alive and so at its address. */
enum { NAME_OF = -1, WATCHED = -2, NAMES_WRITTEN = -3 };

static void free_draft(mt_state_writer *writer) {
  mt_buffer_free(&writer->draft.bytes);
  mt_array_free(&writer->draft.links);
}

void mt_state_writer_free(mt_state_writer *writer) {
  if (!writer)
    return;
  mt_state_cache_free(&writer->cache);
  mt_array_free(&writer->objects);
  mt_array_free(&writer->roots);
  free_draft(writer);
  free(writer);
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

static bool is_defined(const mt_state_writer *writer, int index) {
  bool defined = look_up(writer, NAME_OF, index) == LUA_TSTRING;
  lua_pop(writer->L, 1);
  return defined;
}

static bool is_too_large(const mt_state_writer *writer, size_t more) {
  return writer->total + more > mt_vm_of(writer->L)->limits.state_bytes;
}

/* Encoding */

static void begin_draft(mt_state_writer *writer) {
  mt_buffer_clear(&writer->draft.bytes);
  writer->draft.links.count = writer->draft.left_out = 0;
  writer->draft.has_trouble = false;
}

static void encode_link(mt_state_writer *writer, int index, mt_state_tag tag) {
  mt_state_link link = {.at = (uint32_t)writer->draft.bytes.size};
  if (!mt_state_cache_node(&writer->cache, lua_topointer(writer->L, index), tag, &link.node) ||
      !mt_array_push(&writer->draft.links, link))
    mt_vm_raise_memory(writer->L);
}

/* One string may stand in many places, so past the limit they could fill any memory. */
static void encode_string(mt_state_writer *writer, int index) {
  mt_bytes text;
  text.data = (const uint8_t *)lua_tolstring(writer->L, index, &text.size);
  if (is_too_large(writer, writer->draft.bytes.size)) {
    writer->draft.left_out += text.size;
    return;
  }
  mt_buffer_u8(&writer->draft.bytes, MT_STATE_STRING);
  mt_buffer_sized(&writer->draft.bytes, text);
}

static void encode_value(mt_state_writer *writer, int index) {
  lua_State *L = writer->L;
  mt_buffer *out = &writer->draft.bytes;
  int type = lua_type(L, index);
  if (type == LUA_TSTRING) {
    encode_string(writer, index);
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
    encode_link(writer, index, is_defined(writer, index) ? MT_STATE_DEFINED : MT_STATE_TABLE);
  } else if (type == LUA_TUSERDATA) {
    encode_link(writer, index, MT_STATE_HANDLE);
  } else {
    mt_buffer_u8(out, MT_STATE_NIL);
  }
}

static void report_function(mt_state_writer *writer, int key) {
  mt_state_report(writer, key, "is a function, which a reload turns to nil; keep its name instead");
}

static bool can_save_pair(mt_state_writer *writer, int table, int key) {
  lua_State *L = writer->L;
  bool good_key = lua_istable(L, key) ? is_defined(writer, key) : !lua_isfunction(L, key);
  lua_pushvalue(L, key);
  bool good_value = lua_rawget(L, table) != LUA_TFUNCTION;
  if (!good_key)
    mt_state_report(
        writer, 0, "has a table or a function as a key, which a reload drops; use a name or an id");
  else if (!good_value)
    report_function(writer, key);
  lua_pop(L, 1);
  writer->draft.has_trouble |= !good_key || !good_value;
  return good_key && good_value;
}

/* What can't be saved is left out before anything is counted, so that a state gives the same bytes
 * before and after a reload. */
static void encode_body(mt_state_writer *writer, int table) {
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

  mt_buffer_varint(&writer->draft.bytes, (uint64_t)length);
  mt_buffer_varint(&writer->draft.bytes, (uint64_t)(end - first));
  if (!lua_getmetatable(L, table))
    lua_pushnil(L);
  encode_value(writer, end);
  for (lua_Integer i = 1; i <= length; i++) {
    lua_pop(L, 1);
    lua_rawgeti(L, table, i);
    encode_value(writer, end);
  }
  for (int key = first; key < end; key++) {
    encode_value(writer, key);
    lua_copy(L, key, end);
    lua_rawget(L, table);
    encode_value(writer, end);
  }
  lua_settop(L, table - 1);
}

/* Copying out */

void mt_state_push_defined_names(const mt_state_writer *writer) {
  lua_rawgeti(writer->L, writer->work, NAMES_WRITTEN);
}

static void write_defined(mt_state_writer *writer, const void *table) {
  lua_State *L = writer->L;
  mt_state_push_defined_names(writer);
  mt_lua_push_table(L, table);
  look_up(writer, NAME_OF, lua_gettop(L));
  mt_bytes name;
  name.data = (const uint8_t *)lua_tolstring(L, -1, &name.size);
  mt_buffer_sized(writer->out, name);
  lua_pushboolean(L, true);
  lua_rawset(L, -4);
  lua_pop(L, 2);
}

static void write_handle(mt_state_writer *writer, const mt_handle *handle) {
  mt_buffer_u8(writer->out, (uint8_t)handle->type);
  mt_buffer_varint(writer->out, handle->id);
  mt_buffer_varint(writer->out, handle->serial);
  if (writer->host.save_handle)
    writer->host.save_handle(writer->host.context, handle, writer->out);
}

static void check_watched(const mt_state_writer *writer, const mt_state_node *node) {
  lua_State *L = writer->L;
  mt_lua_push_table(L, node->object);
  int table = lua_gettop(L);
  if (look_up(writer, WATCHED, table) != LUA_TNIL) {
    char path[MT_STATE_PATH_SIZE];
    mt_state_path(writer, node->number, path);
    mt_vm_of(L)->code->found_watched(L, table, path);
  }
  lua_settop(L, table - 1);
}

static void write_reference(mt_state_writer *writer, uint32_t index) {
  mt_state_node *node = &writer->cache.nodes.items[index];
  bool is_new = node->pass != writer->pass;
  node->pass = writer->pass;
  if (!is_new && node->tag != MT_STATE_DEFINED) {
    mt_buffer_u8(writer->out, MT_STATE_AGAIN);
    mt_buffer_varint(writer->out, node->number);
    return;
  }
  mt_buffer_u8(writer->out, node->tag);
  if (node->tag == MT_STATE_DEFINED) {
    write_defined(writer, node->object);
    return;
  }
  mt_state_object added = {index, writer->current, (uint32_t)writer->roots.count - 1, 0};
  if (!mt_array_push(&writer->objects, added))
    mt_vm_raise_memory(writer->L);
  node->number = (uint32_t)writer->objects.count;
  if (node->tag == MT_STATE_HANDLE)
    write_handle(writer, node->object);
  else if (writer->watching)
    check_watched(writer, node);
}

static void count(mt_state_writer *writer, size_t size) {
  writer->total += size;
  if (writer->current)
    writer->objects.items[writer->current - 1].size += size;
}

static void write_out(mt_state_writer *writer, const mt_state_link *links, size_t link_count,
                      mt_bytes bytes) {
  mt_buffer *out = writer->out;
  size_t start = out->size, at = 0;
  for (size_t i = 0; i < link_count; at = links[i++].at) {
    if (links[i].at > at)
      mt_buffer_append(out, bytes.data + at, links[i].at - at);
    write_reference(writer, links[i].node);
  }
  if (bytes.size > at)
    mt_buffer_append(out, bytes.data + at, bytes.size - at);
  count(writer, out->size - start);
  if (is_too_large(writer, 0)) /* from then on, it only measures */
    out->size = start;
}

static void write_draft(mt_state_writer *writer) {
  if (writer->draft.bytes.failed)
    mt_vm_raise_memory(writer->L);
  count(writer, writer->draft.left_out);
  write_out(writer, writer->draft.links.items, writer->draft.links.count,
            mt_buffer_bytes(&writer->draft.bytes));
}

/* A table with trouble in it stays changed, so that each save reports it. */
static void write_changed_body(mt_state_writer *writer, uint32_t node, const void *table) {
  begin_draft(writer);
  mt_lua_push_table(writer->L, table);
  encode_body(writer, lua_gettop(writer->L));
  write_draft(writer);
  if (writer->draft.has_trouble || is_too_large(writer, 0))
    return;
  if (!mt_state_cache_keep(&writer->cache, node, writer->draft.links.items,
                           writer->draft.links.count, mt_buffer_bytes(&writer->draft.bytes)))
    mt_vm_raise_memory(writer->L);
  mt_lua_mark_contents(table);
}

static void write_body(mt_state_writer *writer, uint32_t number) {
  const mt_state_node *node = mt_state_node_of(writer, number);
  const mt_state_body *body = &node->body;
  writer->current = number;
  if (node->tag != MT_STATE_TABLE)
    return;
  if (body->links && mt_lua_has_same_contents(node->object))
    write_out(writer, body->links, body->link_count,
              mt_bytes_of(mt_state_body_bytes(body), body->size));
  else
    write_changed_body(writer, writer->objects.items[number - 1].node, node->object);
}

void mt_state_write(mt_state_writer *writer, int index, mt_state_root root) {
  lua_State *L = writer->L;
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  if (!mt_array_push(&writer->roots, root))
    mt_vm_raise_memory(L);
  uint32_t next = (uint32_t)writer->objects.count + 1;
  writer->current = 0;
  writer->unfinished = true;
  lua_pushvalue(L, index);
  if (lua_isfunction(L, -1))
    report_function(writer, 0);
  begin_draft(writer);
  encode_value(writer, lua_gettop(L));
  lua_rawseti(L, writer->work, (lua_Integer)writer->roots.count);
  write_draft(writer);
  for (; next <= writer->objects.count; next++)
    write_body(writer, next);
  if (writer->draft.bytes.capacity + writer->draft.links.capacity > DRAFT_WORTH_KEEPING)
    free_draft(writer);
  if (is_too_large(writer, 0))
    mt_state_refuse_size(writer);
  if (writer->out->failed)
    mt_vm_raise_memory(L);
  writer->unfinished = false;
}

void mt_state_forget_the_rest(mt_state_writer *writer) {
  mt_state_cache_trim(&writer->cache, writer->pass, writer->objects.count, writer->total);
}

mt_state_writer *mt_state_writer_open(lua_State *L, const mt_state_host *host, mt_buffer *out) {
  mt_vm *vm = mt_vm_of(L);
  if (!vm->writer)
    vm->writer = calloc(1, sizeof *vm->writer);
  mt_state_writer *writer = vm->writer;
  if (!writer)
    mt_vm_raise_memory(L);
  if (writer->unfinished || writer->pass == UINT32_MAX) {
    mt_state_cache_free(&writer->cache);
    writer->pass = 0;
  }
  vm->unmetered = true; /* a room at its limit must still be saved */
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_createtable(L, (int)writer->roots.count, 3);
  writer->L = L;
  writer->host = host ? *host : (mt_state_host){0};
  writer->out = out;
  writer->work = lua_gettop(L);
  writer->watching = writer->unfinished = false;
  writer->pass++;
  writer->objects.count = writer->roots.count = writer->total = writer->reports = 0;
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
