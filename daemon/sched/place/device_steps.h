/* The steps of a device's claims, in the order that hides their transfers best. */
#ifndef DGEMMD_SCHED_PLACE_DEVICE_STEPS_H
#define DGEMMD_SCHED_PLACE_DEVICE_STEPS_H

#include "daemon/sched/place/private.h"

/* Fills `op` with the job's next step for the search's queue, if one is due. A search for an upload
 * is also what claims blocks and finds their panels. */
bool device_step_or_claim(struct step_search *search, struct place_job *job, struct op *op);
/* Returns whether that finished the op's claim. */
bool device_step_done(const struct op *op);

#endif
