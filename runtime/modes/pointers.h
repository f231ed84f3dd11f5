/* Pointers from state to defined tables, across an edit. lua/pointers.lua does the work.
 *
 * A pointer is saved as a name, such as `items[2]`. So that it can follow its item when a list is
 * rearranged, a state also describes the lists that it points into. A pointer whose table has gone
 * becomes nil, and is remembered in a list of links, which the owner saves as one more root.
 *
 * All of these may raise. */
#ifndef MT_MODES_POINTERS_H
#define MT_MODES_POINTERS_H

#include "vm/state.h"

/* After the writer's last root, and in its place: appends the description, if any is needed. */
void mt_pointers_describe_lists(lua_State *L, mt_state_writer *writer, mt_buffer *out);

/* Before a reader is opened: pushes one working value, the session, given that description. */
void mt_pointers_begin(lua_State *L, mt_bytes lists);

/* For `load_defined`: replaces the name on top with its table, or with a stand-in. */
void mt_pointers_find(lua_State *L, int session);

/* In the order of mt_edit_effect. */
typedef enum mt_pointer_fate {
  MT_POINTER_SET_ASIDE,
  MT_POINTER_RESTORED,
  MT_POINTER_GUESSED,
} mt_pointer_fate;

typedef struct mt_pointer_news {
  mt_pointer_fate fate;
  const char *what, *advice;
  double until;
  bool is_new;
} mt_pointer_news;

typedef struct mt_pointers_ending {
  int session, objects; /* stack indices; `objects` is the reader's working value */
  double now, until;    /* new links last until then */
  void (*tell)(lua_State *L, const mt_pointer_news *news); /* once for each pointer */
} mt_pointers_ending;

/* After the last root: takes the stand-ins out, and restores what it can. It replaces the saved
 * links on top, or nil, with those that remain, or nil. */
void mt_pointers_end(lua_State *L, const mt_pointers_ending *ending);

#endif
