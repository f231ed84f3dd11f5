#include "room/debugging.h"

#include "modes/loaded.h"
#include "room/subject.h"
#include "room/task.h"
#include "room/timer_queue.h"

mt_room *mt_room_of_vm(const mt_vm *vm) {
  return vm->host.is_live == mt_subject_is_live ? vm->host.owner : NULL;
}

uint64_t mt_room_running_task(const mt_room *room) {
  return room->task ? room->task->id : 0;
}

bool mt_room_has_task(const mt_room *room, uint64_t id) {
  lua_State *L = room->vm->L;
  if (!room->program || !lua_checkstack(L, 2))
    return false;
  bool has = mt_timer_push(L, id);
  lua_pop(L, 1);
  return has;
}

bool mt_room_only_look(mt_room *room, bool on) {
  bool before = room->observing;
  room->observing = on;
  return before;
}

void mt_room_push_members(lua_State *L, int index) {
  mt_subject subject;
  if (mt_subject_find(mt_room_of(L), mt_handle_at(L, index), &subject)) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, subject.members);
    return;
  }
  lua_newtable(L);
  lua_pushboolean(L, true);
  lua_setfield(L, -2, "valid");
}

static void set_players_and_entities(lua_State *L, const mt_room *room) {
  lua_newtable(L);
  for (size_t i = 0; i < room->seats.count; i++) {
    mt_subject_push_seat(L, room->seats.items[i], MT_HANDLE_PLAYER);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "players");
  size_t count;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    mt_subject_push_live(L, MT_HANDLE_ENTITY, entities[i].id);
    lua_rawseti(L, -2, entities[i].id);
  }
  lua_setfield(L, -2, "entities");
}

/* By id. mt_room_inspect would sort the queue, which may be in use. */
static void set_queue(lua_State *L, const mt_room *room, const char *name, bool tasks) {
  lua_newtable(L);
  MT_EACH (timer, &room->timers) {
    int top = lua_gettop(L);
    if (timer->is_task == tasks && mt_timer_push_current(L, timer)) {
      lua_newtable(L);
      if (tasks) {
        lua_rawgeti(L, top + 1, MT_TASK_OUTLINE);
        lua_getfield(L, -1, "name");
        lua_setfield(L, top + 2, "task");
        lua_rawgeti(L, -1, mt_task_integer(L, top + 1, MT_TASK_PLACE));
        lua_setfield(L, top + 2, "waits_at");
        lua_rawgeti(L, top + 1, MT_TASK_LOCALS);
      } else {
        lua_pushvalue(L, top + 1);
      }
      lua_setfield(L, top + 2, tasks ? "locals" : "call");
      if (timer->due < MT_TASK_NEVER) {
        lua_pushnumber(L, timer->due - room->time);
        lua_setfield(L, top + 2, "seconds_left");
      }
      lua_settop(L, top + 2);
      lua_rawseti(L, top, (lua_Integer)timer->id);
    }
    lua_settop(L, top);
  }
  lua_setfield(L, -2, name);
}

void mt_room_push_overview(lua_State *L) {
  const mt_room *room = mt_room_of(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  if (room->vm->phase == MT_PHASE_LOADING)
    return;
  mt_subject_push_live(L, MT_HANDLE_ROOM, 0);
  lua_getfield(L, -1, "state");
  lua_setfield(L, -3, "state");
  lua_setfield(L, -2, "room");
  set_players_and_entities(L, room);
  set_queue(L, room, "timers", false);
  set_queue(L, room, "tasks", true);
}

void mt_room_push_globals(lua_State *L) {
  const mt_vm *vm = mt_vm_of(L);
  if (vm->phase == MT_PHASE_LOADING)
    lua_pushglobaltable(L);
  else
    mt_loaded_push_member(mt_program_of(vm), "globals");
}
