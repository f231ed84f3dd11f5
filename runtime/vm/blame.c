#include "vm/blame.h"

#include <limits.h>
#include <stdio.h>

#include "base/text.h"

/* Lua allows 200 C calls inside each other, so a script's line is never further up than this. */
enum { LEVELS_SEARCHED = 256, FRAMES_SHOWN = 8, TEXT_SHOWN = 1000 };

static bool is_script(const lua_Debug *frame) {
  return frame->source[0] == '@';
}

static bool next_frame(lua_State *L, int *level, lua_Debug *frame) {
  while (*level < LEVELS_SEARCHED && lua_getstack(L, (*level)++, frame))
    if (lua_getinfo(L, "Sl", frame) && is_script(frame))
      return true;
  return false;
}

bool mt_blame_find(lua_State *L, lua_Debug *frame) {
  int level = 0;
  return next_frame(L, &level, frame);
}

static void write_path(lua_State *L, mt_bytes name, char *out, size_t capacity) {
  const mt_vm_code *code = mt_vm_of(L)->code;
  if (code)
    code->write_path(code, name, out, capacity);
  else
    snprintf(out, capacity, "%.*s", MT_BYTES_ARGS(name));
}

static void write_place(lua_State *L, const lua_Debug *frame, char *out, size_t capacity) {
  write_path(L, mt_bytes_of_text(frame->source + 1), out, capacity);
  size_t size = strlen(out);
  snprintf(out + size, capacity - size, ":%d", frame->currentline);
}

/* Writes `file:line` of the nearest running line of a script, or "" if there is none. */
static void write_where(lua_State *L, char *out, size_t capacity) {
  lua_Debug frame;
  out[0] = '\0';
  if (mt_blame_find(L, &frame))
    write_place(L, &frame, out, capacity);
}

void mt_blame_function(lua_State *L, int index, char *out, size_t capacity) {
  lua_Debug function;
  out[0] = '\0';
  if (!lua_isfunction(L, index))
    return;
  lua_pushvalue(L, index);
  lua_getinfo(L, ">S", &function);
  function.currentline = function.linedefined;
  if (is_script(&function))
    write_place(L, &function, out, capacity);
}

/* The size of the name in a leading `name:line:`, or 0 if the text doesn't start so. */
static size_t place_name_size(const char *text) {
  if (strncmp(text, "?:", 2) == 0 && strchr(text + 2, ':'))
    return 1; /* the runtime's own Lua, which has no names or lines */
  for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
    size_t digits = strspn(colon + 1, "0123456789"), size = (size_t)(colon - text);
    if (digits > 0 && colon[1 + digits] == ':')
      return (size > 4 && memcmp(colon - 4, ".lua", 4) == 0) || text[0] == '[' ? size : 0;
  }
  return 0;
}

static void append(mt_error *out, const char *text) {
  size_t size = strlen(out->text);
  mt_text_copy(out->text + size, sizeof out->text - size, mt_bytes_of_text(text));
}

static void append_traceback(lua_State *L, mt_error *out) {
  lua_Debug frame;
  char place[PATH_MAX / 8], line[sizeof place + 100];
  int level = 0;
  for (int shown = 0; shown < FRAMES_SHOWN && next_frame(L, &level, &frame); shown++) {
    write_place(L, &frame, place, sizeof place);
    lua_getinfo(L, "n", &frame);
    if (frame.name)
      snprintf(line, sizeof line, "\n  at %s, in %.60s", place, frame.name);
    else
      snprintf(line, sizeof line, "\n  at %s", place);
    append(out, line);
  }
}

/* The line of the console's code that the error names, or else that is running; or 0. */
static int console_line(lua_State *L, const char *text) {
  static const char name[] = "[console]:";
  if (strncmp(text, name, strlen(name)) == 0)
    return (int)strtol(text + strlen(name), NULL, 10);
  lua_Debug frame;
  for (int level = 0; level < LEVELS_SEARCHED && lua_getstack(L, level, &frame); level++)
    if (lua_getinfo(L, "Sl", &frame) && strcmp(frame.source, "=[console]") == 0)
      return frame.currentline;
  return 0;
}

void mt_blame_describe(lua_State *L, const char *text, mt_error *out) {
  mt_vm_of(L)->console_line = console_line(L, text);
  char line[TEXT_SHOWN];
  mt_text_copy(line, sizeof line, mt_bytes_of(text, strnlen(text, 2 * sizeof line)));
  for (char *at = line; (at = strpbrk(at, "\r\n"));)
    *at = ' ';

  size_t name = place_name_size(line);
  if (name > 1 && line[0] != '[') {
    write_path(L, mt_bytes_of(line, name), out->text, sizeof out->text);
    append(out, line + name);
  } else {
    /* The console's own line is no place to go to, and nor is the runtime's Lua. */
    const char *rest = name > 0 ? strchr(line + name + 1, ':') + 1 : line;
    write_where(L, out->text, sizeof out->text);
    append(out, out->text[0] ? ": " : "");
    append(out, rest + (name > 0 && *rest == ' '));
  }
  append_traceback(L, out);
}

void mt_vm_raise(lua_State *L, const char *format, ...) {
  char text[TEXT_SHOWN];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  lua_Debug frame;
  luaL_checkstack(L, 1, NULL);
  if (mt_blame_find(L, &frame))
    lua_pushfstring(L, "%s:%d: %s", frame.source + 1, frame.currentline, text);
  else
    lua_pushstring(L, text);
  lua_error(L);
  abort();
}
