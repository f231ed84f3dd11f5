/* An object's declared fields, in the form that moontick_core.h describes. */
#ifndef MT_CORE_FIELDS_H
#define MT_CORE_FIELDS_H

#include "wire/schema.h"

/* `values` are a mirror's, or NULL for none. */
void mt_fields_pack(const mt_record *record, const mt_value *values, mt_buffer *out);

#endif
