#include "room/argument.h"
#include "room/field.h"
#include "room/loader.h"
#include "room/subject.h"
#include "vm/convert.h"
#include "wire/field.h"

static const mt_field *find(const mt_record *record, const char *name) {
  return name ? mt_record_find(record, mt_bytes_of_text(name)) : NULL;
}

const mt_field *mt_migrate_field(const mt_field *field, const mt_record *old,
                                 const mt_record *record) {
  if (old == record)
    return field;
  MT_EACH (renamed, record) {
    if (renamed->was && strcmp(renamed->was, field->name) == 0 && !find(old, renamed->name))
      return renamed;
  }
  const mt_field *same = find(record, field->name);
  /* Rolling back undoes a rename. */
  return same || find(old, field->was) ? same : find(record, field->was);
}

static const mt_kind *find_kind(const mt_schema *schema, const char *name) {
  return name ? mt_schema_kind(schema, mt_bytes_of_text(name)) : NULL;
}

const mt_kind *mt_migrate_kind(const mt_kind *kind, const mt_schema *old, const mt_schema *schema) {
  if (old == schema)
    return kind;
  MT_EACH (renamed, &schema->kinds) {
    if (renamed->was && strcmp(renamed->was, kind->name) == 0 && !find_kind(old, renamed->name))
      return renamed;
  }
  const mt_kind *same = find_kind(schema, kind->name);
  return same || find_kind(old, kind->was) ? same : find_kind(schema, kind->was);
}

static bool is_out_of_memory(const mt_error *reason) {
  mt_error model;
  mt_fail_memory(&model);
  return strcmp(reason->text, model.text) == 0;
}

bool mt_migrate_fits(mt_loader *loader, const mt_field *old, const mt_value *original,
                     const mt_field *field, mt_value *value) {
  mt_error reason;
  reason.text[0] = '\0';
  if (mt_field_convert(old, original, field, value, &reason))
    return true;
  mt_value_clear(value);
  loader->out_of_memory |= !reason.text[0] || is_out_of_memory(&reason);
  return false;
}

static bool convert(mt_loader *loader, const char *owner, const mt_field *old,
                    const mt_value *saved, const mt_field *field, mt_value *value) {
  mt_error reason;
  if (mt_field_convert(old, saved, field, value, &reason))
    return true;
  mt_value_clear(value);
  if (old == field)
    return mt_fail(loader->error, "can't load %s.%s: %s", owner, field->name, reason.text);
  if (loader->migrating)
    return true;
  mt_error_set(loader->error,
               "%s.%s changed from %s%s to %s%s, and a value in a live room would be lost: %s; "
               "add a game.migrate that sets it from old(object).%s",
               owner, field->name, old->list ? "a list of " : "", mt_type_name(old->type),
               field->list ? "a list of " : "", mt_type_name(field->type), reason.text, old->name);
  mt_program_blame_field(loader->room->program, owner, field->name, loader->error);
  return false;
}

const mt_field *mt_migrate_read(mt_reader *in, const mt_record *record, mt_value *value) {
  mt_bytes name = mt_read_sized(in);
  if (name.size == 0)
    return NULL;
  const mt_field *field = mt_record_find(record, name);
  in->failed |= !field || !mt_value_load(value, in);
  return in->failed ? NULL : field;
}

bool mt_migrate_values(mt_loader *loader, const char *owner, const mt_record *old,
                       const mt_record *record, mt_value *values) {
  mt_value saved = {0};
  bool converted = true;
  for (const mt_field *field; converted && (field = mt_migrate_read(&loader->in, old, &saved));) {
    const mt_field *renamed = values ? mt_migrate_field(field, old, record) : NULL;
    if (renamed)
      converted = convert(loader, owner, field, &saved, renamed, &values[renamed - record->items]);
  }
  mt_value_clear(&saved);
  return converted && (!loader->in.failed || mt_load_fail_damaged(loader));
}

static uint64_t key_of(mt_handle handle) {
  return (uint64_t)handle.type << 32 | handle.id;
}

bool mt_migrate_object(mt_loader *loader, mt_saved_values saved, const char *owner,
                       const mt_record *record, mt_value *values) {
  saved.bytes = loader->in.rest;
  if (loader->migrating || mt_loader_schema_changed(loader)) {
    mt_slot *slot = mt_table_put(&loader->saved_by_owner, key_of(saved.object));
    if (!slot || !mt_array_push(&loader->saved_values, saved))
      return mt_fail_memory(loader->error);
    slot->number = loader->saved_values.count - 1;
  }
  if (!mt_migrate_values(loader, owner, saved.record, record, values))
    return false;
  if (values)
    loader->room->packed_bytes += mt_field_packed_bytes(record, values);
  return true;
}

