/* The steps of the pool's claims. A block is cut into pieces for its threads, and each piece is
 * computed in place, a few milliseconds at a time. */
#ifndef DGEMMD_POOL_STEPS_H
#define DGEMMD_POOL_STEPS_H

#include "daemon/sched/assign.h"

/* Fills `op` with the job's next step, if one is due. */
bool pool_steps_next(struct turn *turn, struct sched_job *job, struct op *op);

/* Returns whether that finished the op's claim. */
bool pool_steps_done(const struct op *op);

#endif
