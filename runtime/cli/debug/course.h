/* Plays a target, and decides where to stop.
 *
 * Scripts stop inside Lua's hook, so a stop is a call to `on_stop`, whose result says how to go on.
 * Nothing ever runs backwards. Each line that runs has a position, which is the same each time that
 * the target is played. To go back, the course plays from an entry to where it was, and notes the
 * last line that would do; if there is none, it tries the entry before. Then it plays to that line.
 * The same undoes whatever the user has changed while it stood still. */
#ifndef MT_CLI_DEBUG_COURSE_H
#define MT_CLI_DEBUG_COURSE_H

#include "cli/debug/breakpoints.h"
#include "cli/debug/target.h"

typedef enum mt_motion_kind {
  MT_GO_ON,
  MT_GO_IN,
  MT_GO_OVER, /* in a task, also over a wait */
  MT_GO_OUT,
  MT_GO_BACK,    /* the reverse of MT_GO_OVER */
  MT_GO_REVERSE, /* the reverse of MT_GO_ON */
  MT_GO_PAUSE,
  MT_GO_AWAY,
} mt_motion_kind;

typedef struct mt_stop {
  const char *reason;      /* the protocol's */
  const char *description; /* for a person, or NULL */
  const char *error;       /* with its traceback, or NULL */
  int breakpoint;          /* an id, or 0 */
  const mt_stack *stack;
} mt_stop;

typedef struct mt_course_plan {
  mt_target *target;
  const mt_breakpoints *breakpoints;
  const bool *stops_at_errors;
  bool stops_on_entry;
  void *context;
  /* Sets `*changed` if the match may no longer be as it was. */
  mt_motion_kind (*on_stop)(void *context, const mt_stop *stop, bool *changed);
  /* Called often while scripts run. Gives MT_GO_ON, MT_GO_PAUSE or MT_GO_AWAY. */
  mt_motion_kind (*on_progress)(void *context);
  void (*on_output)(void *context, const char *category, mt_bytes text);
} mt_course_plan;

/* Returns at the end, or at MT_GO_AWAY. True if it was played to the end, and all went well. */
bool mt_course_play(const mt_course_plan *plan);

#endif
