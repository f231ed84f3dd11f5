/* The string functions that can run for long inside C, or show an address. */
#include <math.h>

#include "base/array.h"
#include "vm/sandbox.h"
#include "vm/sandbox/pattern.h"

static void start_matcher(mt_matcher *matcher, lua_State *L, int text_index, int pattern_index) {
  size_t size;
  matcher->L = L;
  matcher->text = luaL_checklstring(L, text_index, &size);
  matcher->text_end = matcher->text + size;
  matcher->pattern = luaL_checklstring(L, pattern_index, &size);
  matcher->pattern_end = matcher->pattern + size;
}

static bool take_anchor(mt_matcher *matcher) {
  bool anchored = *matcher->pattern == '^';
  matcher->pattern += anchored;
  return anchored;
}

/* The offset at which argument 3 says to start; past the end, it is the size plus one. */
static lua_Integer start_offset(const mt_matcher *matcher) {
  lua_Integer size = matcher->text_end - matcher->text, from = luaL_optinteger(matcher->L, 3, 1);
  if (from > 0)
    return from - 1 > size ? size + 1 : from - 1;
  return from == 0 || from < -size ? 0 : size + from;
}

/* With no captures, the whole match stands for the first. */
static void push_capture(const mt_matcher *matcher, int index, const char *start, const char *end) {
  lua_State *L = matcher->L;
  mt_capture capture = {start, end, false};
  if (index < matcher->capture_count)
    capture = matcher->captures[index];
  else if (index > 0)
    mt_vm_raise(L, "invalid capture index %%%d in replacement string", index + 1);
  if (!capture.end)
    mt_vm_raise(L, "unfinished capture");
  if (capture.is_position)
    lua_pushinteger(L, capture.start - matcher->text + 1);
  else
    lua_pushlstring(L, capture.start, (size_t)(capture.end - capture.start));
}

static int push_captures(const mt_matcher *matcher, const char *start, const char *end) {
  int count = matcher->capture_count == 0 && start ? 1 : matcher->capture_count;
  luaL_checkstack(matcher->L, count, "too many captures");
  for (int i = 0; i < count; i++)
    push_capture(matcher, i, start, end);
  return count;
}

/* Sets `*start` to where the first match begins, and returns its end, or NULL. */
static const char *search(mt_matcher *matcher, bool plain, const char **start) {
  lua_Integer offset = start_offset(matcher);
  if (offset > matcher->text_end - matcher->text)
    return NULL;
  *start = matcher->text + offset;
  if (plain) { /* memmem takes linear time; Lua's own search doesn't */
    size_t size = (size_t)(matcher->pattern_end - matcher->pattern);
    *start = memmem(*start, (size_t)(matcher->text_end - *start), matcher->pattern, size);
    return *start ? *start + size : NULL;
  }
  for (bool anchored = take_anchor(matcher);; ++*start) {
    const char *end = mt_pattern_match(matcher, *start);
    if (end || anchored || *start == matcher->text_end)
      return end;
  }
}

static bool has_magic(const mt_matcher *matcher) {
  for (const char *at = matcher->pattern; at < matcher->pattern_end; at++)
    if (*at && strchr("^$*+?.([%-", *at))
      return true;
  return false;
}

static int string_find(lua_State *L) {
  mt_matcher matcher;
  start_matcher(&matcher, L, 1, 2);
  bool plain = lua_toboolean(L, 4) || !has_magic(&matcher);
  const char *start, *end = search(&matcher, plain, &start);
  if (!end) {
    lua_pushnil(L);
    return 1;
  }
  lua_pushinteger(L, start - matcher.text + 1);
  lua_pushinteger(L, end - matcher.text);
  return 2 + (plain ? 0 : push_captures(&matcher, NULL, NULL));
}

static int string_match(lua_State *L) {
  mt_matcher matcher;
  start_matcher(&matcher, L, 1, 2);
  const char *start, *end = search(&matcher, false, &start);
  if (end)
    return push_captures(&matcher, start, end);
  lua_pushnil(L);
  return 1;
}

