#include "server/context/json.h"

#include "base/text.h"

#include <math.h>

json_t *mt_json_text(const char *text) {
  if (!text)
    return json_null();
  json_t *string = json_string(text);
  if (string)
    return string;
  mt_buffer quoted = {0};
  mt_text_append_json(&quoted, mt_bytes_of_text(text));
  string = json_loads(mt_buffer_text(&quoted), JSON_DECODE_ANY, NULL);
  mt_buffer_free(&quoted);
  return string;
}

json_t *mt_json_number(double number) {
  if (number == floor(number) && fabs(number) < 0x1p53)
    return json_integer((json_int_t)number);
  return json_real(round(number * 1e6) / 1e6);
}

json_t *mt_json_files(const char *files) {
  json_t *list = json_array();
  while (*files) {
    const char *comma = strstr(files, ", ");
    size_t size = comma ? (size_t)(comma - files) : strlen(files);
    json_array_append_new(list, json_stringn(files, size));
    files += comma ? size + 2 : size;
  }
  return list;
}
