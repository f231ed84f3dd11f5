#include "room/entity.h"

#include "room/argument.h"
#include "room/contacts.h"
#include "room/dispatch.h"
#include "room/field.h"
#include "room/movers.h"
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
  mt_dying dying = {id, room->dying};
  room->dying = &dying;
  mt_contacts_end(room, id);
  if (room->program->on[MT_ON_DESTROY].count > 0 && mt_world_find(room->world, id))
    mt_dispatch_guard(room, announce_destroy, &dying);
  room->dying = dying.outer;
  mt_entity_remove(room, id);
}

int mt_entity_move_all(lua_State *L) {
  mt_room *room = mt_room_of(L);
  uint32_t spent = mt_dispatch_time_spent(room);
  mt_mover_pass pass;
  mt_mover_pass_begin(&pass, room);
  const mt_moves *moves = mt_world_move(room->world, room->time, 1 / room->schema->tick_rate);
  mt_dispatch_discount(room, spent);
  mt_mover_pass_end(&pass);
  if (moves->stalled > 0)
    mt_report_fault(
        room, NULL,
        "too many movers are heaped together, among too many walls, or navigating to different "
        "places, so the newest stand still, go straight, or vanish if they are projectiles; "
        "spawn fewer, or spread them out");
  mt_contacts_announce_last(L);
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
