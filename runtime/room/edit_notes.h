/* What edits have done to a room's state that its designer should be told. */
#ifndef MT_ROOM_EDIT_NOTES_H
#define MT_ROOM_EDIT_NOTES_H

#include "room/room.h"

enum { MT_ASIDE_SECONDS = 600 }; /* how long what is set aside is kept */

typedef enum mt_edit_effect {
  MT_EDIT_SET_ASIDE,
  MT_EDIT_RESTORED,
  MT_EDIT_GUESSED, /* a pointer into a defined list that may now mean another item */
} mt_edit_effect;

typedef struct mt_edit_note {
  mt_edit_effect effect;
  char what[160];   /* `player.gold`, `kind "hero"`, ... */
  char advice[256]; /* may be empty */
  size_t count;     /* of values, entities, timers or pointers */
  double until;     /* the room time at which what is set aside is dropped */
  bool is_new;      /* else it is still set aside from an earlier edit */
} mt_edit_note;

/* As the room's load left things. Good while the room lives. */
const mt_edit_note *mt_room_edit_notes(const mt_room *room, size_t *count);

#endif
