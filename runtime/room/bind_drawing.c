/* Arguments are checked whether or not anyone watches, or a look could change the match. */
#include "room/bind_drawing.h"

#include "base/text.h"
#include "room/argument.h"
#include "room/sketch.h"

/* The last argument is a colour, or { color, seconds }. */
static int draw(lua_State *L, mt_sketch *sketch, mt_bytes text) {
  enum { STYLE = 3, COLOR = 0, SECONDS };
  static const char *const names[] = {"color", "seconds", NULL};
  int color = STYLE;
  if (lua_istable(L, STYLE)) {
    int options = mt_argument_options(L, STYLE, "debug_draw", names);
    color = options + COLOR;
    if (!lua_isnil(L, options + SECONDS))
      sketch->seconds = mt_argument_length(L, options + SECONDS, "a drawing's seconds");
  }
  mt_bytes name = mt_argument_text(L, color, "a drawing's color", "yellow");
  mt_room *room = mt_room_of(L);
  if (!mt_sketches_are_watched(room))
    return 0;
  sketch->layer = MT_DRAW_SCRIPT;
  mt_text_copy(sketch->color, sizeof sketch->color, name);
  mt_text_copy(sketch->text, sizeof sketch->text, text);
  mt_sketches_add(room, sketch);
  return 0;
}

static int draw_line(lua_State *L) {
  mt_sketch sketch = {.form = MT_SKETCH_LINE, .at = mt_argument_point(L, 1, "a line's start")};
  sketch.extent = mt_argument_point(L, 2, "a line's end");
  return draw(L, &sketch, (mt_bytes){0});
}

static int draw_circle(lua_State *L) {
  mt_sketch sketch = {.form = MT_SKETCH_CIRCLE, .at = mt_argument_point(L, 1, "a circle's centre")};
  sketch.radius = mt_argument_length(L, 2, "a circle's radius");
  return draw(L, &sketch, (mt_bytes){0});
}

static int draw_box(lua_State *L) {
  mt_sketch sketch = {.form = MT_SKETCH_BOX, .at = mt_argument_point(L, 1, "a box's centre")};
  sketch.extent = lua_type(L, 2) == LUA_TNUMBER
                      ? mt_vec_all(mt_argument_length(L, 2, "a box's size"))
                      : mt_argument_point(L, 2, "a box's size");
  return draw(L, &sketch, (mt_bytes){0});
}

static int draw_text(lua_State *L) {
  mt_sketch sketch = {.form = MT_SKETCH_TEXT, .at = mt_argument_point(L, 1, "a text's place")};
  if (lua_type(L, 2) == LUA_TNUMBER)
    lua_tostring(L, 2);
  return draw(L, &sketch, mt_argument_text(L, 2, "the text to draw", NULL));
}

int mt_drawing_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"line", draw_line}, {"circle", draw_circle}, {"box", draw_box}, {"text", draw_text}, {0}};
  luaL_newlib(L, functions);
  lua_setglobal(L, "debug_draw");
  return 0;
}
