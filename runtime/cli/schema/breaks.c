/* A change breaks a client if the server would refuse or drop what it sends, or would stop sending
 * what it reads, or send what its types can't hold. Additions that it may ignore are fine. */
#include "cli/schema/breaks.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "wire/field.h"
#include "wire/old_names.h"

typedef enum direction {
  SENDS_ALL,  /* a client's packet */
  SENDS_SOME, /* inputs and join data, of which any field may be missing */
  READS,      /* a server's packet */
  MIRRORS,    /* entities, players and the room, whose old names aren't sent */
} direction;

typedef struct comparison {
  mt_buffer *out;
  size_t count;
} comparison;

typedef struct place {
  comparison *job;
  direction way;
  char name[512]; /* "packet buy.item.count" */
} place;

static bool is_sent(const place *at) {
  return at->way == SENDS_ALL || at->way == SENDS_SOME;
}

static MT_PRINTF(2) void add_break(const place *at, const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  mt_buffer_printf(at->job->out, "%s: %s\n", at->name, text);
  at->job->count++;
}

static place place_of(comparison *job, direction way, const char *sort, const char *name) {
  place at = {.job = job, .way = way};
  snprintf(at.name, sizeof at.name, "%s%s%.100s", sort, *sort && *name ? " " : "", name);
  return at;
}

static place inside(const place *outer, const char *field) {
  place at = *outer;
  snprintf(at.name, sizeof at.name, "%.400s.%.100s", outer->name, field);
  return at;
}

static bool is_amount(mt_type type) {
  return type >= MT_TYPE_U8 && type <= MT_TYPE_ANGLE;
}

/* Whether `reader` takes any value of the type of `writer`. A sender's range is compared later. */
static bool holds(const place *at, const mt_field *reader, const mt_field *writer) {
  if (reader->type == MT_TYPE_ANY && !reader->list)
    return true;
  if (reader->list != writer->list || !is_amount(reader->type) || !is_amount(writer->type))
    return reader->list == writer->list && reader->type == writer->type;
  mt_range range = mt_type_range(reader->type);
  return (!mt_type_is_whole(reader->type) || mt_type_is_whole(writer->type)) &&
         (is_sent(at) || (writer->min >= range.min && writer->max <= range.max));
}

/* Whether each value that `writer` allows is among the `one_of` of `reader`. */
static bool has_choices(const mt_field *reader, const mt_field *writer) {
  if (reader->one_of.size == 0 || writer->one_of.size == 0)
    return reader->one_of.size == 0;
  mt_unpacker unpacker = {0};
  mt_buffer packed = {0};
  const msgpack_object *choices = mt_unpack(&unpacker, writer->one_of, NULL);
  bool all = true;
  for (size_t i = 0; all && i < mt_list_count(choices); i++) {
    mt_buffer_clear(&packed);
    mt_pack_object(&packed, mt_list_at(choices, i));
    all = mt_field_is_choice(reader, mt_buffer_bytes(&packed));
  }
  mt_buffer_free(&packed);
  mt_unpacker_free(&unpacker);
  return all;
}

static bool is_required(const mt_field *field) {
  return !field->optional && !field->has_default && field->type != MT_TYPE_ANY;
}

static void compare_limits(const place *at, const mt_field *old, const mt_field *now) {
  if (is_amount(now->type) && now->min > old->min)
    add_break(at, "a number below %.14g is now refused", now->min);
  if (is_amount(now->type) && now->max < old->max)
    add_break(at, "a number above %.14g is now refused", now->max);
  if (now->max_length < old->max_length)
    add_break(at, "a length above %u is now refused", now->max_length);
  if (now->min_length > old->min_length)
    add_break(at, "a length below %u is now refused", now->min_length);
  if (at->way == SENDS_ALL && is_required(now) && !is_required(old))
    add_break(at, "may no longer be left out; give it a default");
}

static void compare_records(const place *at, const mt_record *old, const mt_record *now);

