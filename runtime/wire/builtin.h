/* The built-in packets, which proto/packets.json declares. */
#ifndef MT_WIRE_BUILTIN_H
#define MT_WIRE_BUILTIN_H

#include "wire/schema.h"

/* A schema that has only packets, for the caller to keep and free. Check one with
 * mt_schema_packet, then mt_record_repack or mt_record_check. */
mt_schema *mt_builtin_schema(mt_error *error);

/* Whether a mode must not use the name: it is a built-in packet's, or starts with "mt.". */
bool mt_builtin_is_reserved(mt_bytes name);

#endif
