/* The closing report of a load test. */
#ifndef MT_CLI_LOAD_REPORT_H
#define MT_CLI_LOAD_REPORT_H

#include "cli/load/group.h"

/* Prints it to standard output, from groups that have ended. False when out of memory. */
bool mt_load_report(const mt_load_plan *plan, const mt_load_group *groups, bool json);

#endif
