/* The record of finished steps: a worker's totals, and the timeline. */
#ifndef DGEMMD_SCHED_QUEUE_TRACE_H
#define DGEMMD_SCHED_QUEUE_TRACE_H

#include "daemon/sched/queue/private.h"

void trace_step(struct worker *worker, const struct placed_step *placed);

#endif
