/* The parts of a worker's search for a step. Each file calls only those above it here. */
#ifndef DGEMMD_SCHED_PLACE_SEARCH_H
#define DGEMMD_SCHED_PLACE_SEARCH_H

#include "daemon/sched/place/private.h"

/* assign.c */

/* Keeps jobs that deserve less from taking the memory that this one waits for. */
void search_note_room(struct step_search *search, enum room room);
/* Claims more of the job for the searching worker, if it should have more. */
bool claim_more_blocks(struct step_search *search, struct place_job *job);

/* prepare.c */

/* Takes both panels of the claim's next slab, or neither if there is no room. */
bool prepare_slab(struct step_search *search, struct claim *claim);

/* device_steps.c and pool_steps.c */

/* Each fills `op` with the job's next step, if one is due. The pool claims blocks to find one. On a
 * device, the search for an upload is what claims blocks and finds their panels. */
bool device_step_or_claim(struct step_search *search, struct place_job *job, struct op *op);
bool pool_step_or_claim(struct step_search *search, struct place_job *job, struct op *op);
/* Each returns whether that finished the op's claim. */
bool device_step_done(const struct op *op);
bool pool_step_done(const struct op *op);

#endif