static void compare_fields(const place *at, const mt_field *old, const mt_field *now) {
  const mt_field *reader = is_sent(at) ? now : old, *writer = is_sent(at) ? old : now;
  if (!holds(at, reader, writer)) {
    add_break(at, "was %s%s, and is now %s%s", old->list ? "a list of " : "",
              mt_type_name(old->type), now->list ? "a list of " : "", mt_type_name(now->type));
    return;
  }
  if (!has_choices(reader, writer))
    add_break(at, is_sent(at) ? "one_of now refuses values that it took"
                              : "may now have values that its one_of lacked");
  if (is_sent(at))
    compare_limits(at, old, now);
  else if (now->optional && !now->has_default && !old->optional)
    add_break(at, "may now be missing");
  if (at->way == MIRRORS && old->visible.audience == MT_VISIBLE_ALL &&
      now->visible.audience != MT_VISIBLE_ALL)
    add_break(at, "is no longer sent to everyone");
  if (old->type == MT_TYPE_RECORD && now->type == MT_TYPE_RECORD)
    compare_records(at, &old->record, &now->record);
}

static void compare_records(const place *at, const mt_record *old, const mt_record *now) {
  MT_EACH (field, old) {
    const place here = inside(at, field->name);
    const mt_field *same = mt_record_find_by_any_name(now, mt_bytes_of_text(field->name));
    if (same && at->way == MIRRORS && strcmp(same->name, field->name) != 0)
      add_break(&here, "is now sent as \"%s\"; only packets and inputs keep an old name",
                same->name);
    else if (same)
      compare_fields(&here, field, same);
    else if (at->way == MIRRORS)
      add_break(&here, "is no longer sent");
    else
      add_break(&here, "is %s; if it was renamed, give the new field was = \"%s\"",
                is_sent(at) ? "now ignored" : "no longer sent", field->name);
  }
  for (size_t i = 0; at->way == SENDS_ALL && i < now->count; i++) {
    const mt_field *field = &now->items[i];
    const char *was = mt_record_old_name(now, field);
    const place here = inside(at, field->name);
    if (is_required(field) && !mt_record_find(old, mt_bytes_of_text(field->name)) &&
        !(was && mt_record_find(old, mt_bytes_of_text(was))))
      add_break(&here, "is new, and a packet without it is refused; give it a default");
  }
}

static void compare_packet(comparison *job, const mt_packet *old, const mt_schema *schema) {
  const place at = place_of(job, old->from_client ? SENDS_ALL : READS, "packet", old->name);
  const mt_packet *now = mt_schema_packet_by_any_name(schema, mt_bytes_of_text(old->name));
  if (!now) {
    add_break(&at, "is gone; if it was renamed, give the new packet was = \"%s\"", old->name);
  } else if (now->from_client != old->from_client) {
    add_break(&at, "now comes from the %s", now->from_client ? "client" : "server");
  } else {
    if (now->from_client && now->rate > 0 && (old->rate == 0 || now->rate < old->rate))
      add_break(&at, "more than %g a second are now refused", now->rate);
    compare_records(&at, &old->fields, &now->fields);
  }
}

static void compare_kind(comparison *job, const mt_kind *old, const mt_schema *schema) {
  const place at = place_of(job, MIRRORS, "kind", old->name);
  const mt_kind *now = mt_schema_kind(schema, mt_bytes_of_text(old->name));
  if (now) {
    compare_records(&at, &old->fields, &now->fields);
    return;
  }
  MT_EACH (kind, &schema->kinds) {
    if (kind->was && strcmp(kind->was, old->name) == 0) {
      add_break(&at, "is now sent as \"%s\"; only packets and inputs keep an old name", kind->name);
      return;
    }
  }
  add_break(&at, "is no longer sent");
}

size_t mt_schema_list_breaks(const mt_schema *old, const mt_schema *now, mt_buffer *out) {
  comparison job = {out, 0};
  const struct {
    const char *name;
    direction way;
    const mt_record *old, *now;
  } records[] = {{"join", SENDS_SOME, &old->join_fields, &now->join_fields},
                 {"input", SENDS_SOME, &old->input_fields, &now->input_fields},
                 {"player", MIRRORS, &old->player_fields, &now->player_fields},
                 {"room", MIRRORS, &old->room_fields, &now->room_fields}};
  MT_EACH (packet, &old->packets)
    compare_packet(&job, packet, now);
  for (size_t i = 0; i < MT_COUNT(records); i++) {
    const place at = place_of(&job, records[i].way, "", records[i].name);
    compare_records(&at, records[i].old, records[i].now);
  }
  MT_EACH (kind, &old->kinds)
    compare_kind(&job, kind, now);
  return job.count;
}
