/* The one shape in which things go into a store and come out of it. A record's kind says which of
 * its fields mean something; the rest are zero. It owns nothing. In a record that a store hands
 * out, no text is NULL. */
#ifndef MT_STORE_RECORD_H
#define MT_STORE_RECORD_H

#include "base/buffer.h"

typedef enum mt_record_kind {
  MT_RECORD_PLAYER = 1, /* player, credential */
  MT_RECORD_BAN,        /* target, reason, until */
  MT_RECORD_PROFILE,    /* player, mode, data */
  MT_RECORD_SCORE,      /* player, mode, board, name, score; going in, also keep and serial */
  MT_RECORD_ROOM,       /* room, mode, fence, serial, bundle, data; reason, once set aside */
  MT_RECORD_BUNDLE,     /* bundle, data */
} mt_record_kind;

typedef struct mt_record {
  uint32_t kind; /* an mt_record_kind */
  uint32_t player;
  const char *credential; /* "key:" and a hash, or "subject:" and a token's subject */
  const char *target;     /* "player:" and an id, or "address:" and an IP address */
  const char *mode, *board, *room, *name, *reason;
  const char *bundle; /* its content hash */
  const char *keep;   /* "best" (the highest), "sum" or "last" */
  double score;
  uint64_t until; /* seconds since 1970; 0 is for ever */
  uint64_t fence; /* rises each time that a room changes owner */
  /* A room numbers its scores from 1, and its own serial is that of the last one counted. This is
   * what makes it safe to repeat a commit whose answer was lost. */
  uint64_t serial;
  mt_bytes data;
} mt_record;

/* A list of records is kept in a buffer, which owns their texts. It is never stored. */
void mt_record_write(mt_buffer *list, const mt_record *record);

/* False at the end. The record points into the list. */
bool mt_record_read(mt_reader *list, mt_record *record);

/* Backends reach the fields by name: as SQL parameters and columns, or as keys of a Lua table. */
typedef struct mt_record_field {
  const char *name;
  enum { MT_RECORD_U32, MT_RECORD_U64, MT_RECORD_REAL, MT_RECORD_TEXT, MT_RECORD_BYTES } type;
  size_t offset;
} mt_record_field;

/* Ends with one that has no name. */
extern const mt_record_field mt_record_fields[];

/* NULL if there is none. */
const mt_record_field *mt_record_field_named(const char *name);

#endif
