/* Where scripts may fetch from, and the secret headers that go there.
 *
 * URLs are compared once parsed and normalized: the scheme, host and port must be a prefix's own,
 * and the path must begin with its whole segments. What is then sent is the normalized URL. */
#ifndef MT_FETCH_ACCESS_H
#define MT_FETCH_ACCESS_H

#include "base/array.h"
#include "base/error.h"

typedef struct mt_fetch_secret {
  char *prefix;
  char *header; /* "Name: value" */
} mt_fetch_secret;

/* All zeroes allows nothing. */
typedef struct mt_fetch_access {
  MT_ARRAY(char *) prefixes;
  MT_ARRAY(mt_fetch_secret) secrets; /* each before any whose prefix is a part of its own */
} mt_fetch_access;

/* `prefixes` are between commas. `secrets` has a line for each: a prefix, a space and a header.
 * Either may be NULL. No error repeats a secret. Free it even after a failure. */
bool mt_fetch_access_parse(mt_fetch_access *access, const char *prefixes, const char *secrets,
                           mt_error *error);
void mt_fetch_access_free(mt_fetch_access *access);

/* The normalized URL, for the caller to free; or NULL, with why it is not allowed. */
char *mt_fetch_access_check(const mt_fetch_access *access, const char *url, mt_error *error);

/* Both are normalized. */
bool mt_fetch_is_under(const char *url, const char *prefix);

/* Overwrites with stars each secret that a reply repeats. */
void mt_fetch_access_mask(const mt_fetch_access *access, mt_buffer *text);

#endif
