#include "room/task_load.h"

#include "modes/tasks.h"
#include "room/loader.h"
#include "room/task.h"
#include "room/task_index.h"
#include "room/timer_queue.h"

/* The stack, while one task is looked at. PLACES has a table of places for each saved outline. */
enum { LOADER = 1, PLACES, RECORD, OUTLINE, NAME, TASK };

static void set_due(lua_State *L, mt_timer *timer, double due) {
  timer->due = due;
  mt_task_set_time(L, RECORD, MT_TASK_DUE, due);
}

static mt_edit_note *note(lua_State *L, mt_edit_effect effect) {
  return mt_edit_note_add(mt_room_of(L), effect, "task \"%s\"", lua_tostring(L, NAME));
}

static void hold(lua_State *L, mt_timer *timer) {
  bool is_new = !mt_task_has(L, RECORD, MT_TASK_HELD);
  if (is_new) {
    mt_task_set_time(L, RECORD, MT_TASK_HELD, timer->due);
    set_due(L, timer, mt_room_of(L)->time + MT_ASIDE_SECONDS);
  }
  mt_edit_note *about = note(L, MT_EDIT_SET_ASIDE);
  if (about) {
    about->until = mt_max(about->until, timer->due);
    about->is_new |= is_new;
  }
}

static void release(lua_State *L, mt_timer *timer) {
  if (!mt_task_has(L, RECORD, MT_TASK_HELD))
    return;
  set_due(L, timer, mt_task_time(L, RECORD, MT_TASK_HELD));
  mt_task_clear(L, RECORD, MT_TASK_HELD);
  note(L, MT_EDIT_RESTORED);
}

/* 0 if it has gone. */
static lua_Integer find_place(lua_State *L, int new_outline, lua_Integer place) {
  lua_pushvalue(L, OUTLINE);
  if (lua_rawget(L, PLACES) == LUA_TNIL) {
    mt_tasks_push_places(mt_room_of(L)->program, OUTLINE, new_outline);
    lua_pushvalue(L, OUTLINE);
    lua_pushvalue(L, -2);
    lua_rawset(L, PLACES);
  }
  lua_rawgeti(L, -1, place);
  return lua_tointeger(L, -1);
}

static _Noreturn void refuse_edit(lua_State *L, lua_Integer place) {
  const char *wait = lua_rawgeti(L, OUTLINE, place) == LUA_TSTRING ? lua_tostring(L, -1) : "?";
  lua_getfield(L, TASK, "site");
  mt_vm_raise(L,
              "%s: the task \"%s\" is waiting at %.200s, and after this edit no wait is clearly "
              "that one. Undo the edit, give that wait a label, as in wait(2, \"rest\"), save, and "
              "edit again; or add { restart = true } after the task's function to start it over",
              lua_tostring(L, -1), lua_tostring(L, NAME), wait);
}

static void restart(lua_State *L, mt_timer *timer) {
  mt_task_stop_waiting(L, RECORD, timer->id);
  mt_task_clear(L, RECORD, MT_TASK_PLACE);
  mt_task_clear(L, RECORD, MT_TASK_LOCALS);
  mt_task_clear(L, RECORD, MT_TASK_ANSWER);
  set_due(L, timer, 0);
}

/* Whether the wait at `place` in the new code could be ended by what the task is waiting for. */
static bool suits(lua_State *L, lua_Integer place) {
  if (mt_task_has(L, RECORD, MT_TASK_CHILD) || mt_task_has(L, RECORD, MT_TASK_ANSWER))
    return true; /* work that is under way, or done, isn't thrown away */
  mt_tasks_push_about_wait(L, TASK, place, "call");
  const char *call = lua_tostring(L, -1);
  if (!mt_task_push_table(L, RECORD, MT_TASK_EVENT))
    return strcmp(call, "wait") == 0;
  if (strcmp(call, "wait_for") != 0 || lua_rawgeti(L, -1, MT_TASK_EVENT_NAME) != LUA_TSTRING)
    return false;
  if (mt_tasks_push_about_wait(L, TASK, place, "subject") == LUA_TNIL)
    return strchr(lua_tostring(L, -2), '.') != NULL; /* a core event needs its name written out */
  return lua_rawequal(L, -1, -2);
}

