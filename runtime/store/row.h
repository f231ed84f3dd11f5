/* The one shape in which things go into a store and come out of it. A row's kind says which of
 * its fields mean something; the rest are zero. It owns nothing. In a row that a store hands
 * out, no text is NULL. */
#ifndef MT_STORE_ROW_H
#define MT_STORE_ROW_H

#include "base/buffer.h"

typedef enum mt_row_kind {
  MT_ROW_PLAYER = 1, /* player, credential ("" once erased) */
  MT_ROW_BAN,        /* target, reason, until; since and name, where they are known */
  MT_ROW_PROFILE,    /* player, mode, data */
  MT_ROW_SCORE,      /* player, mode, board, name, score, since; going in, keep, order and serial */
  MT_ROW_ROOM,       /* room, mode, fence, serial, bundle, data; reason, once set aside */
  MT_ROW_BUNDLE,     /* bundle, data */
  MT_ROW_MODE,       /* mode, name, data; bundle, if it needs one */
  MT_ROW_SALT,       /* data */
  /* mode (its space), name, version, data. Going in, no data deletes it, and `version` is what it
   * must have if `checked`; it may not grow its space past `quota`, if it has one; in a commit,
   * `serial` is the request's id. */
  MT_ROW_VALUE,
  /* room, serial (a request's id), version (0 for a conflict, or with the `quota` that refused it).
   * Going in, those below `serial` are forgotten. */
  MT_ROW_OUTCOME,
  MT_ROW_MESSAGE, /* serial, name (its topic), data; going in, `serial` is the request's id */
} mt_row_kind;

typedef struct mt_row {
  uint32_t kind; /* an mt_row_kind */
  uint32_t player;
  const char *credential; /* "key:" and a hash, or "subject:" and a token's subject */
  const char *target;     /* "player:" and an id, or "address:" and an IP address */
  const char *mode, *board, *room, *name, *reason;
  const char *bundle; /* its content hash */
  const char *keep;   /* "best", "sum" or "last" */
  const char *order;  /* "low" on a board where less is better */
  uint32_t rank;      /* from 1, on a board that was read */
  double score;
  uint64_t since; /* seconds since 1970, or for a score microseconds; 0 if it is not known */
  uint64_t until; /* seconds since 1970; 0 is for ever */
  uint64_t fence; /* rises each time that a room changes owner */
  /* A room numbers its scores and checkpoints from one counter, and a store skips whatever isn't
   * past the last checkpoint. That makes it safe to repeat a commit whose answer was lost. */
  uint64_t serial;
  uint64_t version;
  uint32_t checked;
  uint32_t quota; /* in bytes */
  mt_bytes data;
} mt_row;

/* A list of rows is kept in a buffer, which owns their texts. It is never stored. */
void mt_row_write(mt_buffer *list, const mt_row *row);

/* False at the end. The row points into the list. */
bool mt_row_read(mt_reader *list, mt_row *row);

/* The first row of a list; all zeroes if it is empty. */
mt_row mt_row_first(mt_bytes list);

/* Appends each row's data to a batch (base/batch.h), with its player as the id. */
void mt_row_batch_by_player(mt_bytes list, mt_buffer *batch);

/* Backends reach the fields by name: as SQL parameters and columns, or as keys of a Lua table. */
typedef struct mt_row_field {
  const char *name;
  enum { MT_ROW_U32, MT_ROW_U64, MT_ROW_REAL, MT_ROW_TEXT, MT_ROW_BYTES } type;
  size_t offset;
} mt_row_field;

#define MT_ROW_AT(type, row, field) (*(type *)((char *)(row) + (field)->offset))

/* Ends with one that has no name. */
extern const mt_row_field mt_row_fields[];

/* NULL if there is none. */
const mt_row_field *mt_row_field_named(const char *name);

#endif
