/* What edits have removed from a room, kept for a while in case it is declared again.
 *
 * An edit makes one removal: a list of items, and the schema that gives them their meaning. Scripts
 * see none of it. It is saved with the room, and changes only in a load (set_aside.c,
 * bring_back.c), when a player leaves, or by growing old, in room time. So it replays like the
 * rest.
 *
 * What has to stay in Lua's graph does: the handle of an entity that is set aside keeps its
 * `state`, a timer waits in the heap, and modes/pointers.h has the pointers to defined tables. */
#ifndef MT_ROOM_ASIDE_H
#define MT_ROOM_ASIDE_H

#include "base/array.h"
#include "room/edit_notes.h"
#include "vm/handle.h"

/* These numbers are in saved states. */
typedef enum mt_aside_type {
  /* The value, in `data`, of the field `name` of an object. An entity's kind is `other`. */
  MT_ASIDE_VALUE = 1,    /* the field or the entity is gone */
  MT_ASIDE_NARROWED = 2, /* the field remains, but could not hold all of it */
  MT_ASIDE_COPY = 3,     /* nothing is lost yet, but play or a roll-back might lose it */
  MT_ASIDE_ENTITY = 4,   /* of the kind `name`; `data` is from mt_world_save_entity */
  /* A link from the object to the entity `other`. */
  MT_ASIDE_CAMERA = 5,
  MT_ASIDE_TARGET = 6,
  MT_ASIDE_PARENT = 7, /* `data` is the offset */
  /* Names alone. */
  MT_ASIDE_MAP = 8,      /* that the room was on */
  MT_ASIDE_EVENT = 9,    /* that lost its handlers; `data` is the one that may have replaced it */
  MT_ASIDE_HANDLER = 10, /* an id, so that the handler doesn't count as new when it returns */
  MT_ASIDE_MISSED = 11,  /* the mark of a `start` or `join` handler; see missed.h */
} mt_aside_type;

typedef struct mt_aside_item {
  mt_aside_type type;
  mt_handle object; /* without its serial */
  uint32_t other;
  mt_bytes name, data;
} mt_aside_item;

typedef struct mt_removal {
  double until;        /* room time */
  uint32_t seats_made; /* a seat with a higher serial was taken later */
  bool migrated;       /* the edit came with a migration, so its author needs no advice */
  mt_schema *schema;   /* from before the edit; NULL if `objects` never had any */
  mt_buffer objects;   /* items */
  mt_buffer names;     /* items too, apart since a tick may search them */
} mt_removal;

typedef struct mt_aside {
  MT_ARRAY(mt_removal) removals; /* oldest first */
  int pointers;                  /* a reference to the list of modes/pointers.h, or 0 */
  double pointers_until;
  MT_ARRAY(mt_edit_note) notes;
} mt_aside;

void mt_aside_add(mt_buffer *items, mt_aside_item item);

/* False at the end, and at a damaged item, which also fails the reader. */
bool mt_aside_next(mt_reader *items, mt_aside_item *item);

/* Loops over a buffer of items, with `item` as each in turn. */
#define MT_EACH_ASIDE(item, buffer)                                    \
  for (mt_reader item##s_left = mt_reader_of(mt_buffer_bytes(buffer)); \
       mt_reader_more(&item##s_left);)                                 \
    for (mt_aside_item item; mt_aside_next(&item##s_left, &item);)

/* The latest removal that has an item of that type and name, or NULL. */
const mt_removal *mt_aside_find(const mt_aside *aside, mt_aside_type type, mt_bytes name);

/* Drops for good what has waited its time. Counts the values and entities that are lost with it. */
size_t mt_aside_expire(mt_room *room);

/* Starts the time of all that still waits anew. */
int mt_aside_renew(lua_State *L);

/* Drops the values of a player who has left, since nothing returns to them. */
void mt_aside_forget_player(mt_aside *aside, uint32_t player);

size_t mt_aside_memory(const mt_aside *aside);
void mt_removal_free(mt_removal *removal);
void mt_aside_free(mt_room *room);

/* All but the parts that are in Lua. Loading fails the reader if the bytes are damaged. */
void mt_aside_save(const mt_aside *aside, mt_buffer *out);
bool mt_aside_load(mt_aside *aside, mt_reader *in, mt_error *error);

#endif
