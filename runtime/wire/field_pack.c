/* Canonical values into what a client gets. Most are copied as they are; only those with references
 * or a `step` are walked. */
#include "wire/field.h"
#include "wire/token.h"

#include <float.h>
#include <math.h>

typedef enum stepping { EXACT, ROUNDED, TO_STEPS, FROM_STEPS } stepping;

typedef struct rewriter {
  const mt_reference_filter *filter; /* or NULL */
  stepping stepping;
  mt_buffer *out;
} rewriter;

void mt_type_pack_number(mt_type type, double number, mt_buffer *out) {
  if (type == MT_TYPE_BOOL)
    mt_pack_bool(out, number != 0);
  else if (mt_type_is_reference(type) && number == 0)
    mt_pack_nil(out);
  else if (mt_type_is_whole(type))
    mt_pack_number(out, number);
  else
    mt_pack_float(out, number);
}

double mt_field_fit(const mt_field *field, double number) {
  if (isnan(number))
    number = 0;
  if (mt_type_is_whole(field->type))
    number = round(number);
  /* Adding zero turns -0 into 0, so that equal numbers pack alike. */
  return (number < field->min ? field->min : number > field->max ? field->max : number) + 0.0;
}

static double steps_of(const mt_field *field, double number) {
  return fmax(-DBL_MAX, fmin(round(number / field->step), DBL_MAX));
}

static double value_of(const mt_field *field, double steps) {
  /* 3 * 0.1 is not 0.3, but 3 / 10 is. */
  double per_unit = 1 / field->step;
  return mt_field_fit(field, per_unit == floor(per_unit) ? steps / per_unit : steps * field->step);
}

double mt_field_round(const mt_field *field, double number) {
  return field->step > 0 ? value_of(field, steps_of(field, number)) : number;
}

static void rewrite_number(const rewriter *rewrite, const mt_field *field, double number) {
  const mt_reference_filter *filter = rewrite->filter;
  if (mt_type_is_reference(field->type)) {
    bool is_id = number >= 1 && number <= UINT32_MAX;
    if (!is_id || (filter && !filter->keep(filter->context, field->type, (uint32_t)number)))
      number = 0;
  } else if (rewrite->stepping == TO_STEPS) {
    mt_pack_number(rewrite->out, steps_of(field, number));
    return;
  } else if (rewrite->stepping != EXACT) {
    number = (rewrite->stepping == FROM_STEPS ? value_of : mt_field_round)(field, number);
  }
  mt_type_pack_number(field->type, number, rewrite->out);
}

static bool is_nil_from(const mt_buffer *out, size_t start) {
  return !out->failed && out->size == start + 1 && out->data[start] == 0xc0;
}

static void rewrite_field(const rewriter *rewrite, const mt_field *field, mt_reader *reader);

static void rewrite_record(const rewriter *rewrite, const mt_record *record, mt_reader *reader) {
  mt_buffer *out = rewrite->out;
  size_t start = out->size, count = 0;
  for (uint32_t left = mt_token_read(reader).count; left > 0 && !reader->failed; left--) {
    const mt_field *field = mt_record_find(record, mt_token_read(reader).content);
    if (!field) {
      mt_unpack_skip(reader);
      continue;
    }
    size_t key = out->size;
    mt_pack_text(out, field->name);
    size_t value = out->size;
    rewrite_field(rewrite, field, reader);
    if (is_nil_from(out, value))
      out->size = key;
    else
      count++;
  }
  mt_pack_map_at(out, start, count);
}

static void rewrite_item(const rewriter *rewrite, const mt_field *field, mt_reader *reader) {
  if (field->type == MT_TYPE_RECORD) {
    rewrite_record(rewrite, &field->record, reader);
  } else if (field->type == MT_TYPE_VEC3 || field->type == MT_TYPE_QUAT) {
    size_t count = mt_token_read(reader).count == 3 ? 3 : 4;
    mt_pack_array(rewrite->out, count);
    while (count-- > 0)
      rewrite_number(rewrite, field, mt_token_read(reader).number);
  } else {
    rewrite_number(rewrite, field, mt_token_read(reader).number);
  }
}

static void rewrite_field(const rewriter *rewrite, const mt_field *field, mt_reader *reader) {
  if (!(rewrite->filter && field->has_references) &&
      !(rewrite->stepping != EXACT && field->has_steps)) {
    mt_pack_raw(rewrite->out, mt_unpack_skip(reader));
  } else if (field->list) {
    size_t count = mt_token_read(reader).count;
    count = count <= reader->rest.size ? count : 0;
    mt_pack_array(rewrite->out, count);
    while (count-- > 0)
      rewrite_item(rewrite, field, reader);
  } else {
    rewrite_item(rewrite, field, reader);
  }
}

static void rewrite_value(const rewriter *rewrite, const mt_field *field, const mt_value *value) {
  mt_reader reader = mt_reader_of(mt_value_bytes(value));
  if (value->form == MT_VALUE_NUMBER)
    rewrite_number(rewrite, field, value->number);
  else if (value->form == MT_VALUE_PACKED && (field->has_references || field->has_steps))
    rewrite_field(rewrite, field, &reader);
  else
    mt_pack_raw(rewrite->out, reader.rest);
}

void mt_field_pack(const mt_field *field, const mt_value *value, const mt_reference_filter *filter,
                   mt_buffer *out) {
  rewrite_value(&(rewriter){filter, ROUNDED, out}, field, mt_field_value(field, value));
}

void mt_field_pack_exact(const mt_field *field, const mt_value *value, mt_buffer *out) {
  rewrite_value(&(rewriter){NULL, EXACT, out}, field, mt_field_value(field, value));
}

bool mt_field_pack_named(const mt_field *field, const mt_value *value,
                         const mt_reference_filter *filter, mt_buffer *out) {
  size_t key = out->size;
  mt_pack_text(out, field->name);
  size_t start = out->size;
  mt_field_pack(field, value, filter, out);
  if (!is_nil_from(out, start))
    return true;
  out->size = key;
  return false;
}

void mt_field_filter(const mt_field *field, mt_bytes packed, const mt_reference_filter *filter,
                     mt_buffer *out) {
  mt_reader reader = mt_reader_of(packed);
  rewrite_field(&(rewriter){filter, EXACT, out}, field, &reader);
}

static bool counts_steps(const mt_field *field) {
  return field->step > 0 && !mt_type_is_whole(field->type);
}

void mt_field_pack_compact(const mt_field *field, const mt_value *value,
                           const mt_reference_filter *filter, mt_buffer *out) {
  rewrite_value(&(rewriter){filter, counts_steps(field) ? TO_STEPS : ROUNDED, out}, field,
                mt_field_value(field, value));
}

void mt_field_expand(const mt_field *field, mt_bytes compact, mt_buffer *out) {
  mt_reader reader = mt_reader_of(compact);
  rewrite_field(&(rewriter){NULL, counts_steps(field) ? FROM_STEPS : EXACT, out}, field, &reader);
}
