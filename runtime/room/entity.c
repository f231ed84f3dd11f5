#include "room/entity.h"

#include "room/argument.h"
#include "room/dispatch.h"
#include "room/field.h"
#include "room/report.h"
#include "room/seat.h"
#include "room/task.h"

void mt_entity_remove(mt_room *room, uint32_t id) {
  mt_entity *entity = mt_world_find(room->world, id);
  if (!entity)
    return;
  mt_seat *owner = entity->is_avatar ? mt_seat_find(room, entity->owner) : NULL;
  if (owner)
    mt_seat_set_avatar(room, owner, NULL);
  room->packed_bytes -=
      mt_field_packed_bytes(&room->schema->kinds.items[entity->kind].fields, entity->fields);
  mt_world_remove(room->world, entity);
  mt_task_end_owned(room, mt_handle_of_entity(id));
  mt_subject_forget(room, mt_handle_of_entity(id));
  room->removed_any = true;
}

/* An entity whose `destroy` handlers are running. These form a list up the C stack. */
typedef struct mt_dying {
  uint32_t id;
  const struct mt_dying *outer;
} mt_dying;

static int announce_destroy(lua_State *L) {
  const mt_dying *dying = lua_touserdata(L, 1);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, dying->id);
  mt_dispatch(L, mt_room_of(L)->program->on[MT_ON_DESTROY], 1, 0);
  return 0;
}

void mt_entity_destroy(mt_room *room, uint32_t id) {
  for (const mt_dying *other = room->dying; other; other = other->outer) {
    if (other->id == id)
      return;
  }
  if (room->program->on[MT_ON_DESTROY].count > 0 && mt_world_find(room->world, id)) {
    mt_dying dying = {id, room->dying};
    room->dying = &dying;
    mt_dispatch_guard(room, announce_destroy, &dying);
    room->dying = dying.outer;
  }
  mt_entity_remove(room, id);
}

int mt_entity_move_all(lua_State *L) {
  mt_room *room = mt_room_of(L);
  uint32_t spent = mt_dispatch_time_spent(room);
  const mt_moves *moves = mt_world_move(room->world, room->time, 1 / room->schema->tick_rate);
  mt_dispatch_discount(room, spent);
  if (moves->stalled > 0)
    mt_report_fault(
        room, NULL,
        "too many movers are heaped together, or among too many walls, so the newest "
        "stand still, or vanish if they are projectiles; spawn fewer, or spread them out");
  mt_handlers on_hit = room->program->on[MT_ON_HIT];
  MT_EACH (hit, &moves->hits) {
    if (on_hit.count > 0 && mt_world_find(room->world, hit->projectile)) {
      mt_subject_push_live(L, MT_HANDLE_ENTITY, hit->projectile);
      mt_subject_push_live(L, MT_HANDLE_ENTITY, hit->target);
      mt_push_point(L, hit->point);
      mt_dispatch(L, on_hit, 3, 1);
    }
    mt_entity_destroy(room, hit->projectile);
  }
  MT_EACH (id, &moves->expired)
    mt_entity_destroy(room, *id);
  return 0;
}

static void announce_contact(lua_State *L, mt_handlers handlers, uint32_t a, uint32_t b) {
  const mt_world *world = mt_room_of(L)->world;
  if (handlers.count == 0 || !mt_world_find(world, a) || !mt_world_find(world, b))
    return;
  mt_subject_push_live(L, MT_HANDLE_ENTITY, a);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, b);
  mt_dispatch(L, handlers, 2, 2);
}

static void announce_contacts(lua_State *L, mt_handlers handlers, const mt_pairs *pairs) {
  MT_EACH (pair, pairs) {
    announce_contact(L, handlers, pair->a, pair->b);
    announce_contact(L, handlers, pair->b, pair->a);
  }
}

int mt_entity_touch_all(lua_State *L) {
  mt_room *room = mt_room_of(L);
  const mt_handlers *on = room->program->on;
  if (on[MT_ON_TOUCH].count == 0 && on[MT_ON_UNTOUCH].count == 0) {
    mt_world_forget_touches(room->world);
    return 0;
  }
  uint32_t spent = mt_dispatch_time_spent(room);
  const mt_touches *touches = mt_world_touch(room->world);
  mt_dispatch_discount(room, spent);
  if (touches->capped) {
    mt_error error;
    mt_error_set(
        &error,
        "more than %u pairs of entities touch (contacts), or too many are heaped together, "
        "so some get no `touch`; give body = \"none\" to kinds that need none",
        room->vm->limits.contacts);
    mt_report_fault(room, NULL, error.text);
  }
  announce_contacts(L, on[MT_ON_UNTOUCH], &touches->ended);
  announce_contacts(L, on[MT_ON_TOUCH], &touches->began);
  return 0;
}
