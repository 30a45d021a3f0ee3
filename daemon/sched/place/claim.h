/* Claims: a worker's ownership of blocks, from their taking to their end. */
#ifndef DGEMMD_SCHED_PLACE_CLAIM_H
#define DGEMMD_SCHED_PLACE_CLAIM_H

#include "daemon/sched/place/private.h"

/* Takes a free or resident block, for which there must be room. `awaits_a` is whether its panels of
 * A are yet to arrive. False when out of memory. */
bool claim_open(struct place_job *job, struct place_worker *worker, size_t block, struct cost cost,
                bool awaits_a);
/* Lets go of the panels of one of its slabs. */
void claim_release_panels(const struct claim *claim, struct panel_pair panels);
/* Frees a claim that has no step in flight, and with its last claim, the run. */
void claim_close(struct claim *claim, bool finished);
/* Gives the claim no more steps. Unless it has touched its block, that is free again at once. */
void claim_abandon(struct claim *claim);
/* Calls `visit`, which may close the claim, for each claim of the run. The run may be freed. */
void run_visit_claims(struct run *run, void (*visit)(struct claim *claim));

#endif
