#include <math.h>

#include "vm/state.h"
#include "vm/state_format.h"

struct mt_state_reader {
  lua_State *L;
  mt_state_host host;
  mt_reader *in;
  int objects; /* the stack index of the list of tables and handles, by number */
  lua_Integer count;
};

static void expect(const mt_state_reader *reader, bool condition) {
  if (!condition || reader->in->failed)
    mt_vm_raise(reader->L, "the saved state is damaged");
}

static void remember(mt_state_reader *reader) {
  lua_pushvalue(reader->L, -1);
  lua_rawseti(reader->L, reader->objects, ++reader->count);
}

static void push_text(const mt_state_reader *reader) {
  mt_bytes text = mt_read_sized(reader->in);
  expect(reader, true);
  lua_pushlstring(reader->L, text.size ? (const char *)text.data : "", text.size);
}

static void push_handle(mt_state_reader *reader) {
  uint8_t type = mt_read_u8(reader->in);
  uint64_t id = mt_read_varint(reader->in), serial = mt_read_varint(reader->in);
  expect(reader, type >= MT_HANDLE_PLAYER && type <= MT_HANDLE_ROOM &&
                     (id | serial) <= UINT32_MAX && reader->host.load_handle);
  mt_handle header = {(mt_handle_type)type, (uint32_t)id, (uint32_t)serial};
  reader->host.load_handle(reader->L, reader->host.context, header, reader->in);
  remember(reader);
}

static void push_value(mt_state_reader *reader) {
  lua_State *L = reader->L;
  uint8_t tag = mt_read_u8(reader->in);
  uint64_t number;
  switch (tag) {
  case MT_STATE_FALSE:
  case MT_STATE_TRUE:
    lua_pushboolean(L, tag == MT_STATE_TRUE);
    break;
  case MT_STATE_INTEGER:
    lua_pushinteger(L, mt_read_signed(reader->in));
    break;
  case MT_STATE_FLOAT:
    lua_pushnumber(L, mt_read_f64(reader->in));
    break;
  case MT_STATE_STRING:
    push_text(reader);
    break;
  case MT_STATE_TABLE:
    lua_newtable(L);
    remember(reader);
    break;
  case MT_STATE_HANDLE:
    push_handle(reader);
    break;
  case MT_STATE_AGAIN:
    number = mt_read_varint(reader->in);
    expect(reader, number >= 1 && number <= (uint64_t)reader->count);
    lua_rawgeti(L, reader->objects, (lua_Integer)number);
    break;
  case MT_STATE_DEFINED:
    push_text(reader);
    expect(reader, reader->host.load_defined != NULL);
    reader->host.load_defined(L, reader->host.context);
    break;
  default:
    expect(reader, tag == MT_STATE_NIL);
    lua_pushnil(L);
  }
  expect(reader, true);
}

/* Fills the table on top of the stack. */
static void read_body(mt_state_reader *reader) {
  lua_State *L = reader->L;
  size_t length = mt_read_count(reader->in), pairs = mt_read_count(reader->in);
  push_value(reader);
  expect(reader, lua_isnil(L, -1) || lua_istable(L, -1));
  lua_setmetatable(L, -2);
  for (size_t i = 1; i <= length; i++) {
    push_value(reader);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  while (pairs-- > 0) {
    push_value(reader);
    expect(reader, lua_type(L, -1) != LUA_TNUMBER || !isnan(lua_tonumber(L, -1)));
    push_value(reader);
    if (lua_isnil(L, -2))
      lua_pop(L, 2);
    else
      lua_rawset(L, -3);
  }
}

void mt_state_read(mt_state_reader *reader) {
  lua_State *L = reader->L;
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  lua_Integer next = reader->count + 1;
  push_value(reader);
  for (; next <= reader->count; next++, lua_pop(L, 1))
    if (lua_rawgeti(L, reader->objects, next) == LUA_TTABLE)
      read_body(reader);
}

mt_state_reader *mt_state_reader_open(lua_State *L, const mt_state_host *host, mt_reader *in) {
  mt_vm *vm = mt_vm_of(L);
  if (!vm->reader)
    vm->reader = malloc(sizeof *vm->reader);
  if (!vm->reader)
    mt_vm_raise_memory(L);
  lua_newtable(L);
  *vm->reader = (mt_state_reader){L, host ? *host : (mt_state_host){0}, in, lua_gettop(L), 0};
  return vm->reader;
}
