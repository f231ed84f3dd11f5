#include "room/listing.h"

#include "room/argument.h"
#include "room/dispatch.h"
#include "room/report.h"
#include "vm/convert.h"

mt_tags mt_listing_check_tags(lua_State *L, int index, const char *what) {
  mt_room *room = mt_room_of(L);
  mt_tags tags = {0};
  mt_error error;
  if (lua_isnil(L, index))
    return tags;
  if (!lua_istable(L, index))
    mt_argument_refuse(L, index, what, "a table, like { ranked = true }");
  mt_buffer_clear(&room->message);
  mt_convert_pack_any(L, index, what, room->vm->limits.packet_bytes, &room->message);
  if (!mt_tags_unpack(mt_buffer_bytes(&room->message), &tags, &error))
    mt_vm_raise(L, "%s: %s", what, error.text);
  return tags;
}

static int review(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_subject_push(L, MT_HANDLE_OF_ROOM, (mt_bytes){0});
  lua_getiuservalue(L, -1, MT_SLOT_TAGS);
  mt_tags tags = mt_listing_check_tags(L, lua_gettop(L), "room.tags");
  if (room->tags_reported && mt_bytes_equal(mt_tags_bytes(&tags), mt_tags_bytes(&room->tags)))
    return 0;
  room->tags = tags;
  room->tags_reported = true;
  mt_report_effect(room, MT_EFFECT_TAGS, 0, mt_tags_bytes(&tags));
  return 0;
}

void mt_listing_review(mt_room *room) {
  if (room->has_tags)
    mt_dispatch_guard(room, review, NULL);
}

static int set_tags(lua_State *L) {
  mt_subject_push(L, MT_HANDLE_OF_ROOM, (mt_bytes){0});
  mt_convert_push_packed_any(L, mt_tags_bytes(lua_touserdata(L, 1)));
  lua_setiuservalue(L, -2, MT_SLOT_TAGS);
  return 0;
}

bool mt_room_tag(mt_room *room, mt_tags tags, mt_error *error) {
  room->has_tags = tags.size > 0;
  return !room->has_tags || mt_vm_enter(room->vm, set_tags, &tags, error) == MT_OUTCOME_OK;
}
