/* Lua values into the canonical MessagePack of wire/field.h. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "vm/convert.h"
#include "vm/keys.h"
#include "vm/lazy.h"
#include "wire/field.h"
#include "wire/pack.h"

/* Leaves room, within what msgpack-c unpacks, for the snapshot or packet around a value. */
enum { MAX_DEPTH = 24 };

typedef struct packer {
  lua_State *L;
  mt_buffer *out;
  size_t start, limit;
  mt_omissions *omissions; /* NULL unless it is lenient */
} packer;

/* Where a value lies, for messages: under a name, or else at a position in a list. */
typedef struct place {
  const struct place *parent;
  const char *name;
  lua_Integer position;
  const void *table; /* the value itself, if it is one */
  int depth;
} place;

static place inside(const place *parent, const char *name, lua_Integer position) {
  return (place){parent, name, position, NULL, parent->depth + 1};
}

static void write_place(const place *at, char *out, size_t capacity) {
  out[0] = '\0';
  if (at->parent)
    write_place(at->parent, out, capacity);
  size_t size = strlen(out);
  if (!at->name)
    snprintf(out + size, capacity - size, "[%lld]", (long long)at->position);
  else if (size > 0 && out[size - 1] == '"') /* after a phrase such as: packet "shot" */
    snprintf(out + size, capacity - size, ": %.40s", at->name);
  else
    snprintf(out + size, capacity - size, "%s%.80s", at->parent ? "." : "", at->name);
}

MT_PRINTF(3) _Noreturn static void refuse(lua_State *L, const place *at, const char *format, ...) {
  char path[256], text[512];
  write_place(at, path, sizeof path);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  mt_vm_raise(L, "%s %s", path, text);
}

/* Refuses a value that isn't plain data, or leniently packs nil in its place. */
MT_PRINTF(3) static void omit(const packer *pack, const place *at, const char *format, ...) {
  enum { MOST_NAMED = 4 };
  char path[256], reason[128];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  mt_omissions *omissions = pack->omissions;
  if (!omissions)
    refuse(pack->L, at, "%s", reason);
  mt_pack_nil(pack->out);
  if (omissions->count++ >= MOST_NAMED)
    return;
  write_place(at, path, sizeof path);
  size_t size = strlen(omissions->text);
  snprintf(omissions->text + size, sizeof omissions->text - size, "%s%s %s", size > 0 ? "; " : "",
           path, reason);
}

static const char *article_of(const char *noun) {
  return strchr("ei", noun[0]) ? "an " : "a ";
}

_Noreturn static void refuse_type(lua_State *L, const place *at, int index, const char *wanted) {
  const char *found = mt_handle_type_name(L, index);
  refuse(L, at, "must be %s, not %s%s", wanted, lua_isnoneornil(L, index) ? "" : article_of(found),
         found);
}

static bool fits(const packer *pack) {
  return pack->out->size - pack->start <= pack->limit;
}

static void check_size(const packer *pack, const place *at) {
  if (pack->out->failed)
    mt_vm_raise_memory(pack->L);
  if (fits(pack) || pack->omissions)
    return;
  while (at->parent)
    at = at->parent;
  refuse(pack->L, at, "is larger than its limit of %zu bytes", pack->limit);
}

static mt_bytes bytes_at(lua_State *L, int index) {
  mt_bytes bytes;
  bytes.data = (const uint8_t *)lua_tolstring(L, index, &bytes.size);
  return bytes;
}

static const char *unfit_number(double number) {
  return isnan(number) ? "must be a finite number, not NaN"
                       : "must be a finite number, not infinity";
}

static double finite_at(lua_State *L, const place *at, int index) {
  if (lua_type(L, index) != LUA_TNUMBER)
    refuse_type(L, at, index, "a number");
  double number = lua_tonumber(L, index);
  if (!isfinite(number))
    refuse(L, at, "%s", unfit_number(number));
  return number;
}

static int push_raw_member(lua_State *L, int table, const char *name) {
  lua_pushstring(L, name);
  return lua_rawget(L, table);
}

static void pack_any(const packer *pack, place *at, int index);

