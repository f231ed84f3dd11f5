/* A mover's `self`: the entity, as far as its owner's client knows it too. */
#include "movers/internal.h"

#include "lua/insides.h"
#include "vm/convert.h"
#include "wire/field.h"

enum {
  MOST_EMITS = 8,
  EMIT_BYTES = 256,
  SEARCH_COST = 100, /* what a search of the map counts as, in instructions */
};

enum { X, Y, Z, VX, VY, VZ, YAW, PITCH, ROLL, SPEED, RADIUS, GRAVITY, GROUNDED, ID, KIND };

static const char *const properties[] = {"x",        "y",     "z",    "vx",    "vy",     "vz",
                                         "yaw",      "pitch", "roll", "speed", "radius", "gravity",
                                         "grounded", "id",    "kind", NULL};

static const char *const axes[] = {"x", "y", "z"};

static double *number_of(mt_mover_subject *subject, int property) {
  return property <= Z    ? &subject->motion.position.at[property - X]
         : property <= VZ ? &subject->motion.velocity.at[property - VX]
                          : &subject->angles.at[property - YAW];
}

static void push_point(lua_State *L, mt_vec point) {
  lua_createtable(L, 0, 3);
  for (int axis = 0; axis < 3; axis++) {
    lua_pushnumber(L, point.at[axis]);
    lua_setfield(L, -2, axes[axis]);
  }
}

static void push_property(lua_State *L, mt_running *now, int property) {
  switch (property) {
  case SPEED:
    lua_pushnumber(L, now->parameters->speed);
    break;
  case RADIUS:
    lua_pushnumber(L, now->subject.radius);
    break;
  case GRAVITY:
    lua_pushnumber(L, now->parameters->gravity);
    break;
  case GROUNDED:
    mt_vm_spend(L, SEARCH_COST);
    lua_pushboolean(L, mt_move_is_grounded(&now->settled, now->parameters));
    break;
  case ID:
    lua_pushinteger(L, now->subject.id);
    break;
  case KIND:
    lua_pushstring(L, now->subject.kind->name);
    break;
  default:
    lua_pushnumber(L, *number_of(&now->subject, property));
  }
}

/* A field that the mover only reads is rounded to its `step`, as the owner's client has it. */
static void push_unpredicted(lua_State *L, mt_movers *movers, const mt_field *field,
                             const mt_value *own) {
  if (field->has_references)
    mt_vm_raise(L, "a mover can't read self.%s, since it sees no other entity or player",
                field->name);
  if (!mt_field_reaches_owner(field))
    mt_vm_raise(L,
                "a mover can't read self.%s, which the owner's client may not be sent; give it "
                "visible = \"owner\"",
                field->name);
  mt_value value = *mt_field_value(field, own);
  if (field->has_steps && value.form == MT_VALUE_NUMBER) {
    value.number = mt_field_round(field, value.number);
  } else if (field->has_steps && value.form == MT_VALUE_PACKED) {
    mt_buffer_clear(&movers->scratch);
    mt_field_pack(field, own, NULL, &movers->scratch);
    if (movers->scratch.failed)
      mt_vm_raise_memory(L);
    value.packed = movers->scratch.data;
    value.size = (uint32_t)movers->scratch.size;
  }
  mt_convert_push_value(L, field, &value);
}

static void push_field(lua_State *L, mt_movers *movers, lua_Integer index) {
  const mt_field *field = &movers->now.subject.kind->fields.items[index];
  const mt_value *own = &movers->now.subject.fields[index];
  mt_staged *staged = &movers->staged[index];
  if (!field->predicted) {
    push_unpredicted(L, movers, field, own);
    return;
  }
  if (staged->open) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, movers->open_tables);
    lua_rawgeti(L, -1, index);
    return;
  }
  mt_convert_push_value(L, field, staged->written ? &staged->value : own);
  if (!lua_istable(L, -1))
    return;
  lua_rawgeti(L, LUA_REGISTRYINDEX, movers->open_tables);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, index);
  lua_pop(L, 1);
  staged->open = movers->now.staged_any = true;
}

