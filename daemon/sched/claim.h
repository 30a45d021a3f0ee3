/* Claims: a worker's ownership of blocks, from their taking to their end. */
#ifndef DGEMMD_CLAIM_H
#define DGEMMD_CLAIM_H

#include "daemon/sched/state.h"

struct run *run_find(const struct sched_job *job, const struct worker *worker);

/* Takes a free or resident block, for which there must be room. NULL when out of memory. */
struct claim *claim_open(struct sched_job *job, struct worker *worker, size_t block,
                         struct cost cost);

/* Takes finished work off the backlogs. */
void claim_spend(struct claim *claim, struct cost cost);

/* Frees a claim that has no step in flight, and with its last claim, the run. */
void claim_close(struct claim *claim, bool finished);

/* Gives the claim no more steps. Unless it has touched its block, that is free again at once. */
void claim_abandon(struct claim *claim);

/* Abandons what has not begun its download. */
void claims_abandon_all(struct sched_job *job);

#endif
