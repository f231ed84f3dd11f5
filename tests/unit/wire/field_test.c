/* Declarations and values are JSON with ' for ". Each result is the packed value, or the error. */
#include "support/scene.h"
#include "wire/builtin.h"
#include "wire/field.h"
#include "wire/json.h"

#include <stdio.h>

static char result[sizeof(mt_error)];

static mt_schema *parse(const char *json) {
  mt_buffer description = {0};
  mt_error error = {""};
  mt_scene_pack(json, &description);
  mt_schema *schema = mt_schema_parse(mt_buffer_bytes(&description), &error);
  snprintf(result, sizeof result, "%s", error.text);
  mt_buffer_free(&description);
  return schema;
}

static mt_schema *parse_field(const char *options) {
  char json[512];
  snprintf(json, sizeof json, "{'room_fields': [{'name': 'f', %s}]}", options);
  return parse(json);
}

static bool check_json(const mt_field *field, const char *json, mt_rules rules, mt_value *value,
                       mt_error *error) {
  mt_buffer packed = {0};
  mt_unpacker unpacker = {0};
  mt_scene_pack(json, &packed);
  const msgpack_object *object = mt_unpack(&unpacker, mt_buffer_bytes(&packed), NULL);
  bool good = mt_field_check(field, object, rules, value, error);
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&packed);
  return good;
}

static bool is_even(void *context, mt_type type, uint32_t id) {
  (void)context, (void)type;
  return id % 2 == 0;
}

/* Frees the schema and the value. References to odd ids are hidden. */
static const char *report(mt_schema *schema, mt_value *value, const mt_error *error) {
  mt_buffer packed = {0}, text = {0};
  mt_field_pack(schema->room_fields.items, value, &(mt_reference_filter){is_even, NULL}, &packed);
  assert_true(mt_json_print(mt_buffer_bytes(&packed), JSON_COMPACT, &text, NULL));
  snprintf(result, sizeof result, "%s", error ? error->text : mt_buffer_text(&text));
  for (char *quote; (quote = strchr(result, '"'));)
    *quote = '\'';
  mt_buffer_free(&packed);
  mt_buffer_free(&text);
  mt_value_clear(value);
  mt_schema_free(schema);
  return result;
}

static const char *check(const char *options, const char *json, mt_rules rules) {
  mt_schema *schema = parse_field(options);
  if (!schema)
    return result;
  mt_value value = {0};
  mt_error error;
  bool good = check_json(schema->room_fields.items, json, rules, &value, &error);
  return report(schema, &value, good ? NULL : &error);
}

static const char *convert(const char *old_options, const char *json, const char *options) {
  mt_schema *old = parse_field(old_options), *schema = parse_field(options);
  mt_value saved = {0}, value = {0};
  mt_error error;
  assert_ok(check_json(old->room_fields.items, json, MT_RULES_CLIENT, &saved, &error), error);
  bool good =
      mt_field_convert(old->room_fields.items, &saved, schema->room_fields.items, &value, &error);
  mt_value_clear(&saved);
  mt_schema_free(old);
  return report(schema, &value, good ? NULL : &error);
}

#define CLIENT(options, json, wanted) \
  assert_string_equal(check(options, json, MT_RULES_CLIENT), wanted)
#define SCRIPT(options, json, wanted) \
  assert_string_equal(check(options, json, MT_RULES_SCRIPT), wanted)
#define CONVERT(old, json, options, wanted) assert_string_equal(convert(old, json, options), wanted)

#define AIMS "'list': true, 'fields': [{'name': 'at', 'type': 'vec3', 'max': 9}]"

