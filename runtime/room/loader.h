/* Loading a saved state, in parts:
 *
 *   load.c         reads it
 *   migrate.c      carries declared fields from the saved schema to the room's
 *   set_aside.c    keeps what the room's scripts have no place for
 *   bring_back.c   returns what they have a place for again
 *   edit_notes.c   says what those two did
 *   missed.c       tells which `start` and `join` handlers have gone or returned
 *   reload.c       runs the handlers that follow
 *
 * The bytes may be damaged, so nothing read from them is trusted. */
#ifndef MT_ROOM_LOADER_H
#define MT_ROOM_LOADER_H

#include "base/table.h"
#include "base/text.h"
#include "room/subject.h"

/* An object's declared fields as they were saved. */
typedef struct mt_saved_values {
  mt_handle object;
  uint32_t kind; /* of an entity */
  const mt_record *record;
  mt_bytes bytes;
} mt_saved_values;

/* A value that is still set aside, as a migration's `old(object)` finds it. */
typedef struct mt_aside_value {
  const mt_field *field;
  mt_bytes bytes;
  size_t next; /* of the same object: an index plus 1, or 0 */
} mt_aside_value;

typedef struct mt_saved_handler {
  mt_bytes id,
      event;    /* either may be empty; `event` is a script's own, or else an outline's mark */
  bool matched; /* the program has a handler with that mark */
} mt_saved_handler;

/* A handler that an earlier edit removed. It has met the seats up to this serial. */
typedef struct mt_returned_handler {
  const mt_handler *handler;
  uint32_t seats_made;
  bool missed; /* it came back for an MT_ASIDE_MISSED item */
} mt_returned_handler;

typedef struct mt_loader {
  mt_room *room;
  mt_reader in;
  mt_error *error;
  mt_load_reason reason;
  uint64_t version;
  bool keeps_overruns; /* the same scripts carry on */
  bool has_travel;
  const mt_schema *old;   /* the room's own, if the description hasn't changed */
  const mt_schema *known; /* of the room that saved the state, if that is at hand */
  mt_schema *parsed;
  mt_bytes migrations_done;
  MT_ARRAY(mt_saved_handler) handlers;
  uint64_t map_hash;
  mt_bytes lists;           /* see modes/pointers.h */
  MT_ARRAY(mt_handle) gone; /* handles that state holds to what is no longer there */
  bool migrating;           /* some migration has yet to run here */
  MT_ARRAY(mt_saved_values) saved_values;
  /* Into `saved_values`. Both are kept if `migrating`, or the schema changed. */
  mt_table saved_by_owner;
  mt_value old_value; /* here so that a raise leaks nothing */

  bool out_of_memory;
  mt_removal removal;          /* what this load sets aside */
  const mt_removal *committed; /* the same, once the room has it; or NULL */
  mt_table absent;             /* the ids of the entities that are set aside */
  mt_table returned;           /* the ids of those that have just come back */
  mt_ids displaced;            /* avatars that stood in for those */
  MT_ARRAY(mt_returned_handler) returned_handlers;
  MT_ARRAY(const mt_handler *) new_handlers;   /* of `start` and `join`, by their marks */
  size_t handlers_gained[MT_CORE_EVENT_COUNT]; /* how many of those replace none */
  MT_ARRAY(mt_aside_value) aside_values;
  mt_table aside_by_owner; /* into `aside_values`, plus 1; both are kept if `migrating` */
} mt_loader;

static inline bool mt_loader_schema_changed(const mt_loader *loader) {
  return loader->old != loader->room->schema;
}

static inline bool mt_load_fail_damaged(const mt_loader *loader) {
  return mt_fail(loader->error, "the saved state is damaged");
}

static inline bool mt_load_is_absent(const mt_loader *loader, uint32_t id) {
  return id != 0 && mt_table_find(&loader->absent, id);
}

/* What a name that went has become: of those that came, the only one, or else the nearest. */
typedef struct mt_rename {
  mt_suggestion nearest;
  const char *last;
  size_t count;
} mt_rename;

