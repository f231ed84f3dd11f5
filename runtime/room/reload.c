/* Loading a state into a room, and what scripts are told afterwards. */
#include "base/hash.h"
#include "room/dispatch.h"
#include "room/entity.h"
#include "room/field.h"
#include "room/loader.h"
#include "room/profile_migration.h"
#include "room/roster.h"

/* Whether the handler has yet to run for the seat of that serial, or with 0 for the room. */
static bool must_catch_up(const mt_loader *loader, const mt_handler *handler, uint32_t serial) {
  MT_EACH (back, &loader->returned_handlers) {
    if (back->handler == handler && back->missed && (serial == 0 || serial > back->seats_made))
      return true;
  }
  if (!handler->catch_up || !handler->id)
    return false;
  MT_EACH (old, &loader->handlers) {
    if (mt_bytes_is(old->id, handler->id))
      return false;
  }
  MT_EACH (back, &loader->returned_handlers) {
    if (back->handler == handler && !back->missed)
      return serial > back->seats_made;
  }
  return true;
}

static int catch_up(lua_State *L) {
  const mt_loader *loader = lua_touserdata(L, 1);
  mt_room *room = loader->room;
  size_t already_there = room->seats.count;
  MT_EACH (handler, &room->program->on[MT_ON_START]) {
    if (must_catch_up(loader, handler, 0))
      mt_dispatch_call(L, handler, 0, 0);
  }
  for (size_t i = 0; i < already_there; i++) {
    MT_EACH (handler, &room->program->on[MT_ON_JOIN]) {
      if (!must_catch_up(loader, handler, room->seats.items[i]->serial))
        continue;
      mt_roster_push_joining(L, room->seats.items[i]);
      mt_dispatch_call(L, handler, MT_JOIN_ARGUMENTS, 0);
    }
  }
  return 0;
}

static bool run_handlers(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_budget budget;
  mt_budget_begin(&budget, room->vm, room->vm->limits.load_cpu_ms);
  room->budget = &budget;
  bool map_changed = mt_room_map_hash(room) != loader->map_hash;
  bool migrated = mt_profile_migrate_seated(room, loader->error) && mt_migrate_run(loader);
  if (migrated && room->started && !room->closed) {
    mt_budget_renew(&budget, room->vm->limits.tick_cpu_ms);
    MT_EACH (id, &loader->displaced)
      mt_entity_destroy(room, *id);
    mt_dispatch_guard(room, catch_up, loader);
    if (map_changed)
      mt_dispatch_guard(room, mt_room_announce_map, NULL);
    if (loader->reason == MT_LOAD_RELOAD)
      mt_dispatch_event(room, MT_ON_RELOAD);
    mt_field_close_all(room);
  }
  room->budget = NULL;
  mt_budget_end(&budget);
  return migrated;
}

/* Saving and loading take memory of their own, which a full room must not lack: it would be lost.
 * Returns the limits to put back. */
static mt_limits widen_limits(mt_room *room) {
  mt_limits *limits = &room->vm->limits, usual = *limits;
  limits->room_memory_bytes = (uint32_t)mt_min(2.0 * usual.room_memory_bytes, UINT32_MAX);
  if (limits->state_bytes < limits->room_memory_bytes)
    limits->state_bytes = limits->room_memory_bytes;
  return usual;
}

static bool is_past_memory(const mt_vm *vm) {
  return vm->memory + vm->outside > vm->limits.room_memory_bytes;
}

static bool restore_state(mt_loader *loader) {
  mt_vm *vm = loader->room->vm;
  mt_limits usual = widen_limits(loader->room);
  bool loaded = mt_load_state(loader);
  vm->limits = usual;
  if (loaded && is_past_memory(vm))
    lua_gc(vm->L, LUA_GCCOLLECT);
  if (loaded && is_past_memory(vm))
    return mt_fail(loader->error, "out of memory: a room may use %u bytes (room_memory_bytes)",
                   usual.room_memory_bytes);
  return loaded;
}

static bool load(mt_room *room, mt_bytes saved, const mt_schema *known, mt_load_reason reason,
                 mt_buffer *effects, mt_error *error) {
  mt_loader loader = {
      .room = room, .in = mt_reader_of(saved), .known = known, .error = error, .reason = reason};
  bool loaded = (reason == MT_LOAD_RESTORE ? restore_state(&loader) : mt_load_state(&loader)) &&
                run_handlers(&loader);
  if (loaded)
    mt_room_flush_effects(room, effects);
  mt_schema_free(loader.parsed);
  mt_removal_free(&loader.removal);
  mt_table_free(&loader.absent);
  mt_table_free(&loader.returned);
  mt_table_free(&loader.aside_by_owner);
  mt_array_free(&loader.aside_values);
  mt_array_free(&loader.displaced);
  mt_array_free(&loader.returned_handlers);
  mt_array_free(&loader.new_handlers);
  mt_array_free(&loader.handlers);
  mt_array_free(&loader.gone);
  mt_array_free(&loader.saved_values);
  mt_table_free(&loader.saved_by_owner);
  mt_value_clear(&loader.old_value);
  return loaded;
}

bool mt_room_load(mt_room *room, mt_bytes saved, mt_load_reason reason, mt_buffer *effects,
                  mt_error *error) {
  return load(room, saved, NULL, reason, effects, error);
}

bool mt_room_checkpoint(mt_room *room, mt_buffer *out, mt_error *error) {
  mt_limits usual = widen_limits(room);
  bool saved = mt_room_save(room, out, error);
  room->vm->limits = usual;
  return saved;
}

bool mt_room_take_over(mt_room *room, mt_room *old, mt_buffer *effects, mt_error *error) {
  mt_buffer saved = {0};
  room->profiling = old->profiling;
  bool taken = mt_room_save(old, &saved, error) &&
               load(room, mt_buffer_bytes(&saved), old->schema, MT_LOAD_RELOAD, effects, error);
  mt_buffer_free(&saved);
  return taken;
}