/* From the value on top. */
static void stage(lua_State *L, mt_movers *movers, const mt_field *field) {
  mt_staged *staged = &movers->staged[field - movers->now.subject.kind->fields.items];
  mt_convert_to_value(L, lua_gettop(L), field, &staged->value);
  staged->written = movers->now.staged_any = true;
  staged->open = false;
}

void mt_mover_close_fields(lua_State *L) {
  mt_movers *movers = mt_movers_of(L);
  const mt_record *record = &movers->now.subject.kind->fields;
  size_t bytes = 0;
  for (size_t i = 0; i < record->count; i++) {
    const mt_staged *staged = &movers->staged[i];
    if (staged->open) {
      lua_rawgeti(L, LUA_REGISTRYINDEX, movers->open_tables);
      lua_rawgeti(L, -1, (lua_Integer)i);
      stage(L, movers, &record->items[i]);
      lua_pop(L, 2);
    }
    if (record->items[i].predicted)
      bytes +=
          mt_value_bytes(staged->written ? &staged->value : &movers->now.subject.fields[i]).size;
  }
  if (bytes > MT_PREDICTED_BYTES)
    mt_vm_raise(L,
                "the predicted strings, lists and records of \"%s\" take more than %d bytes, and "
                "every snapshot carries them; keep less in them",
                movers->now.subject.kind->name, MT_PREDICTED_BYTES);
}

static _Noreturn void refuse_member(lua_State *L) {
  static const char *const servers[] = {"state",  "owner",   "parent",
                                        "target", "destroy", "teleport"};
  const char *key = mt_mover_key(L);
  for (size_t i = 0; i < MT_COUNT(servers); i++)
    if (strcmp(key, servers[i]) == 0)
      mt_vm_raise(L,
                  "a mover has no self.%s, since it also runs on the owner's client; keep its "
                  "state in a field with predicted = true, and self:emit what the server should do",
                  key);
  const char *advice = mt_mover_suggest(L, lua_upvalueindex(1), key);
  mt_vm_raise(L, "entity \"%s\" has no field \"%.64s\"%s", mt_movers_of(L)->now.subject.kind->name,
              key, *advice ? advice : "; declare it, with predicted = true if the mover writes it");
}

static int index_self(lua_State *L) {
  mt_movers *movers = mt_movers_of(L);
  lua_pushvalue(L, 2);
  int type = lua_rawget(L, lua_upvalueindex(1));
  if (type == LUA_TNIL)
    refuse_member(L);
  if (type == LUA_TFUNCTION)
    return 1;
  lua_Integer member = lua_tointeger(L, -1);
  if (member >= 0)
    push_field(L, movers, member);
  else
    push_property(L, &movers->now, (int)(-1 - member));
  return 1;
}

static int newindex_self(lua_State *L) {
  mt_movers *movers = mt_movers_of(L);
  mt_mover_subject *subject = &movers->now.subject;
  lua_pushvalue(L, 2);
  int type = lua_rawget(L, lua_upvalueindex(1));
  if (type == LUA_TNIL)
    refuse_member(L);
  lua_Integer member = lua_tointeger(L, -1);
  int property = (int)(-1 - member);
  if (type == LUA_TFUNCTION || property > ROLL)
    mt_vm_raise(L, "self.%s is read-only in a mover", mt_mover_key(L));
  if (property >= YAW && !subject->kind->lua_turns)
    mt_vm_raise(L,
                "the player's input sets self.%s; for the mover to, add turns = true to "
                "game.mover(\"%s\")",
                properties[property], subject->kind->lua_mover);
  if (property >= X) {
    *number_of(subject, property) = mt_mover_check_number(L, 3, "self.", properties[property]);
    return 0;
  }
  const mt_field *field = &subject->kind->fields.items[member];
  if (!field->predicted)
    mt_vm_raise(L, "a mover can write self.%s only if that field has predicted = true",
                field->name);
  lua_settop(L, 3);
  stage(L, movers, field);
  return 0;
}

