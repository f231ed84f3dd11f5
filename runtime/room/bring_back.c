/* The half of a load that returns what earlier edits set aside. See aside.h.
 *
 * Play went on meanwhile, and what it did stands: nothing returns to a player who has left, or over
 * a value or a link that a script has changed since. */
#include "room/missed.h"
#include "room/seat.h"
#include "wire/field.h"
#include "wire/token.h"

typedef enum outcome { DONE, WAITS, FAILED } outcome; /* DONE: it is back, or never will be */
typedef outcome item_step(mt_loader *loader, const mt_removal *removal, mt_aside_item *item);

static outcome fail_memory(const mt_loader *loader) {
  mt_error_set(loader->error, "out of memory");
  return FAILED;
}

/* Leaves only the items that wait. */
static bool sift(mt_loader *loader, const mt_removal *removal, mt_buffer *items, item_step *step) {
  mt_buffer waiting = {0};
  outcome last = DONE;
  MT_EACH_ASIDE (item, items) {
    last = last == FAILED ? FAILED : step(loader, removal, &item);
    if (last == WAITS)
      mt_aside_add(&waiting, item);
  }
  mt_buffer_free(items);
  *items = waiting;
  return last != FAILED && (!waiting.failed || mt_fail_memory(loader->error));
}

/* Entities */

static const mt_kind *kind_now(const mt_room *room, const mt_removal *removal, mt_bytes name) {
  const mt_kind *old = mt_schema_kind(removal->schema, name);
  return old ? mt_migrate_kind(old, removal->schema, room->schema) : NULL;
}

/* An avatar goes when its player does. Of two for one player, the newer only stood in. */
static bool is_wanted(const mt_seat *owner, const mt_entity *entity) {
  return !entity->is_avatar ||
         (owner && (owner->player.avatar == 0 || owner->player.avatar > entity->id));
}

static bool list_returning(mt_loader *loader, const mt_removal *removal, mt_entity_list *list) {
  mt_room *room = loader->room;
  MT_EACH_ASIDE (item, &removal->objects) {
    const mt_kind *kind = item.type == MT_ASIDE_ENTITY ? kind_now(room, removal, item.name) : NULL;
    mt_entity entity;
    if (!kind)
      continue;
    if (!mt_world_read_entity(item.data, &entity))
      return mt_load_fail_damaged(loader);
    const mt_seat *owner = mt_removal_seat(room, removal, entity.owner);
    if (!is_wanted(owner, &entity))
      continue;
    entity.kind = (uint32_t)(kind - room->schema->kinds.items);
    entity.owner = owner ? entity.owner : 0;
    if (!mt_array_push(list, entity) || !mt_table_put(&loader->returned, entity.id))
      return mt_fail_memory(loader->error);
    mt_edit_note_add(room, MT_EDIT_RESTORED, "kind \"%s\"", kind->name);
  }
  return true;
}

static bool return_avatar(mt_loader *loader, mt_entity *avatar) {
  mt_seat *seat = mt_seat_find(loader->room, avatar->owner);
  if (seat->player.avatar && !mt_array_push(&loader->displaced, seat->player.avatar))
    return mt_fail_memory(loader->error);
  avatar->is_avatar = false;
  mt_seat_set_avatar(loader->room, seat, avatar);
  return true;
}

static outcome sift_entity(mt_loader *loader, const mt_removal *removal, mt_aside_item *item) {
  if (item->type != MT_ASIDE_ENTITY)
    return WAITS;
  if (kind_now(loader->room, removal, item->name))
    return DONE;
  if (item->object.id == 0 || mt_world_find(loader->room->world, item->object.id))
    return DONE; /* damaged */
  return mt_table_put(&loader->absent, item->object.id) ? WAITS : fail_memory(loader);
}

static bool return_entities(mt_loader *loader, mt_removal *removal) {
  mt_room *room = loader->room;
  mt_entity_list list = {0};
  double away = room->time + MT_ASIDE_SECONDS - removal->until;
  bool returned = list_returning(loader, removal, &list) &&
                  mt_world_put_back(room->world, &list, away, loader->error);
  MT_EACH (entity, &list) {
    if (returned && entity->is_avatar)
      returned = return_avatar(loader, mt_world_find(room->world, entity->id));
  }
  mt_array_free(&list);
  return returned && sift(loader, removal, &removal->objects, sift_entity);
}

/* Links */

static void return_parent(mt_world *world, mt_entity *child, const mt_entity *parent,
                          mt_bytes offset) {
  if (child->parent || !mt_world_set_parent(world, child, parent))
    return;
  mt_reader in = mt_reader_of(offset);
  mt_vec place = parent->position;
  for (int axis = 0; axis < 3; axis++) {
    double step = mt_read_f64(&in);
    place.at[axis] += isfinite(step) ? step : 0;
  }
  mt_world_place(world, child, place);
}

