#include "cli/tools/output.h"

#include <inttypes.h>

#include "base/text.h"
#include "wire/json.h"

void mt_output_lines(FILE *stream, const char *indent, const char *text) {
  mt_buffer line = {0};
  while (*text) {
    size_t size = strcspn(text, "\n");
    mt_buffer_clear(&line);
    mt_text_append_printable(&line, mt_bytes_of(text, size));
    fprintf(stream, "%s%s\n", indent, mt_buffer_text(&line));
    text += size + (text[size] == '\n');
  }
  mt_buffer_free(&line);
}

int mt_output_json(const mt_call *call, mt_buffer *packed, int status) {
  mt_buffer text = {0};
  mt_error error;
  if ((!packed->failed || mt_fail_memory(&error)) &&
      mt_json_print(mt_buffer_bytes(packed), 0, &text, &error))
    puts(mt_buffer_text(&text));
  else
    status = mt_call_fail(call, "%s", error.text);
  mt_buffer_free(&text);
  mt_buffer_free(packed);
  return status;
}

void mt_output_pack_hash(mt_buffer *out, uint64_t hash) {
  char digits[17];
  snprintf(digits, sizeof digits, "%016" PRIx64, hash);
  mt_pack_key_text(out, "hash", digits);
}
