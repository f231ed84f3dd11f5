#include "modes/settings.h"

#include "base/text.h"
#include "wire/json.h"

#include <math.h>

static bool is_number(const msgpack_object *object) {
  double number;
  return mt_object_number(object, &number);
}

static bool is_choice(const msgpack_object *choices, const msgpack_object *value) {
  for (size_t i = 0; i < mt_list_count(choices); i++) {
    double a, b;
    if (mt_object_number(mt_list_at(choices, i), &a) && mt_object_number(value, &b)
            ? a == b
            : msgpack_object_equal(*mt_list_at(choices, i), *value))
      return true;
  }
  return false;
}

static bool refuse_choice(const char *name, const msgpack_object *choices, mt_error *error) {
  mt_buffer packed = {0}, text = {0};
  mt_pack_object(&packed, choices);
  mt_json_print(mt_buffer_bytes(&packed), 0, &text, NULL);
  mt_error_set(error, "setting \"%s\" must be one of %s", name, mt_buffer_text(&text));
  mt_buffer_free(&packed);
  mt_buffer_free(&text);
  return false;
}

static bool check_value(const mt_setting *setting, const msgpack_object *declaration,
                        const msgpack_object *value, mt_error *error) {
  const msgpack_object *fallback = mt_map_get(declaration, "default");
  const msgpack_object *choices = mt_map_get(declaration, "one_of");
  if (!fallback || (is_number(fallback) ? !is_number(value) : value->type != fallback->type))
    return mt_fail(error, "setting \"%s\" must be %s, not %s", setting->name,
                   mt_object_type_name(fallback), mt_object_type_name(value));
  double number;
  if (mt_object_number(value, &number) && number < setting->min)
    return mt_fail(error, "setting \"%s\" must be at least %.14g, not %.14g", setting->name,
                   setting->min, number);
  if (mt_object_number(value, &number) && number > setting->max)
    return mt_fail(error, "setting \"%s\" must be at most %.14g, not %.14g", setting->name,
                   setting->max, number);
  if (mt_object_number(value, &number) && number != floor(number) &&
      mt_map_bool(declaration, "whole", false))
    return mt_fail(error, "setting \"%s\" must be a whole number, not %.14g", setting->name,
                   number);
  return !choices || is_choice(choices, value) || refuse_choice(setting->name, choices, error);
}

const msgpack_object *mt_settings_declaration(const msgpack_object *description,
                                              const mt_setting *setting) {
  const msgpack_object *declarations = mt_map_get(description, "settings");
  for (size_t i = 0; i < mt_list_count(declarations); i++)
    if (mt_bytes_is(mt_map_bytes(mt_list_at(declarations, i), "name"), setting->name))
      return mt_list_at(declarations, i);
  return NULL;
}

static bool check_one(const mt_schema *schema, const msgpack_object *description,
                      const msgpack_object_kv *pair, mt_setter setter, mt_error *error) {
  mt_bytes name = mt_object_bytes(&pair->key);
  const mt_setting *setting = mt_schema_setting(schema, name);
  if (!setting) {
    char word[64];
    mt_text_copy(word, sizeof word, name);
    mt_suggestion near = {.word = word};
    for (size_t i = 0; i < schema->settings.count; i++)
      mt_suggestion_offer(&near, schema->settings.items[i].name);
    return mt_fail(error, "%s has no setting \"%s\"%s", schema->mode, word,
                   mt_suggestion_phrase(&near));
  }
  if (mt_object_is_nil(&pair->val))
    return true;
  if (setting->locked && setter == MT_SET_BY_PLAYER)
    return mt_fail(error, "setting \"%s\" is locked: only the operator sets it", setting->name);
  return check_value(setting, mt_settings_declaration(description, setting), &pair->val, error);
}

bool mt_settings_check(const mt_schema *schema, mt_bytes overrides, mt_setter setter,
                       mt_error *error) {
  if (overrides.size == 0)
    return true;
  mt_unpacker given = {0}, declared = {0};
  const msgpack_object *map = mt_unpack(&given, overrides, error);
  const msgpack_object *description = map ? mt_unpack(&declared, schema->description, error) : NULL;
  bool good = description && (mt_object_is_nil(map) || mt_object_is_map(map) ||
                              mt_fail(error, "settings must be a map from names to values, not %s",
                                      mt_object_type_name(map)));
  for (size_t i = 0; good && map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
    good = check_one(schema, description, &map->via.map.ptr[i], setter, error);
  mt_unpacker_free(&given);
  mt_unpacker_free(&declared);
  return good;
}
