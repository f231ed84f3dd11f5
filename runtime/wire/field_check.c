/* Unpacked objects into canonical values. One walk serves clients, scripts and reloads; they differ
 * only in what is refused and what is brought into range. */
#include "base/text.h"
#include "wire/field.h"
#include "wire/old_names.h"
#include "wire/token.h"

#include <math.h>

typedef struct checker {
  mt_rules rules;
  bool converting; /* MT_RULES_SCRIPT, but what the type can't hold is refused */
  mt_buffer *out;
  mt_error *error;
} checker;

/* Where a value lies, for messages: a field's name, or else an index into the parent's list. */
typedef struct place {
  const struct place *parent;
  const char *name;
  size_t index;
} place;

static void append_place(mt_buffer *text, const place *at) {
  if (at->parent)
    append_place(text, at->parent);
  if (at->name)
    mt_buffer_printf(text, "%s%s", at->parent ? "." : "", at->name);
  else
    mt_buffer_printf(text, "[%zu]", at->index + 1);
}

MT_PRINTF(3) static bool refuse(const checker *check, const place *at, const char *format, ...) {
  mt_buffer text = {0};
  mt_buffer_u8(&text, '"');
  append_place(&text, at);
  mt_buffer_printf(&text, "\" ");
  va_list arguments;
  va_start(arguments, format);
  mt_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  const char *message = mt_buffer_text(&text);
  mt_error_set(check->error, "%s", text.failed ? "out of memory" : message);
  mt_buffer_free(&text);
  return false;
}

static bool refuse_type(const checker *check, const place *at, const char *wanted,
                        const msgpack_object *object) {
  return refuse(check, at, "must be %s, not %s", wanted, mt_object_type_name(object));
}

bool mt_field_is_choice(const mt_field *field, mt_bytes packed) {
  mt_reader reader = mt_reader_of(field->one_of);
  for (uint32_t left = mt_token_read(&reader).count; left > 0; left--)
    if (mt_bytes_equal(mt_unpack_skip(&reader), packed))
      return true;
  return false;
}

static void print_value(mt_reader *reader, mt_buffer *text) {
  mt_token token = mt_token_read(reader);
  bool is_map = token.type == MT_TOKEN_MAP;
  if (is_map || token.type == MT_TOKEN_ARRAY) {
    mt_buffer_u8(text, is_map ? '{' : '[');
    for (uint64_t i = 0; i < mt_token_children(token); i++) {
      if (i > 0)
        mt_buffer_printf(text, is_map && i % 2 ? ": " : ", ");
      print_value(reader, text);
    }
    mt_buffer_u8(text, is_map ? '}' : ']');
  } else if (token.type == MT_TOKEN_STRING || token.type == MT_TOKEN_BINARY) {
    mt_text_append_json(text, token.content);
  } else if (token.type == MT_TOKEN_BOOL) {
    mt_buffer_printf(text, token.number != 0 ? "true" : "false");
  } else if (token.type == MT_TOKEN_NIL) {
    mt_buffer_printf(text, "null");
  } else {
    mt_buffer_printf(text, "%.15g", token.number);
  }
}

void mt_field_print_choices(const mt_field *field, mt_buffer *text) {
  mt_reader reader = mt_reader_of(field->one_of);
  print_value(&reader, text);
}

/* Looks at what was packed from `start` on. */
static bool check_choice(const checker *check, const place *at, const mt_field *field,
                         size_t start) {
  const mt_buffer *out = check->out;
  if (field->one_of.size == 0 || out->failed ||
      mt_field_is_choice(field, mt_bytes_of(out->data + start, out->size - start)))
    return true;
  mt_buffer choices = {0};
  mt_field_print_choices(field, &choices);
  refuse(check, at, "must be one of %s", mt_buffer_text(&choices));
  mt_buffer_free(&choices);
  return false;
}

static bool check_number(const checker *check, const place *at, const mt_field *field,
                         const msgpack_object *object, double *number) {
  if (field->type == MT_TYPE_BOOL) {
    if (object->type != MSGPACK_OBJECT_BOOLEAN)
      return refuse_type(check, at, "true or false", object);
    *number = object->via.boolean;
    return true;
  }
  if (!mt_object_number(object, number))
    return refuse_type(check, at, mt_type_is_reference(field->type) ? "an id" : "a number", object);
  if (check->rules != MT_RULES_SCRIPT || check->converting) {
    mt_range range =
        check->converting ? mt_type_range(field->type) : (mt_range){field->min, field->max};
    if (mt_type_is_whole(field->type) && *number != floor(*number))
      return refuse(check, at, "must be a whole number, not %.14g", *number);
    if (*number < range.min)
      return refuse(check, at, "must be at least %.14g, not %.14g", range.min, *number);
    if (*number > range.max)
      return refuse(check, at, "must be at most %.14g, not %.14g", range.max, *number);
  }
  *number = mt_field_fit(field, *number);
  return true;
}

