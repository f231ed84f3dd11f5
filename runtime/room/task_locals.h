/* What a wait may keep. A local that is needed afterwards must be data. The others are kept too if
 * they are, since an edit may come to need them. */
#ifndef MT_ROOM_TASK_LOCALS_H
#define MT_ROOM_TASK_LOCALS_H

#include "room/task_record.h"

/* For a task that is about to wait at `place`. It raises an error that names a needed local which
 * can't be saved, and drops a spare one. What lies deep in a large table is left to mt_save_audit,
 * as for any state. */
void mt_task_check_locals(lua_State *L, int task, int locals, lua_Integer place);

#endif
