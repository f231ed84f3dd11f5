#include "server/matches/edit_report.h"

#include "server/context/json.h"

#include <math.h>

static const struct {
  const char *key, *heading;
} parts[] = {
    [MT_EDIT_SET_ASIDE] = {"set_aside", "set aside for ten minutes"},
    [MT_EDIT_RESTORED] = {"restored", "restored"},
    [MT_EDIT_GUESSED] = {"warnings", "check"},
};

json_t *mt_edit_notes_copy(const mt_room *room) {
  size_t count;
  const mt_edit_note *notes = mt_room_edit_notes(room, &count);
  json_t *copy = count > 0 ? json_array() : NULL;
  for (const mt_edit_note *note = notes; count-- > 0; note++)
    json_array_append_new(copy,
                          json_pack("{si sb sf s{so sI so?}}", "effect", note->effect, "new",
                                    note->is_new, "until", note->until, "note", "what",
                                    mt_json_text(note->what), "count", (json_int_t)note->count,
                                    "advice", *note->advice ? mt_json_text(note->advice) : NULL));
  return copy;
}

static json_int_t integer_of(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

/* Returns the list's own note, or NULL when out of memory. */
static json_t *merge(json_t *list, const json_t *note) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    json_t *known = json_array_get(list, i);
    if (json_equal(json_object_get(known, "what"), json_object_get(note, "what"))) {
      json_integer_set(json_object_get(known, "count"),
                       integer_of(known, "count") + integer_of(note, "count"));
      return known;
    }
  }
  json_t *copy = json_deep_copy(note);
  return json_array_append_new(list, copy) == 0 ? copy : NULL;
}

void mt_edit_notes_add_pending(json_t *list, const json_t *notes, double time) {
  for (size_t i = 0; i < json_array_size(notes); i++) {
    const json_t *each = json_array_get(notes, i);
    json_int_t left =
        (json_int_t)ceil(fmin(json_real_value(json_object_get(each, "until")) - time, 1e9));
    if (integer_of(each, "effect") != MT_EDIT_SET_ASIDE || left <= 0)
      continue;
    json_t *note = merge(list, json_object_get(each, "note"));
    if (!json_object_get(note, "seconds_left") || left < integer_of(note, "seconds_left"))
      json_object_set_new(note, "seconds_left", json_integer(left));
  }
}

void mt_edit_notes_renew(json_t *notes, double time) {
  for (size_t i = 0; i < json_array_size(notes); i++) {
    json_t *until = json_object_get(json_array_get(notes, i), "until");
    if (json_real_value(until) > time)
      json_real_set(until, time + MT_ASIDE_SECONDS);
  }
}

json_t *mt_edit_report_create(void) {
  return json_pack("{s[] s[] s[]}", parts[0].key, parts[1].key, parts[2].key);
}

void mt_edit_report_add(json_t *report, const json_t *notes) {
  for (size_t i = 0; i < json_array_size(notes); i++) {
    const json_t *each = json_array_get(notes, i);
    if (json_is_true(json_object_get(each, "new")))
      merge(json_object_get(report, parts[integer_of(each, "effect")].key),
            json_object_get(each, "note"));
  }
}

bool mt_edit_report_warns(const json_t *report) {
  return json_array_size(json_object_get(report, parts[MT_EDIT_SET_ASIDE].key)) > 0 ||
         json_array_size(json_object_get(report, parts[MT_EDIT_GUESSED].key)) > 0;
}

static void print_note(const json_t *note, mt_buffer *out) {
  const char *advice = json_string_value(json_object_get(note, "advice"));
  mt_buffer_printf(out, "%s (%" JSON_INTEGER_FORMAT "%s%s)",
                   json_string_value(json_object_get(note, "what")), integer_of(note, "count"),
                   advice ? "; " : "", advice ? advice : "");
}

void mt_edit_report_print(const json_t *report, const char *separator, mt_buffer *out) {
  for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
    const json_t *notes = json_object_get(report, parts[part].key);
    for (size_t i = 0; i < json_array_size(notes); i++) {
      if (i == 0)
        mt_buffer_printf(out, "%s%s: ", separator, parts[part].heading);
      else
        mt_buffer_printf(out, ", ");
      print_note(json_array_get(notes, i), out);
    }
  }
}
