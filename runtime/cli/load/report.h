/* The closing report of a load test. */
#ifndef MT_CLI_LOAD_REPORT_H
#define MT_CLI_LOAD_REPORT_H

#include "cli/load/swarm.h"

/* Prints it to standard output, from swarms that have ended. False when out of memory. */
bool mt_load_report(const mt_load_plan *plan, const mt_swarm *swarms, bool json);

#endif
