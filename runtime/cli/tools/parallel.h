/* Independent jobs, spread over all cores. */
#ifndef MT_CLI_TOOLS_PARALLEL_H
#define MT_CLI_TOOLS_PARALLEL_H

#include <stddef.h>

typedef void mt_parallel_job(void *context, size_t index);

/* Calls `work` for each index below `count`, on any thread. `finish` follows for each, one at a
 * time and in order, so it may print. */
void mt_parallel_run(size_t count, mt_parallel_job *work, mt_parallel_job *finish, void *context);

#endif
