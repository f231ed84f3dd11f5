#include "room/edit_notes.h"

#include "room/loader.h"
#include "room/timer.h"

#include <stdio.h>

enum { MOST_NOTES = 100 };

const mt_edit_note *mt_room_edit_notes(const mt_room *room, size_t *count) {
  *count = room->aside.notes.count;
  return room->aside.notes.items;
}

mt_edit_note *mt_edit_note_add(mt_room *room, mt_edit_effect effect, const char *format, ...) {
  mt_edit_note note = {.effect = effect, .count = 1, .is_new = effect != MT_EDIT_SET_ASIDE};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(note.what, sizeof note.what, format, arguments);
  va_end(arguments);
  MT_EACH (known, &room->aside.notes) {
    if (known->effect == effect && strcmp(known->what, note.what) == 0) {
      known->count++;
      return known;
    }
  }
  size_t at = room->aside.notes.count;
  return at < MOST_NOTES && mt_array_push(&room->aside.notes, note) ? &room->aside.notes.items[at]
                                                                    : NULL;
}

const char *mt_edit_note_owner(const mt_room *room, const mt_subject *subject) {
  return subject->entity ? room->schema->kinds.items[subject->entity->kind].name
                         : mt_handle_name(subject->handle.type);
}

static void suggest_was(mt_edit_note *note, const mt_rename *names) {
  const char *name = mt_rename_guess(names);
  if (name)
    snprintf(note->advice, sizeof note->advice, "if it is now \"%s\", give that was = \"%s\"", name,
             names->nearest.word);
}

static mt_edit_note *note_value(mt_room *room, const mt_removal *removal,
                                const mt_aside_item *item) {
  mt_subject subject;
  const mt_record *old_record;
  const mt_field *old = mt_removal_field(removal, item, &old_record);
  if (!old || !mt_removal_subject(room, removal, item, &subject))
    return NULL;
  mt_edit_note *note = mt_edit_note_add(room, MT_EDIT_SET_ASIDE, "%s.%s",
                                        mt_edit_note_owner(room, &subject), old->name);
  if (!note || note->count > 1 || removal->migrated)
    return note;
  if (mt_migrate_field(old, old_record, subject.record)) {
    snprintf(note->advice, sizeof note->advice, "the field can no longer hold all that it had");
    return note;
  }
  mt_rename names = {.nearest.word = old->name};
  MT_EACH (field, subject.record) {
    bool numbers = field->type <= MT_TYPE_ANGLE && old->type <= MT_TYPE_ANGLE;
    if (!field->was && field->list == old->list && (numbers || field->type == old->type) &&
        !mt_record_find(old_record, mt_bytes_of_text(field->name)))
      mt_rename_offer(&names, field->name);
  }
  suggest_was(note, &names);
  return note;
}

static mt_edit_note *note_entity(mt_room *room, const mt_removal *removal, mt_bytes name) {
  const mt_kind *old = mt_schema_kind(removal->schema, name);
  mt_edit_note *note =
      old ? mt_edit_note_add(room, MT_EDIT_SET_ASIDE, "kind \"%s\"", old->name) : NULL;
  if (!note || note->count > 1)
    return note;
  mt_rename names = {.nearest.word = old->name};
  MT_EACH (kind, &room->schema->kinds) {
    if (!kind->was && !mt_schema_kind(removal->schema, mt_bytes_of_text(kind->name)))
      mt_rename_offer(&names, kind->name);
  }
  suggest_was(note, &names);
  return note;
}

static mt_edit_note *note_timers(lua_State *L, const mt_aside_item *item) {
  size_t count = mt_timer_count(L, item->name);
  mt_edit_note *note = count > 0 ? mt_edit_note_add(mt_room_of(L), MT_EDIT_SET_ASIDE,
                                                    MT_EDIT_TIMERS, MT_BYTES_ARGS(item->name))
                                 : NULL;
  if (!note)
    return NULL;
  note->count = count;
  if (item->data.size > 0)
    snprintf(note->advice, sizeof note->advice,
             "the event has no handler; if it is now \"%.*s\", add game.on(\"%.*s\", function(...) "
             "game.emit(\"%.*s\", ...) end)",
             MT_BYTES_ARGS(item->data), MT_BYTES_ARGS(item->name), MT_BYTES_ARGS(item->data));
  else
    snprintf(note->advice, sizeof note->advice, "the event has no handler");
  return note;
}

static void note_items(lua_State *L, const mt_removal *removal, const mt_buffer *items,
                       bool is_new) {
  mt_room *room = mt_room_of(L);
  MT_EACH_ASIDE (item, items) {
    mt_edit_note *note = NULL;
    if (items == &removal->names && item.type == MT_ASIDE_EVENT)
      note = note_timers(L, &item);
    else if (items == &removal->names && item.type == MT_ASIDE_MAP)
      note = mt_edit_note_add(room, MT_EDIT_SET_ASIDE, "map \"%.*s\"", MT_BYTES_ARGS(item.name));
    else if (items == &removal->objects && item.type == MT_ASIDE_ENTITY)
      note = note_entity(room, removal, item.name);
    else if (items == &removal->objects && item.type < MT_ASIDE_COPY)
      note = note_value(room, removal, &item);
    if (note) {
      note->until = removal->until;
      note->is_new = is_new;
    }
  }
}

void mt_edit_note_removals(lua_State *L, const mt_removal *newest) {
  MT_EACH (removal, &mt_room_of(L)->aside.removals) {
    note_items(L, removal, &removal->objects, removal == newest);
    note_items(L, removal, &removal->names, removal == newest);
  }
}
