#include "wire/builtin.h"

#include "base/array.h"
#include "wire/json.h"

extern const unsigned char mt_builtin_packets[];
extern const size_t mt_builtin_packets_size;

mt_schema *mt_builtin_schema(mt_error *error) {
  mt_buffer description = {0};
  mt_schema *schema = NULL;
  if (mt_json_parse(mt_bytes_of(mt_builtin_packets, mt_builtin_packets_size), &description, error))
    schema = mt_schema_parse(mt_buffer_bytes(&description), error);
  mt_buffer_free(&description);
  return schema;
}

bool mt_builtin_is_reserved(mt_bytes name) {
  static const char *const names[] = {MT_BUILTIN_NAMES};
  for (size_t i = 0; i < MT_COUNT(names); i++)
    if (mt_bytes_is(name, names[i]))
      return true;
  return name.size >= 3 && memcmp(name.data, "mt.", 3) == 0;
}
