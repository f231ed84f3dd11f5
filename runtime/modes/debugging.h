/* What `moontick debug` needs of programs. */
#ifndef MT_MODES_DEBUGGING_H
#define MT_MODES_DEBUGGING_H

#include "modes/program.h"

/* Every room whose files load on this thread from now on reports to that debugger, and so do its
 * movers. NULL ends that, though not for the rooms that there are. Returns the one before. */
mt_vm_debugger *mt_debugging_use(mt_vm_debugger *debugger);
mt_vm_debugger *mt_debugging_current(void);

/* The first line from `line` on at which a script of this text can stop, or 0 if there is none.
 * With a syntax error, that is 0 too. */
int mt_debugging_find_line(mt_bytes text, int line);

/* What a compiled task keeps of its own is in locals whose names begin so. */
#define MT_TASK_LOCAL_PREFIX "__task_"

typedef enum mt_task_frame {
  MT_NOT_A_TASK,
  MT_TASK_RUNNING,
  MT_TASK_RETURNING, /* it walks down to its wait, over lines that it has run before */
} mt_task_frame;

/* Needs one free slot. */
mt_task_frame mt_debugging_task_frame(lua_State *L, const lua_Debug *frame);

#endif
