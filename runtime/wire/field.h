/* Values against their declared fields: checking, packing and converting them.
 *
 * A packed value is canonical, so equal values have equal bytes: a string is a str, `bytes` a bin,
 * `vec3` and `quat` arrays of floats, a list an array, and a record a map, in name order, of all
 * its fields that aren't nil. A reference is an id; the number 0 stands for nil. */
#ifndef MT_WIRE_FIELD_H
#define MT_WIRE_FIELD_H

#include "wire/pack.h"
#include "wire/schema.h"
#include "wire/unpack.h"

/* Under all rules a value of the wrong type is refused, and unknown keys are ignored. */
typedef enum mt_rules {
  /* A client's packet. Out of range is refused, and so is a missing field, unless it is optional,
   * is `any` or has a default. */
  MT_RULES_CLIENT,
  MT_RULES_PARTIAL, /* the same, but any field may be missing: inputs, join data */
  MT_RULES_SCRIPT,  /* numbers are rounded and clamped, strings and lists cut; missing is fine */
} mt_rules;

/* Sets `value`, which is MT_VALUE_NONE for nil. Errors read `"aim[2].x" must be ..., not ...`. */
bool mt_field_check(const mt_field *field, const msgpack_object *object, mt_rules rules,
                    mt_value *value, mt_error *error);

/* Sets `record->count` values, zeroed or in use, from a map (NULL is an empty one). Missing ones
 * become MT_VALUE_NONE. The caller clears them, also after a failure. */
bool mt_record_check(const mt_record *record, const msgpack_object *map, mt_rules rules,
                     mt_value *values, mt_error *error);

/* The same check, but appends the canonical map, defaults filled in; or nothing on failure. */
bool mt_record_repack(const mt_record *record, const msgpack_object *map, mt_rules rules,
                      mt_buffer *out, mt_error *error);

/* Whether a canonical packed value is among the field's `one_of`. */
bool mt_field_is_choice(const mt_field *field, mt_bytes packed);

/* Appends the field's `one_of` for a message, as `["a", "b"]`. */
void mt_field_print_choices(const mt_field *field, mt_buffer *text);

/* A script's number as the field holds it: rounded if whole, then clamped. NaN counts as 0. */
double mt_field_fit(const mt_field *field, double number);

/* Decides which references may be sent. `type` is MT_TYPE_ENTITY or MT_TYPE_PLAYER. */
typedef struct mt_reference_filter {
  bool (*keep)(void *context, mt_type type, uint32_t id);
  void *context;
} mt_reference_filter;

/* Appends an object's value, or else the default, as a client gets it: rounded to `step`, and with
 * nil for each reference, at any depth, that the filter doesn't keep. NULL keeps all. */
void mt_field_pack(const mt_field *field, const mt_value *value, const mt_reference_filter *filter,
                   mt_buffer *out);

/* Likewise, after its name. If it is nil, appends nothing and returns false. */
bool mt_field_pack_named(const mt_field *field, const mt_value *value,
                         const mt_reference_filter *filter, mt_buffer *out);

/* Appends the value, or else the default, neither rounded nor filtered. */
void mt_field_pack_exact(const mt_field *field, const mt_value *value, mt_buffer *out);
void mt_type_pack_number(mt_type type, double number, mt_buffer *out);

/* To the nearest multiple of the field's `step`, if it has one, within its range. */
double mt_field_round(const mt_field *field, double number);

/* For the compact form, in which fractions with a `step` travel as counts of it. The first is like
 * mt_field_pack. The second appends what mt_field_pack would have, given what the first did. */
void mt_field_pack_compact(const mt_field *field, const mt_value *value,
                           const mt_reference_filter *filter, mt_buffer *out);
void mt_field_expand(const mt_field *field, mt_bytes compact, mt_buffer *out);

/* Appends a canonical packed value with only its references filtered. */
void mt_field_filter(const mt_field *field, mt_bytes packed, const mt_reference_filter *filter,
                     mt_buffer *out);

/* For a reload: sets `value` to `old_value` as `field` holds it. False if something would be lost:
 * a fraction, a number past the new type, a value of another kind. A narrower declared `min`, `max`
 * or length clamps, as it does a script's write. Inside records, `was` is followed. */
bool mt_field_convert(const mt_field *old_field, const mt_value *old_value, const mt_field *field,
                      mt_value *value, mt_error *error);

#endif
