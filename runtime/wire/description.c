#include "wire/description.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void mt_parser_fail(mt_parser *parser, const char *format, ...) {
  if (parser->failed)
    return;
  char text[sizeof(mt_error)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  mt_error_set(parser->error, "%s", text);
  parser->failed = true;
}

static void *allocate(mt_parser *parser, size_t size) {
  void *memory = parser->failed ? NULL : mt_arena_allocate(parser->arena, size);
  if (memory)
    return memset(memory, 0, size);
  mt_parser_fail(parser, "out of memory");
  return NULL;
}

mt_bytes mt_parser_keep(mt_parser *parser, mt_bytes bytes) {
  uint8_t *copy = allocate(parser, bytes.size + 1);
  if (copy && bytes.size > 0)
    memcpy(copy, bytes.data, bytes.size);
  return copy ? mt_bytes_of(copy, bytes.size) : (mt_bytes){0};
}

mt_bytes mt_parser_keep_buffer(mt_parser *parser, mt_buffer *buffer) {
  if (buffer->failed)
    mt_parser_fail(parser, "out of memory");
  mt_bytes kept = mt_parser_keep(parser, mt_buffer_bytes(buffer));
  mt_buffer_free(buffer);
  return kept;
}

static void fail_type(mt_parser *parser, const char *key, const char *wanted,
                      const msgpack_object *value) {
  mt_parser_fail(parser, "%s must be %s, not %s", key, wanted, mt_object_type_name(value));
}

const char *mt_parser_text(mt_parser *parser, const msgpack_object *map, const char *key,
                           const char *fallback) {
  const msgpack_object *value = mt_map_get(map, key);
  if (!value)
    return fallback;
  mt_bytes text = mt_object_bytes(value);
  if (value->type != MSGPACK_OBJECT_STR)
    fail_type(parser, key, "a string", value);
  else if (memchr(text.data, 0, text.size))
    mt_parser_fail(parser, "%s must not hold a zero byte", key);
  text = mt_parser_keep(parser, text);
  return text.data ? (const char *)text.data : fallback;
}

bool mt_parser_bool(mt_parser *parser, const msgpack_object *map, const char *key, bool fallback) {
  const msgpack_object *value = mt_map_get(map, key);
  if (value && value->type != MSGPACK_OBJECT_BOOLEAN)
    fail_type(parser, key, "true or false", value);
  return mt_map_bool(map, key, fallback);
}

double mt_parser_number(mt_parser *parser, const msgpack_object *map, const char *key,
                        double fallback, mt_range range) {
  const msgpack_object *value = mt_map_get(map, key);
  double number = fallback;
  if (!value)
    return fallback;
  if (!mt_object_number(value, &number))
    fail_type(parser, key, "a number", value);
  else if (number < range.min)
    mt_parser_fail(parser, "%s must be at least %.14g, not %.14g", key, range.min, number);
  else if (number > range.max)
    mt_parser_fail(parser, "%s must be at most %.14g, not %.14g", key, range.max, number);
  return parser->failed ? fallback : number;
}

int mt_parser_choice(mt_parser *parser, const msgpack_object *map, const char *key,
                     const char *const *names, int fallback) {
  mt_suggestion suggestion = {.word = mt_parser_text(parser, map, key, NULL)};
  if (!suggestion.word)
    return fallback;
  for (int i = 0; names[i]; i++)
    if (strcmp(names[i], suggestion.word) == 0)
      return i;
  mt_buffer choices = {0};
  for (int i = 0; names[i]; i++) {
    mt_suggestion_offer(&suggestion, names[i]);

    mt_buffer_printf(&choices, "%s%s", choices.size > 0 ? ", " : "", names[i]);
  }
  mt_parser_fail(parser, "unknown %s \"%s\" (the choices are %s)%s", key, suggestion.word,
                 mt_buffer_text(&choices), mt_suggestion_phrase(&suggestion));
  mt_buffer_free(&choices);
  return fallback;
}

mt_visibility mt_parser_visibility(mt_parser *parser, const msgpack_object *map) {
  static const char *const audiences[] = {"all", "owner", "group", "none", NULL};
  const msgpack_object *rule = mt_map_get(map, "visible");
  mt_visibility visible = {.range = INFINITY};
  if (!mt_object_is_map(rule)) {
    visible.audience = mt_parser_choice(parser, map, "visible", audiences, MT_VISIBLE_ALL);
    return visible;
  }
  visible.function = (uint32_t)mt_parser_number(parser, rule, "function", 0, (mt_range){1, 1e9});
  visible.range = mt_parser_number(parser, rule, "range", INFINITY, (mt_range){0, INFINITY});
  visible.sight = mt_parser_bool(parser, rule, "sight", false);
  if (visible.function)
    visible.audience = MT_VISIBLE_FUNCTION;
  else if (visible.sight || isfinite(visible.range))
    visible.audience = MT_VISIBLE_NEAR;
  return visible;
}

static int compare_names(const void *a, const void *b) {
  return mt_name_compare(mt_map_bytes(a, "name"), mt_map_bytes(b, "name"));
}

void *mt_parser_list(mt_parser *parser, const msgpack_object *map, const char *key,
                     const char *noun, size_t item_size, mt_parser_item *parse, size_t *count) {
  const msgpack_object *list = mt_map_get(map, key);
  size_t total = mt_list_count(list);
  if (list && total == 0 && (!mt_object_is_map(list) || list->via.map.size > 0))
    fail_type(parser, key, "a list", list);
  char *items = list && total > 0 ? allocate(parser, total * item_size) : NULL;
  *count = 0;
  if (!items)
    return NULL;

  /* Sorted in place, so that what is published has the same order. */
  msgpack_object *maps = list->via.array.ptr;
  qsort(maps, total, sizeof *maps, compare_names);
  for (size_t i = 0; i < total; i++) {
    const char *name = mt_parser_text(parser, &maps[i], "name", "");
    if (!*name)
      mt_parser_fail(parser, "a %s needs a name", noun);
    else if (i > 0 && compare_names(&maps[i - 1], &maps[i]) == 0)
      mt_parser_fail(parser, "%s \"%s\" is declared twice", noun, name);
    if (parser->failed)
      return NULL;
    void *item = items + i * item_size;
    *(const char **)item = name;
    parse(parser, &maps[i], item);
    if (parser->failed) {
      mt_error_set(parser->error, "%s \"%s\": %s", noun, name, parser->error->text);
      return NULL;
    }
  }
  *count = total;
  return items;
}
