/* Plain snapshots. Private to sync/. */
#ifndef MT_SYNC_PLAIN_H
#define MT_SYNC_PLAIN_H

#include "sync/view_filter.h"

/* Appends all that follows mt_snapshot_begin. It is the same for everyone with the same view. */
void mt_plain_body(const mt_view_filter *filter, mt_buffer *out);

#endif
