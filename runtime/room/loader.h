/* Loading a saved state, in three parts: load.c reads it, migrate.c carries declared fields from
 * the saved schema to the room's, and reload.c runs the handlers that follow. The bytes may be
 * damaged, so nothing read from them is trusted. */
#ifndef MT_ROOM_LOADER_H
#define MT_ROOM_LOADER_H

#include "base/table.h"
#include "room/internal.h"

/* An object's declared fields as they were saved. */
typedef struct mt_saved_values {
  const mt_record *record;
  mt_bytes bytes;
} mt_saved_values;

typedef struct mt_loader {
  mt_room *room;
  mt_reader in;
  mt_error *error;
  mt_load_reason reason;
  const mt_schema *old; /* the room's own, if the description hasn't changed */
  mt_schema *parsed;
  mt_bytes migrations_done;
  MT_ARRAY(mt_bytes) handler_ids;
  uint64_t map_hash;
  MT_ARRAY(mt_handle) gone; /* handles that state holds to what is no longer there */
  bool migrating;           /* some migration has yet to run here */
  MT_ARRAY(mt_saved_values) saved_values;
  mt_table saved_by_owner; /* into `saved_values`; both are kept only while `migrating` */
  mt_value old_value;      /* here so that a raise leaks nothing */
} mt_loader;

/* Reads the whole state into the room. No script runs. */
bool mt_load_state(mt_loader *loader);
bool mt_load_fail_damaged(const mt_loader *loader);

/* Reads one object's values and converts them. With no `values`, it only passes over them. */
bool mt_migrate_values(mt_loader *loader, const char *owner, const mt_record *old,
                       const mt_record *record, mt_value *values);

/* The same, and remembers them for a migration's `old(object)`. */
bool mt_migrate_object(mt_loader *loader, mt_handle object, const char *owner, const mt_record *old,
                       const mt_record *record, mt_value *values);

bool mt_migrate_is_due(const mt_loader *loader, const mt_handler *migration);

/* Runs the migrations that are due. Any error in one fails the load. */
bool mt_migrate_run(mt_loader *loader);

#endif
