#include "cli/schema/outline.h"

#include <ctype.h>

/* Which fields a map may lack, beyond those that are optional or hidden. */
typedef enum slack { SLACK_NONE, SLACK_DEFAULTED, SLACK_ALL } slack;

typedef struct builder {
  const mt_language *language;
  mt_outline outline;
  bool failed;
} builder;

/* Anything but ASCII letters and digits only separates words. */
static void append_words(const builder *build, const char *text, mt_buffer *name) {
  bool pascal = build->language->pascal_case, starts_word = true;
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (*at >= 0x80 || !isalnum(*at)) {
      starts_word = true;
      continue;
    }
    if (name->size == 0 && isdigit(*at))
      mt_buffer_u8(name, pascal ? 'N' : 'n');
    if (starts_word && !pascal && name->size > 0)
      mt_buffer_u8(name, '_');
    mt_buffer_u8(name, (uint8_t)(pascal ? (starts_word ? toupper(*at) : *at) : tolower(*at)));
    starts_word = false;
  }
}

static bool is_reserved(const builder *build, const char *name) {
  size_t size = strlen(name);
  for (const char *at = build->language->reserved; (at = strstr(at, name)); at++)
    if (at[-1] == ' ' && at[size] == ' ')
      return true;
  return false;
}

/* With a `holder`, the name is for one of its members; else for a type. */
static bool is_taken(const builder *build, const mt_outline_type *holder, const char *name) {
  MT_EACH (type, &build->outline.types)
    if (strcmp(type->name, name) == 0)
      return true;
  if (!holder)
    return false;
  MT_EACH (member, &holder->members)
    if (strcmp(member->name, name) == 0)
      return true;
  return strcmp(holder->name, name) == 0 || is_reserved(build, name);
}

/* Joins the words, which end with NULL, and numbers the result if it is taken. */
static char *make_name(builder *build, const mt_outline_type *holder, const char *const *words) {
  mt_buffer name = {0};
  for (; *words; words++)
    append_words(build, *words, &name);
  if (name.size == 0)
    append_words(build, "unnamed", &name);
  size_t stem = name.size;
  for (int number = 2; !name.failed && is_taken(build, holder, mt_buffer_text(&name)); number++) {
    name.size = stem;
    mt_buffer_printf(&name, "%d", number);
  }
  char *copy = name.failed ? NULL : mt_bytes_copy(mt_buffer_bytes(&name));
  build->failed |= !copy;
  mt_buffer_free(&name);
  return copy;
}

static void free_type(mt_outline_type *type) {
  MT_EACH (member, &type->members)
    free(member->name);
  mt_array_free(&type->members);
  free(type->name);
}

/* Returns the type's name, which is the stem and then the noun. */
static const char *add_type(builder *build, const char *stem, const char *noun, mt_role role,
                            const mt_record *record, slack lacks) {
  mt_outline_type type = {.declared = stem, .role = role};
  build->failed |= !mt_array_reserve(&type.members, record->count);
  const char **records = calloc(record->count + 1, sizeof *records);
  build->failed |= !records;
  for (size_t i = 0; records && i < record->count && !build->failed; i++) {
    const mt_field *field = &record->items[i];
    mt_buffer path = {0};
    mt_buffer_printf(&path, "%s %s", stem, field->name);
    if (field->type == MT_TYPE_RECORD)
      records[i] =
          add_type(build, mt_buffer_text(&path), "record", MT_ROLE_RECORD, &field->record, lacks);
    build->failed |= path.failed;
    mt_buffer_free(&path);
  }
  if (role == MT_ROLE_RECORD)
    type.declared = NULL;
  type.name = make_name(build, NULL, (const char *[]){stem, noun, NULL});
  for (size_t i = 0; records && i < record->count && !build->failed; i++) {
    const mt_field *field = &record->items[i];
    char *name = make_name(build, &type, (const char *[]){field->name, NULL});
    bool absent = field->optional || field->visibility_bit || lacks == SLACK_ALL ||
                  (lacks == SLACK_DEFAULTED && field->has_default);
    type.members.items[type.members.count++] = (mt_member){name, field, records[i], absent};
  }
  free((void *)records);
  if (!build->failed && mt_array_push(&build->outline.types, type))
    return type.name;
  build->failed = true;
  free_type(&type);
  return NULL;
}

void mt_outline_generate(const mt_schema *schema, const mt_language *language, mt_buffer *out) {
  builder build = {.language = language};
  build.outline.mode = make_name(&build, NULL, (const char *[]){schema->mode, NULL});
  add_type(&build, "join", "fields", MT_ROLE_FIELDS, &schema->join_fields, SLACK_ALL);
  add_type(&build, "input", "fields", MT_ROLE_FIELDS, &schema->input_fields, SLACK_ALL);
  add_type(&build, "player", "fields", MT_ROLE_FIELDS, &schema->player_fields, SLACK_NONE);
  add_type(&build, "room", "fields", MT_ROLE_FIELDS, &schema->room_fields, SLACK_NONE);
  MT_EACH (kind, &schema->kinds)
    add_type(&build, kind->name, "entity", MT_ROLE_ENTITY, &kind->fields, SLACK_NONE);
  MT_EACH (packet, &schema->packets)
    add_type(&build, packet->name, "packet",
             packet->from_client ? MT_ROLE_CLIENT_PACKET : MT_ROLE_SERVER_PACKET, &packet->fields,
             packet->from_client ? SLACK_DEFAULTED : SLACK_NONE);
  if (build.failed)
    out->failed = true;
  else
    language->write(&build.outline, out);
  MT_EACH (type, &build.outline.types)
    free_type(type);
  mt_array_free(&build.outline.types);
  free(build.outline.mode);
}

void mt_outline_note(const mt_field *field, const char *before, const char *after, mt_buffer *out) {
  mt_range range = mt_type_range(field->type);
  size_t start = out->size;
  mt_buffer_printf(out, "%s", before);
  size_t text = out->size;
  if (mt_type_is_reference(field->type))
    mt_buffer_printf(out, " Refers to %s by id.",
                     field->type == MT_TYPE_ENTITY ? "an entity" : "a player");
  if (field->min > range.min)
    mt_buffer_printf(out, " At least %.15g.", field->min);
  if (field->max < range.max)
    mt_buffer_printf(out, " At most %.15g.", field->max);
  if (field->max_length < UINT32_MAX)
    mt_buffer_printf(out, " At most %u %s.", field->max_length, field->list ? "items" : "bytes");
  if (out->size == text)
    out->size = start;
  else
    mt_buffer_printf(out, "%s\n", after);
}
