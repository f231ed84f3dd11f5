#include "vm/sandbox/pattern.h"

enum { MAX_DEPTH = 200, LONG_SET = 64 };

static bool between(unsigned char c, char low, char high) {
  return c >= low && c <= high;
}

/* Whether `c` is in the class of `%letter`. What names no class stands for itself. */
static bool in_class(unsigned char c, unsigned char letter) {
  bool alpha = between(c | 0x20, 'a', 'z'), digit = between(c, '0', '9'), found;
  bool negated = between(letter, 'A', 'Z');
  switch (negated ? letter | 0x20 : letter) {
  case 'a':
    found = alpha;
    break;
  case 'c':
    found = c < ' ' || c == 0x7f;
    break;
  case 'd':
    found = digit;
    break;
  case 'g':
    found = between(c, '!', '~');
    break;
  case 'l':
    found = between(c, 'a', 'z');
    break;
  case 'p':
    found = between(c, '!', '~') && !alpha && !digit;
    break;
  case 's':
    found = c == ' ' || between(c, '\t', '\r');
    break;
  case 'u':
    found = between(c, 'A', 'Z');
    break;
  case 'w':
    found = alpha || digit;
    break;
  case 'x':
    found = digit || between(c | 0x20, 'a', 'f');
    break;
  case 'z': /* from Lua 5.1; libraries still use it */
    found = c == 0;
    break;
  default:
    return c == letter;
  }
  return found != negated;
}

/* `set` is at the '[' and `close` at its ']'. */
static bool in_set(unsigned char c, const char *set, const char *close) {
  bool negated = set[1] == '^';
  for (const char *at = set + 1 + negated; at < close; at++) {
    bool found;
    if (*at == '%') {
      found = in_class(c, (unsigned char)*++at);
    } else if (at[1] == '-' && at + 2 < close) {
      found = c >= (unsigned char)at[0] && c <= (unsigned char)at[2];
      at += 2;
    } else {
      found = c == (unsigned char)*at;
    }
    if (found)
      return !negated;
  }
  return negated;
}

/* An item matches one character: a literal, '.', a class or a set. */
static const char *item_end(const mt_matcher *matcher, const char *item) {
  if (*item == '%') {
    if (item + 1 == matcher->pattern_end)
      mt_vm_raise(matcher->L, "malformed pattern (ends with '%%')");
    return item + 2;
  }
  if (*item != '[')
    return item + 1;
  const char *first = item + 1 + (item[1] == '^');
  for (const char *at = first; at < matcher->pattern_end; at += *at == '%' ? 2 : 1)
    if (*at == ']' && at > first)
      return at + 1;
  mt_vm_raise(matcher->L, "malformed pattern (missing ']')");
}

static bool item_matches(const mt_matcher *matcher, const char *at, const char *item,
                         const char *end) {
  if (at >= matcher->text_end)
    return false;
  if (*item == '%')
    return in_class((unsigned char)*at, (unsigned char)item[1]);
  if (*item != '[')
    return *item == '.' || *item == *at;
  if (end - item > LONG_SET)
    mt_vm_check_interrupt(matcher->L);
  return in_set((unsigned char)*at, item, end - 1);
}

static const char *match(mt_matcher *matcher, const char *at, const char *pattern);

/* An item followed by `*`, `+`, `?` or `-`, and then the rest of the pattern. */
static const char *match_repeated(mt_matcher *matcher, const char *at, const char *item,
                                  const char *suffix) {
  const char *end = NULL, *rest = suffix + 1;
  if (*suffix == '-') {
    while (!(end = match(matcher, at, rest)) && item_matches(matcher, at, item, suffix))
      at++;
    return end;
  }
  ptrdiff_t count = 0, least = *suffix == '+';
  while ((count == 0 || *suffix != '?') && item_matches(matcher, at + count, item, suffix))
    count++;
  for (; count >= least && !end; count--)
    end = match(matcher, at + count, rest);
  return end;
}

static const char *open_capture(mt_matcher *matcher, const char *at, const char *pattern) {
  if (matcher->capture_count == MT_PATTERN_CAPTURES)
    mt_vm_raise(matcher->L, "too many captures");
  bool is_position = pattern[1] == ')';
  matcher->captures[matcher->capture_count++] =
      (mt_capture){at, is_position ? at : NULL, is_position};
  const char *end = match(matcher, at, pattern + 1 + is_position);
  if (!end)
    matcher->capture_count--;
  return end;
}

