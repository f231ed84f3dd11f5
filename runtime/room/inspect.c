/* Script state as a tree for people. It is cut short by depth, by breadth and in all, so cycles end
 * and a huge state stays cheap; and it runs no script and changes nothing. */
#include "base/text.h"
#include "modes/tasks.h"
#include "room/subject.h"
#include "room/task_record.h"
#include "room/timer.h"
#include "vm/keys.h"
#include "wire/pack.h"

enum { DEEPEST = 8, WIDEST = 200, LONGEST_TEXT = 500, MOST_BYTES = 256 << 10 };

typedef struct inspector {
  mt_buffer *out;
  size_t end; /* past this size, tables are no longer opened */
  const void *path[DEEPEST];
} inspector;

static void pack_as_text(lua_State *L, mt_buffer *out, int index) {
  const mt_handle *handle = mt_handle_at(L, index);
  char text[LONGEST_TEXT];
  if (handle) {
    snprintf(text, sizeof text, "<%s %u: %.*s%s>", mt_handle_name(handle->type), handle->id,
             MT_BYTES_ARGS(mt_subject_label(handle)),
             mt_subject_is_live(mt_room_of(L), handle) ? "" : ", gone");
  } else if (lua_isstring(L, index)) {
    size_t size;
    lua_pushvalue(L, index);
    const char *string = lua_tolstring(L, -1, &size);
    mt_text_copy(text, sizeof text, mt_bytes_of(string, size));
    if (!mt_text_is_utf8(mt_bytes_of_text(text)))
      snprintf(text, sizeof text, "<%zu bytes>", size);
    lua_pop(L, 1);
  } else if (lua_isboolean(L, index)) {
    snprintf(text, sizeof text, "%s", lua_toboolean(L, index) ? "true" : "false");
  } else {
    snprintf(text, sizeof text, "<%s>", luaL_typename(L, index));
  }
  mt_pack_text(out, text);
}

static void pack_value(lua_State *L, inspector *tree, int depth);

static void pack_table(lua_State *L, inspector *tree, int depth) {
  int table = lua_gettop(L);
  tree->path[depth] = lua_topointer(L, table);
  bool is_list = mt_keys_sequence(L, table) > 0;
  int count = mt_keys_push(L, table, 0), shown = count < WIDEST ? count : WIDEST;
  (is_list ? mt_pack_array : mt_pack_map)(tree->out, (size_t)shown + (shown < count));
  lua_settop(L, table + shown);
  for (int i = 1; i <= shown; i++) {
    if (!is_list)
      pack_as_text(L, tree->out, table + i);
    lua_pushvalue(L, table + i);
    lua_rawget(L, table);
    pack_value(L, tree, depth + 1);
  }
  if (shown < count) {
    if (!is_list)
      mt_pack_text(tree->out, "...");
    mt_pack_text(tree->out, lua_pushfstring(L, "<%d more>", count - shown));
  }
  lua_settop(L, table);
}

static bool may_open(lua_State *L, const inspector *tree, int depth) {
  for (int i = 0; i < depth; i++) {
    if (tree->path[i] == lua_topointer(L, -1))
      return false;
  }
  return depth < DEEPEST && tree->out->size < tree->end;
}

/* Pops it. */
static void pack_value(lua_State *L, inspector *tree, int depth) {
  if (lua_istable(L, -1) && may_open(L, tree, depth))
    pack_table(L, tree, depth);
  else if (lua_isinteger(L, -1))
    mt_pack_int(tree->out, lua_tointeger(L, -1));
  else if (lua_type(L, -1) == LUA_TNUMBER && isfinite(lua_tonumber(L, -1)))
    mt_pack_float(tree->out, lua_tonumber(L, -1));
  else if (lua_isboolean(L, -1))
    mt_pack_bool(tree->out, lua_toboolean(L, -1));
  else
    pack_as_text(L, tree->out, lua_gettop(L));
  lua_pop(L, 1);
}

static bool push_table(lua_State *L, mt_handle owner, int slot) {
  if (mt_subject_push_existing(L, owner)) {
    lua_getiuservalue(L, -1, slot);
    lua_remove(L, -2);
  }
  return lua_istable(L, -1);
}

static void pack_slot(lua_State *L, inspector *tree, const char *key, mt_handle owner, int slot) {
  mt_pack_text(tree->out, key);
  if (push_table(L, owner, slot)) {
    pack_value(L, tree, 0);
  } else {
    lua_pop(L, 1);
    mt_pack_map(tree->out, 0);
  }
}

static void pack_players(lua_State *L, inspector *tree, const mt_room *room) {
  mt_pack_array(tree->out, room->seats.count);
  MT_EACH (seat, &room->seats) {
    mt_handle handle = mt_handle_of_seat(*seat, MT_HANDLE_PLAYER);
    mt_pack_map(tree->out, 4);
    mt_pack_key_int(tree->out, "id", handle.id);
    mt_pack_key_text(tree->out, "name", (*seat)->player.name);
    pack_slot(L, tree, "state", handle, MT_SLOT_STATE);
    pack_slot(L, tree, "profile", handle, MT_SLOT_PROFILE);
  }
}

