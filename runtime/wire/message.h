/* The envelope of everything on the wire: `[name, {fields}]`, or `[number, bin]` in compact form.
 */
#ifndef MT_WIRE_MESSAGE_H
#define MT_WIRE_MESSAGE_H

#include "wire/pack.h"
#include "wire/unpack.h"

enum { MT_PROTOCOL_VERSION = 1 };

typedef enum mt_compact {
  MT_COMPACT_NONE,     /* the message has a name */
  MT_COMPACT_SNAPSHOT, /* from the server */
  MT_COMPACT_INPUT,    /* from a client */
  MT_COMPACT_CONVOY,   /* from a client: an input with packets */
} mt_compact;

/* All of it points into the message's bytes. */
typedef struct mt_message {
  mt_bytes name;    /* none in compact form */
  unsigned compact; /* an mt_compact, or a number from 4 to 127 that this version doesn't know */
  mt_bytes body;    /* a packed map, empty if the fields were left off; or the bin's content */
} mt_message;

/* Scans the whole message (mt_unpack_scan) and checks its shape, allocating nothing. The envelope
 * is one level of `max_depth` and the fields another. A failure is a `bad_packet`; `name` is set
 * even then if it could be read. Get the fields with mt_unpack on `body`. */
bool mt_message_open(mt_bytes bytes, unsigned max_depth, mt_message *message, mt_error *error);

/* Starts `[name, {`. The caller packs that many keys and values. */
void mt_message_begin(mt_buffer *out, const char *name, size_t field_count);

/* A whole message from a packed map; no bytes stand for an empty one. */
void mt_message_pack(mt_buffer *out, mt_bytes name, mt_bytes fields);
void mt_message_pack_compact(mt_buffer *out, mt_compact kind, mt_bytes body);

/* A whole `error {code, message, packet?}`. `packet` may be no bytes. */
void mt_message_error(mt_buffer *out, const char *code, mt_bytes packet, const char *format, ...)
    MT_PRINTF(4);

#endif
