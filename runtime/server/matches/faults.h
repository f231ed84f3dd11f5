/* Script errors in live rooms. Each is logged once, however many rooms raise it, and kept for the
 * console, with a recording that reproduces it. */
#ifndef MT_SERVER_MATCHES_FAULTS_H
#define MT_SERVER_MATCHES_FAULTS_H

#include "base/log.h"
#include "server/context/rate.h"
#include "server/matches/match.h"

#include <jansson.h>

typedef struct mt_faults {
  json_t *latest; /* as GET /api/errors lists them, or NULL */
  char *folder;   /* of the recordings, once there has been one */
  mt_rate recordings;
} mt_faults;

/* `packed` is an MT_OUTBOX_FAULT. */
void mt_faults_report(mt_match *match, mt_bytes packed);

/* Shows the match's players an `mt.notice` about an edit, in watch mode only: an error is a
 * `refusal`. Lines of `text` after the first are its `traceback`. */
void mt_faults_notify(mt_match *match, mt_level level, const char *text);

/* Likewise what the reload that has just happened set aside or had to guess, if anything. */
void mt_faults_notify_edits(mt_match *match);

void mt_faults_free(mt_faults *faults);

#endif