/* Has the task go back to its wait in this tick, and make the call that is there now. */
static void wait_again(lua_State *L, mt_timer *timer) {
  if (!mt_task_push_table(L, RECORD, MT_TASK_LOCALS))
    mt_vm_raise(L, "the saved state is damaged");
  lua_pushliteral(L, "(wait again)"); /* see modes/compiler/expressions.lua */
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  mt_task_stop_waiting(L, RECORD, timer->id);
  set_due(L, timer, 0);
}

static void go_to_place(lua_State *L, mt_timer *timer, int new_outline, lua_Integer place) {
  lua_rawgeti(L, OUTLINE, mt_task_integer(L, RECORD, MT_TASK_PLACE));
  lua_rawgeti(L, new_outline, place);
  bool is_edited = !lua_rawequal(L, -1, -2);
  mt_task_set_integer(L, RECORD, MT_TASK_PLACE, place);
  if (is_edited && !suits(L, place))
    wait_again(L, timer);
}

static void move(lua_State *L, mt_timer *timer) {
  mt_tasks_push_outline(L, TASK);
  int new_outline = lua_gettop(L);
  lua_Integer place = mt_task_integer(L, RECORD, MT_TASK_PLACE);
  lua_Integer found = place ? find_place(L, new_outline, place) : 0;
  lua_getfield(L, TASK, "restart");
  if (found)
    go_to_place(L, timer, new_outline, found);
  else if (!place || lua_toboolean(L, -1))
    restart(L, timer);
  else
    refuse_edit(L, place);
  lua_pushvalue(L, new_outline);
  lua_rawseti(L, RECORD, MT_TASK_OUTLINE);
}

static void load_task(lua_State *L, const mt_loader *loader, mt_timer *timer) {
  if (!mt_task_push_table(L, RECORD, MT_TASK_OUTLINE))
    mt_vm_raise(L, "the saved state is damaged");
  lua_pushliteral(L, "name");
  if (lua_rawget(L, OUTLINE) != LUA_TSTRING)
    mt_vm_raise(L, "the saved state is damaged");
  lua_pushvalue(L, NAME);
  bool is_declared = mt_tasks_find(loader->room->program) != NULL;
  lua_rawgeti(L, RECORD, MT_TASK_OWNER);
  const mt_handle *owner = mt_handle_at(L, -1);
  bool has_owner = !owner || mt_subject_is_live(loader->room, owner);
  if (!has_owner && (owner->type != MT_HANDLE_ENTITY || !mt_load_is_absent(loader, owner->id))) {
    mt_task_end(L, timer->id);
    return;
  }
  if (is_declared && has_owner) {
    release(L, timer);
    move(L, timer);
  } else {
    hold(L, timer);
  }
  mt_task_index_add(L, RECORD, timer->id, MT_TASK_OWNER);
  mt_task_index_add(L, RECORD, timer->id, MT_TASK_EVENT);
}

int mt_load_tasks(lua_State *L) {
  const mt_loader *loader = lua_touserdata(L, LOADER);
  mt_room *room = loader->room;
  luaL_checkstack(L, 3 * LUA_MINSTACK, NULL);
  lua_newtable(L);
  mt_timer_sort_by_id(room->timers.items, room->timers.count); /* a restart ends the children */
  MT_EACH (timer, &room->timers) {
    if (timer->is_task && mt_timer_push(L, timer->id))
      load_task(L, loader, timer);
    lua_settop(L, PLACES);
  }
  mt_timer_tidy(L);
  return 0;
}

int mt_task_renew_held(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_timer_tidy(L);
  MT_EACH (timer, &room->timers) {
    lua_settop(L, RECORD - 1);
    if (timer->is_task && mt_timer_push(L, timer->id) && mt_task_has(L, RECORD, MT_TASK_HELD))
      set_due(L, timer, room->time + MT_ASIDE_SECONDS);
  }
  mt_timer_tidy(L);
  return 0;
}