/* Only those that have state. */
static void pack_entities(lua_State *L, inspector *tree, const mt_room *room) {
  size_t count, start = tree->out->size, shown = 0;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  for (size_t i = 0; i < count && shown < WIDEST; i++) {
    mt_handle handle = mt_handle_of_entity(entities[i].id);
    bool has_state = push_table(L, handle, MT_SLOT_STATE);
    lua_pop(L, 1);
    if (!has_state)
      continue;
    mt_pack_map(tree->out, 3);
    mt_pack_key_int(tree->out, "id", handle.id);
    mt_pack_key_text(tree->out, "kind", room->schema->kinds.items[entities[i].kind].name);
    pack_slot(L, tree, "state", handle, MT_SLOT_STATE);
    shown++;
  }
  mt_pack_array_at(tree->out, start, shown);
}

static void pack_timer(lua_State *L, inspector *tree, const mt_timer *timer) {
  mt_pack_map(tree->out, 3);
  mt_pack_key_int(tree->out, "id", (int64_t)timer->id);
  mt_pack_key_number(tree->out, "seconds_left", timer->due - mt_room_of(L)->time);
  mt_pack_text(tree->out, "call");
  mt_timer_push(L, timer->id);
  pack_value(L, tree, 0);
}

/* Pops the value, and counts it unless it is nil. */
static size_t pack_member(lua_State *L, inspector *tree, const char *key) {
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    return 0;
  }
  mt_pack_text(tree->out, key);
  pack_value(L, tree, 0);
  return 1;
}

static void push_task_line(lua_State *L, int task) {
  lua_rawgeti(L, task, MT_TASK_OUTLINE);
  const mt_handler *handler = mt_tasks_find(mt_room_of(L)->program);
  if (!handler)
    return;
  mt_tasks_push_about_wait(L, lua_gettop(L), mt_task_integer(L, task, MT_TASK_PLACE), "line");
  lua_pushfstring(L, "%s:%I", handler->file,
                  lua_isnil(L, -1) ? handler->line : lua_tointeger(L, -1));
}

static void pack_task(lua_State *L, inspector *tree, const mt_timer *timer) {
  int task = lua_gettop(L) + 1, outline = task + 1;
  size_t start = tree->out->size, count = 1;
  bool is_held = mt_timer_push(L, timer->id) && mt_task_has(L, task, MT_TASK_HELD);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_rawgeti(L, task, MT_TASK_OUTLINE);
  lua_getfield(L, outline, "name");
  count += pack_member(L, tree, "task");
  push_task_line(L, task);
  count += pack_member(L, tree, "line");
  lua_rawgeti(L, outline, mt_task_integer(L, task, MT_TASK_PLACE));
  count += pack_member(L, tree, "waits_at");
  if (timer->due < MT_TASK_NEVER) {
    lua_pushnumber(L, mt_max(timer->due - mt_room_of(L)->time, 0));
    count += pack_member(L, tree, is_held ? "set_aside_for" : "seconds_left");
  }
  if (mt_task_push_table(L, task, MT_TASK_EVENT)) {
    lua_rawgeti(L, -1, MT_TASK_EVENT_NAME);
    count += pack_member(L, tree, "event");
    bool has_members = lua_rawgeti(L, -1, MT_TASK_EVENT_MATCH) != LUA_TNIL;
    if (has_members || lua_rawgeti(L, -2, MT_TASK_EVENT_VALUE) == LUA_TUSERDATA)
      count += pack_member(L, tree, "match");
  }
  lua_rawgeti(L, task, MT_TASK_CHILD);
  count += pack_member(L, tree, "child");
  lua_rawgeti(L, task, MT_TASK_OWNER);
  count += pack_member(L, tree, "owner");
  lua_rawgeti(L, task, MT_TASK_LOCALS);
  count += pack_member(L, tree, "locals");
  mt_pack_key_int(tree->out, "id", (int64_t)timer->id);
  mt_pack_map_at(tree->out, start, count);
  lua_settop(L, task - 1);
}

/* Those that are due soonest. */
static void pack_queue(lua_State *L, inspector *tree, const mt_room *room, bool tasks) {
  size_t start = tree->out->size, shown = 0;
  MT_EACH (timer, &room->timers) {
    if (timer->is_task == tasks && shown < WIDEST) {
      (tasks ? pack_task : pack_timer)(L, tree, timer);
      shown++;
    }
  }
  mt_pack_array_at(tree->out, start, shown);
}

static int inspect(lua_State *L) {
  inspector *tree = lua_touserdata(L, 1);
  const mt_room *room = mt_room_of(L);
  mt_pack_map(tree->out, 5);
  pack_slot(L, tree, "room", MT_HANDLE_OF_ROOM, MT_SLOT_STATE);
  mt_pack_text(tree->out, "players");
  pack_players(L, tree, room);
  mt_pack_text(tree->out, "entities");
  pack_entities(L, tree, room);
  mt_timer_tidy(L);
  mt_pack_text(tree->out, "timers");
  pack_queue(L, tree, room, false);
  mt_pack_text(tree->out, "tasks");
  pack_queue(L, tree, room, true);
  return 0;
}

bool mt_room_inspect(mt_room *room, mt_buffer *out, mt_error *error) {
  inspector tree = {.out = out, .end = out->size + MOST_BYTES};
  return mt_vm_enter(room->vm, inspect, &tree, error) == MT_OUTCOME_OK &&
         (!out->failed || mt_fail_memory(error));
}
