/* The parts of an http or https URL, as libcurl reads them. */
#ifndef MT_FETCH_URL_H
#define MT_FETCH_URL_H

#include <stdbool.h>

typedef struct mt_url {
  char *scheme, *path;
  char *host;         /* an IPv6 address keeps its brackets */
  char *port;         /* the scheme's own, if the URL has none */
  char *user, *query; /* or NULL */
} mt_url;

/* False unless it is an http or https URL, and libcurl loads. Free it either way. */
bool mt_url_parse(mt_url *url, const char *text);
void mt_url_free(mt_url *url);

#endif
