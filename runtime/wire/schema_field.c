/* The parsing of fields. */
#include "wire/description.h"
#include "wire/field.h"

#include <math.h>

static void parse_limits(mt_parser *parser, const msgpack_object *map, mt_field *field) {
  const mt_range any = {-INFINITY, INFINITY}, lengths = {0, UINT32_MAX};
  mt_type type = field->type;
  bool is_text = type == MT_TYPE_STRING || type == MT_TYPE_BYTES;
  bool is_amount =
      (type >= MT_TYPE_U8 && type <= MT_TYPE_ANGLE) || type == MT_TYPE_VEC3 || type == MT_TYPE_QUAT;
  mt_range range = mt_type_range(type);
  field->min = range.min;
  field->max = range.max;
  field->max_length = UINT32_MAX;
  if (field->list || is_text)
    field->max_length = (uint32_t)mt_parser_number(parser, map, "max", UINT32_MAX, lengths);
  else if (is_amount)
    field->max = fmin(range.max, mt_parser_number(parser, map, "max", range.max, any));
  if (is_text)
    field->min_length = (uint32_t)mt_parser_number(parser, map, "min", 0, lengths);
  if (!is_amount)
    return;

  field->min = fmax(range.min, mt_parser_number(parser, map, "min", range.min, any));
  field->step = mt_parser_number(parser, map, "step", 0, (mt_range){1e-12, 1e12});
  if (mt_type_is_whole(type)) {
    field->min = ceil(field->min);
    field->max = floor(field->max);
  }
  if (field->min > field->max)
    mt_parser_fail(parser, "no %s lies between min and max", mt_type_name(type));
}

/* Sets `value` to bytes that the schema owns. */
static void parse_value(mt_parser *parser, const mt_field *field, const char *what,
                        const msgpack_object *object, mt_rules rules, mt_value *value) {
  mt_value checked = {0};
  mt_error error;
  if (!parser->failed && !mt_field_check(field, object, rules, &checked, &error))
    mt_parser_fail(parser, "%s doesn't fit: %s", what, error.text);
  *value = checked;
  if (checked.form == MT_VALUE_PACKED)
    value->packed = (uint8_t *)mt_parser_keep(parser, mt_value_bytes(&checked)).data;
  if (parser->failed)
    *value = (mt_value){0};
  mt_value_clear(&checked);
}

static void parse_choices(mt_parser *parser, const msgpack_object *choices, mt_field *field) {
  if (mt_list_count(choices) == 0)
    mt_parser_fail(parser, "one_of must be a list of at least one value");
  mt_field item = *field;
  item.list = false;
  item.max_length = field->list ? UINT32_MAX : field->max_length;
  mt_buffer packed = {0};
  mt_pack_array(&packed, mt_list_count(choices));
  for (size_t i = 0; i < mt_list_count(choices); i++) {
    mt_value choice;
    parse_value(parser, &item, "one_of", mt_list_at(choices, i), MT_RULES_PARTIAL, &choice);
    mt_field_pack_exact(&item, &choice, &packed);
  }
  field->one_of = mt_parser_keep_buffer(parser, &packed);
}

/* What a field with no default starts as, before it is brought into range. */
static msgpack_object zero_of(const mt_field *field, const msgpack_object *choices,
                              msgpack_object parts[4]) {
  if (field->list || field->type == MT_TYPE_RECORD)
    return (msgpack_object){.type = MSGPACK_OBJECT_ARRAY};
  if (mt_list_count(choices) > 0)
    return *mt_list_at(choices, 0);
  for (unsigned i = 0; i < 4; i++)
    parts[i] = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = i == 3};
  switch (field->type) {
  case MT_TYPE_BOOL:
    return (msgpack_object){.type = MSGPACK_OBJECT_BOOLEAN};
  case MT_TYPE_STRING:
  case MT_TYPE_BYTES:
    return (msgpack_object){.type = MSGPACK_OBJECT_STR};
  case MT_TYPE_VEC3:
  case MT_TYPE_QUAT:
    return (msgpack_object){MSGPACK_OBJECT_ARRAY,
                            .via.array = {field->type == MT_TYPE_VEC3 ? 3 : 4, parts}};
  case MT_TYPE_ENTITY:
  case MT_TYPE_PLAYER:
  case MT_TYPE_ANY:
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
  default:
    return parts[0];
  }
}

static void parse_field(mt_parser *parser, const msgpack_object *map, void *item) {
  mt_field *field = item;
  if (!mt_map_get(map, "type") && !mt_map_get(map, "fields"))
    mt_parser_fail(parser, "it needs a type, such as \"u8\" or \"string\", or else fields");
  field->type = mt_parser_choice(parser, map, "type", mt_type_names, MT_TYPE_RECORD);
  field->was = mt_parser_text(parser, map, "was", NULL);
  field->show = mt_parser_text(parser, map, "show", NULL);
  field->list = mt_parser_bool(parser, map, "list", false);
  field->optional = mt_parser_bool(parser, map, "optional", false);
  field->predicted = mt_parser_bool(parser, map, "predicted", false);
  field->visible = mt_parser_visibility(parser, map);
  parse_limits(parser, map, field);
  if (field->type == MT_TYPE_RECORD)
    field->record = mt_parser_record(parser, map, "fields", false);
  field->has_references = mt_type_is_reference(field->type) || field->record.has_references;
  if (field->predicted && field->has_references)
    mt_parser_fail(parser,
                   "a predicted field can't hold an entity or a player, which no mover sees");
  if (field->predicted && !mt_field_reaches_owner(field))
    mt_parser_fail(parser, "a predicted field must reach its owner; to hide it from the others, "
                           "give it visible = \"owner\"");
  field->has_steps = field->step > 0;
  for (size_t i = 0; i < field->record.count; i++)
    field->has_steps |= field->record.items[i].has_steps;

  const msgpack_object *choices = mt_map_get(map, "one_of"), *given = mt_map_get(map, "default");
  if (choices)
    parse_choices(parser, choices, field);
  msgpack_object parts[4], zero = zero_of(field, choices, parts);
  field->has_default = given != NULL;
  if (given)
    parse_value(parser, field, "the default", given, MT_RULES_PARTIAL, &field->fallback);
  else if (!field->optional)
    parse_value(parser, field, "the default", &zero, MT_RULES_SCRIPT, &field->fallback);
}

mt_record mt_parser_record(mt_parser *parser, const msgpack_object *map, const char *key,
                           bool hideable) {
  mt_record record = {0};
  record.items =
      mt_parser_list(parser, map, key, "field", sizeof(mt_field), parse_field, &record.count);
  for (size_t i = 0; i < record.count; i++) {
    mt_field *field = &record.items[i];
    record.has_references |= field->has_references;
    record.has_old_names |= field->was || field->record.has_old_names;
    if (field->visible.audience == MT_VISIBLE_ALL)
      continue;
    if (!hideable)
      mt_parser_fail(parser,
                     "field \"%s\": visible works only on the outermost fields of an entity, a "
                     "player or the room",
                     field->name);
    if (record.visibility_bits == UINT64_MAX)
      mt_parser_fail(parser, "field \"%s\": at most 64 fields of one object may set visible",
                     field->name);
    field->visibility_bit = record.visibility_bits + 1;
    record.visibility_bits |= field->visibility_bit;
  }
  return record;
}
