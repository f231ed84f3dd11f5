/* A mover's `input`. */
#include "movers/internal.h"

#include "vm/convert.h"

/* The first of an input's numbers, in their order. */
static const char *const properties[] = {"move_x", "move_y", "move_z", "yaw",
                                         "pitch",  "roll",   NULL};

static int index_input(lua_State *L) {
  const mt_movers *movers = mt_movers_of(L);
  const mt_mover_input *now = &movers->now.input;
  lua_pushvalue(L, 2);
  int type = lua_rawget(L, lua_upvalueindex(1));
  if (type == LUA_TFUNCTION)
    return 1;
  if (type == LUA_TNIL) {
    const char *key = mt_mover_key(L), *advice = mt_mover_suggest(L, lua_upvalueindex(1), key);
    mt_vm_raise(L, "a mover's input has no \"%.64s\"%s", key,
                *advice ? advice : "; declare it with game.input_fields");
  }
  lua_Integer member = lua_tointeger(L, -1);
  if (member < 0) {
    lua_pushnumber(L, now->input ? mt_input_number(now->input, (size_t)(-1 - member)) : 0);
    return 1;
  }
  const mt_field *field = &movers->schema->input_fields.items[member];
  if (field->has_references)
    mt_vm_raise(L, "a mover can't read input.%s, since it sees no other entity or player",
                field->name);
  mt_convert_push_value(L, field, now->fields ? &now->fields[member] : &(mt_value){0});
  return 1;
}

static int newindex_input(lua_State *L) {
  mt_vm_raise(L, "input.%.64s is read-only; copy it to a local", mt_mover_key(L));
}

static int pressed(lua_State *L) {
  const mt_movers *movers = mt_movers_of(L);
  const mt_record *record = &movers->schema->input_fields;
  mt_mover_check_self(L, MT_HANDLE_INPUT, "input:pressed");
  const char *name = luaL_checkstring(L, 2);
  const mt_field *field = mt_record_find(record, mt_bytes_of_text(name));
  if (!field) {
    lua_getfield(L, 1, name); /* which raises, with advice, for a name that is unknown */
  } else if (field - record->items >= MT_MOST_BUTTONS) {
    mt_vm_raise(L, "input:pressed knows only the first %d input fields, by name", MT_MOST_BUTTONS);
  } else if (mt_field_is_button(field)) {
    lua_pushboolean(L, movers->now.input.pressed >> (field - record->items) & 1);
    return 1;
  }
  mt_vm_raise(L, "input:pressed takes an input field of type \"bool\", which \"%.64s\" is not",
              name);
}

void mt_mover_push_input(lua_State *L) {
  static const luaL_Reg methods[] = {{"pressed", pressed}, {0}};
  static const mt_mover_class class = {MT_HANDLE_INPUT, properties, methods, index_input,
                                       newindex_input};
  mt_mover_push_handle(L, &class, &mt_movers_of(L)->schema->input_fields);
}
