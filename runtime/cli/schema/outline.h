/* A schema as the types that generated code declares, each with names that are legal and distinct
 * in the target language. */
#ifndef MT_CLI_SCHEMA_OUTLINE_H
#define MT_CLI_SCHEMA_OUTLINE_H

#include "base/array.h"
#include "wire/schema.h"

typedef enum mt_role {
  MT_ROLE_CLIENT_PACKET,
  MT_ROLE_SERVER_PACKET,
  MT_ROLE_ENTITY,
  MT_ROLE_FIELDS, /* of players, the room, inputs or a join */
  MT_ROLE_RECORD, /* inside another type */
} mt_role;

typedef struct mt_member {
  char *name;
  const mt_field *field;
  const char *record; /* the name of its type, if it is a record */
  bool may_be_absent;
} mt_member;

typedef struct mt_outline_type {
  char *name;
  const char *declared; /* a packet's or a kind's own name */
  mt_role role;
  MT_ARRAY(mt_member) members;
} mt_outline_type;

typedef struct mt_outline {
  char *mode;
  MT_ARRAY(mt_outline_type) types; /* a record comes before the type that holds it */
} mt_outline;

typedef struct mt_language {
  const char *name;
  bool pascal_case;     /* else snake_case */
  const char *reserved; /* what no member may be called; a space before and after each word */
  void (*write)(const mt_outline *outline, mt_buffer *out);
} mt_language;

extern const mt_language mt_language_typescript, mt_language_csharp, mt_language_c;

/* Appends one source file. Running out of memory sets `out->failed`. */
void mt_outline_generate(const mt_schema *schema, const mt_language *language, mt_buffer *out);

/* Appends a comment on the field's limits and a line break, if it has any. */
void mt_outline_note(const mt_field *field, const char *before, const char *after, mt_buffer *out);

static inline bool mt_role_is_packet(mt_role role) {
  return role == MT_ROLE_CLIENT_PACKET || role == MT_ROLE_SERVER_PACKET;
}

#endif
