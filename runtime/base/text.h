/* Text that comes from people: checking it, showing it safely, and guessing what a typo meant. */
#ifndef MT_BASE_TEXT_H
#define MT_BASE_TEXT_H

#include "base/buffer.h"

bool mt_text_is_utf8(mt_bytes text);

/* The first `most` bytes, or fewer where that would leave half a character. */
mt_bytes mt_text_cut(mt_bytes text, size_t most);

static inline bool mt_bytes_start_with(mt_bytes bytes, mt_bytes start) {
  return start.size <= bytes.size && mt_bytes_equal(mt_bytes_of(bytes.data, start.size), start);
}

/* Copies as much as fits, never half a character, and ends it with a zero byte. */
void mt_text_copy(char *out, size_t capacity, mt_bytes text);

/* Replaces a text that the caller owns with a copy of `text`, or with NULL. */
void mt_text_replace(char **owned, const char *text);

/* Appends text that can't steer a terminal or forge a log line: control characters, direction
 * overrides and bytes that aren't UTF-8 become \xNN. */
void mt_text_append_printable(mt_buffer *out, mt_bytes text);

/* Appends a JSON string, quotes included. Bytes that aren't UTF-8 become U+FFFD. */
void mt_text_append_json(mt_buffer *out, mt_bytes text);

/* Finds the candidate nearest to a misspelt word. Start with `{.word = ...}`, then offer each. */
typedef struct mt_suggestion {
  const char *word;
  const char *best; /* borrowed; NULL while nothing is near enough */
  size_t distance;
  char phrase[96];
} mt_suggestion;

void mt_suggestion_offer(mt_suggestion *suggestion, const char *candidate);

/* `; did you mean "damage"?`, or "" when nothing was near. */
const char *mt_suggestion_phrase(mt_suggestion *suggestion);

#endif
