#include "room/topic.h"

#include "room/dispatch.h"
#include "vm/convert.h"

#define PREFIX "topic "

void mt_topic_announce(mt_room *room) {
  if (room->told_topics)
    return;
  mt_buffer *topics = &room->scratch;
  mt_buffer_clear(topics);
  MT_EACH (handler, &room->program->handlers) {
    if (handler->kind == MT_HANDLER_EVENT && strncmp(handler->event, PREFIX, strlen(PREFIX)) == 0)
      mt_buffer_sized(topics, mt_bytes_of_text(handler->event + strlen(PREFIX)));
  }
  room->told_topics =
      !topics->failed &&
      (topics->size == 0 ||
       mt_batch_add(&room->effects, MT_EFFECT_LISTEN, room->last_message, mt_buffer_bytes(topics)));
}

int mt_topic_take_message(lua_State *L) {
  enum { EVENT = 1, MESSAGE };
  mt_room *room = mt_room_of(L);
  const mt_item *event = lua_touserdata(L, EVENT);
  room->last_message = event->id;
  if (event->data.size == 0)
    return 0;
  mt_convert_push_packed_any(L, event->data);
  luaL_checktype(L, MESSAGE, LUA_TTABLE);
  lua_rawgeti(L, MESSAGE, 1);
  const char *name = lua_pushfstring(L, PREFIX "%s", luaL_checkstring(L, -1));
  lua_rawgeti(L, MESSAGE, 2);
  lua_rawgeti(L, MESSAGE, 3);
  mt_dispatch(L, mt_program_event(room->program, mt_bytes_of_text(name)), 2, 0);
  return 0;
}
