/* A room's notes on edits (room/edit_notes.h) as the log, the API and the pages show them. A NOTE
 * is as in docs/api.md. Notes on the same thing in several rooms become one. */
#ifndef MT_SERVER_MATCHES_EDIT_REPORT_H
#define MT_SERVER_MATCHES_EDIT_REPORT_H

#include "room/edit_notes.h"

#include <jansson.h>

/* A copy that outlasts the room; NULL if it has none. */
json_t *mt_edit_notes_copy(const mt_room *room);

/* Adds those that are still set aside at that room time to a list of NOTEs. */
void mt_edit_notes_add_pending(json_t *list, const json_t *notes, double time);

/* Does to the copy what MT_EVENT_RENEW_ASIDE does to the room at that time. */
void mt_edit_notes_renew(json_t *notes, double time);

/* What reloads did: {set_aside, restored, warnings}, each a list of NOTEs. */
json_t *mt_edit_report_create(void);

/* Adds the notes that are news. */
void mt_edit_report_add(json_t *report, const json_t *notes);

/* Whether the designer may have to act. */
bool mt_edit_report_warns(const json_t *report);

/* Appends each part that isn't empty, as a clause that follows `separator`. */
void mt_edit_report_print(const json_t *report, const char *separator, mt_buffer *out);

#endif