static void pack_any_map(const packer *pack, const place *at, int table) {
  lua_State *L = pack->L;
  int first = lua_gettop(L) + 1, count = mt_keys_push(L, table, 0);
  mt_pack_map(pack->out, (size_t)count);
  for (int key = first; key < first + count && fits(pack); key++) {
    int type = lua_type(L, key);
    if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN) {
      omit(pack, at, "has a key of the type %s; only plain data can be sent or stored",
           mt_handle_type_name(L, key));
      mt_pack_nil(pack->out);
      continue;
    }
    if (type == LUA_TNUMBER && !isfinite(lua_tonumber(L, key))) {
      omit(pack, at, "has a key that %s", unfit_number(lua_tonumber(L, key)));
      mt_pack_nil(pack->out);
      continue;
    }
    place here =
        inside(at, type == LUA_TSTRING ? lua_tostring(L, key) : NULL, lua_tointeger(L, key));
    pack_any(pack, &here, key);
    lua_pushvalue(L, key);
    lua_rawget(L, table);
    pack_any(pack, &here, first + count);
    lua_pop(L, 1);
  }
  lua_settop(L, first - 1);
}

static void pack_any_table(const packer *pack, place *at, int table) {
  lua_State *L = pack->L;
  at->table = lua_topointer(L, table);
  for (const place *above = at->parent; above; above = above->parent) {
    if (above->table == at->table) {
      omit(pack, at, "leads back to a table that holds it; a cycle can't be sent or stored");
      return;
    }
  }
  if (at->depth >= MAX_DEPTH) {
    omit(pack, at, "is nested more than %d deep", MAX_DEPTH);
    return;
  }
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  mt_vm_check_interrupt(L);
  lua_Integer length = mt_keys_sequence(L, table);
  if (length < 0)
    pack_any_map(pack, at, table);
  else
    mt_pack_array(pack->out, (size_t)length);
  for (lua_Integer i = 1; i <= length && fits(pack); i++, lua_pop(L, 1)) {
    place here = inside(at, NULL, i);
    lua_rawgeti(L, table, i);
    pack_any(pack, &here, lua_gettop(L));
  }
}

static void pack_text(const packer *pack, mt_bytes text, bool is_utf8) {
  if (text.size > pack->limit) /* enough to be refused, without copying it all */
    text.size = pack->limit;
  (is_utf8 ? mt_pack_string : mt_pack_binary)(pack->out, text);
}

static void pack_any(const packer *pack, place *at, int index) {
  lua_State *L = pack->L;
  int type = lua_type(L, index);
  if (lua_isnoneornil(L, index))
    mt_pack_nil(pack->out);
  else if (type == LUA_TBOOLEAN)
    mt_pack_bool(pack->out, lua_toboolean(L, index));
  else if (lua_isinteger(L, index))
    mt_pack_int(pack->out, lua_tointeger(L, index));
  else if (type == LUA_TNUMBER && isfinite(lua_tonumber(L, index)))
    mt_pack_float(pack->out, lua_tonumber(L, index));
  else if (type == LUA_TNUMBER)
    omit(pack, at, "%s", unfit_number(lua_tonumber(L, index)));
  else if (type == LUA_TSTRING)
    pack_text(pack, bytes_at(L, index), mt_text_is_utf8(bytes_at(L, index)));
  else if (type == LUA_TTABLE)
    pack_any_table(pack, at, index);
  else
    omit(pack, at, "must be plain data%s, not %s%s",
         type == LUA_TUSERDATA ? " (such as an id)" : "", article_of(mt_handle_type_name(L, index)),
         mt_handle_type_name(L, index));
  check_size(pack, at);
}

/* A boolean, a number or an id, as a field holds it. */
static double number_of(lua_State *L, const place *at, const mt_field *field, int index) {
  if (field->type == MT_TYPE_BOOL) {
    if (!lua_isboolean(L, index))
      refuse_type(L, at, index, "true or false");
    return lua_toboolean(L, index);
  }
  if (!mt_type_is_reference(field->type))
    return mt_field_fit(field, finite_at(L, at, index));
  bool wants_player = field->type == MT_TYPE_PLAYER;
  const mt_handle *handle = mt_handle_at(L, index);
  if (!handle || handle->type != (wants_player ? MT_HANDLE_PLAYER : MT_HANDLE_ENTITY))
    refuse_type(L, at, index, wants_player ? "a player" : "an entity");
  const mt_vm_host *host = &mt_vm_of(L)->host;
  return !host->is_live || host->is_live(host->owner, handle) ? handle->id : 0;
}

