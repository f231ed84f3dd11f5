#include "room/advice.h"

#include "room/report.h"
#include "vm/blame.h"

typedef enum topic { VELOCITY, POSITION, GRAVITY, HEALTH, TOPICS } topic;

static const mt_kind *kind_of(lua_State *L, const mt_entity *entity) {
  return &mt_room_of(L)->schema->kinds.items[entity->kind];
}

/* The note lies among the kind's members, under a key that no script can ask for. */
static bool note_given(lua_State *L, const mt_entity *entity, topic about, bool give) {
  static const char keys[TOPICS] = {0};
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_room_of(L)->tables.kinds[entity->kind]);
  bool given = lua_rawgetp(L, -1, &keys[about]) != LUA_TNIL;
  if (give && !given) {
    lua_pushboolean(L, true);
    lua_rawsetp(L, -3, &keys[about]);
  }
  lua_pop(L, 2);
  return given;
}

static void advise(lua_State *L, const mt_entity *entity, topic about, const char *text) {
  if (note_given(L, entity, about, true))
    return;
  mt_error advice, placed;
  mt_error_set(&advice, "\"%s\" %s", kind_of(L, entity)->name, text);
  mt_blame_describe(L, advice.text, &placed);
  mt_report_log(mt_room_of(L), MT_WARN, "%.*s", (int)strcspn(placed.text, "\n"), placed.text);
}

void mt_advise_on_velocity(lua_State *L, const mt_entity *entity, int axis, double value) {
  const mt_kind *kind = kind_of(L, entity);
  bool jumps = axis == mt_up_axis(kind->up) && entity->gravity != 0 && kind->mover != MT_MOVER_FLY;
  if (value == 0 || kind->mover == MT_MOVER_PHYSICS || kind->mover == MT_MOVER_BALLISTIC ||
      kind->mover == MT_MOVER_LUA)
    return;
  if (kind->mover == MT_MOVER_NONE)
    advise(L, entity, VELOCITY,
           "has no mover, so a velocity doesn't move it; to make it roll on, give the kind "
           "mover = \"physics\"");
  else if (!jumps)
    advise(L, entity, VELOCITY,
           "gets a new velocity from its mover in every tick, so this one is lost; for a "
           "knock-back, use entity:push { x = ..., y = ... }");
}

void mt_advise_on_position(lua_State *L, mt_entity *entity, mt_vec position) {
  mt_world *world = mt_room_of(L)->world;
  if (kind_of(L, entity)->mover != MT_MOVER_NONE && mt_world_map(world) && !entity->parent &&
      !note_given(L, entity, POSITION, false) && mt_world_is_walled_off(world, entity, position))
    advise(L, entity, POSITION,
           "was put into or through a wall, as assigning a position ignores walls; for a "
           "knock-back that they stop, use entity:push { x = ..., y = ... }");
}

void mt_advise_on_field(lua_State *L, const mt_entity *entity, const mt_field *field,
                        double value) {
  if (entity->gravity != 0 && strcmp(field->name, "gravity") == 0)
    advise(L, entity, GRAVITY,
           "declares a field \"gravity\", which no mover reads, and which hides the built-in "
           "entity.gravity; remove the field");
  if (value < field->max + 1 || !field->show || strcmp(field->name, "health") != 0 ||
      note_given(L, entity, HEALTH, false))
    return;
  mt_error text;
  mt_error_set(
      &text,
      "has at most %.14g health, so %.14g is cut to that; with lib.health, call "
      "health.heal(entity, amount) to heal, or for a higher maximum declare "
      "health.give(\"%s\", %.14g, { varies = true }) and call health.set_full(entity, %.14g)",
      field->max, value, kind_of(L, entity)->name, field->max, value);
  advise(L, entity, HEALTH, text.text);
}