static int next_match(lua_State *L) {
  enum { TEXT = 1, PATTERN, OFFSET, LAST_END };
  mt_matcher matcher;
  start_matcher(&matcher, L, lua_upvalueindex(TEXT), lua_upvalueindex(PATTERN));
  lua_Integer last_end = lua_tointeger(L, lua_upvalueindex(LAST_END));
  lua_Integer offset = lua_tointeger(L, lua_upvalueindex(OFFSET));
  for (; offset <= matcher.text_end - matcher.text; offset++) {
    const char *end = mt_pattern_match(&matcher, matcher.text + offset);
    if (end && end - matcher.text != last_end) {
      lua_pushinteger(L, end - matcher.text);
      lua_copy(L, -1, lua_upvalueindex(OFFSET));
      lua_replace(L, lua_upvalueindex(LAST_END));
      return push_captures(&matcher, matcher.text + offset, end);
    }
  }
  return 0;
}

static int string_gmatch(lua_State *L) {
  mt_matcher matcher;
  start_matcher(&matcher, L, 1, 2);
  lua_Integer offset = start_offset(&matcher);
  lua_settop(L, 2);
  lua_pushinteger(L, offset);
  lua_pushinteger(L, -1);
  lua_pushcclosure(L, next_match, 4);
  return 1;
}

static void add_span(luaL_Buffer *out, const char *start, const char *end) {
  mt_sandbox_expect(out, (size_t)(end - start));
  luaL_addlstring(out, start, (size_t)(end - start));
}

static void add_top(luaL_Buffer *out) {
  mt_sandbox_expect(out, lua_rawlen(out->L, -1));
  luaL_addvalue(out);
}

static void add_template(const mt_matcher *matcher, luaL_Buffer *out, const char *start,
                         const char *end) {
  size_t size;
  const char *at = lua_tolstring(matcher->L, 3, &size), *stop = at + size;
  for (const char *escape; (escape = memchr(at, '%', (size_t)(stop - at))); at = escape + 2) {
    mt_vm_check_interrupt(matcher->L);
    add_span(out, at, escape);
    if (escape[1] == '%') {
      luaL_addchar(out, '%');
    } else if (escape[1] == '0') {
      add_span(out, start, end);
    } else if (escape[1] >= '1' && escape[1] <= '9') {
      push_capture(matcher, escape[1] - '1', start, end);
      add_top(out);
    } else {
      mt_vm_raise(matcher->L, "invalid use of '%%' in replacement string");
    }
  }
  add_span(out, at, stop);
}

static void add_replacement(const mt_matcher *matcher, luaL_Buffer *out, const char *start,
                            const char *end) {
  lua_State *L = matcher->L;
  if (lua_isstring(L, 3)) {
    add_template(matcher, out, start, end);
    return;
  }
  if (lua_istable(L, 3)) {
    push_capture(matcher, 0, start, end);
    lua_gettable(L, 3);
  } else {
    lua_pushvalue(L, 3);
    lua_call(L, push_captures(matcher, start, end), 1);
  }
  if (lua_isstring(L, -1)) {
    add_top(out);
  } else if (lua_toboolean(L, -1)) {
    mt_vm_raise(L, "invalid replacement value (a %s)", mt_handle_type_name(L, -1));
  } else {
    lua_pop(L, 1);
    add_span(out, start, end);
  }
}

static int string_gsub(lua_State *L) {
  mt_matcher matcher;
  start_matcher(&matcher, L, 1, 2);
  luaL_argexpected(L, lua_isstring(L, 3) || lua_istable(L, 3) || lua_isfunction(L, 3), 3,
                   "string/function/table");
  lua_Integer most = luaL_optinteger(L, 4, LUA_MAXINTEGER), count = 0;
  bool anchored = take_anchor(&matcher);
  const char *at = matcher.text, *copied = at, *last_end = NULL;
  luaL_Buffer out;
  luaL_buffinit(L, &out);
  while (count < most) {
    mt_vm_check_interrupt(L);
    const char *end = mt_pattern_match(&matcher, at);
    if (end && end != last_end) {
      count++;
      add_span(&out, copied, at);
      add_replacement(&matcher, &out, at, end);
      at = copied = last_end = end;
    } else if (at++ == matcher.text_end) {
      break;
    }
    if (anchored)
      break;
  }
  add_span(&out, copied, matcher.text_end);
  luaL_pushresult(&out);
  lua_pushinteger(L, count);
  return 2;
}