static void pack_string(const packer *pack, const place *at, const mt_field *field, int index) {
  if (lua_type(pack->L, index) != LUA_TSTRING)
    refuse_type(pack->L, at, index, "a string");
  bool is_text = field->type == MT_TYPE_STRING;
  mt_bytes text = bytes_at(pack->L, index);
  if (!field->list && text.size > field->max_length)
    text.size = is_text ? mt_text_cut(text, field->max_length).size : field->max_length;
  if (is_text && !mt_text_is_utf8(text))
    refuse(pack->L, at, "must be UTF-8 text (string.sub can split a letter; see utf8.offset)");
  pack_text(pack, text, is_text);
}

/* From anything with x, y and perhaps more, or from a list of numbers. */
static void pack_vector(const packer *pack, const place *at, const mt_field *field, int index) {
  static const char *const axes[] = {"x", "y", "z", "w"};
  lua_State *L = pack->L;
  size_t count = field->type == MT_TYPE_VEC3 ? 3 : 4;
  const mt_handle *handle = mt_handle_at(L, index);
  if (handle ? handle->type != MT_HANDLE_ENTITY || count != 3 : !lua_istable(L, index))
    refuse_type(L, at, index, count == 3 ? "a point, with x and y" : "a table of x, y, z and w");
  double parts[4];
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    if (handle) {
      lua_getfield(L, index, axes[i]);
    } else if (push_raw_member(L, index, axes[i]) == LUA_TNIL) {
      lua_pop(L, 1);
      lua_rawgeti(L, index, (lua_Integer)i + 1);
    }
    place here = inside(at, axes[i], 0);
    bool flat = count == 3 && i == 2 && lua_isnil(L, -1);
    parts[i] = mt_field_fit(field, flat ? 0 : finite_at(L, &here, -1));
  }
  mt_pack_floats(pack->out, parts, count);
}

/* Looks at what was packed from `start` on. */
static void check_choice(const packer *pack, const place *at, const mt_field *field, size_t start) {
  if (mt_field_is_choice(field, mt_bytes_of(pack->out->data + start, pack->out->size - start)))
    return;
  mt_buffer_clear(pack->out);
  mt_field_print_choices(field, pack->out);
  refuse(pack->L, at, "must be one of %s", mt_buffer_text(pack->out));
}

static void pack_record(const packer *pack, const place *at, const mt_record *record, int table);

static void pack_item(const packer *pack, place *at, const mt_field *field, int index) {
  size_t start = pack->out->size;
  if (field->type == MT_TYPE_ANY)
    pack_any(pack, at, index);
  else if (field->type == MT_TYPE_RECORD)
    pack_record(pack, at, &field->record, index);
  else if (field->type == MT_TYPE_STRING || field->type == MT_TYPE_BYTES)
    pack_string(pack, at, field, index);
  else if (field->type == MT_TYPE_VEC3 || field->type == MT_TYPE_QUAT)
    pack_vector(pack, at, field, index);
  else
    mt_type_pack_number(field->type, number_of(pack->L, at, field, index), pack->out);
  check_size(pack, at);
  if (field->one_of.size > 0)
    check_choice(pack, at, field, start);
}

static bool is_gone(lua_State *L, const place *at, const mt_field *field, int index) {
  return mt_type_is_reference(field->type) && number_of(L, at, field, index) == 0;
}

static void pack_field(const packer *pack, place *at, const mt_field *field, int index) {
  lua_State *L = pack->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (!field->list) {
    pack_item(pack, at, field, index);
    return;
  }
  if (!lua_istable(L, index))
    refuse_type(L, at, index, "a list");
  lua_Integer length = mt_keys_sequence(L, index);
  if (length < 0)
    refuse(L, at, "must be a list with no holes and no named keys; remove with table.remove");
  size_t start = pack->out->size, count = 0;
  for (lua_Integer i = 1; i <= length && count < field->max_length; i++, lua_pop(L, 1)) {
    place here = inside(at, NULL, i);
    lua_rawgeti(L, index, i);
    if (!is_gone(L, &here, field, -1)) {
      pack_item(pack, &here, field, lua_gettop(L));
      count++;
    }
  }
  mt_pack_array_at(pack->out, start, count);
}