TEST(a_clients_value_must_fit) {
  CLIENT("'type': 'u8'", "255.0", "255");
  CLIENT("'type': 'float'", "3", "3.0");
  CLIENT("'type': 'u8'", "256", "'f' must be at most 255, not 256");
  CLIENT("'type': 'i8', 'min': -3", "-4", "'f' must be at least -3, not -4");
  CLIENT("'type': 'u8'", "1.5", "'f' must be a whole number, not 1.5");
  CLIENT("'type': 'bool'", "1", "'f' must be true or false, not a number");
  CLIENT("'type': 'string', 'max': 3", "'éé'", "'f' must be at most 3 bytes long, not 4");
  CLIENT("'type': 'string', 'min': 1", "''", "'f' must be at least 1 bytes long, not 0");
  CLIENT("'type': 'string', 'one_of': ['a', 'b']", "'c'", "'f' must be one of ['a', 'b']");
  CLIENT("'type': 'float', 'one_of': [1, 2.5]", "1.0", "1.0");
  CLIENT("'type': 'u8', 'list': true, 'max': 1", "[1, 2]", "'f' must have at most 1 items, not 2");
  CLIENT("'type': 'u8', 'list': true, 'max': 1", "[200]", "[200]");
  CLIENT("'type': 'quat'", "[0, 0, 1]", "'f' must be a list of 4 numbers");
  CLIENT(AIMS, "[{'at': [1, 2, 3], 'other': 1}]", "[{'at':[1.0,2.0,3.0]}]");
  CLIENT(AIMS, "[{'at': [1, 2, 3]}, {'at': [1, 20, 3]}]", "'f[2].at.y' must be at most 9, not 20");
  CLIENT(AIMS, "[[]]", "'f[1].at' is missing");
}

TEST(only_some_fields_may_be_missing) {
  CLIENT("'type': 'u8'", "null", "'f' is missing");
  CLIENT("'type': 'u8', 'optional': true", "null", "null");
  CLIENT("'type': 'u8', 'default': 4", "null", "4");
  CLIENT("'type': 'any'", "null", "null");
}

TEST(a_scripts_value_is_made_to_fit) {
  SCRIPT("'type': 'u8'", "300", "255");
  SCRIPT("'type': 'i16'", "-2.5", "-3");
  SCRIPT("'type': 'string', 'max': 3", "'éé'", "'é'");
  SCRIPT("'type': 'u8', 'list': true, 'max': 1", "[1, 2]", "[1]");
  SCRIPT("'type': 'u8', 'list': true", "{}", "[]");
  SCRIPT("'type': 'vec3'", "{'x': 1, 'y': 2}", "[1.0,2.0,0.0]");
  SCRIPT("'fields': [{'name': 'e', 'type': 'entity'}]", "{'e': -1}", "{}");
  SCRIPT("'type': 'u8'", "'1'", "'f' must be a number, not a string");
}

TEST(with_no_default_a_field_starts_at_zero_within_its_range) {
  SCRIPT("'type': 'u8', 'min': 5", "null", "5");
  SCRIPT("'type': 'string', 'one_of': ['b', 'a']", "null", "'b'");
  SCRIPT("'type': 'quat'", "null", "[0.0,0.0,0.0,1.0]");
  SCRIPT("'fields': [{'name': 'n', 'type': 'bool'}, {'name': 'e', 'type': 'entity'}]", "null",
         "{'n':false}");
}

TEST(steps_and_hidden_references_apply_at_any_depth) {
  CLIENT("'type': 'float', 'step': 0.1", "0.31", "0.3");
  CLIENT("'type': 'float', 'step': 0.1, 'max': 1.06", "1.06", "1.06");
  CLIENT("'type': 'u8', 'step': 10", "255", "255");
  CLIENT("'fields': [{'name': 'v', 'type': 'vec3', 'step': 2}]", "{'v': [1.1, 0.9, -3.2]}",
         "{'v':[2.0,0.0,-4.0]}");
  CLIENT("'type': 'player'", "3", "null");
  CLIENT("'type': 'entity', 'list': true", "[1, 2, null]", "[null,2,null]");
  CLIENT("'list': true, 'fields': [{'name': 'e', 'type': 'entity'}]", "[{'e': 1}, {'e': 2}]",
         "[{},{'e':2}]");
}