static int slide(lua_State *L) {
  mt_running *now = &mt_movers_of(L)->now;
  mt_mover_check_self(L, MT_HANDLE_ENTITY, "self:slide");
  mt_move_parameters parameters = *now->parameters;
  if (!lua_isnoneornil(L, 2))
    parameters.dt = mt_mover_check_number(L, 2, "self:slide: ", "dt");
  mt_vm_spend(L, SEARCH_COST);
  mt_contacts met = {0};
  mt_move_slide(&now->subject.motion, &parameters, &met);
  now->settled = now->subject.motion;
  if (!mt_lua_wants_results(L)) /* most steps would make no other garbage */
    return 0;
  lua_createtable(L, (int)met.count, 0);
  for (size_t i = 0; i < met.count; i++) {
    push_point(L, met.normals[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int raycast(lua_State *L) {
  const mt_running *now = &mt_movers_of(L)->now;
  mt_mover_check_self(L, MT_HANDLE_ENTITY, "self:raycast");
  mt_ray ray = {.direction =
                    mt_vec_unit(mt_mover_check_direction(L, 2, "self:raycast: the direction's "))};
  ray.from = now->subject.motion.position;
  ray.range = lua_isnoneornil(L, 3) || lua_tonumber(L, 3) > MT_WORLD_LIMIT
                  ? MT_WORLD_LIMIT
                  : mt_mover_check_number(L, 3, "self:raycast: ", "the range");
  mt_vm_spend(L, SEARCH_COST);
  mt_impact impact;
  if (ray.range < 0 || mt_vec_equal(ray.direction, mt_vec_all(0)) ||
      !mt_map_raycast(now->parameters->map, &ray, &impact)) {
    lua_pushnil(L);
    return 1;
  }
  lua_createtable(L, 0, 3);
  lua_pushnumber(L, impact.distance);
  lua_setfield(L, -2, "distance");
  push_point(L, mt_vec_along(ray.from, ray.direction, impact.distance));
  lua_setfield(L, -2, "point");
  push_point(L, impact.normal);
  lua_setfield(L, -2, "normal");
  return 1;
}

static int emit(lua_State *L) {
  mt_movers *movers = mt_movers_of(L);
  mt_buffer *packed = &movers->scratch;
  mt_mover_check_self(L, MT_HANDLE_ENTITY, "self:emit");
  const char *event = luaL_checkstring(L, 2);
  if (!strchr(event, '.') || strncmp(event, "mt.", 3) == 0)
    mt_vm_raise(L,
                "\"%.64s\" can't be raised by a script: a script's own events have a dot in their "
                "name, like \"my.jumped\", and don't start with \"mt.\"",
                event);
  if (++movers->now.emitted > MOST_EMITS)
    mt_vm_raise(L, "a mover may emit %d events in one step", MOST_EMITS);
  mt_buffer_clear(packed);
  mt_pack_array(packed, 2);
  for (int i = 2, top = lua_gettop(L); i <= top; i++) {
    mt_convert_pack_any(L, i, "an argument of self:emit", EMIT_BYTES, packed);
    if (i == 2)
      mt_pack_array(packed, (size_t)top - 2);
    if (packed->size > EMIT_BYTES)
      mt_vm_raise(L, "an event of a mover may take %d bytes, with its arguments", EMIT_BYTES);
  }
  mt_error problem;
  if (!packed->failed &&
      !mt_unpack_scan(mt_buffer_bytes(packed), MT_UNPACK_MAX_DEPTH / 2, &problem))
    mt_vm_raise(L, "self:emit: %.200s", problem.text);
  mt_buffer_sized(movers->now.emits, mt_buffer_bytes(packed));
  if (packed->failed || movers->now.emits->failed)
    mt_vm_raise_memory(L);
  return 0;
}

void mt_mover_push_self(lua_State *L, const mt_kind *kind) {
  static const luaL_Reg methods[] = {
      {"slide", slide}, {"raycast", raycast}, {"near", mt_mover_near}, {"emit", emit}, {0}};
  static const mt_mover_class class = {MT_HANDLE_ENTITY, properties, methods, index_self,
                                       newindex_self};
  mt_mover_push_handle(L, &class, &kind->fields);
}