static int string_rep(lua_State *L) {
  size_t size, separator_size, total;
  const char *text = luaL_checklstring(L, 1, &size);
  lua_Integer count = luaL_checkinteger(L, 2);
  const char *separator = luaL_optlstring(L, 3, "", &separator_size);
  size_t period = size + separator_size;
  if (count <= 0 || period == 0) {
    lua_pushliteral(L, "");
    return 1;
  }
  if (__builtin_mul_overflow(period, count, &total) || total > SIZE_MAX / 2)
    mt_vm_raise_memory(L);
  mt_vm_reserve(L, 2 * total); /* the buffer, and the string made from it */
  luaL_Buffer buffer;
  char *out = luaL_buffinitsize(L, &buffer, total);
  memcpy(out, text, size);
  memcpy(out + size, separator, separator_size);
  for (size_t done = period; done < total; done *= 2)
    memcpy(out + done, out, done < total - done ? done : total - done);
  luaL_pushresultsize(&buffer, total - separator_size);
  return 1;
}

/* For those of Lua's own functions whose result is about as long as their arguments. If one found
 * for itself that there is no room, the error would have no line. */
static int call_original(lua_State *L) {
  size_t expected = 0;
  for (int i = lua_gettop(L); i > 0; i--)
    expected += lua_type(L, i) == LUA_TSTRING ? lua_rawlen(L, i) : 0;
  mt_vm_reserve(L, 2 * expected);
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

/* Lua's own, once each `%s` has been given a string. Nothing can stop that, so its work is bounded:
 * it calls sprintf for each value, and for each control character that it quotes. */
static int string_format(lua_State *L) {
  enum { MOST_VALUES = 5000, MOST_QUOTED_BYTES = 1 << 20 };
  size_t size, quoted = 0;
  const char *at = luaL_checklstring(L, 1, &size), *end = at + size;
  for (int argument = 1; at < end && (at = memchr(at, '%', (size_t)(end - at))); at++) {
    if (*++at == '%')
      continue;
    at += strspn(at, "-+ #.0123456789");
    if (*at == 'p')
      mt_vm_raise(L, "%%p would show an address, which differs from run to run; use %%s");
    if (++argument > lua_gettop(L))
      break;
    quoted += *at == 'q' && lua_type(L, argument) == LUA_TSTRING ? lua_rawlen(L, argument) : 0;
    if (argument > 1 + MOST_VALUES || quoted > MOST_QUOTED_BYTES)
      mt_vm_raise(L,
                  "string.format takes %d values and quotes 1 MiB at most; format the parts, and "
                  "join them with table.concat",
                  MOST_VALUES);
    if (*at == 's' && !lua_isstring(L, argument)) {
      mt_vm_push_text(L, argument, NULL);
      lua_replace(L, argument);
    }
  }
  return call_original(L);
}

static int string_pack(lua_State *L) {
  for (const char *at = luaL_checkstring(L, 1); (at = strchr(at, 'c'));) /* c pads to any size */
    mt_vm_reserve(L, 2 * (size_t)(uint32_t)strtoul(++at, NULL, 10));
  for (int i = lua_gettop(L); i > 1; i--) { /* the bits of a NaN depend on the CPU that made it */
    if (lua_type(L, i) == LUA_TNUMBER && isnan(lua_tonumber(L, i))) {
      lua_pushnumber(L, NAN);
      lua_replace(L, i);
    }
  }
  return call_original(L);
}

/* Each code may be given as a string, and a long one is slow to read as a number. */
static int from_codes(lua_State *L) {
  for (int i = 1, count = lua_gettop(L); i <= count; i++) {
    mt_vm_check_interrupt(L);
    lua_pushinteger(L, luaL_checkinteger(L, i));
    lua_replace(L, i);
  }
  return call_original(L);
}

static void wrap(lua_State *L, const char *name, lua_CFunction wrapper) {
  lua_getfield(L, -1, name);
  lua_pushcclosure(L, wrapper, 1);
  lua_setfield(L, -2, name);
}

static int string_dump(lua_State *L) {
  mt_vm_raise(L, "string.dump is not available: scripts are shared as source files");
}

void mt_sandbox_open_string(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"dump", string_dump}, {"find", string_find}, {"gmatch", string_gmatch},
      {"gsub", string_gsub}, {"rep", string_rep},   {"match", string_match},
      {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  static const luaL_Reg wrappers[] = {{"format", string_format}, {"pack", string_pack},
                                      {"char", from_codes},      {"lower", call_original},
                                      {"upper", call_original},  {"reverse", call_original}};
  for (size_t i = 0; i < MT_COUNT(wrappers); i++)
    wrap(L, wrappers[i].name, wrappers[i].func);
}

void mt_sandbox_open_utf8(lua_State *L) {
  wrap(L, "char", from_codes);
}
