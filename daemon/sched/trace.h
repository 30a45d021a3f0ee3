/* The record of finished steps: a worker's totals, and the timeline. */
#ifndef DGEMMD_TRACE_H
#define DGEMMD_TRACE_H

#include "daemon/sched/state.h"

void trace_op(struct worker *worker, const struct op *op);

#endif