static inline void mt_rename_offer(mt_rename *names, const char *name) {
  mt_suggestion_offer(&names->nearest, name);
  names->last = name;
  names->count++;
}

static inline const char *mt_rename_guess(const mt_rename *names) {
  return names->count == 1 ? names->last : names->nearest.best;
}

/* load.c */

/* Reads the whole state into the room. No script runs. */
bool mt_load_state(mt_loader *loader);

/* aside.c */

/* The player's seat, unless they have left since the removal. */
mt_seat *mt_removal_seat(const mt_room *room, const mt_removal *removal, uint32_t player);

/* The field whose value the item is, in its removal's schema, and that field's record. Or NULL. */
const mt_field *mt_removal_field(const mt_removal *removal, const mt_aside_item *item,
                                 const mt_record **record);

/* Finds the item's object, unless it has gone or is a player who left and came back. */
bool mt_removal_subject(const mt_room *room, const mt_removal *removal, const mt_aside_item *item,
                        mt_subject *subject);

/* migrate.c */

/* What takes the place of an old field or kind: one of its name, or one that `was` it. Or NULL. */
const mt_field *mt_migrate_field(const mt_field *field, const mt_record *old,
                                 const mt_record *record);
const mt_kind *mt_migrate_kind(const mt_kind *kind, const mt_schema *old, const mt_schema *schema);

/* Converts a value, if the field can hold it. Want of memory also gives false, and fails the load
 * in the end, so that it never passes for an answer. */
bool mt_migrate_fits(mt_loader *loader, const mt_field *old, const mt_value *original,
                     const mt_field *field, mt_value *value);

/* The next assigned field and its value, or NULL after the last. */
const mt_field *mt_migrate_read(mt_reader *in, const mt_record *record, mt_value *value);

/* Reads one object's values and converts them. With no `values`, it only passes over them. */
bool mt_migrate_values(mt_loader *loader, const char *owner, const mt_record *old,
                       const mt_record *record, mt_value *values);

/* The same, and remembers them. `saved` lacks only its bytes. */
bool mt_migrate_object(mt_loader *loader, mt_saved_values saved, const char *owner,
                       const mt_record *record, mt_value *values);

/* NULL for an object that wasn't in the saved state. */
const mt_saved_values *mt_migrate_saved(const mt_loader *loader, mt_handle object);

bool mt_migrate_is_due(const mt_loader *loader, const mt_handler *migration);

/* Runs the migrations that are due. Any error in one fails the load. */
bool mt_migrate_run(mt_loader *loader);

/* set_aside.c */

/* After mt_world_load, with what that was given. */
bool mt_set_aside_entities(mt_loader *loader, mt_bytes world, const int32_t *kinds);

/* After the seats: values, cameras, and the names of handlers. */
bool mt_set_aside_rest(mt_loader *loader);

/* Adds `loader->removal` to the room's, if it has anything. */
bool mt_set_aside_commit(mt_loader *loader);

/* Whether `value`, converted from `original`, has lost nothing. */
bool mt_set_aside_is_whole(mt_loader *loader, const mt_field *old, const mt_value *original,
                           const mt_field *field, const mt_value *value);

/* Whether the value is a list or a record with an entity in it that is set aside. */
bool mt_set_aside_is_linked(mt_loader *loader, const mt_field *field, const mt_value *value);

/* bring_back.c */

/* After the seats, from the removals that the state came with. */
bool mt_bring_back(mt_loader *loader);

/* edit_notes.c */

#define MT_EDIT_TIMERS "timers for \"%.*s\""

/* Counts one more of that. The note is good until the next call; NULL if there is no room for it.
 */
mt_edit_note *mt_edit_note_add(mt_room *room, mt_edit_effect effect, const char *format, ...)
    MT_PRINTF(3);

/* "room", "player" or its kind. */
const char *mt_edit_note_owner(const mt_room *room, const mt_subject *subject);

/* Notes all that is set aside. `newest` is the removal that this load made, or NULL. */
void mt_edit_note_removals(lua_State *L, const mt_removal *newest);

#endif
