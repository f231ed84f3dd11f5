/* The things that scripts hold: the room, players, their inputs, and entities. Each has one handle,
 * which holds no pointer and is looked up at every use, so a stale one is only ever an error. */
#ifndef MT_ROOM_SUBJECT_H
#define MT_ROOM_SUBJECT_H

#include "room/internal.h"

/* What a handle stands for right now. */
typedef struct mt_subject {
  mt_handle handle;
  const mt_record *record;
  mt_value *values;
  int members;       /* a reference to its table of members */
  mt_entity *entity; /* of an entity */
  mt_seat *seat;     /* of a player or an input */
} mt_subject;

/* A handle's user values. These numbers are in saved states. */
enum { MT_SLOT_STATE = 1, MT_SLOT_PROFILE = 2, MT_SLOT_TAGS = 2 }; /* a player's; the room's */
enum { MT_SLOT_SCREENS = 3 }; /* a player's; see room/screen.h */

#define MT_SUBJECT_METATABLE "moontick.handle"

static inline mt_handle mt_handle_of_entity(uint32_t id) {
  return (mt_handle){MT_HANDLE_ENTITY, id, 0};
}

static inline mt_handle mt_handle_of_seat(const mt_seat *seat, mt_handle_type type) {
  return (mt_handle){type, seat->player.id, seat->serial};
}

#define MT_HANDLE_OF_ROOM ((mt_handle){MT_HANDLE_ROOM, 0, 0})

/* In a test of several rooms, the one that the handle at `index` belongs to. Never raises. */
mt_room *mt_subject_home(lua_State *L, int index);

/* Makes that room the current one, for the handle at index 1. */
void mt_subject_go_home(lua_State *L);

static inline void mt_subject_visit(lua_State *L) {
  if (mt_room_of(L)->peers.first)
    mt_subject_go_home(L);
}

/* False when it is gone. */
bool mt_subject_find(const mt_room *room, const mt_handle *handle, mt_subject *subject);
bool mt_subject_is_live(void *room, const mt_handle *handle);

/* Pushes the one handle, making it if need be. `label` is the kind or name, which it keeps for when
 * it is gone. */
void mt_subject_push(lua_State *L, mt_handle handle, mt_bytes label);

static inline mt_bytes mt_subject_label(const mt_handle *handle) {
  return mt_bytes_of_text((const char *)(handle + 1));
}

void mt_subject_push_label(lua_State *L, int index);

/* Pushes it, or nil and returns false if none was ever made. Never raises. */
bool mt_subject_push_existing(lua_State *L, mt_handle handle);

/* A guarded function, given a seat: fills its `input_arguments`. */
int mt_subject_keep_input(lua_State *L);

/* Pushes the room, or the player or entity of that id, or nil. */
void mt_subject_push_live(lua_State *L, mt_handle_type type, uint32_t id);
void mt_subject_push_seat(lua_State *L, const mt_seat *seat, mt_handle_type type);

/* Lets go of the handle of something gone, and of its state. Never raises. */
void mt_subject_forget(mt_room *room, mt_handle handle);

/* `state` and `profile`, of the handle at index 1. A table is made on first use. */
void mt_subject_push_slot(lua_State *L, int slot);

/* Pushes `ship 12`, `player "Ada"` and so on, for the handle at `index`. */
const char *mt_subject_describe(lua_State *L, int index);
_Noreturn void mt_subject_refuse_gone(lua_State *L, int index, const char *use);

#endif
