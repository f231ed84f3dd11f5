#include "room/visibility.h"

#include "room/dispatch.h"
#include "room/seat.h"
#include "room/subject.h"

bool mt_visibility_eye(const mt_room *room, const mt_seat *seat, mt_vec *eye) {
  const mt_player *player = &seat->player;
  if (player->has_camera_point) {
    *eye = mt_vec_from(player->camera_point);
    return true;
  }
  const mt_entity *entity = mt_world_find(room->world, player->camera_entity);
  entity = entity ? entity : mt_world_find(room->world, player->avatar);
  if (entity)
    *eye = entity->position;
  return entity != NULL;
}

bool mt_visibility_reaches(const mt_room *room, const mt_visibility *rule, mt_vec eye,
                           mt_vec point) {
  mt_vec between = mt_vec_subtract(point, eye);
  return mt_vec_dot(between, between) <= rule->range * rule->range &&
         (!rule->sight || mt_map_sees(mt_world_map(room->world), eye, point));
}

static bool belongs_to_mate(const mt_room *room, const mt_seat *viewer, uint32_t owner) {
  if (owner == viewer->player.id)
    return true;
  const mt_seat *seat = owner && viewer->mate != viewer ? mt_seat_find(room, owner) : NULL;
  return seat && mt_seat_are_mates(viewer, seat);
}

static bool is_near_group(const mt_room *room, const mt_visibility *rule, const mt_seat *viewer,
                          mt_vec point) {
  const mt_seat *mate = viewer;
  do {
    mt_vec eye;
    if (mt_visibility_eye(room, mate, &eye) && mt_visibility_reaches(room, rule, eye, point))
      return true;
    mate = mate->mate;
  } while (mate != viewer);
  return false;
}

typedef struct question {
  const mt_handler *function;
  const mt_seat *viewer;
  mt_handle subject;
  bool answer;
} question;

static int ask(lua_State *L) {
  question *asked = lua_touserdata(L, 1);
  mt_subject_push_live(L, asked->subject.type, asked->subject.id);
  mt_subject_push_seat(L, asked->viewer, MT_HANDLE_PLAYER);
  asked->answer = mt_dispatch_call(L, asked->function, 2, 1) && lua_toboolean(L, -1);
  return 0;
}

static bool script_allows(mt_room *room, uint32_t function, const mt_seat *viewer,
                          mt_handle subject) {
  question asked = {&room->program->visibility.items[function - 1], viewer, subject, false};
  room->observing = true;
  mt_dispatch_guard(room, ask, &asked);
  room->observing = false;
  return asked.answer;
}

bool mt_visibility_allows(mt_room *room, const mt_visibility *rule, const mt_seat *viewer,
                          mt_sighted sighted) {
  switch (rule->audience) {
  case MT_VISIBLE_ALL:
    return true;
  case MT_VISIBLE_OWNER:
    return sighted.owner == viewer->player.id;
  case MT_VISIBLE_GROUP:
    return belongs_to_mate(room, viewer, sighted.owner);
  case MT_VISIBLE_NEAR:
    return belongs_to_mate(room, viewer, sighted.owner) ||
           (sighted.body && is_near_group(room, rule, viewer, sighted.body->position));
  case MT_VISIBLE_FUNCTION:
    return script_allows(room, rule->function, viewer, sighted.handle);
  default:
    return false;
  }
}

uint64_t mt_visibility_of_fields(mt_room *room, const mt_record *record, const mt_seat *viewer,
                                 mt_sighted sighted) {
  uint64_t shown = 0;
  for (size_t i = 0; record->visibility_bits && i < record->count; i++) {
    const mt_field *field = &record->items[i];
    if (field->visibility_bit && mt_visibility_allows(room, &field->visible, viewer, sighted))
      shown |= field->visibility_bit;
  }
  return shown;
}

bool mt_visibility_sees_entity(mt_room *room, const mt_seat *viewer, const mt_entity *entity) {
  return mt_visibility_allows(room, &room->schema->kinds.items[entity->kind].visible, viewer,
                              mt_sighted_entity(entity));
}

bool mt_visibility_sees(mt_room *room, const mt_seat *viewer, uint32_t id) {
  const mt_entity *entity = mt_world_find(room->world, id);
  return entity && mt_visibility_sees_entity(room, viewer, entity);
}

bool mt_visibility_hides_entities(const mt_room *room) {
  MT_EACH (kind, &room->schema->kinds) {
    if (kind->visible.audience != MT_VISIBLE_ALL)
      return true;
  }
  return false;
}