static const char *close_capture(mt_matcher *matcher, const char *at, const char *pattern) {
  int open = matcher->capture_count - 1;
  while (open >= 0 && matcher->captures[open].end)
    open--;
  if (open < 0)
    mt_vm_raise(matcher->L, "invalid pattern capture");
  matcher->captures[open].end = at;
  const char *end = match(matcher, at, pattern + 1);
  if (!end)
    matcher->captures[open].end = NULL;
  return end;
}

/* These three take `*pattern` at a '%', and move it past what they match. */

static const char *match_balanced(mt_matcher *matcher, const char *at, const char **pattern) {
  if (matcher->pattern_end - *pattern < 4)
    mt_vm_raise(matcher->L, "malformed pattern (missing arguments to '%%b')");
  char open = (*pattern)[2], close = (*pattern)[3];
  *pattern += 4;
  if (at == matcher->text_end || *at != open)
    return NULL;
  for (size_t depth = 1; ++at < matcher->text_end;) {
    if (*at != close)
      depth += *at == open;
    else if (--depth == 0)
      return at + 1;
  }
  return NULL;
}

static const char *match_frontier(mt_matcher *matcher, const char *at, const char **pattern) {
  const char *set = *pattern + 2;
  if (*set != '[')
    mt_vm_raise(matcher->L, "missing '[' after '%%f' in pattern");
  *pattern = item_end(matcher, set);
  unsigned char previous = at > matcher->text ? (unsigned char)at[-1] : 0;
  bool enters =
      !in_set(previous, set, *pattern - 1) && in_set((unsigned char)*at, set, *pattern - 1);
  return enters ? at : NULL;
}

static const char *match_again(mt_matcher *matcher, const char *at, const char **pattern) {
  int index = (*pattern)[1] - '1';
  if (index < 0 || index >= matcher->capture_count || !matcher->captures[index].end)
    mt_vm_raise(matcher->L, "invalid capture index %%%d in pattern", index + 1);
  *pattern += 2;
  const mt_capture *capture = &matcher->captures[index];
  ptrdiff_t size = capture->end - capture->start;
  bool same = !capture->is_position && size <= matcher->text_end - at &&
              memcmp(at, capture->start, (size_t)size) == 0;
  return same ? at + size : NULL;
}

static const char *match_sequence(mt_matcher *matcher, const char *at, const char *pattern) {
  while (at && pattern < matcher->pattern_end) {
    mt_vm_check_interrupt(matcher->L);
    if (*pattern == '(')
      return open_capture(matcher, at, pattern);
    if (*pattern == ')')
      return close_capture(matcher, at, pattern);
    if (*pattern == '$' && pattern + 1 == matcher->pattern_end)
      return at == matcher->text_end ? at : NULL;
    if (*pattern == '%' && pattern[1] == 'b') {
      at = match_balanced(matcher, at, &pattern);
    } else if (*pattern == '%' && pattern[1] == 'f') {
      at = match_frontier(matcher, at, &pattern);
    } else if (*pattern == '%' && between((unsigned char)pattern[1], '0', '9')) {
      at = match_again(matcher, at, &pattern);
    } else {
      const char *end = item_end(matcher, pattern);
      bool optional = *end == '*' || *end == '-' || *end == '?';
      bool matches = item_matches(matcher, at, pattern, end);
      if (matches && (optional || *end == '+'))
        return match_repeated(matcher, at, pattern, end);
      if (!optional)
        at = matches ? at + 1 : NULL;
      pattern = end + optional;
    }
  }
  return at;
}

static const char *match(mt_matcher *matcher, const char *at, const char *pattern) {
  if (++matcher->depth > MAX_DEPTH)
    mt_vm_raise(matcher->L, "pattern too complex");
  const char *end = match_sequence(matcher, at, pattern);
  matcher->depth--;
  return end;
}

const char *mt_pattern_match(mt_matcher *matcher, const char *at) {
  matcher->depth = matcher->capture_count = 0;
  return match(matcher, at, matcher->pattern);
}