TEST(a_value_converts_where_nothing_is_lost) {
  CONVERT("'type': 'u8'", "200", "'type': 'float'", "200.0");
  CONVERT("'type': 'float'", "7", "'type': 'i8'", "7");
  CONVERT("'type': 'u8'", "200", "'type': 'u8', 'max': 9", "9");
  CONVERT("'type': 'string'", "'a'", "'type': 'any'", "'a'");
  CONVERT("'type': 'float'", "7.5", "'type': 'i8'", "'f' must be a whole number, not 7.5");
  CONVERT("'type': 'u16'", "300", "'type': 'u8'", "'f' must be at most 255, not 300");
  CONVERT("'type': 'string'", "'7'", "'type': 'u8'", "'f' must be a number, not a string");
  CONVERT("'type': 'entity'", "2", "'type': 'player'", "'f' can't change from entity to player");
  CONVERT("'fields': [{'name': 'a', 'type': 'u8'}, {'name': 'b', 'type': 'u8'}]",
          "{'a': 1, 'b': 2}",
          "'fields': [{'name': 'c', 'type': 'u16', 'was': 'a'}, {'name': 'd', 'type': 'bool'}]",
          "{'c':1,'d':false}");
}

static void expect_refusal(const char *json, const char *message) {
  assert_null(parse(json));
  assert_contains(result, message);
}

TEST(a_bad_declaration_says_where_and_why) {
  CLIENT("'type': 'u8', 'default': 300", "1",
         "field \"f\": the default doesn't fit: \"f\" must be at most 255, not 300");
  assert_contains(check("'type': 'flaot'", "1", MT_RULES_CLIENT), "did you mean \"float\"?");
  assert_contains(check("'type': 'u8', 'min': 2, 'max': 1", "1", MT_RULES_CLIENT), "between min");
  expect_refusal("[1]", "must be a map");
  expect_refusal("{'tick_rate': 241}", "tick_rate must be at most 240");
  expect_refusal("{'kinds': [{'name': 'a'}, {'name': 'a'}]}", "\"a\" is declared twice");
  expect_refusal("{'kinds': [{'name': 'a', 'fields': [{'name': 'b'}]}]}",
                 "entity \"a\": field \"b\": it needs a type");
  expect_refusal(
      "{'packets': [{'name': 'p', 'fields': [{'name': 'b', 'type': 'u8', 'visible': 'owner'}]}]}",
      "visible works only on");
}

TEST(what_is_published_is_sorted_and_keeps_hints) {
  mt_schema *schema = parse("{'kinds': [{'name': 'z', 'look': 1}, {'name': 'm', 'visible': 'none'},"
                            "{'name': 'a', 'fields': [{'name': 'f', 'type': 'u8', 'visible': "
                            "'none'}]}]}");
  mt_buffer wanted = {0};
  mt_scene_pack("{'kinds': [{'name': 'a', 'fields': []}, {'name': 'z', 'look': 1}]}", &wanted);
  assert_true(mt_bytes_equal(schema->published, mt_buffer_bytes(&wanted)));
  assert_ptr_equal(mt_schema_kind(schema, mt_bytes_of_text("m")), &schema->kinds.items[1]);
  mt_buffer_free(&wanted);
  mt_schema_free(schema);
}

TEST(built_in_names_are_reserved) {
  mt_error error;
  mt_schema *schema = mt_builtin_schema(&error);
  assert_ok(schema, error);
  assert_true(mt_schema_packet(schema, mt_bytes_of_text("hello"))->from_client);
  for (size_t i = 0; i < schema->packets.count; i++)
    assert_true(mt_builtin_is_reserved(mt_bytes_of_text(schema->packets.items[i].name)));
  assert_true(mt_builtin_is_reserved(mt_bytes_of_text("mt.anything")));
  assert_false(mt_builtin_is_reserved(mt_bytes_of_text("mt")));
  mt_schema_free(schema);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_clients_value_must_fit),
      cmocka_unit_test(only_some_fields_may_be_missing),
      cmocka_unit_test(a_scripts_value_is_made_to_fit),
      cmocka_unit_test(with_no_default_a_field_starts_at_zero_within_its_range),
      cmocka_unit_test(steps_and_hidden_references_apply_at_any_depth),
      cmocka_unit_test(a_value_converts_where_nothing_is_lost),
      cmocka_unit_test(a_bad_declaration_says_where_and_why),
      cmocka_unit_test(what_is_published_is_sorted_and_keeps_hints),
      cmocka_unit_test(built_in_names_are_reserved),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
