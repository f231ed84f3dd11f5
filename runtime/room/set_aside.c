/* The half of a load that keeps what the room's scripts have no place for. See aside.h. */
#include "room/loader.h"
#include "wire/field.h"

/* Adds the item, with the scratch buffer as its data. */
static void add_scratch(mt_loader *loader, mt_aside_item item) {
  mt_buffer *scratch = &loader->room->scratch;
  item.data = mt_buffer_bytes(scratch);
  mt_aside_add(&loader->removal.objects, item);
  loader->removal.objects.failed |= scratch->failed;
  mt_buffer_clear(scratch);
}

/* A link is an item of its own, since its two ends may come back at different times. */
static void cut_links(mt_loader *loader, mt_entity *entity) {
  bool leaving = mt_load_is_absent(loader, entity->id);
  mt_handle object = mt_handle_of_entity(entity->id);
  if (entity->target && (leaving || mt_load_is_absent(loader, entity->target))) {
    add_scratch(loader, (mt_aside_item){
                            .type = MT_ASIDE_TARGET, .object = object, .other = entity->target});
    entity->target = 0;
  }
  if (entity->parent && (leaving || mt_load_is_absent(loader, entity->parent))) {
    for (int axis = 0; axis < 3; axis++)
      mt_buffer_f64(&loader->room->scratch, entity->offset.at[axis]);
    add_scratch(loader, (mt_aside_item){
                            .type = MT_ASIDE_PARENT, .object = object, .other = entity->parent});
    mt_world_set_parent(loader->room->world, entity, NULL);
  }
}

bool mt_set_aside_entities(mt_loader *loader, mt_bytes world, const int32_t *kinds) {
  if (!mt_loader_schema_changed(loader))
    return true;
  mt_room *room = loader->room;
  mt_entity_list leaving = {0};
  bool listed = mt_world_list_removed(world, kinds, &leaving);
  MT_EACH (entity, &leaving)
    listed = listed && mt_table_put(&loader->absent, entity->id);
  mt_buffer_clear(&room->scratch);
  MT_EACH (entity, &leaving) {
    cut_links(loader, entity);
    mt_world_save_entity(entity, &room->scratch);
    add_scratch(loader, (mt_aside_item){
                            .type = MT_ASIDE_ENTITY,
                            .object = mt_handle_of_entity(entity->id),
                            .name = mt_bytes_of_text(loader->old->kinds.items[entity->kind].name)});
  }
  size_t count;
  mt_entity *staying = mt_world_entities(room->world, &count);
  for (size_t i = 0; i < count && leaving.count > 0; i++)
    cut_links(loader, &staying[i]);
  mt_array_free(&leaving);
  return listed || mt_fail_memory(loader->error);
}

bool mt_set_aside_is_whole(mt_loader *loader, const mt_field *old, const mt_value *original,
                           const mt_field *field, const mt_value *value) {
  if (mt_value_equal(original, value))
    return true;
  mt_value back = {0};
  bool whole = mt_migrate_fits(loader, field, value, old, &back) && mt_value_equal(original, &back);
  mt_value_clear(&back);
  return whole;
}

typedef struct search {
  const mt_loader *loader;
  bool found;
} search;

static bool look_for_absent(void *context, mt_type type, uint32_t id) {
  search *it = context;
  it->found |= type == MT_TYPE_ENTITY && mt_load_is_absent(it->loader, id);
  return true;
}

bool mt_set_aside_is_linked(mt_loader *loader, const mt_field *field, const mt_value *value) {
  search it = {loader, false};
  if (value->form == MT_VALUE_PACKED && field->has_references && loader->absent.count > 0) {
    mt_field_filter(field, mt_value_bytes(value), &(mt_reference_filter){look_for_absent, &it},
                    &loader->room->scratch);
    mt_buffer_clear(&loader->room->scratch);
  }
  return it.found;
}

static bool renames_a_part(const mt_field *old, const mt_field *field) {
  MT_EACH (part, &field->record) {
    const mt_field *same = mt_record_find(&old->record, mt_bytes_of_text(part->name));
    if (same ? renames_a_part(same, part) : part->was != NULL)
      return true;
  }
  return false;
}

/* Why the value must be kept, or 0 if the room has all of it. `subject` is NULL if it has gone. */
static mt_aside_type reason_to_keep(mt_loader *loader, const mt_saved_values *saved,
                                    const mt_subject *subject, const mt_field *old,
                                    const mt_value *original) {
  const mt_field *field = subject ? mt_migrate_field(old, saved->record, subject->record) : NULL;
  if (!field)
    return MT_ASIDE_VALUE;
  const mt_value *value = &subject->values[field - subject->record->items];
  if (!mt_set_aside_is_whole(loader, old, original, field, value))
    return loader->migrating || renames_a_part(old, field) ? MT_ASIDE_COPY : MT_ASIDE_NARROWED;
  /* A script that so much as reads such a list writes it back without them. */
  return mt_set_aside_is_linked(loader, old, original) ? MT_ASIDE_COPY : 0;
}

