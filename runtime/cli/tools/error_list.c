#include "cli/tools/error_list.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/tools/output.h"
#include "wire/pack.h"

enum { MOST_FAULTS = 100 };

static void free_fault(mt_fault *fault) {
  free(fault->message);
  free(fault->traceback);
}

static void add_one(mt_error_list *list, const mt_fault *fault) {
  list->total += fault->count;
  MT_EACH (known, &list->faults) {
    if (strcmp(known->message, fault->message) == 0) {
      known->count += fault->count;
      return;
    }
  }
  mt_fault copy = {.message = strdup(fault->message),
                   .traceback = strdup(fault->traceback),
                   .count = fault->count,
                   .first_tick = fault->first_tick};
  if (!copy.message || !copy.traceback || list->faults.count == MOST_FAULTS ||
      !mt_array_push(&list->faults, copy))
    free_fault(&copy);
}

void mt_error_list_add(mt_error_list *list, const mt_fault *faults, size_t count) {
  for (size_t i = 0; i < count; i++)
    add_one(list, &faults[i]);
}

void mt_error_list_add_room(mt_error_list *list, const mt_room *room) {
  size_t count;
  const mt_fault *faults = mt_room_faults(room, &count);
  mt_error_list_add(list, faults, count);
}

/* A script's error may hold any bytes, and JSON only UTF-8. */
static void pack_key_any_text(mt_buffer *out, const char *key, const char *text) {
  mt_buffer printable = {0};
  if (!mt_text_is_utf8(mt_bytes_of_text(text)))
    mt_text_append_printable(&printable, mt_bytes_of_text(text));
  mt_pack_key_text(out, key, printable.size > 0 ? mt_buffer_text(&printable) : text);
  mt_buffer_free(&printable);
}

void mt_error_list_pack(const mt_error_list *list, mt_buffer *out) {
  mt_pack_key_int(out, "errors", (int64_t)list->total);
  mt_pack_text(out, "faults");
  mt_pack_array(out, list->faults.count);
  MT_EACH (fault, &list->faults) {
    mt_pack_map(out, 4);
    pack_key_any_text(out, "message", fault->message);
    pack_key_any_text(out, "traceback", fault->traceback);
    mt_pack_key_int(out, "count", (int64_t)fault->count);
    mt_pack_key_int(out, "first_tick", (int64_t)fault->first_tick);
  }
}

void mt_error_list_print(const mt_error_list *list, FILE *stream) {
  MT_EACH (fault, &list->faults) {
    mt_output_lines(stream, "", fault->message);
    if (strchr(fault->traceback, '\n'))
      mt_output_lines(stream, "", fault->traceback);
    fprintf(stream, "  %" PRIu64 " time%s, first at tick %" PRIu64 "\n", fault->count,
            mt_plural(fault->count), fault->first_tick);
  }
}

void mt_error_list_free(mt_error_list *list) {
  MT_EACH (fault, &list->faults) {
    free_fault(fault);
  }
  mt_array_free(&list->faults);
}
