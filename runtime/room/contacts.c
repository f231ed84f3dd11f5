#include "room/contacts.h"

#include "room/dispatch.h"
#include "room/report.h"
#include "room/subject.h"

static bool is_wanted(const mt_room *room) {
  const mt_handlers *on = room->program->on;
  return on[MT_ON_TOUCH].count > 0 || on[MT_ON_UNTOUCH].count > 0;
}

static void tell(lua_State *L, uint32_t a, uint32_t b, bool touching) {
  const mt_room *room = mt_room_of(L);
  mt_handlers handlers = room->program->on[touching ? MT_ON_TOUCH : MT_ON_UNTOUCH];
  if (!mt_world_find(room->world, a) || !mt_world_find(room->world, b) ||
      !mt_world_tell_touch(room->world, a, b, touching) || handlers.count == 0)
    return;
  mt_subject_push_live(L, MT_HANDLE_ENTITY, a);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, b);
  mt_dispatch(L, handlers, 2, 2);
}

static void tell_all(lua_State *L, const mt_pairs *pairs, bool touching) {
  mt_room *room = mt_room_of(L);
  uint32_t spent = mt_dispatch_time_spent(room);
  MT_EACH (pair, pairs) {
    tell(L, pair->a, pair->b, touching);
    tell(L, pair->b, pair->a, touching);
  }
  if (room->program->on[touching ? MT_ON_TOUCH : MT_ON_UNTOUCH].count == 0)
    mt_dispatch_discount(room, spent); /* it was all the world's bookkeeping */
}

static int announce(lua_State *L) {
  mt_room *room = mt_room_of(L);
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
  tell_all(L, &touches->ended, false);
  tell_all(L, &touches->began, true);
  return 0;
}

void mt_contacts_announce(mt_room *room) {
  if (is_wanted(room))
    mt_dispatch_guard(room, announce, NULL);
  else
    mt_world_forget_touches(room->world);
}

void mt_contacts_announce_last(lua_State *L) {
  mt_room *room = mt_room_of(L);
  if (!is_wanted(room))
    return;
  uint32_t spent = mt_dispatch_time_spent(room);
  const mt_touches *touches = mt_world_touch_last(room->world);
  mt_dispatch_discount(room, spent);
  tell_all(L, &touches->began, true);
}

static int tell_partners(lua_State *L) {
  uint32_t id = *(const uint32_t *)lua_touserdata(L, 1);
  for (uint32_t other = 0; (other = mt_world_next_partner(mt_room_of(L)->world, id, other)) != 0;) {
    mt_pair pair = {.a = id < other ? id : other, .b = id < other ? other : id};
    tell(L, pair.a, pair.b, false);
    tell(L, pair.b, pair.a, false);
  }
  return 0;
}

void mt_contacts_end(mt_room *room, uint32_t id) {
  if (room->program->on[MT_ON_UNTOUCH].count > 0 && mt_world_next_partner(room->world, id, 0))
    mt_dispatch_guard(room, tell_partners, &id);
}