static bool set_aside_values(mt_loader *loader, const mt_saved_values *saved) {
  mt_subject subject;
  bool live = mt_subject_find(loader->room, &saved->object, &subject);
  mt_reader in = mt_reader_of(saved->bytes);
  mt_value *value = &loader->old_value;
  for (const mt_field *field; (field = mt_migrate_read(&in, saved->record, value));) {
    mt_aside_type type = reason_to_keep(loader, saved, live ? &subject : NULL, field, value);
    if (!type)
      continue;
    mt_value_save(value, &loader->room->scratch);
    add_scratch(loader, (mt_aside_item){.type = type,
                                        .object = saved->object,
                                        .other = saved->kind,
                                        .name = mt_bytes_of_text(field->name)});
  }
  return !in.failed; /* these bytes have been read before, so it can only be for want of memory */
}

static bool was_handled(const mt_loader *loader, const char *event) {
  MT_EACH (old, &loader->handlers) {
    if (mt_bytes_is(old->event, event))
      return true;
  }
  return false;
}

/* The new event that is most likely the old one renamed, or no bytes. */
static mt_bytes successor_of(const mt_loader *loader, mt_bytes event) {
  char word[128];
  mt_text_copy(word, sizeof word, event);
  mt_rename names = {.nearest.word = word, .last = ""};
  MT_EACH (handler, &loader->room->program->handlers) {
    if (handler->kind != MT_HANDLER_EVENT || !strchr(handler->event, '.') ||
        strcmp(handler->event, names.last) == 0 || was_handled(loader, handler->event))
      continue;
    mt_rename_offer(&names, handler->event);
  }
  return mt_bytes_of_text(mt_rename_guess(&names));
}

static void set_aside_handlers(mt_loader *loader) {
  const mt_program *program = loader->room->program;
  mt_buffer *names = &loader->removal.names;
  mt_bytes last = {0}; /* an event's handlers lie together */
  MT_EACH (old, &loader->handlers) {
    if (old->id.size > 0 && !mt_program_find_handler(program, old->id))
      mt_aside_add(names, (mt_aside_item){.type = MT_ASIDE_HANDLER, .name = old->id});
    bool is_own_event = old->event.size > 0 && memchr(old->event.data, '.', old->event.size);
    if (is_own_event && !mt_bytes_equal(old->event, last) &&
        mt_program_event(program, old->event).count == 0)
      mt_aside_add(names, (mt_aside_item){.type = MT_ASIDE_EVENT,
                                          .name = old->event,
                                          .data = successor_of(loader, old->event)});
    last = old->event;
  }
}

bool mt_set_aside_rest(mt_loader *loader) {
  mt_room *room = loader->room;
  set_aside_handlers(loader);
  if (!mt_loader_schema_changed(loader))
    return true;
  mt_buffer_clear(&room->scratch);
  MT_EACH (seat, &room->seats) {
    uint32_t *camera = &(*seat)->player.camera_entity;
    if (mt_load_is_absent(loader, *camera)) {
      add_scratch(loader, (mt_aside_item){.type = MT_ASIDE_CAMERA,
                                          .object = mt_handle_of_seat(*seat, MT_HANDLE_PLAYER),
                                          .other = *camera});
      *camera = 0;
    }
  }
  MT_EACH (saved, &loader->saved_values) {
    if (!set_aside_values(loader, saved))
      return mt_fail_memory(loader->error);
  }
  return true;
}

bool mt_set_aside_commit(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_removal removal = loader->removal;
  if (loader->out_of_memory || removal.objects.failed || removal.names.failed)
    return mt_fail_memory(loader->error);
  if (removal.objects.size + removal.names.size == 0)
    return true;
  removal.until = room->time + MT_ASIDE_SECONDS;
  removal.seats_made = room->seats_made;
  removal.migrated = loader->migrating;
  if (removal.objects.size > 0) {
    removal.schema = mt_schema_parse(loader->old->description, loader->error);
    if (!removal.schema)
      return false;
  }
  if (!mt_array_push(&room->aside.removals, removal)) {
    mt_schema_free(removal.schema);
    return mt_fail_memory(loader->error);
  }
  loader->removal = (mt_removal){0};
  loader->committed = &room->aside.removals.items[room->aside.removals.count - 1];
  return true;
}