static outcome return_link(mt_loader *loader, const mt_subject *from, const mt_aside_item *item) {
  mt_world *world = loader->room->world;
  const mt_entity *to = mt_world_find(world, item->other);
  if (!to)
    return item->other && mt_table_find(&loader->absent, item->other) ? WAITS : DONE;
  mt_player *player = from->seat ? &from->seat->player : NULL;
  if (item->type == MT_ASIDE_CAMERA && player && !player->camera_entity &&
      !player->has_camera_point)
    player->camera_entity = to->id;
  else if (item->type == MT_ASIDE_TARGET && from->entity && !from->entity->target)
    from->entity->target = to->id;
  else if (item->type == MT_ASIDE_PARENT && from->entity)
    return_parent(world, from->entity, to, item->data);
  return DONE;
}

/* Values */

typedef struct viewpoint {
  mt_loader *loader;
  const mt_removal *removal;
} viewpoint;

/* A player keeps their id when they come back, but not what pointed to them. */
static bool has_not_left(void *context, mt_type type, uint32_t id) {
  const viewpoint *from = context;
  return type != MT_TYPE_PLAYER || mt_removal_seat(from->loader->room, from->removal, id);
}

static bool was_there_throughout(void *context, mt_type type, uint32_t id) {
  const mt_loader *loader = ((const viewpoint *)context)->loader;
  if (type == MT_TYPE_PLAYER)
    return has_not_left(context, type, id);
  return mt_world_find(loader->room->world, id) && !mt_table_find(&loader->returned, id);
}

static bool filter(mt_room *room, const mt_field *field, mt_value *value,
                   mt_reference_filter references) {
  if (value->form == MT_VALUE_NUMBER && field->type == MT_TYPE_PLAYER &&
      !references.keep(references.context, field->type, (uint32_t)value->number))
    mt_value_clear(value);
  if (value->form != MT_VALUE_PACKED || !field->has_references)
    return true;
  mt_buffer_clear(&room->scratch);
  mt_field_filter(field, mt_value_bytes(value), &references, &room->scratch);
  return !room->scratch.failed && mt_value_set_packed(value, mt_buffer_bytes(&room->scratch));
}

/* The next token that is neither nil nor the start of a list; no bytes at the end. */
static mt_bytes next_content(mt_reader *in) {
  while (mt_reader_more(in)) {
    mt_bytes before = in->rest;
    mt_token_type type = mt_token_read(in).type;
    if (type != MT_TOKEN_NIL && type != MT_TOKEN_ARRAY)
      return mt_bytes_of(before.data, before.size - in->rest.size);
  }
  return (mt_bytes){0};
}

/* A list closes up around what has gone whenever a script reads it, and that is no change. */
static bool are_alike(const mt_field *field, const mt_value *a, const mt_value *b) {
  if (!field->has_references || a->form != MT_VALUE_PACKED || b->form != MT_VALUE_PACKED)
    return mt_value_equal(a, b);
  mt_reader left = mt_reader_of(mt_value_bytes(a)), right = mt_reader_of(mt_value_bytes(b));
  for (;;) {
    mt_bytes token = next_content(&left);
    if (!mt_bytes_equal(token, next_content(&right)))
      return false;
    if (token.size == 0)
      return true;
  }
}

/* Whether the field, as it ran until this load, still held what the edit made of the original. */
static bool is_untouched(viewpoint from, const mt_field *old, const mt_value *original,
                         const mt_saved_values *saved, const mt_field *running) {
  mt_room *room = from.loader->room;
  mt_value expected = {0}, actual = {0};
  mt_migrate_fits(from.loader, old, original, running, &expected);
  mt_reader in = mt_reader_of(saved->bytes);
  const mt_field *field;
  while ((field = mt_migrate_read(&in, saved->record, &actual)) && field != running)
    continue;
  if (!field)
    mt_value_clear(&actual);
  mt_reference_filter constant = {was_there_throughout, &from};
  from.loader->out_of_memory |= in.failed || !filter(room, running, &expected, constant) ||
                                !filter(room, running, &actual, constant);
  bool untouched = are_alike(running, &expected, &actual);
  mt_value_clear(&expected);
  mt_value_clear(&actual);
  return untouched;
}

/* One value on its way back. */
typedef struct returning_value {
  const mt_subject *subject;
  const mt_record *old_record;
  const mt_field *old, *field;
  mt_value original, converted;
} returning_value;

static bool may_replace(viewpoint from, const returning_value *it, const mt_value *present) {
  const mt_saved_values *saved = mt_migrate_saved(from.loader, it->subject->handle);
  const mt_field *running = saved ? mt_migrate_field(it->old, it->old_record, saved->record) : NULL;
  if (running)
    return is_untouched(from, it->old, &it->original, saved, running);
  /* A `was` that comes late asks for the old values, whatever the new name has gathered. */
  return present->form == MT_VALUE_NONE || strcmp(it->old->name, it->field->name) != 0;
}