static void refuse_unknown_key(lua_State *L, const place *at, const mt_record *record, int table) {
  for (int left = mt_keys_push(L, table, 0); left > 0; left--) {
    if (lua_type(L, -left) != LUA_TSTRING)
      refuse(L, at, "takes its fields by name, as in { name = value }");
    if (mt_record_find(record, bytes_at(L, -left)))
      continue;
    mt_suggestion near = {.word = lua_tostring(L, -left)};
    MT_EACH (field, record) {
      mt_suggestion_offer(&near, field->name);
    }
    refuse(L, at, "has no field \"%.60s\"%s", near.word, mt_suggestion_phrase(&near));
  }
}

static void pack_record(const packer *pack, const place *at, const mt_record *record, int table) {
  lua_State *L = pack->L;
  bool given = !lua_isnoneornil(L, table);
  if (given && !lua_istable(L, table))
    refuse_type(L, at, table, "a table of fields");
  mt_lazy_complete(L, table);
  int top = lua_gettop(L);
  size_t start = pack->out->size, count = 0, known = 0;
  MT_EACH (field, record) {
    place here = inside(at, field->name, 0);
    bool present = given && push_raw_member(L, table, field->name) != LUA_TNIL;
    known += present;
    present = present && (field->list || !is_gone(L, &here, field, top + 1));
    if (present || field->fallback.form != MT_VALUE_NONE) {
      count++;
      mt_pack_text(pack->out, field->name);
      if (present)
        pack_field(pack, &here, field, top + 1);
      else
        mt_field_pack_exact(field, &field->fallback, pack->out);
    }
    lua_settop(L, top);
  }
  mt_pack_map_at(pack->out, start, count);
  for (lua_pushnil(L); given && lua_next(L, table); lua_pop(L, 1))
    if (known-- == 0)
      refuse_unknown_key(L, at, record, table);
  lua_settop(L, top);
}

static packer packer_into(lua_State *L, mt_buffer *out) {
  return (packer){L, out, out->size, mt_vm_of(L)->limits.packet_bytes, NULL};
}

/* Appends one field's MessagePack, with no allocation beyond `out`. */
static void append_field(lua_State *L, int index, const mt_field *field, mt_buffer *out) {
  packer pack = packer_into(L, out);
  place root = {.name = field->name};
  if (lua_isnoneornil(L, index))
    mt_pack_nil(out);
  else
    pack_field(&pack, &root, field, lua_absindex(L, index));
  check_size(&pack, &root);
}

void mt_convert_pack_record(lua_State *L, int index, const mt_record *record, const char *what,
                            mt_buffer *out) {
  packer pack = packer_into(L, out);
  place root = {.name = what};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  pack_record(&pack, &root, record, lua_absindex(L, index));
  check_size(&pack, &root);
}

void mt_convert_pack_any(lua_State *L, int index, const char *what, size_t limit, mt_buffer *out) {
  mt_convert_pack_leniently(L, index, what, limit, NULL, out);
}

bool mt_convert_pack_leniently(lua_State *L, int index, const char *what, size_t limit,
                               mt_omissions *omissions, mt_buffer *out) {
  packer pack = {L, out, out->size, limit, omissions};
  pack_any(&pack, &(place){.name = what}, lua_absindex(L, index));
  return fits(&pack);
}

void mt_convert_to_value(lua_State *L, int index, const mt_field *field, mt_value *value) {
  if (lua_isnoneornil(L, index)) {
    mt_value_clear(value);
    return;
  }
  mt_buffer *packed = &mt_vm_of(L)->scratch;
  if (!mt_field_is_number(field) || field->one_of.size > 0) {
    mt_buffer_clear(packed);
    append_field(L, index, field, packed);
  }
  if (!mt_field_is_number(field)) {
    if (!mt_value_set_packed(value, mt_buffer_bytes(packed)))
      mt_vm_raise_memory(L);
    return;
  }
  double number = number_of(L, &(place){.name = field->name}, field, index);
  if (number == 0 && mt_type_is_reference(field->type))
    mt_value_clear(value);
  else
    mt_value_set_number(value, number);
}
