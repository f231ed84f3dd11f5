/* What the loads of one bundle have worked out, so that each further room needn't: runs of bytes,
 * each kept once and known by a number from 1. One may be a question that another answers, or a
 * map's description. It only saves work, so a load does without whatever it can't keep.
 *
 * Any thread may use it. Nothing is dropped before the whole. */
#ifndef MT_MODES_MEMO_H
#define MT_MODES_MEMO_H

#include "world/map.h"

typedef struct mt_memo mt_memo;

mt_memo *mt_memo_create(void); /* NULL when out of memory */
void mt_memo_destroy(mt_memo *memo);

/* The number of these bytes, which are copied if they are new. 0 if it is full. */
size_t mt_memo_keep(mt_memo *memo, mt_bytes bytes);
mt_bytes mt_memo_bytes(mt_memo *memo, size_t number);

size_t mt_memo_answer(mt_memo *memo, size_t question); /* or 0 */
void mt_memo_set_answer(mt_memo *memo, size_t question, size_t answer);

/* As mt_map_parse, but it parses only once. Free the map before the memo. */
mt_map *mt_memo_open_map(mt_memo *memo, size_t description, mt_error *error);

#endif
