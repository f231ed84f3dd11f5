/* MessagePack into Lua values. */
#include "vm/convert.h"
#include "wire/field.h"
#include "wire/token.h"

static void push_bytes(lua_State *L, mt_bytes bytes) {
  lua_pushlstring(L, bytes.data ? (const char *)bytes.data : "", bytes.size);
}

/* Good until the next call. */
static const msgpack_object *unpack(lua_State *L, mt_bytes packed) {
  mt_error error;
  const msgpack_object *object =
      packed.size > 0 ? mt_unpack(&mt_vm_of(L)->unpacker, packed, &error) : NULL;
  if (packed.size > 0 && !object)
    mt_vm_raise(L, "%.200s", error.text);
  return object;
}

static void push_any_map(lua_State *L, const msgpack_object_map *map) {
  lua_createtable(L, 0, (int)map->size);
  for (size_t i = 0; i < map->size; i++) {
    const msgpack_object_kv *pair = &map->ptr[i];
    mt_convert_push_any(L, &pair->key);
    if (lua_isnil(L, -1) || lua_istable(L, -1)) { /* not a key that plain data can have */
      lua_pop(L, 1);
      continue;
    }
    mt_convert_push_any(L, &pair->val);
    lua_rawset(L, -3);
  }
}

void mt_convert_push_any(lua_State *L, const msgpack_object *object) {
  luaL_checkstack(L, 3, NULL);
  switch (object ? object->type : MSGPACK_OBJECT_NIL) {
  case MSGPACK_OBJECT_BOOLEAN:
    lua_pushboolean(L, object->via.boolean);
    break;
  case MSGPACK_OBJECT_POSITIVE_INTEGER:
  case MSGPACK_OBJECT_NEGATIVE_INTEGER:
    lua_pushinteger(L, object->via.i64);
    break;
  case MSGPACK_OBJECT_FLOAT32:
  case MSGPACK_OBJECT_FLOAT64:
    lua_pushnumber(L, object->via.f64);
    break;
  case MSGPACK_OBJECT_STR:
  case MSGPACK_OBJECT_BIN:
    push_bytes(L, mt_object_bytes(object));
    break;
  case MSGPACK_OBJECT_ARRAY:
    lua_createtable(L, (int)object->via.array.size, 0);
    for (uint32_t i = 0; i < object->via.array.size; i++) {
      mt_convert_push_any(L, &object->via.array.ptr[i]);
      lua_rawseti(L, -2, i + 1);
    }
    break;
  case MSGPACK_OBJECT_MAP:
    push_any_map(L, &object->via.map);
    break;
  default:
    lua_pushnil(L);
  }
}

void mt_convert_push_packed_any(lua_State *L, mt_bytes packed) {
  mt_convert_push_any(L, unpack(L, packed));
}

static void push_number(lua_State *L, const mt_field *field, double number) {
  const mt_vm_host *host = &mt_vm_of(L)->host;
  if (field->type == MT_TYPE_BOOL)
    lua_pushboolean(L, number != 0);
  else if (!mt_type_is_whole(field->type))
    lua_pushnumber(L, number);
  else if (!mt_type_is_reference(field->type))
    lua_pushinteger(L, (lua_Integer)mt_field_fit(field, number));
  else if (host->push_live && number >= 1 && number <= UINT32_MAX)
    host->push_live(L, field->type == MT_TYPE_PLAYER ? MT_HANDLE_PLAYER : MT_HANDLE_ENTITY,
                    (uint32_t)number);
  else
    lua_pushnil(L);
}

/* What follows walks canonical bytes, so it builds no objects and may nest. */

static void push_field(lua_State *L, const mt_field *field, mt_reader *in);

static void push_record(lua_State *L, const mt_record *record, mt_reader *in) {
  lua_createtable(L, 0, (int)record->count);
  for (uint32_t left = mt_token_read(in).count; left > 0 && !in->failed; left--) {
    const mt_field *field = mt_record_find(record, mt_token_read(in).content);
    if (field) {
      push_field(L, field, in);
      lua_setfield(L, -2, field->name);
    } else {
      mt_unpack_skip(in);
    }
  }
}

static void push_item(lua_State *L, const mt_field *field, mt_reader *in) {
  static const char *const axes[] = {"x", "y", "z", "w"};
  if (field->type == MT_TYPE_ANY) {
    mt_convert_push_packed_any(L, mt_unpack_skip(in));
  } else if (field->type == MT_TYPE_RECORD) {
    push_record(L, &field->record, in);
  } else if (field->type == MT_TYPE_STRING || field->type == MT_TYPE_BYTES) {
    push_bytes(L, mt_token_read(in).content);
  } else if (field->type == MT_TYPE_VEC3 || field->type == MT_TYPE_QUAT) {
    int count = mt_token_read(in).count == 3 ? 3 : 4;
    lua_createtable(L, 0, count);
    for (int i = 0; i < count; i++) {
      lua_pushnumber(L, mt_token_read(in).number);
      lua_setfield(L, -2, axes[i]);
    }
  } else {
    push_number(L, field, mt_token_read(in).number);
  }
}

static void push_field(lua_State *L, const mt_field *field, mt_reader *in) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (!field->list) {
    push_item(L, field, in);
    return;
  }
  uint32_t left = mt_token_read(in).count;
  lua_createtable(L, left <= in->rest.size ? (int)left : 0, 0);
  for (lua_Integer count = 0; left > 0 && !in->failed; left--) {
    push_item(L, field, in);
    if (lua_isnil(L, -1))
      lua_pop(L, 1);
    else
      lua_rawseti(L, -2, ++count);
  }
}

void mt_convert_push_value(lua_State *L, const mt_field *field, const mt_value *value) {
  value = mt_field_value(field, value);
  mt_reader in = mt_reader_of(mt_value_bytes(value));
  if (value->form == MT_VALUE_NUMBER)
    push_number(L, field, value->number);
  else if (value->form == MT_VALUE_PACKED)
    push_field(L, field, &in);
  else
    lua_pushnil(L);
}

/* Appends one field of the map in canonical form, or its default if it doesn't fit. */
static void append_canonical(const mt_field *field, const msgpack_object *map, mt_buffer *out) {
  mt_value value = {0};
  if (!mt_field_check(field, mt_map_get(map, field->name), MT_RULES_SCRIPT, &value, NULL))
    mt_value_clear(&value);
  mt_field_pack_exact(field, &value, out);
  mt_value_clear(&value);
}

static void push_unpacked_record(lua_State *L, const mt_record *record, const msgpack_object *map) {
  mt_buffer *canonical = &mt_vm_of(L)->scratch;
  mt_buffer_clear(canonical);
  MT_EACH (field, record) {
    append_canonical(field, map, canonical);
  }
  if (canonical->failed)
    mt_vm_raise_memory(L);
  mt_reader in = mt_reader_of(mt_buffer_bytes(canonical));
  lua_createtable(L, 0, (int)record->count);
  MT_EACH (field, record) {
    mt_reader ahead = in;
    if (mt_token_read(&ahead).type == MT_TOKEN_NIL) {
      in = ahead;
      continue;
    }
    push_field(L, field, &in);
    lua_setfield(L, -2, field->name);
  }
}

void mt_convert_push_packed_record(lua_State *L, const mt_record *record, mt_bytes map) {
  push_unpacked_record(L, record, unpack(L, map));
}
