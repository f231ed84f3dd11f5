#include "room/profile_migration.h"

#include "room/subject.h"
#include "vm/convert.h"
#include "vm/lazy.h"

static const char STORED_KEY[] = "mt.migrations";

/* They are the handlers of an event that no script can name, in the order of declaring. */
static mt_handlers migrations_of(const mt_room *room) {
  return mt_program_event(room->program, mt_bytes_of_text("migrate_profile"));
}

/* Its id is its event, a space and its name. */
static mt_bytes name_of(const mt_handler *migration) {
  return mt_bytes_of_text(migration->id + strlen(migration->event) + 1);
}

static bool is_due(const mt_handler *migration, const mt_buffer *done) {
  for (mt_reader names = mt_reader_of(mt_buffer_bytes(done)); mt_reader_more(&names);) {
    if (mt_bytes_equal(mt_read_sized(&names), name_of(migration)))
      return false;
  }
  return true;
}

static bool is_any_due(const mt_room *room, const mt_buffer *done) {
  mt_handlers migrations = migrations_of(room);
  MT_EACH (migration, &migrations) {
    if (is_due(migration, done))
      return true;
  }
  return false;
}

static void mark(lua_State *L, mt_buffer *done, mt_bytes name) {
  mt_buffer_sized(done, name);
  if (done->failed)
    mt_vm_raise_memory(L);
}

void mt_profile_mark_new(lua_State *L, mt_buffer *done) {
  mt_handlers migrations = migrations_of(mt_room_of(L));
  MT_EACH (migration, &migrations)
    mark(L, done, name_of(migration));
}

void mt_profile_push_stored(lua_State *L, const msgpack_object *stored) {
  if (mt_object_is_nil(stored))
    lua_newtable(L);
  else
    mt_convert_push_any(L, stored);
  if (mt_map_get(stored, STORED_KEY)) {
    lua_pushnil(L);
    lua_setfield(L, -2, STORED_KEY);
  }
}

void mt_profile_add_migrations(lua_State *L, const mt_seat *seat) {
  if (seat->migrations.size == 0)
    return;
  mt_lazy_complete(L, -1);
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, -3); lua_rawset(L, -4)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  lua_newtable(L);
  mt_reader names = mt_reader_of(mt_buffer_bytes(&seat->migrations));
  for (lua_Integer i = 1; mt_reader_more(&names); i++) {
    mt_bytes name = mt_read_sized(&names);
    lua_pushlstring(L, name.size > 0 ? (const char *)name.data : "", name.size);
    lua_rawseti(L, -2, i);
  }
  lua_setfield(L, -2, STORED_KEY);
  lua_remove(L, -2);
}

/* On the profile on top of the stack. A migration that returns a table replaces it. */
static void run_due(lua_State *L, mt_buffer *done) {
  mt_room *room = mt_room_of(L);
  mt_handlers migrations = migrations_of(room);
  MT_EACH (migration, &migrations) {
    if (!is_due(migration, done))
      continue;
    room->handler = migration;
    lua_rawgeti(L, LUA_REGISTRYINDEX, migration->function);
    lua_pushvalue(L, -2);
    lua_call(L, 1, 1);
    lua_remove(L, lua_istable(L, -1) ? -2 : -1);
    mark(L, done, name_of(migration));
  }
}

void mt_profile_migrate_stored(lua_State *L, const msgpack_object *stored, mt_buffer *done,
                               mt_buffer *out) {
  if (mt_object_is_nil(stored)) {
    mt_profile_mark_new(L, done);
    return;
  }
  const msgpack_object *names = mt_map_get(stored, STORED_KEY);
  for (size_t i = 0; i < mt_list_count(names); i++)
    mark(L, done, mt_object_bytes(mt_list_at(names, i)));
  if (!is_any_due(mt_room_of(L), done))
    return;
  mt_profile_push_stored(L, stored);
  run_due(L, done);
  mt_convert_pack_any(L, -1, "the profile that game.migrate_profile made",
                      mt_vm_of(L)->limits.profile_bytes, out);
  lua_pop(L, 1);
}

static int migrate_seat(lua_State *L) {
  mt_seat *seat = lua_touserdata(L, 1);
  mt_subject_push_seat(L, seat, MT_HANDLE_PLAYER);
  if (lua_getiuservalue(L, -1, MT_SLOT_PROFILE) != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_newtable(L);
  }
  run_due(L, &seat->migrations);
  lua_setiuservalue(L, -2, MT_SLOT_PROFILE);
  return 0;
}

bool mt_profile_migrate_seated(mt_room *room, mt_error *error) {
  bool migrated = true;
  for (size_t i = 0; migrated && i < room->seats.count; i++) {
    mt_seat *seat = room->seats.items[i];
    migrated = !is_any_due(room, &seat->migrations) ||
               mt_vm_enter(room->vm, migrate_seat, seat, error) == MT_OUTCOME_OK;
  }
  room->handler = NULL;
  return migrated;
}