static bool check_vector(const checker *check, const place *at, const mt_field *field,
                         const msgpack_object *object) {
  static const char *const axes[] = {"x", "y", "z", "w"};
  size_t count = field->type == MT_TYPE_VEC3 ? 3 : 4;
  bool is_point = mt_map_get(object, "x") && mt_map_get(object, "y");
  if (!is_point && mt_list_count(object) != count)
    return refuse(check, at, "must be a list of %zu numbers", count);
  double parts[4];
  for (size_t i = 0; i < count; i++) {
    const msgpack_object *part = is_point ? mt_map_get(object, axes[i]) : mt_list_at(object, i);
    parts[i] = mt_field_fit(field, 0);
    if (part && !check_number(check, &(place){at, axes[i], 0}, field, part, &parts[i]))
      return false;
  }
  mt_pack_floats(check->out, parts, count);
  return true;
}

static bool check_text(const checker *check, const place *at, const mt_field *field,
                       const msgpack_object *object) {
  bool is_string = field->type == MT_TYPE_STRING;
  mt_bytes text = mt_object_bytes(object);
  if (!text.data)
    return refuse_type(check, at, is_string ? "a string" : "bytes", object);
  if (is_string && object->type == MSGPACK_OBJECT_BIN && !mt_text_is_utf8(text))
    return refuse(check, at, "must be UTF-8 text; raw bytes need the type \"bytes\"");
  if (check->rules != MT_RULES_SCRIPT && !field->list && text.size < field->min_length)
    return refuse(check, at, "must be at least %u bytes long, not %zu", field->min_length,
                  text.size);
  if (!field->list && text.size > field->max_length) {
    if (check->rules != MT_RULES_SCRIPT)
      return refuse(check, at, "must be at most %u bytes long, not %zu", field->max_length,
                    text.size);
    text.size = is_string ? mt_text_cut(text, field->max_length).size : field->max_length;
  }
  (is_string ? mt_pack_string : mt_pack_binary)(check->out, text);
  return true;
}

static bool check_record(const checker *check, const place *at, const mt_record *record,
                         const msgpack_object *map);

static bool check_item(const checker *check, const place *at, const mt_field *field,
                       const msgpack_object *object) {
  size_t start = check->out->size;
  bool good = true;
  if (field->type == MT_TYPE_ANY ||
      (mt_type_is_reference(field->type) && mt_object_is_nil(object))) {
    mt_pack_object(check->out, object);
  } else if (field->type == MT_TYPE_RECORD) {
    good = mt_object_is_map(object) ? check_record(check, at, &field->record, object)
                                    : refuse_type(check, at, "a map of fields", object);
  } else if (field->type == MT_TYPE_STRING || field->type == MT_TYPE_BYTES) {
    good = check_text(check, at, field, object);
  } else if (field->type == MT_TYPE_VEC3 || field->type == MT_TYPE_QUAT) {
    good = check_vector(check, at, field, object);
  } else {
    double number = 0;
    good = check_number(check, at, field, object, &number);
    mt_type_pack_number(field->type, number, check->out);
  }
  return good && check_choice(check, at, field, start);
}

static bool check_field(const checker *check, const place *at, const mt_field *field,
                        const msgpack_object *object) {
  if (!field->list)
    return check_item(check, at, field, object);
  bool empty_map = object->type == MSGPACK_OBJECT_MAP && object->via.map.size == 0;
  if (object->type != MSGPACK_OBJECT_ARRAY && !empty_map)
    return refuse_type(check, at, "a list", object);
  size_t count = mt_list_count(object);
  if (count > field->max_length) {
    if (check->rules != MT_RULES_SCRIPT)
      return refuse(check, at, "must have at most %u items, not %zu", field->max_length, count);
    count = field->max_length;
  }
  mt_pack_array(check->out, count);
  for (size_t i = 0; i < count; i++)
    if (!check_item(check, &(place){at, NULL, i}, field, mt_list_at(object, i)))
      return false;
  return true;
}

enum { PACKED_NIL = 0xc0 };

static bool check_missing(const checker *check, const place *at, const mt_field *field) {
  return check->rules != MT_RULES_CLIENT || field->optional || field->has_default ||
         (field->type == MT_TYPE_ANY && !field->list) || refuse(check, at, "is missing");
}

/* A client may have been built before a rename. */
static const msgpack_object *find_given(const mt_record *record, const mt_field *field,
                                        const msgpack_object *map, mt_rules rules) {
  const msgpack_object *object = mt_map_get(map, field->name);
  const char *was = object || rules == MT_RULES_SCRIPT ? NULL : mt_record_old_name(record, field);
  return was ? mt_map_get(map, was) : object;
}

