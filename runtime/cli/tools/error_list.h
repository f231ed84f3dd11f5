/* The script errors of a match, added up across its reloads. All zeroes is an empty list. */
#ifndef MT_CLI_TOOLS_ERROR_LIST_H
#define MT_CLI_TOOLS_ERROR_LIST_H

#include <stdio.h>

#include "base/array.h"
#include "room/room.h"

typedef struct mt_error_list {
  MT_ARRAY(mt_fault) faults;
  uint64_t total; /* counts them all, even if memory ran out for their texts */
} mt_error_list;

void mt_error_list_add(mt_error_list *list, const mt_fault *faults, size_t count);

/* Call it once for each room, when that is done. */
void mt_error_list_add_room(mt_error_list *list, const mt_room *room);

/* Packs two keys of a map: `errors`, the count, and `faults`, a list. */
void mt_error_list_pack(const mt_error_list *list, mt_buffer *out);

void mt_error_list_print(const mt_error_list *list, FILE *stream);
void mt_error_list_free(mt_error_list *list);

#endif