const mt_saved_values *mt_migrate_saved(const mt_loader *loader, mt_handle object) {
  const mt_slot *slot = mt_table_find(&loader->saved_by_owner, key_of(object));
  return slot ? &loader->saved_values.items[slot->number] : NULL;
}

bool mt_migrate_is_due(const mt_loader *loader, const mt_handler *migration) {
  for (mt_reader done = mt_reader_of(loader->migrations_done); mt_reader_more(&done);) {
    if (mt_bytes_is(mt_read_sized(&done), migration->id))
      return false;
  }
  return true;
}

/* A migration may arrive an edit later than the removal of the field that it reads. */
static bool index_aside_values(mt_loader *loader) {
  MT_EACH (removal, &loader->room->aside.removals) {
    MT_EACH_ASIDE (item, &removal->objects) {
      const mt_record *record;
      const mt_field *field = mt_removal_field(removal, &item, &record);
      if (!field || item.type != MT_ASIDE_VALUE ||
          !mt_removal_subject(loader->room, removal, &item, &(mt_subject){0}))
        continue;
      mt_slot *first = mt_table_put(&loader->aside_by_owner, key_of(item.object));
      if (!first ||
          !mt_array_push(&loader->aside_values, (mt_aside_value){field, item.data, first->number}))
        return mt_fail_memory(loader->error);
      first->number = loader->aside_values.count;
    }
  }
  return true;
}

/* Into the table on top, the newest first, and none over what is there. */
static void add_aside_values(lua_State *L, mt_loader *loader, mt_handle object) {
  const mt_slot *first = mt_table_find(&loader->aside_by_owner, key_of(object));
  for (size_t next = first ? first->number : 0; next > 0;) {
    const mt_aside_value *aside = &loader->aside_values.items[next - 1];
    mt_reader in = mt_reader_of(aside->bytes);
    if (lua_getfield(L, -1, aside->field->name) == LUA_TNIL &&
        mt_value_load(&loader->old_value, &in)) {
      mt_convert_push_value(L, aside->field, &loader->old_value);
      lua_setfield(L, -3, aside->field->name);
    }
    lua_pop(L, 1);
    next = aside->next;
  }
}

/* This is `old(object)`. */
static int push_old_fields(lua_State *L) {
  mt_loader *loader = mt_room_of(L)->loader;
  const mt_handle *object = mt_handle_at(L, 1);
  if (!loader)
    mt_vm_raise(L, "old(object) works only while its migration runs");
  if (!object || object->type == MT_HANDLE_INPUT)
    mt_argument_refuse(L, 1, "the argument of old()", "the room, a player or an entity");
  lua_newtable(L);
  add_aside_values(L, loader, *object);
  const mt_saved_values *saved = mt_migrate_saved(loader, *object);
  if (!saved)
    return 1; /* it is newer than the reload */
  MT_EACH (field, saved->record) {
    mt_convert_push_value(L, field, &field->fallback);
    lua_setfield(L, -2, field->name);
  }
  mt_reader in = mt_reader_of(saved->bytes);
  for (const mt_field *field; (field = mt_migrate_read(&in, saved->record, &loader->old_value));) {
    mt_convert_push_value(L, field, &loader->old_value);
    lua_setfield(L, -2, field->name);
  }
  return 1;
}

static int call_migration(lua_State *L) {
  const mt_handler *migration = lua_touserdata(L, 1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, migration->function);
  lua_pushcfunction(L, push_old_fields);
  lua_call(L, 1, 0);
  return 0;
}

bool mt_migrate_run(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_buffer *done = &room->migrations_done;
  mt_buffer_clear(done);
  mt_buffer_append(done, loader->migrations_done.data, loader->migrations_done.size);
  bool migrated = !loader->migrating || index_aside_values(loader);
  room->loader = loader;
  MT_EACH (migration, &room->program->migrations) {
    if (!migrated || !mt_migrate_is_due(loader, migration))
      continue;
    mt_buffer_sized(done, mt_bytes_of_text(migration->id));
    room->handler = migration;
    migrated = !room->started || mt_vm_enter(room->vm, call_migration, (void *)migration,
                                             loader->error) == MT_OUTCOME_OK;
  }
  room->handler = NULL;
  room->loader = NULL;
  return migrated && (!done->failed || mt_fail_memory(loader->error));
}