static outcome place_value(mt_loader *loader, const mt_removal *removal, mt_aside_item *item,
                           returning_value *it) {
  mt_room *room = loader->room;
  viewpoint from = {loader, removal};
  mt_reader in = mt_reader_of(item->data);
  if (!mt_value_load(&it->original, &in)) {
    mt_load_fail_damaged(loader);
    return FAILED;
  }
  if (!mt_migrate_fits(loader, it->old, &it->original, it->field, &it->converted))
    return WAITS;
  mt_value *value = &it->subject->values[it->field - it->subject->record->items];
  if (!may_replace(from, it, value))
    return DONE;
  bool whole = mt_set_aside_is_whole(loader, it->old, &it->original, it->field, &it->converted);
  if (!filter(room, it->field, &it->converted, (mt_reference_filter){has_not_left, &from}))
    return fail_memory(loader);

  /* An entity's own values go without saying. */
  if (item->type != MT_ASIDE_COPY && !mt_value_equal(value, &it->converted) &&
      !(it->subject->entity && mt_table_find(&loader->returned, it->subject->entity->id)))
    mt_edit_note_add(room, MT_EDIT_RESTORED, "%s.%s", mt_edit_note_owner(room, it->subject),
                     it->field->name);
  room->packed_bytes += mt_value_bytes(&it->converted).size - mt_value_bytes(value).size;
  mt_value replaced = *value;
  *value = it->converted;
  it->converted = replaced;

  if (item->type != MT_ASIDE_COPY)
    item->type = whole ? MT_ASIDE_COPY : MT_ASIDE_NARROWED;
  return !whole || mt_set_aside_is_linked(loader, it->field, value) ? WAITS : DONE;
}

static outcome return_value(mt_loader *loader, const mt_removal *removal, const mt_subject *subject,
                            mt_aside_item *item) {
  returning_value it = {.subject = subject};
  it.old = mt_removal_field(removal, item, &it.old_record);
  if (!it.old)
    return DONE;
  it.field = mt_migrate_field(it.old, it.old_record, subject->record);
  outcome result = it.field ? place_value(loader, removal, item, &it) : WAITS;
  mt_value_clear(&it.original);
  mt_value_clear(&it.converted);
  return result;
}

static outcome sift_object(mt_loader *loader, const mt_removal *removal, mt_aside_item *item) {
  mt_subject subject;
  if (mt_removal_subject(loader->room, removal, item, &subject))
    return item->type <= MT_ASIDE_COPY ? return_value(loader, removal, &subject, item)
                                       : return_link(loader, &subject, item);
  bool absent = item->object.type == MT_HANDLE_ENTITY && item->object.id &&
                mt_table_find(&loader->absent, item->object.id);
  return absent ? WAITS : DONE;
}

/* Names */

static outcome return_map(mt_loader *loader, mt_bytes name) {
  mt_room *room = loader->room;
  const mt_program_map *map = mt_program_find_map(room->program, name);
  if (room->map_source != MT_MAP_FIRST)
    return DONE; /* a script has chosen another */
  if (!map)
    return WAITS;
  room->map_source = MT_MAP_NAMED;
  mt_edit_note_add(room, MT_EDIT_RESTORED, "map \"%s\"", map->name);
  return mt_room_use_map(room, map, loader->error) ? DONE : FAILED;
}

static outcome sift_name(mt_loader *loader, const mt_removal *removal, mt_aside_item *item) {
  const mt_program *program = loader->room->program;
  if (item->type == MT_ASIDE_MAP)
    return return_map(loader, item->name);
  if (item->type == MT_ASIDE_EVENT)
    return mt_program_event(program, item->name).count > 0 ? DONE : WAITS;
  bool missed = item->type == MT_ASIDE_MISSED;
  mt_returned_handler back = {missed ? mt_missed_take(loader, item->name)
                                     : mt_program_find_handler(program, item->name),
                              removal->seats_made, missed};
  if (!back.handler)
    return WAITS;
  return mt_array_push(&loader->returned_handlers, back) ? DONE : fail_memory(loader);
}

/* The newest removal goes first, since undoing edits in reverse leads back to the original. */
bool mt_bring_back(mt_loader *loader) {
  mt_aside *aside = &loader->room->aside;
  if (!mt_missed_compare(loader))
    return mt_fail_memory(loader->error);
  for (size_t i = aside->removals.count; i-- > 0;) {
    if (!return_entities(loader, &aside->removals.items[i]))
      return false;
  }
  for (size_t i = aside->removals.count; i-- > 0;) {
    mt_removal *removal = &aside->removals.items[i];
    if ((mt_loader_schema_changed(loader) &&
         !sift(loader, removal, &removal->objects, sift_object)) ||
        !sift(loader, removal, &removal->names, sift_name))
      return false;
    if (removal->objects.size + removal->names.size == 0) {
      mt_removal_free(removal);
      mt_array_remove(&aside->removals, i);
    }
  }
  return true;
}
