/* `self:near`: the `predict` bodies around a mover, which its owner's client runs too. */
#include "movers/internal.h"

#include "base/text.h"

enum { SEARCH_COST = 100, BODY_COST = 20 }; /* as instructions */

static int push(lua_State *L) {
  mt_running *now = &mt_movers_of(L)->now;
  if (!lua_istable(L, 1) || lua_gettop(L) < 2)
    mt_vm_raise(L, "call this with a colon, as body:push { x = 10, y = 0 }");
  mt_vec velocity = mt_mover_check_direction(L, 2, "body:push: the velocity's ");
  if (now->push_count == MT_COUNT(now->pushes))
    mt_vm_raise(L, "a mover may push %d times in one step", (int)MT_COUNT(now->pushes));
  now->pushes[now->push_count++] =
      (mt_staged_push){(uint32_t)lua_tointeger(L, lua_upvalueindex(1)), velocity};
  return 0;
}

static int refuse_write(lua_State *L) {
  mt_vm_raise(L, "a mover only reads another body; to move it, use body:push { x = ..., y = ... }");
}

/* An empty table that reads from a full one, so that a write is an error and not a lost change. */
static void push_body(lua_State *L, const mt_entity *body, const mt_kind *kind) {
  static const char *const names[] = {"x", "y", "z", "vx", "vy", "vz"};
  lua_newtable(L);
  lua_createtable(L, 0, 2);
  lua_createtable(L, 0, 10);
  for (int i = 0; i < 6; i++) {
    lua_pushnumber(L, i < 3 ? body->position.at[i] : body->velocity.at[i - 3]);
    lua_setfield(L, -2, names[i]);
  }
  lua_pushnumber(L, body->radius);
  lua_setfield(L, -2, "radius");
  lua_pushstring(L, kind->name);
  lua_setfield(L, -2, "kind");
  lua_pushinteger(L, body->id);
  lua_setfield(L, -2, "id");
  lua_pushinteger(L, body->id);
  lua_pushcclosure(L, push, 1);
  lua_setfield(L, -2, "push");
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, refuse_write);
  lua_setfield(L, -2, "__newindex");
  lua_setmetatable(L, -2);
}

static const mt_kind *check_kind(lua_State *L, const mt_schema *schema) {
  if (lua_type(L, 2) != LUA_TSTRING || lua_type(L, 3) != LUA_TNUMBER)
    mt_vm_raise(L, "self:near takes a kind and a radius, as in self:near(\"ball\", 1.5)");
  mt_suggestion suggestion = {.word = lua_tostring(L, 2)};
  const mt_kind *kind = mt_schema_kind(schema, mt_bytes_of_text(suggestion.word));
  if (kind && kind->predict)
    return kind;
  if (kind)
    mt_vm_raise(L, "self:near sees only what clients run too; give \"%s\" predict = true",
                kind->name);
  MT_EACH (known, &schema->kinds)
    mt_suggestion_offer(&suggestion, known->name);
  mt_vm_raise(L, "unknown kind \"%.64s\"%s", suggestion.word, mt_suggestion_phrase(&suggestion));
}

int mt_mover_near(lua_State *L) {
  mt_movers *movers = mt_movers_of(L);
  const mt_running *now = &movers->now;
  mt_world *world = now->parameters->world;
  mt_mover_check_self(L, MT_HANDLE_ENTITY, "self:near");
  const mt_kind *kind = check_kind(L, movers->schema);
  movers->nearby.count = 0;
  if (world && !mt_world_query_sphere(world, now->subject.motion.position,
                                      mt_bounded(lua_tonumber(L, 3)), NULL, &movers->nearby))
    mt_vm_raise_memory(L);
  mt_vm_spend(L, SEARCH_COST + movers->nearby.count);
  lua_newtable(L);
  lua_Integer count = 0;
  MT_EACH (found, &movers->nearby) {
    const mt_entity *body = mt_world_find(world, found->entity);
    if (&movers->schema->kinds.items[body->kind] != kind || body->id == now->subject.id)
      continue;
    mt_vm_spend(L, BODY_COST);
    push_body(L, body, kind);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

void mt_mover_apply_pushes(const mt_running *now) {
  const mt_world *world = now->parameters->world;
  for (size_t i = 0; i < now->push_count; i++) {
    mt_entity *body = mt_world_find(world, now->pushes[i].body);
    if (body)
      mt_world_add_velocity(world, body, now->pushes[i].velocity);
  }
}
