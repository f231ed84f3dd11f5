/* What rooms share, in SQL: values, the outcomes of requests, and messages. */
#ifndef MT_STORE_SQLITE_SHARED_H
#define MT_STORE_SQLITE_SHARED_H

#include "store/sqlite_internal.h"

/* The operations from MT_STORE_READ to MT_STORE_MESSAGES. */
void mt_sqlite_perform_shared(work *job, mt_store_operation operation, const mt_row *arguments,
                              mt_buffer *output);

/* Does what a commit's rows ask, and gives the OUTCOMEs. One that is `repeated` only gives them. */
void mt_sqlite_commit_requests(work *job, mt_bytes rows, bool repeated, mt_buffer *output);

#endif
