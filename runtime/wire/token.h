/* MessagePack one header at a time, for walking packed bytes without building objects. */
#ifndef MT_WIRE_TOKEN_H
#define MT_WIRE_TOKEN_H

#include "base/buffer.h"

typedef enum mt_token_type {
  MT_TOKEN_NIL,
  MT_TOKEN_BOOL,
  MT_TOKEN_INTEGER,
  MT_TOKEN_HUGE_INTEGER, /* past 64 signed bits */
  MT_TOKEN_FLOAT,
  MT_TOKEN_STRING,
  MT_TOKEN_BINARY,
  MT_TOKEN_ARRAY,
  MT_TOKEN_MAP,
  MT_TOKEN_EXTENSION, /* or the one byte that the format never uses; neither is read further */
} mt_token_type;

typedef struct mt_token {
  mt_token_type type;
  uint32_t count;   /* of an array's items or a map's pairs, as claimed; they come next */
  double number;    /* of a bool, an integer or a float */
  int64_t integer;  /* an integer again, with no rounding */
  mt_bytes content; /* of a string or a bin */
} mt_token;

/* Nil once the reader has failed. */
mt_token mt_token_read(mt_reader *reader);

/* How many values belong to the token. */
static inline uint64_t mt_token_children(mt_token token) {
  return token.type == MT_TOKEN_MAP ? 2 * (uint64_t)token.count : token.count;
}

#endif
