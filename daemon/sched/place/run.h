/* Runs, and the account of the work that they have left. */
#ifndef DGEMMD_SCHED_PLACE_RUN_H
#define DGEMMD_SCHED_PLACE_RUN_H

#include "daemon/sched/place/private.h"

struct run *run_find(const struct place_job *job, const struct place_worker *worker);
/* Puts the claim in the worker's run of the job. False when out of memory. */
bool run_add_claim(struct place_job *job, struct place_worker *worker, struct claim *claim,
                   struct cost cost);
/* With its last claim, the run is freed. */
void run_remove_claim(struct claim *claim);

/* Takes work that is done, or no longer needed, off the claim and its worker's backlog. */
void claim_spend(struct claim *claim, struct cost cost);

#endif
