/* An element starts as an object of its attributes. When it ends, a rule finishes it and puts it
 * into its parent. An element with no rule is dropped, with all that is in it. */
#include "modes/data/tmx.h"

#include <limits.h>
#include <stdio.h>

#include "base/array.h"
#include "modes/data/xml.h"

enum { MAX_DEPTH = 32 };

#define NUMBERS                                                                                 \
  " columns duration firstgid gid height id margin offsetx offsety opacity parallaxoriginx "    \
  "parallaxoriginy parallaxx parallaxy rotation spacing tilecount tileheight tileid tilewidth " \
  "width x y "
#define FLAGS " infinite locked repeatx repeaty visible "

typedef struct element {
  char name[32];
  json_t *object;
} element;

typedef struct reader {
  XML_Parser parser;
  element open[MAX_DEPTH];
  size_t depth;
  mt_buffer text; /* since the last tag */
  json_t *document;
  mt_error *error;
  bool failed;
} reader;

static void refuse(reader *in, const char *what, const char *problem) {
  if (!in->failed)
    mt_error_set(in->error, "%lu: %.64s %s; save it again in Tiled", mt_xml_line(in->parser), what,
                 problem);
  in->failed = true;
  XML_StopParser(in->parser, XML_FALSE);
}

static bool is_among(const char *word, const char *words) {
  char spaced[40];
  snprintf(spaced, sizeof spaced, " %.32s ", word);
  return strstr(words, spaced) != NULL;
}

/* These two take the value, which is NULL when memory ran out. */

static void set(reader *in, json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value) != 0)
    refuse(in, "this file", "needs more memory than there is");
}

static void append(reader *in, json_t *object, const char *key, json_t *value) {
  if (!json_is_array(json_object_get(object, key)))
    set(in, object, key, json_array());
  if (json_array_append_new(json_object_get(object, key), value) != 0)
    refuse(in, "this file", "needs more memory than there is");
}

static void move(reader *in, json_t *from, const char *key, json_t *to, const char *new_key) {
  if (json_object_get(from, key))
    set(in, to, new_key, json_incref(json_object_get(from, key)));
}

