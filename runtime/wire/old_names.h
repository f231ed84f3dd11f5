/* `was` on the wire, for clients that were built before a rename.
 *
 * What a client sends under an old name is taken as the new. What the server sends goes under both,
 * since it can't tell which a client knows. Clients pass on only what their schema declares, so the
 * published one has each old packet and input field too, marked with `now`, its new name.
 * An old name that has been declared again means that declaration. */
#ifndef MT_WIRE_OLD_NAMES_H
#define MT_WIRE_OLD_NAMES_H

#include "wire/schema.h"
#include "wire/unpack.h"

/* NULL if it has none. */
const char *mt_record_old_name(const mt_record *record, const mt_field *field);
const char *mt_schema_old_packet_name(const mt_schema *schema, const mt_packet *packet);

/* By the present name, or else by an old one. NULL when there is none. */
const mt_field *mt_record_find_by_any_name(const mt_record *record, mt_bytes name);
const mt_packet *mt_schema_packet_by_any_name(const mt_schema *schema, mt_bytes name);

/* Appends a canonical packed record, with each renamed field repeated under its old name. */
void mt_old_names_repeat(const mt_record *record, mt_bytes packed, mt_buffer *out);

/* Appends a description's list of packets or of input fields, followed by their old names. */
void mt_old_names_publish(const msgpack_object *list, mt_buffer *out);

/* Appends a published description without those. */
void mt_old_names_strip(const msgpack_object *published, mt_buffer *out);

#endif
