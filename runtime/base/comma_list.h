/* Lists as an operator types them, with commas or spaces between the entries. */
#ifndef MT_BASE_COMMA_LIST_H
#define MT_BASE_COMMA_LIST_H

#include "base/buffer.h"

/* Takes the next entry off `*list`, which may be NULL. False at its end. */
static inline bool mt_comma_list_next(const char **list, mt_bytes *entry) {
  static const char separators[] = ", \t";
  if (!*list)
    return false;
  *list += strspn(*list, separators);
  *entry = mt_bytes_of(*list, strcspn(*list, separators));
  *list += entry->size;
  return entry->size > 0;
}

#endif
