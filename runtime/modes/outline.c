#include "modes/outline.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>

static mt_bytes lines_of(mt_bytes text, int first, int last) {
  size_t start = 0, end = 0;
  for (int line = 1; end < text.size && line <= last; line++) {
    start = line == first ? end : start;
    const uint8_t *newline = memchr(text.data + end, '\n', text.size - end);
    end = newline ? (size_t)(newline - text.data) + 1 : text.size;
  }
  /* A file's last line gets its line end only when another is added. */
  while (end > start && (text.data[end - 1] == '\n' || text.data[end - 1] == '\r'))
    end--;
  return mt_bytes_of(text.data + start, end - start);
}

/* No bytes for a function that isn't from a script. */
static mt_bytes text_of(const mt_program *program, const mt_handler *handler) {
  lua_State *L = program->vm->L;
  if (!lua_checkstack(L, 1))
    return (mt_bytes){0};
  lua_Debug function;
  lua_rawgeti(L, LUA_REGISTRYINDEX, handler->function);
  lua_getinfo(L, ">S", &function);
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(program->bundle, i)); i++) {
    if (function.source[0] == '@' && strcmp(function.source + 1, source->name) == 0)
      return lines_of(source->text, function.linedefined, function.lastlinedefined);
  }
  return (mt_bytes){0};
}

mt_mark mt_outline_mark(const mt_program *program, const mt_handler *handler) {
  mt_mark mark = {""};
  if (handler->kind != MT_HANDLER_EVENT || handler->wakes_tasks ||
      (strcmp(handler->event, "start") != 0 && strcmp(handler->event, "join") != 0))
    return mark;
  mt_bytes identity = handler->id ? mt_bytes_of_text(handler->id) : text_of(program, handler);
  snprintf(mark.text, sizeof mark.text, "%.5s %016" PRIx64, handler->event, mt_hash(identity));
  return mark;
}

void mt_outline_write(const mt_program *program, mt_buffer *out) {
  MT_EACH (handler, &program->handlers) {
    mt_mark mark = mt_outline_mark(program, handler);
    if (mark.text[0])
      mt_buffer_sized(out, mt_bytes_of_text(mark.text));
  }
  MT_EACH (migration, &program->migrations) {
    mt_buffer_varint(out, strlen(MT_MARK_MIGRATION) + strlen(migration->id));
    mt_buffer_printf(out, MT_MARK_MIGRATION "%s", migration->id);
  }
}

size_t mt_outline_count(const mt_program *program) {
  const mt_schema *schema = program->schema;
  size_t count = program->handlers.count + program->maps.count + schema->packets.count +
                 schema->settings.count + schema->join_fields.count + schema->input_fields.count +
                 schema->player_fields.count + schema->room_fields.count;
  MT_EACH (kind, &schema->kinds)
    count += 1 + kind->fields.count;
  return count;
}