static const char *text_member(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static json_t *number_of(reader *in, const char *what, const char *text) {
  json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
  if (!json_is_number(number))
    refuse(in, what, "is not a number");
  return number;
}

static json_t *list_of(reader *in, const char *what, const char *with_commas) {
  mt_buffer text = {0};
  mt_buffer_printf(&text, "[%s]", with_commas);
  json_t *list = json_loads(mt_buffer_text(&text), 0, NULL);
  mt_buffer_free(&text);
  if (!list)
    refuse(in, what, "is not a list of numbers");
  return list;
}

/* Rules */

typedef struct rule {
  const char *name, *parents;
  void (*finish)(reader *in, json_t *object, json_t *parent, const char *key);
  const char *key;
  const char *type; /* what JSON calls it, if it says */
} rule;

static void as_member(reader *in, json_t *object, json_t *parent, const char *key) {
  set(in, parent, key, json_incref(object));
}

static void as_item(reader *in, json_t *object, json_t *parent, const char *key) {
  append(in, parent, key, json_incref(object));
}

static void as_flag(reader *in, json_t *object, json_t *parent, const char *key) {
  (void)object;
  set(in, parent, key, json_true());
}

/* For an element that only holds a list. */
static void as_list(reader *in, json_t *object, json_t *parent, const char *key) {
  move(in, object, key, parent, key);
}

static void as_text(reader *in, json_t *object, json_t *parent, const char *key) {
  set(in, object, "text", json_string(mt_buffer_text(&in->text)));
  as_member(in, object, parent, key);
}

static void as_image(reader *in, json_t *object, json_t *parent, const char *key) {
  move(in, object, "source", parent, key);
  move(in, object, "width", parent, "imagewidth");
  move(in, object, "height", parent, "imageheight");
  const char *color = text_member(object, "trans");
  if (color[0])
    set(in, parent, "transparentcolor", json_sprintf("#%s", color + (color[0] == '#')));
}

/* "x,y x,y" */
static void as_points(reader *in, json_t *object, json_t *parent, const char *key) {
  mt_buffer_clear(&in->text);
  for (const char *at = text_member(object, "points"); *at; at++)
    mt_buffer_u8(&in->text, *at == ' ' ? ',' : (uint8_t)*at);
  json_t *numbers = list_of(in, key, mt_buffer_text(&in->text));
  set(in, parent, key, json_array());
  for (size_t i = 0; i < json_array_size(numbers); i += 2) {
    json_t *x = json_array_get(numbers, i), *y = json_array_get(numbers, i + 1);
    if (json_is_number(x) && json_is_number(y))
      append(in, parent, key, json_pack("{sOsO}", "x", x, "y", y));
    else
      refuse(in, key, "is not a list of points");
  }
  json_decref(numbers);
}

static void as_property(reader *in, json_t *object, json_t *parent, const char *key) {
  const char *type = text_member(object, "type"), *value = text_member(object, "value");
  if (is_among(type, " int float object "))
    set(in, object, "value", number_of(in, text_member(object, "name"), value));
  else if (strcmp(type, "bool") == 0)
    set(in, object, "value", json_boolean(is_among(value, " true 1 ")));
  else if (!json_object_get(object, "value"))
    set(in, object, "value",
        is_among(type, " class list ") ? json_object() : json_string(mt_buffer_text(&in->text)));
  as_item(in, object, parent, key);
}

/* The members of a class are bare values by name. */
static void as_members(reader *in, json_t *object, json_t *parent, const char *key) {
  set(in, parent, key, json_object());
  const json_t *members = json_object_get(object, "properties");
  for (size_t i = 0; i < json_array_size(members); i++) {
    json_t *member = json_array_get(members, i);
    move(in, member, "value", json_object_get(parent, key), text_member(member, "name"));
  }
}

static void as_tile_id(reader *in, json_t *object, json_t *parent, const char *key) {
  json_t *id = json_object_get(object, "gid");
  append(in, parent, key, id ? json_incref(id) : json_integer(0));
}

static void read_tiles(reader *in, json_t *block, const char *encoding) {
  if (strcmp(encoding, "csv") == 0)
    set(in, block, "data", list_of(in, "a layer's data", mt_buffer_text(&in->text)));
  else if (encoding[0])
    set(in, block, "data", json_string(mt_buffer_text(&in->text)));
}

static void as_chunk(reader *in, json_t *object, json_t *parent, const char *key) {
  read_tiles(in, object, text_member(parent, "encoding"));
  as_item(in, object, parent, key);
}

static void as_data(reader *in, json_t *object, json_t *parent, const char *key) {
  read_tiles(in, object, text_member(object, "encoding"));
  move(in, object, key, parent, key);
  move(in, object, "chunks", parent, "chunks");
  move(in, object, "compression", parent, "compression");
}

/* The first that fits is used. NULL parents are any. */
static const rule rules[] = {
    {"layer", " map group ", as_item, "layers", "tilelayer"},
    {"objectgroup", " map group ", as_item, "layers", "objectgroup"},
    {"imagelayer", " map group ", as_item, "layers", "imagelayer"},
    {"group", " map group ", as_item, "layers", "group"},
    {"data", " layer ", as_data, "data", NULL},
    {"chunk", " data ", as_chunk, "chunks", NULL},
    {"tile", " data chunk ", as_tile_id, "data", NULL},
    {"tileset", " map ", as_item, "tilesets", NULL},
    {"tileset", " template ", as_member, "tileset", NULL},
    {"tileoffset", " tileset ", as_member, "tileoffset", NULL},
    {"tile", " tileset ", as_item, "tiles", NULL},
    {"objectgroup", " tile ", as_member, "objectgroup", "objectgroup"},
    {"animation", " tile ", as_list, "animation", NULL},
    {"frame", " animation ", as_item, "animation", NULL},
    {"image", NULL, as_image, "image", NULL},
    {"object", " objectgroup ", as_item, "objects", NULL},
    {"object", " template ", as_member, "object", NULL},
    {"ellipse", " object ", as_flag, "ellipse", NULL},
    {"capsule", " object ", as_flag, "capsule", NULL},
    {"point", " object ", as_flag, "point", NULL},
    {"polygon", " object ", as_points, "polygon", NULL},
    {"polyline", " object ", as_points, "polyline", NULL},
    {"text", " object ", as_text, "text", NULL},
    {"properties", " property item ", as_members, "value", NULL},
    {"properties", NULL, as_list, "properties", NULL},
    {"property", " properties ", as_property, "properties", NULL},
    {"item", " property item ", as_property, "value", NULL},
};

static void finish(reader *in, const element *ended, const element *parent) {
  for (const rule *it = rules; it < rules + MT_COUNT(rules); it++) {
    if (strcmp(it->name, ended->name) != 0 || (it->parents && !is_among(parent->name, it->parents)))
      continue;
    if (it->type)
      set(in, ended->object, "type", json_string(it->type));
    it->finish(in, ended->object, parent->object, it->key);
    return;
  }
}

/* Expat's handlers */

static json_t *attribute_of(reader *in, const char *name, const char *value) {
  if (is_among(name, NUMBERS))
    return number_of(in, name, value);
  return is_among(name, FLAGS) ? json_boolean(strcmp(value, "0") != 0) : json_string(value);
}

static void XMLCALL on_start(void *context, const char *name, const char **attributes) {
  reader *in = context;
  if (in->depth == MAX_DEPTH) {
    refuse(in, name, "is nested too deeply");
    return;
  }
  element *started = &in->open[in->depth++];
  snprintf(started->name, sizeof started->name, "%s", name);
  started->object = json_object();
  for (; attributes[0]; attributes += 2)
    set(in, started->object, attributes[0], attribute_of(in, attributes[0], attributes[1]));
  mt_buffer_clear(&in->text);
}

static void XMLCALL on_text(void *context, const char *text, int size) {
  reader *in = context;
  mt_buffer_append(&in->text, text, (size_t)size);
  if (in->text.failed)
    refuse(in, "this file", "needs more memory than there is");
}

static void XMLCALL on_end(void *context, const char *name) {
  reader *in = context;
  if (in->failed)
    return;
  element *ended = &in->open[--in->depth];
  if (in->depth > 0) {
    finish(in, ended, ended - 1);
  } else {
    set(in, ended->object, "type", json_string(name));
    in->document = json_incref(ended->object);
  }
  json_decref(ended->object);
  mt_buffer_clear(&in->text);
}

json_t *mt_tmx_read(mt_bytes content, mt_error *error) {
  reader in = {.parser = content.size <= INT_MAX ? XML_ParserCreate(NULL) : NULL, .error = error};
  if (!in.parser) {
    mt_error_set(error, "1: out of memory");
    return NULL;
  }
  XML_SetUserData(in.parser, &in);
  XML_SetElementHandler(in.parser, on_start, on_end);
  XML_SetCharacterDataHandler(in.parser, on_text);
  if (XML_Parse(in.parser, (const char *)content.data, (int)content.size, true) != XML_STATUS_OK)
    refuse(&in, "this is not XML:", XML_ErrorString(XML_GetErrorCode(in.parser)));
  while (in.depth > 0)
    json_decref(in.open[--in.depth].object);
  XML_ParserFree(in.parser);
  mt_buffer_free(&in.text);
  if (in.failed)
    json_decref(in.document);
  return in.failed ? NULL : in.document;
}
