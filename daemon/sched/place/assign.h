/* Who takes which block. A worker takes one only if the job would not end sooner without it. */
#ifndef DGEMMD_SCHED_PLACE_ASSIGN_H
#define DGEMMD_SCHED_PLACE_ASSIGN_H

#include "daemon/sched/place/private.h"

/* Keeps jobs that deserve less from taking the memory that this one waits for. */
void search_note_room(struct step_search *search, enum room room);

/* Claims more of the job for the searching worker, if it should have more. */
bool claim_more_blocks(struct step_search *search, struct place_job *job);

#endif
