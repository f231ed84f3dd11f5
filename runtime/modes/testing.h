/* What `moontick test` and `moontick check` need inside the VM. */
#ifndef MT_MODES_TESTING_H
#define MT_MODES_TESTING_H

#include "modes/program.h"

/* Runs a `*_test.lua` file, and pushes the list of its tests: each a `Case` of lua/testing.lua.
 * The script set must outlive the VM. May raise. */
void mt_testing_push_cases(mt_program *program, const mt_script_set *set, const mt_source *file);

/* Notes every file-level variable as it is now, and from here on watches saved states for
 * file-level tables. Call it before any handler has run. */
bool mt_audit_begin(mt_program *program, mt_error *error);

/* For a reload of the same bundle and settings, which must follow at once. If no file-level
 * variable has changed since the audit began, running the files again could only give what is
 * already there, so that load keeps the program. Only this makes a reload before every tick quick
 * enough. False if something has changed. */
bool mt_audit_allow_reuse(mt_program *program);

typedef enum mt_audit_depth {
  MT_AUDIT_STATE, /* what a reload would lose */
  MT_AUDIT_ALL,   /* also unknown names, and packets with no handler */
} mt_audit_depth;

/* Appends a line, `file:line: text`, for each finding. */
bool mt_audit_report(mt_program *program, mt_audit_depth depth, mt_buffer *out, mt_error *error);

#endif
