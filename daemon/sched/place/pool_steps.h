/* The steps of the pool's claims. A block is cut into pieces for its threads, and each piece is
 * computed in place, a few milliseconds at a time. */
#ifndef DGEMMD_SCHED_PLACE_POOL_STEPS_H
#define DGEMMD_SCHED_PLACE_POOL_STEPS_H

#include "daemon/sched/place/private.h"

/* Fills `op` with the job's next step, if one is due, and claims blocks to find one. */
bool pool_step_or_claim(struct step_search *search, struct place_job *job, struct op *op);
/* Returns whether that finished the op's claim. */
bool pool_step_done(const struct op *op);

#endif