static bool check_record(const checker *check, const place *at, const mt_record *record,
                         const msgpack_object *map) {
  size_t start = check->out->size, count = 0;
  for (size_t i = 0; i < record->count; i++) {
    const mt_field *field = &record->items[i];
    const place here = {at, field->name, 0};
    const msgpack_object *object = find_given(record, field, map, check->rules);
    if (!object && check->converting && field->was)
      object = mt_map_get(map, field->was);
    if (!object && !check_missing(check, &here, field))
      return false;
    if (!object && field->fallback.form == MT_VALUE_NONE)
      continue;
    size_t key_at = check->out->size;
    mt_pack_text(check->out, field->name);
    size_t value_at = check->out->size;
    if (!object)
      mt_field_pack_exact(field, &field->fallback, check->out);
    else if (!check_field(check, &here, field, object))
      return false;
    /* The id 0 stands for nil, and a canonical record leaves nil out. */
    if (check->out->size > value_at && check->out->data[value_at] == PACKED_NIL)
      check->out->size = key_at;
    else
      count++;
  }
  mt_pack_map_at(check->out, start, count);
  return true;
}

static bool check_value(checker check, const mt_field *field, const msgpack_object *object,
                        mt_value *value) {
  const place at = {.name = field->name};
  if (mt_object_is_nil(object)) {
    mt_value_clear(value);
    return check_missing(&check, &at, field);
  }
  mt_buffer packed = {0};
  check.out = &packed;
  double number = 0;
  bool good;
  if (mt_field_is_number(field)) {
    good = (field->one_of.size == 0 || check_item(&check, &at, field, object)) &&
           check_number(&check, &at, field, object, &number) &&
           (!packed.failed || mt_fail_memory(check.error));
    if (good)
      mt_value_set_number(value, number);
  } else {
    good = check_field(&check, &at, field, object) &&
           ((!packed.failed && mt_value_set_packed(value, mt_buffer_bytes(&packed))) ||
            mt_fail_memory(check.error));
  }
  mt_buffer_free(&packed);
  return good;
}

bool mt_field_check(const mt_field *field, const msgpack_object *object, mt_rules rules,
                    mt_value *value, mt_error *error) {
  return check_value((checker){.rules = rules, .error = error}, field, object, value);
}

static bool check_is_map(const msgpack_object *map, mt_error *error) {
  return mt_object_is_nil(map) || mt_object_is_map(map) ||
         mt_fail(error, "the fields must be a map, not %s", mt_object_type_name(map));
}

bool mt_record_check(const mt_record *record, const msgpack_object *map, mt_rules rules,
                     mt_value *values, mt_error *error) {
  if (!check_is_map(map, error))
    return false;
  for (size_t i = 0; i < record->count; i++) {
    const mt_field *field = &record->items[i];
    if (!mt_field_check(field, find_given(record, field, map, rules), rules, &values[i], error))
      return false;
  }
  return true;
}

bool mt_record_repack(const mt_record *record, const msgpack_object *map, mt_rules rules,
                      mt_buffer *out, mt_error *error) {
  const checker check = {.rules = rules, .out = out, .error = error};
  size_t start = out->size;
  if (check_is_map(map, error) && check_record(&check, NULL, record, map) &&
      (!out->failed || mt_fail_memory(error)))
    return true;
  out->size = start;
  return false;
}

/* Ids are numbers once packed, so only the declarations tell an entity from a player or a count. */
static bool references_agree(const mt_field *old, const mt_field *field, mt_error *error) {
  if (old->type != field->type && (old->has_references || mt_type_is_reference(field->type)))
    return mt_fail(error, "\"%s\" can't change from %s to %s", field->name, mt_type_name(old->type),
                   mt_type_name(field->type));
  for (size_t i = 0; i < field->record.count; i++) {
    const mt_field *part = &field->record.items[i];
    const mt_field *old_part = mt_record_find(&old->record, mt_bytes_of_text(part->name));
    if (!old_part && part->was)
      old_part = mt_record_find(&old->record, mt_bytes_of_text(part->was));
    if (old_part && !references_agree(old_part, part, error))
      return false;
  }
  return true;
}

bool mt_field_convert(const mt_field *old_field, const mt_value *old_value, const mt_field *field,
                      mt_value *value, mt_error *error) {
  if (old_value->form == MT_VALUE_NONE)
    return mt_value_copy(value, old_value);
  if (!references_agree(old_field, field, error))
    return false;
  if (old_value->form == MT_VALUE_NUMBER && mt_field_is_number(field) &&
      old_field->type == field->type && field->one_of.size == 0) {
    mt_value_set_number(value, mt_field_fit(field, old_value->number));
    return true;
  }
  mt_buffer packed = {0};
  mt_unpacker unpacker = {0};
  mt_field_pack_exact(old_field, old_value, &packed);
  const msgpack_object *object = NULL;
  if (!packed.failed || mt_fail_memory(error))
    object = mt_unpack(&unpacker, mt_buffer_bytes(&packed), error);
  const checker check = {.rules = MT_RULES_SCRIPT, .converting = true, .error = error};
  bool good = object && check_value(check, field, object, value);
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&packed);
  return good;
}
