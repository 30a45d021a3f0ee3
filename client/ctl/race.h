/* Client processes that each run a problem of their own, all at the same moment. */
#ifndef DGEMMCTL_RACE_H
#define DGEMMCTL_RACE_H

#include "client/ctl/problem.h"

enum { RACE_PROCESSES_MAX = 256 };

/* Fills in the seconds from the first start to the last finish of each round, after one round to
 * warm up. Every result is checked. False, with the cause printed, unless all were right. */
bool race(struct shape shape, unsigned processes, unsigned rounds, double *seconds);

#endif
