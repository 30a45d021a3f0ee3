/* Who takes which block. A worker takes one only if the job would not end sooner without it. */
#ifndef DGEMMD_ASSIGN_H
#define DGEMMD_ASSIGN_H

#include "daemon/sched/memory.h"

/* One search of a worker's for a step. Once a job has found no room, those that deserve less may
 * not take what it waits for. */
struct turn {
    struct worker *worker;
    bool no_claims, no_panels;
};

void turn_note(struct turn *turn, enum room room);

/* Claims more of the job for the worker, if it should have more. */
bool assign_blocks(struct turn *turn, struct sched_job *job);

#endif
