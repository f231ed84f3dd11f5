#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* The size of the well-formed character at `at`, or 0. */
static size_t decode(mt_bytes text, size_t at, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t lead = text.data[at];
  *code = lead;
  if (lead < 0x80)
    return 1;
  size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || size > text.size - at)
    return 0;
  *code = lead & (0x7fu >> size);
  for (size_t i = 1; i < size; i++) {
    if ((text.data[at + i] & 0xc0) != 0x80)
      return 0;
    *code = *code << 6 | (text.data[at + i] & 0x3fu);
  }
  bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
  return *code < smallest[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

bool mt_text_is_utf8(mt_bytes text) {
  uint32_t code;
  for (size_t at = 0, size; at < text.size; at += size) {
    size = decode(text, at, &code);
    if (size == 0)
      return false;
  }
  return true;
}

mt_bytes mt_text_cut(mt_bytes text, size_t most) {
  if (text.size <= most)
    return text;
  while (most > 0 && (text.data[most] & 0xc0) == 0x80)
    most--;
  return mt_bytes_of(text.data, most);
}

void mt_text_copy(char *out, size_t capacity, mt_bytes text) {
  size_t size = mt_text_cut(text, capacity - 1).size;
  if (size > 0)
    memmove(out, text.data, size);
  out[size] = '\0';
}

void mt_text_replace(char **owned, const char *text) {
  char *copy = text ? strdup(text) : NULL;
  free(*owned);
  *owned = copy;
}

static bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

void mt_text_append_printable(mt_buffer *out, mt_bytes text) {
  uint32_t code;
  for (size_t at = 0, size; at < text.size; at += size) {
    size = decode(text, at, &code);
    if (size > 0 && !is_control(code)) {
      mt_buffer_append(out, text.data + at, size);
    } else {
      mt_buffer_printf(out, "\\x%02x", text.data[at]);
      size = 1;
    }
  }
}

void mt_text_append_json(mt_buffer *out, mt_bytes text) {
  uint32_t code;
  mt_buffer_u8(out, '"');
  for (size_t at = 0, size; at < text.size; at += size ? size : 1) {
    size = decode(text, at, &code);
    if (size == 0)
      mt_buffer_printf(out, "\\ufffd");
    else if (code == '"' || code == '\\' || code == '\n')
      mt_buffer_printf(out, "\\%c", code == '\n' ? 'n' : (char)code);
    else if (is_control(code))
      mt_buffer_printf(out, "\\u%04x", code);
    else
      mt_buffer_append(out, text.data + at, size);
  }
  mt_buffer_u8(out, '"');
}

enum { LONGEST_WORD = 64 };

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance, ignoring case, in which swapping two neighbours is one edit. */
static size_t distance_between(const char *a, size_t a_size, const char *b, size_t b_size) {
  size_t rows[3][LONGEST_WORD + 1] = {{0}};
  for (size_t i = 0; i <= a_size; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    for (size_t j = 0; j <= b_size; j++) {
      if (i == 0 || j == 0) {
        row[j] = i + j;
        continue;
      }
      row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                       above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = smaller(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[a_size % 3][b_size];
}

void mt_suggestion_offer(mt_suggestion *suggestion, const char *candidate) {
  size_t word_size = strnlen(suggestion->word, LONGEST_WORD + 1);
  size_t candidate_size = strnlen(candidate, LONGEST_WORD + 1);
  if (word_size > LONGEST_WORD || candidate_size > LONGEST_WORD)
    return;
  size_t distance = distance_between(suggestion->word, word_size, candidate, candidate_size);
  bool near = distance <= (word_size + 2) / 3 && distance < word_size;
  if (near && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = candidate;
    suggestion->distance = distance;
  }
}

const char *mt_suggestion_phrase(mt_suggestion *suggestion) {
  if (!suggestion->best)
    return "";
  snprintf(suggestion->phrase, sizeof suggestion->phrase, "; did you mean \"%s\"?",
           suggestion->best);
  return suggestion->phrase;
}
