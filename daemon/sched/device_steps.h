/* The steps of a device's claims, in the order that hides their transfers best. */
#ifndef DGEMMD_DEVICE_STEPS_H
#define DGEMMD_DEVICE_STEPS_H

#include "daemon/sched/assign.h"

/* Fills `op` with the job's next step for `queue`, if one is due. */
bool device_steps_next(struct turn *turn, struct sched_job *job, enum queue queue, struct op *op);

/* Returns whether that finished the op's claim. */
bool device_steps_done(const struct op *op);

#endif
